/* The fully connected layer.
 *
 * Summing a large layer's gradient over the ranks would cost more than computing it. So such a
 * layer is sharded: each rank keeps the weights of one slice of the inputs, and gets that slice of
 * every row in the batch. Only activations travel, and no rank repeats another's update. */
#include "stage.h"

#include <string.h>

/** The gradient is made and spent in blocks of about this many floats, which stay in cache. */
enum { UPDATE_FLOATS = 6144, UPDATE_ROW_MULTIPLE = 6 };

typedef struct {
    size_t inputs, units;
    size_t first_input, own_inputs; /**< This rank's slice: all inputs, unless sharded. */
    size_t update_rows;
    bool sharded;
    float *packed; /**< For inference. */
    float *sums;   /**< Before bias and ReLU, or their gradient. The whole batch's if sharded. */
    float *gradient_blocks; /**< One a thread. */
    uint8_t *winners;

    /* When sharded: */
    float *by_slice;                 /**< This rank's rows, one slice after another. */
    float *slice, *slice_gradient;   /**< This rank's slice of all rows. */
    size_t *row_counts, *own_counts; /**< Each rank's floats in `by_slice`, and in `slice`. */
} dense_work;

/* Compares the floats that a rank sends either way. */
static bool worth_sharding(const dense_work *work, const pipeline *line)
{
    size_t rows = line->most_batch_rows;
    size_t activations = 2 * rows * work->units + rows * work->inputs / line->peers.size;
    return line->peers.size > 1 && activations < work->inputs * work->units;
}

static size_t slice_start(const dense_work *work, const pipeline *line, size_t rank)
{
    return share_start(work->inputs, line->peers.size, rank);
}

static void prepare_shard(dense_work *work, pipeline *line, cakd_error *error)
{
    work->first_input = slice_start(work, line, line->peers.rank);
    work->own_inputs = slice_start(work, line, line->peers.rank + 1) - work->first_input;
    TAKE(&line->memory, work->by_slice, line->most_rows * work->inputs, error);
    TAKE(&line->memory, work->slice, line->most_batch_rows * work->own_inputs, error);
    TAKE(&line->memory, work->slice_gradient, line->most_batch_rows * work->own_inputs, error);
    TAKE(&line->memory, work->row_counts, line->peers.size, error);
    TAKE(&line->memory, work->own_counts, line->peers.size, error);
}

static void prepare(stage *self, pipeline *line, cakd_error *error)
{
    dense_work *work = NULL;
    if (!TAKE(&line->memory, work, 1, error))
        return;
    self->work = work;
    size_t units = work->units = self->layer->units;
    size_t inputs = work->inputs = work->own_inputs = image_values(self->layer->in);
    work->sharded = line->trains && worth_sharding(work, line);
    TAKE(&line->memory, work->sums,
         (work->sharded ? line->most_batch_rows : line->most_rows) * units, error);
    if (!line->trains) {
        if (self->twin)
            work->packed = ((const dense_work *)self->twin->work)->packed;
        else if (TAKE(&line->memory, work->packed, matrix_packed_floats(inputs, units), error))
            line->ops->pack(matrix_by_rows(self->parameters, units), inputs, units, work->packed);
        return;
    }
    TAKE(&line->memory, work->winners, line->most_rows * winner_bytes(units), error);
    if (work->sharded)
        prepare_shard(work, line, error);
    if (work->sharded || line->peers.size == 1) {
        self->self_updated = self->layer->weights;
        work->update_rows = round_up(divide_up(UPDATE_FLOATS, units), UPDATE_ROW_MULTIPLE);
        TAKE(&line->memory, work->gradient_blocks, line->threads * work->update_rows * units,
             error);
    }
}

/* Copies between whole rows and `by_slice`, and counts what each rank gets. */
static void regroup(const dense_work *work, const pipeline *line, float *rows, bool into_slices)
{
    float *grouped = work->by_slice;
    for (size_t rank = 0; rank < line->peers.size; rank++) {
        size_t start = slice_start(work, line, rank);
        size_t width = slice_start(work, line, rank + 1) - start;
        work->row_counts[rank] = line->rows * width;
        work->own_counts[rank] = (line->starts[rank + 1] - line->starts[rank]) * work->own_inputs;
        for (size_t row = 0; row < line->rows; row++, grouped += width) {
            float *whole = rows + row * work->inputs + start;
            memcpy(into_slices ? grouped : whole, into_slices ? whole : grouped,
                   width * sizeof(float));
        }
    }
}

/** The rows that this rank multiplies, and the weights that it multiplies them by. */
typedef struct {
    size_t rows;
    const float *input, *weights;
} dense_share;

static dense_share own_share(const stage *self, const pipeline *line)
{
    const dense_work *work = self->work;
    return (dense_share){work->sharded ? batch_rows(line) : line->rows,
                         work->sharded ? work->slice : self->input,
                         self->parameters + work->first_input * work->units};
}

