/* Up-sampling by 2 and a padded convolution as one stage, for inference, where no dropout stands
 * between them. Many taps of the filter see copies of one pixel, so their weights add up to a
 * smaller filter on the small image: one for each of the four output pixels that a pixel becomes.
 */
#include "stage.h"

#include <string.h>

enum { FACTOR = 2, PHASES = FACTOR * FACTOR };

typedef struct {
    network_layer layer;
    stage convolution; /**< Gives each small pixel its four phases' channels, in turn. */
} subpixel_work;

/* How many small pixels a filter reaches on either side. */
static size_t small_reach(const network_layer *convolution)
{
    return divide_up(convolution->window / 2, FACTOR);
}

bool subpixel_pays(const network_layer *up_sample, const network_layer *convolution)
{
    return up_sample->kind == LAYER_UP_SAMPLE && up_sample->window == FACTOR &&
           convolution->kind == LAYER_CONVOLUTION && convolution->pads &&
           2 * small_reach(convolution) + 1 < convolution->window;
}

/* The small filter's tap that `tap` joins, along one axis. */
static size_t small_tap(const network_layer *large, size_t phase, size_t tap)
{
    return (FACTOR * small_reach(large) + phase + tap - (large->window - 1) / 2) / FACTOR;
}

static void merge_taps(const stage *self, const encoder_ops *ops, const stage *small)
{
    const network_layer *large = self->layer;
    size_t units = large->units;
    size_t channels = large->in.channels;
    for (size_t phase = 0; phase < PHASES; phase++) {
        const float *from = self->parameters;
        float *to = small->parameters + phase * units;
        for (size_t y = 0; y < large->window; y++)
            for (size_t x = 0; x < large->window; x++) {
                size_t tap = small_tap(large, phase / FACTOR, y) * small->layer->window +
                             small_tap(large, phase % FACTOR, x);
                for (size_t c = 0; c < channels; c++, from += units)
                    ops->add(to + (tap * channels + c) * PHASES * units, from, units);
            }
        memcpy(to + small->layer->weights, from, units * sizeof *to);
    }
}

static void prepare(stage *self, pipeline *line, cakd_error *error)
{
    subpixel_work *work = NULL;
    if (!TAKE(&line->memory, work, 1, error))
        return;
    self->work = work;
    network_layer *layer = &work->layer;
    *layer = *self->layer;
    layer->window = 2 * small_reach(self->layer) + 1;
    layer->units *= PHASES;
    layer->in.height /= FACTOR;
    layer->in.width /= FACTOR;
    layer->out = (cakd_shape){layer->in.height, layer->in.width, layer->units};
    layer->weights = layer->window * layer->window * layer->in.channels * layer->units;

    stage *small = &work->convolution;
    *small = (stage){&convolution_stage, layer, 1, layer->out, .input = self->input};
    TAKE(&line->memory, small->output, line->most_rows * image_values(layer->out), error);
    if (self->twin) {
        small->twin = &((const subpixel_work *)self->twin->work)->convolution;
        small->parameters = small->twin->parameters;
    } else if (TAKE(&line->memory, small->parameters, layer->weights + layer->units, error)) {
        merge_taps(self, line->ops, small);
    }
    if (ok(error))
        small->type->prepare(small, line, error);
}

static void forward(const stage *self, const pipeline *line)
{
    const stage *small = &((const subpixel_work *)self->work)->convolution;
    small->type->forward(small, line);
    size_t run = FACTOR * self->out.channels;
    size_t width = small->out.width;
    const float *from = small->output;
    for (size_t y = 0; y < line->rows * small->out.height; y++)
        for (size_t x = 0; x < width; x++)
            for (size_t down = 0; down < FACTOR; down++, from += run)
                memcpy(self->output + ((y * FACTOR + down) * width + x) * run, from,
                       run * sizeof *from);
}

const stage_type subpixel_stage = {.prepare = prepare, .forward = forward};
