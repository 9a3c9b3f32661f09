/* The ways to choose a model's input scaling. */
#include "encoder_model.h"
#include "numbers.h"
#include "rows.h"
#include "threads.h"

#include <math.h>
#include <string.h>

void model_fix_scaling(encoder_model *model, cakd_type type)
{
    cakd_shape input = model->network.input;
    bool is_image = input.height > 1 && input.width > 1;
    for (size_t i = 0; i < image_values(input); i++) {
        model->offsets[i] = 0;
        model->scales[i] = is_image && type == CAKD_UINT8 ? 1.0 / 255 : 1;
    }
}

static void sum_over_ranks(const encoder_peers *peers, double *values, size_t count)
{
    if (peers->size > 1)
        peers->sum_doubles(peers->user, values, count);
}

/* Pixels are cut into a fixed number of parts, so the sums do not depend on the threads. */
enum { PARTS = 32, CHANNELS_AT_ONCE = 256 };

typedef struct {
    cakd_rows pixels;
    const double *centres;
    size_t first_channel, channels;
    _Alignas(64) double sums[PARTS][CHANNELS_AT_ONCE];
} channel_block;

static void sum_part(void *context, size_t part, size_t thread, cakd_error *error)
{
    (void)thread, (void)error;
    channel_block *block = context;
    cakd_rows pixels = block->pixels;
    size_t first = block->first_channel;
    size_t end = share_start(pixels.count, PARTS, part + 1);
    double *sums = memset(block->sums[part], 0, sizeof block->sums[part]);
    for (size_t pixel = share_start(pixels.count, PARTS, part); pixel < end; pixel++)
        for (size_t c = 0; c < block->channels; c++) {
            double value = value_at(pixels.values, pixels.type, pixel * pixels.dim + first + c);
            double offset = block->centres ? value - block->centres[first + c] : 0;
            sums[c] += block->centres ? offset * offset : value;
        }
}

/* Each channel's mean value or, given centres, its mean squared distance from them. */
static void channel_means(cakd_rows rows, size_t channels, const double *centres,
                          const encoder_peers *peers, size_t threads, double *means)
{
    size_t pixels = rows.count * rows.dim / channels;
    memset(means, 0, channels * sizeof *means);
    channel_block block = {.pixels = {rows.values, rows.type, pixels, channels},
                           .centres = centres};
    for (; block.first_channel < channels; block.first_channel += block.channels) {
        block.channels = min_size(CHANNELS_AT_ONCE, channels - block.first_channel);
        run_tasks(threads, PARTS, sum_part, &block, &(cakd_error){0});
        for (size_t part = 0; part < PARTS; part++)
            for (size_t c = 0; c < block.channels; c++)
                means[block.first_channel + c] += block.sums[part][c];
    }
    double all_pixels = (double)pixels;
    sum_over_ranks(peers, &all_pixels, 1);
    sum_over_ranks(peers, means, channels);
    for (size_t c = 0; c < channels; c++)
        means[c] /= fmax(all_pixels, 1);
}

void model_learn_scaling(encoder_model *model, cakd_rows rows, const encoder_peers *peers,
                         size_t threads)
{
    size_t channels = model->network.input.channels;
    channel_means(rows, channels, NULL, peers, threads, model->offsets);
    channel_means(rows, channels, model->offsets, peers, threads, model->scales);
    for (size_t c = 0; c < channels; c++) {
        double spread = sqrt(model->scales[c]);
        /* Rounding in its mean gives a constant channel a tiny spread, which must not be blown up.
         */
        model->scales[c] = spread > 1e-10 * fabs(model->offsets[c]) ? 1 / spread : 1;
    }
    for (size_t i = channels; i < rows.dim; i++) {
        model->offsets[i] = model->offsets[i - channels];
        model->scales[i] = model->scales[i - channels];
    }
}
