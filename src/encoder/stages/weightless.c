/* The stages without parameters: max pooling (and so ReLU), up-sampling and dropout. */
#include "random.h"
#include "stage.h"

#include <string.h>

static void share_rows(stage_pass pass, run_fn *run)
{
    size_t floats = image_values(pass.self->layer->in) + image_values(pass.self->out);
    pass_share(pass, pass.line->rows, 1, floats, run);
}

static size_t winners_per_row(const stage *self)
{
    return self->out.height * self->out.width * winner_bytes(self->out.channels);
}

static void pool_prepare(stage *self, pipeline *line, cakd_error *error)
{
    if (line->trains)
        self->work = arena_take(&line->memory, line->most_rows, winners_per_row(self), error);
}

static activation pool_job(const stage *self, size_t row, float *wide, float *pooled)
{
    cakd_shape in = self->layer->in;
    uint8_t *winners = self->work;
    return (activation){.height = self->out.height,
                        .width = self->out.width,
                        .channels = in.channels,
                        .pool = self->layer->window,
                        .rectifies = self->layer->rectifies,
                        .wide = wide + row * image_values(in),
                        .pooled = pooled + row * image_values(self->out),
                        .wide_step = in.width * in.channels,
                        .pooled_step = self->out.width * in.channels,
                        .winners = winners ? winners + row * winners_per_row(self) : NULL};
}

static void pool_rows(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    (void)thread;
    for (size_t row = first; row < end; row++) {
        activation job = pool_job(pass->self, row, pass->from, pass->to);
        pass->line->ops->activate(&job);
    }
}

static void pool_forward(const stage *self, const pipeline *line)
{
    share_rows((stage_pass){self, line, self->input, self->output}, pool_rows);
}

static void clear_input_gradient(const stage_pass *pass, size_t first, size_t end)
{
    size_t values = image_values(pass->self->layer->in);
    memset(pass->to + first * values, 0, (end - first) * values * sizeof(float));
}

static void unpool_rows(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    (void)thread;
    /* Pixels beyond the last whole square get no gradient. */
    clear_input_gradient(pass, first, end);
    for (size_t row = first; row < end; row++) {
        activation job = pool_job(pass->self, row, pass->to, pass->from);
        pass->line->ops->activate_backward(&job);
    }
}

static void pool_backward(const stage *self, const pipeline *line, float *from, float *to)
{
    if (to)
        share_rows((stage_pass){self, line, from, to}, unpool_rows);
}

const stage_type max_pool_stage = {
    .prepare = pool_prepare, .forward = pool_forward, .backward = pool_backward};

/* Where the input pixel behind output pixel (y, x) starts. A batch counts as one tall image. */
static size_t source_of(const network_layer *layer, size_t y, size_t x)
{
    return (y / layer->window * layer->in.width + x / layer->window) * layer->in.channels;
}

static void copy_pixels(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    (void)thread;
    cakd_shape out = pass->self->out;
    float *to = pass->to + first * image_values(out);
    for (size_t y = first * out.height; y < end * out.height; y++)
        for (size_t x = 0; x < out.width; x++, to += out.channels)
            memcpy(to, pass->from + source_of(pass->self->layer, y, x), out.channels * sizeof *to);
}

static void up_sample_forward(const stage *self, const pipeline *line)
{
    share_rows((stage_pass){self, line, self->input, self->output}, copy_pixels);
}

static void add_pixels(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    (void)thread;
    cakd_shape out = pass->self->out;
    const float *from = pass->from + first * image_values(out);
    clear_input_gradient(pass, first, end);
    for (size_t y = first * out.height; y < end * out.height; y++)
        for (size_t x = 0; x < out.width; x++, from += out.channels)
            pass->line->ops->add(pass->to + source_of(pass->self->layer, y, x), from, out.channels);
}

static void up_sample_backward(const stage *self, const pipeline *line, float *from, float *to)
{
    if (to)
        share_rows((stage_pass){self, line, from, to}, add_pixels);
}

const stage_type up_sample_stage = {.forward = up_sample_forward, .backward = up_sample_backward};

/* The mask follows from the step, the layer and the row's id, so the way back draws it again. */
static void mask_rows(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    (void)thread;
    const stage *self = pass->self;
    const pipeline *line = pass->line;
    size_t count = image_values(self->out);
    uint64_t stream = random_bits(line->dropout_stream, (uint64_t)(self - line->stages));
    for (size_t row = first; row < end; row++)
        line->ops->drop(pass->from + row * count, count, self->layer->drop_rate,
                        random_bits(stream, line->row_ids[row]));
}

static void dropout_forward(const stage *self, const pipeline *line)
{
    share_rows((stage_pass){self, line, self->output, NULL}, mask_rows);
}

static void dropout_backward(const stage *self, const pipeline *line, float *from, float *to)
{
    if (to)
        share_rows((stage_pass){self, line, from, NULL}, mask_rows);
}

const stage_type dropout_stage = {
    .forward = dropout_forward, .backward = dropout_backward, .in_place = true};
