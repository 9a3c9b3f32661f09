#include "encoder_inference.h"
#include "rows.h"
#include "stages/stage.h"
#include "threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A pass has enough rows to pay for reading the weights, unless they would crowd the last cache. */
enum { FEWEST_PASS_ROWS = 12, MOST_PASS_ROWS = 96, MOST_PASS_VALUES = 1 << 24 };

/* Each thread takes whole passes through a pipeline of its own, made when it is first needed. */
struct encoder_inference {
    pipeline *lines[CAKD_MAX_THREADS]; /* The first has the packed weights. */
};

static size_t rows_per_pass(const encoder_network *network)
{
    size_t values = image_values(network->input);
    for (size_t index = 0; index < network->layer_count; index++)
        values += image_values(network->layers[index].out);
    return min_size(MOST_PASS_ROWS, divide_up(MOST_PASS_VALUES, values));
}

static void free_line(pipeline *line)
{
    if (line)
        arena_free(&line->memory);
    free(line);
}

static pipeline *make_line(const encoder_model *model, const encoder_ops *ops, const pipeline *twin,
                           cakd_error *error)
{
    pipeline *line = allocate(1, sizeof *line, error);
    if (!line)
        return NULL;
    *line = (pipeline){.model = model,
                       .ops = ops,
                       .twin = twin,
                       .threads = 1,
                       .most_rows = rows_per_pass(&model->network)};
    if (pipeline_prepare(line, error))
        return line;
    free_line(line);
    return NULL;
}

encoder_inference *inference_create(const encoder_model *model, const encoder_ops *ops,
                                    cakd_error *error)
{
    encoder_inference *inference = allocate(1, sizeof *inference, error);
    if (!inference)
        return NULL;
    *inference = (encoder_inference){{make_line(model, ops, NULL, error)}};
    if (inference->lines[0])
        return inference;
    free(inference);
    return NULL;
}

void inference_free(encoder_inference *inference)
{
    for (size_t thread = 0; inference && thread < LENGTH(inference->lines); thread++)
        free_line(inference->lines[thread]);
    free(inference);
}

static bool all_finite(const float *values, size_t count)
{
    int overflows = 0;
    for (size_t i = 0; i < count; i++)
        overflows |= !isfinite(values[i]);
    return !overflows;
}

static uint32_t best_class(const float *scores, size_t classes)
{
    uint32_t best = 0;
    for (uint32_t c = 1; c < classes; c++)
        best = scores[c] > scores[best] ? c : best;
    return best;
}

typedef struct {
    pipeline **lines;
    cakd_rows rows;
    float *codes;
    uint32_t *classes;
} inference_job;

static void run_pass(void *context, size_t first, size_t end, size_t thread, cakd_error *error)
{
    const inference_job *job = context;
    const pipeline *original = job->lines[0];
    if (!job->lines[thread])
        job->lines[thread] = make_line(original->model, original->ops, original, error);
    pipeline *line = job->lines[thread];
    if (!line)
        return;
    const encoder_network *network = &line->model->network;
    const stage *last = &line->stages[line->stage_count - 1];
    size_t count = end - first;
    pipeline_forward(line, rows_slice(job->rows, first, count), line->stage_count - !job->classes);
    if (!all_finite(last->input, count * network->code_size))
        FAIL(error, "a row's code is not finite: its values are far beyond those that the encoder "
                    "was trained on");
    if (job->codes)
        memcpy(job->codes + first * network->code_size, last->input,
               count * network->code_size * sizeof *job->codes);
    for (size_t row = 0; job->classes && row < count; row++)
        job->classes[first + row] =
            best_class(last->output + row * network->classes, network->classes);
}

bool inference_run(encoder_inference *inference, size_t threads, cakd_rows rows, float *codes,
                   uint32_t *classes, cakd_error *error)
{
    const pipeline *line = inference->lines[0];
    threads = min_size(threads, CAKD_MAX_THREADS);
    size_t pass_rows =
        min_size(line->most_rows, max_size(divide_up(rows.count, threads), FEWEST_PASS_ROWS));
    return model_accepts(line->model, rows, error) &&
           run_spans(threads, rows.count, pass_rows, run_pass,
                     &(inference_job){inference->lines, rows, codes, classes}, error);
}