static activation activation_job(const stage *self, const pipeline *line, float *out, float *bias)
{
    const dense_work *work = self->work;
    size_t first_row = work->sharded ? line->starts[line->peers.rank] : 0;
    return (activation){.height = 1,
                        .width = line->rows,
                        .channels = work->units,
                        .pool = 1,
                        .rectifies = self->layer->rectifies,
                        .wide = work->sums + first_row * work->units,
                        .pooled = out,
                        .bias = bias,
                        .winners = work->winners};
}

/* Inference has one thread a pipeline, so packed weights are never cut. */
static void multiply_units(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    (void)thread;
    const dense_work *work = pass->self->work;
    dense_share own = own_share(pass->self, pass->line);
    pass->line->ops->multiply(&(matrix_product){
        own.rows, work->own_inputs, end - first, matrix_by_rows(own.input, work->own_inputs),
        work->packed ? matrix_packed(work->packed)
                     : matrix_by_rows(own.weights + first, work->units),
        work->sums + first, work->units, false});
}

static void forward(const stage *self, const pipeline *line)
{
    const dense_work *work = self->work;
    dense_share own = own_share(self, line);
    if (work->sharded) {
        regroup(work, line, self->input, true);
        line->peers.exchange(line->peers.user, work->by_slice, work->row_counts, work->slice,
                             work->own_counts);
    }
    pass_share((stage_pass){.self = self, .line = line}, work->units, OPS_MAX_LANES,
               own.rows * work->own_inputs / OPS_MAX_LANES, multiply_units);
    if (work->sharded)
        peers_sum(&line->peers, work->sums, own.rows * work->units);
    activation job =
        activation_job(self, line, self->output, self->parameters + self->layer->weights);
    line->ops->activate(&job);
}

static void weight_gradient(const stage *self, const pipeline *line, size_t first_input,
                            size_t inputs, float *gradient)
{
    const dense_work *work = self->work;
    dense_share own = own_share(self, line);
    line->ops->multiply(&(matrix_product){
        inputs, own.rows, work->units, matrix_by_columns(own.input + first_input, work->own_inputs),
        matrix_by_rows(work->sums, work->units), gradient, work->units, false});
}

static void update_weights(const stage *self, const pipeline *line, size_t first_input, size_t end,
                           float *block)
{
    const dense_work *work = self->work;
    for (size_t input = first_input; input < end; input += work->update_rows) {
        size_t inputs = min_size(work->update_rows, end - input);
        size_t first = self->layer->first_parameter + (work->first_input + input) * work->units;
        weight_gradient(self, line, input, inputs, block);
        line->ops->adadelta(&line->optimizer, first, block, inputs * work->units);
    }
}

/* An input's gradient needs only that input's weights, which are then free to change. */
static void backward_inputs(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    const stage *self = pass->self;
    const pipeline *line = pass->line;
    const dense_work *work = self->work;
    dense_share own = own_share(self, line);
    size_t units = work->units;
    if (pass->to)
        line->ops->multiply(&(matrix_product){
            own.rows, units, end - first, matrix_by_rows(work->sums, units),
            matrix_by_columns(own.weights + first * units, units),
            (work->sharded ? work->slice_gradient : pass->to) + first, work->own_inputs, false});
    if (self->self_updated)
        update_weights(self, line, first, end,
                       work->gradient_blocks + thread * work->update_rows * units);
    else
        weight_gradient(self, line, first, end - first, self->gradient + first * units);
}

static void backward(const stage *self, const pipeline *line, float *from, float *to)
{
    const dense_work *work = self->work;
    float *bias_gradient = self->gradient + (self->layer->weights - self->self_updated);
    activation job = activation_job(self, line, from, bias_gradient);
    /* A sum in which the other ranks' rows are zero gathers the batch. */
    if (work->sharded)
        memset(work->sums, 0, batch_rows(line) * work->units * sizeof(float));
    line->ops->activate_backward(&job);
    if (work->sharded)
        peers_sum(&line->peers, work->sums, batch_rows(line) * work->units);
    pass_share((stage_pass){self, line, from, to}, work->own_inputs, OPS_MAX_LANES,
               work->units * (4 + own_share(self, line).rows / 8), backward_inputs);
    if (to && work->sharded) {
        line->peers.exchange(line->peers.user, work->slice_gradient, work->own_counts,
                             work->by_slice, work->row_counts);
        regroup(work, line, to, false);
    }
}

static void share(const stage *self, const pipeline *line, float *values)
{
    const dense_work *work = self->work;
    if (!work->sharded)
        return;
    float *own = values + self->layer->first_parameter;
    size_t end = (work->first_input + work->own_inputs) * work->units;
    memset(own, 0, work->first_input * work->units * sizeof(float));
    memset(own + end, 0, (self->layer->weights - end) * sizeof(float));
    peers_sum(&line->peers, own, self->layer->weights);
}

const stage_type dense_stage = {
    .prepare = prepare, .forward = forward, .backward = backward, .share = share};
