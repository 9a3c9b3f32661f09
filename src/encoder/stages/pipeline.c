#include "stage.h"

#include "threads.h"

/* Less work would not repay waking a thread, and moving the values to its cache. */
enum { FEWEST_FLOATS_A_THREAD = 8192 };

static const stage_type *const types[LAYER_KINDS] = {
    [LAYER_CONVOLUTION] = &convolution_stage, [LAYER_DENSE] = &dense_stage,
    [LAYER_MAX_POOL] = &max_pool_stage,       [LAYER_UP_SAMPLE] = &up_sample_stage,
    [LAYER_DROPOUT] = &dropout_stage,         [LAYER_BATCH_NORM] = &batch_norm_stage,
    [LAYER_RELU] = &max_pool_stage, /* A pool of one pixel that rectifies. */
};

/* The first layer from `layer` on that has work to do. The last layer always has. */
static const network_layer *first_active(const pipeline *line, const network_layer *layer)
{
    while (layer->kind == LAYER_DROPOUT && !line->trains)
        layer++;
    return layer;
}

/* Starts the stage that begins with `layer`, and returns the last layer that it covers. */
static const network_layer *choose_stage(const pipeline *line, const network_layer *layer,
                                         stage *chosen)
{
    *chosen = (stage){.type = types[layer->kind], .layer = layer, .pool = 1};
    if (layer->kind == LAYER_DENSE)
        return layer;
    const network_layer *next = first_active(line, layer + 1);
    /* A convolution's tiles have even sides, so it can pool each while that is still in cache. */
    if (layer->kind == LAYER_CONVOLUTION && next->kind == LAYER_MAX_POOL && next->window == 2) {
        chosen->pool = next->window;
        return next;
    }
    if (!line->trains && subpixel_pays(layer, next)) {
        chosen->type = &subpixel_stage;
        return chosen->layer = next;
    }
    return layer;
}

bool pipeline_prepare(pipeline *line, cakd_error *error)
{
    const encoder_network *network = &line->model->network;
    const network_layer *end = network->layers + network->layer_count;
    float *values = NULL;
    TAKE(&line->memory, values, line->most_rows * image_values(network->input), error);
    for (const network_layer *layer = network->layers; layer < end && ok(error); layer++) {
        stage *added = &line->stages[line->stage_count++];
        layer = choose_stage(line, first_active(line, layer), added);
        added->twin = line->twin ? &line->twin->stages[added - line->stages] : NULL;
        added->out = layer->out;
        added->input = values;
        added->parameters = line->model->parameters + added->layer->first_parameter;
        if (!added->type->in_place)
            TAKE(&line->memory, values, line->most_rows * image_values(added->out), error);
        added->output = values;
        if (added->type->prepare)
            added->type->prepare(added, line, error);
    }
    return ok(error);
}

void pipeline_forward(pipeline *line, cakd_rows rows, size_t stages)
{
    line->rows = rows.count;
    line->ops->scale_rows(rows, line->model->offsets, line->model->scales, line->stages[0].input);
    for (size_t index = 0; index < stages; index++)
        line->stages[index].type->forward(&line->stages[index], line);
}

typedef struct {
    stage_pass pass;
    size_t count, step, parts;
    run_fn *run;
} shared_pass;

static void run_part(void *context, size_t part, size_t thread, cakd_error *error)
{
    (void)error;
    const shared_pass *work = context;
    size_t steps = divide_up(work->count, work->step);
    size_t end = share_start(steps, work->parts, part + 1) * work->step;
    work->run(&work->pass, share_start(steps, work->parts, part) * work->step,
              min_size(end, work->count), thread);
}

void pass_share(stage_pass pass, size_t count, size_t step, size_t item_floats, run_fn *run)
{
    size_t threads = pass.line->threads;
    size_t parts = min_size(min_size(threads, divide_up(count, step)),
                            count * item_floats / FEWEST_FLOATS_A_THREAD);
    if (parts <= 1)
        run(&pass, 0, count, 0);
    else
        run_tasks(threads, parts, run_part, &(shared_pass){pass, count, step, parts, run},
                  &(cakd_error){0});
}
