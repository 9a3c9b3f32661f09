/** A stage runs one layer, or two that are faster as one. A pipeline is a network's
 *  stages, set up either for training or for inference. */
#ifndef CAKD_STAGE_H
#define CAKD_STAGE_H

#include "encoder_model.h"
#include "encoder_ops.h"

typedef struct pipeline pipeline;
typedef struct stage stage;

typedef struct {
    /** Sets up `work`. May be NULL. */
    void (*prepare)(stage *self, pipeline *line, cakd_error *error);
    /** From `input` to `output`. */
    void (*forward)(const stage *self, const pipeline *line);
    /** From the output's gradient, which it may overwrite, to that of the parameters and, unless
     *  `to` is NULL, that of the input. */
    void (*backward)(const stage *self, const pipeline *line, float *from, float *to);
    /** Brings every rank's copy of `values`, one for each of the network's parameters, up to date.
     *  May be NULL. */
    void (*share)(const stage *self, const pipeline *line, float *values);
    /** The output replaces the input, and the gradient stays in `from`. */
    bool in_place;
} stage_type;

struct stage {
    const stage_type *type;
    const network_layer *layer;
    size_t pool; /**< Of a pooling layer that was merged into this stage, or else 1. */
    cakd_shape out;
    float *input, *output;
    float *parameters;
    /** How many of the first parameters `backward` updates by itself. */
    size_t self_updated;
    /** Zeroed room for this rank's gradient of the other trained parameters. */
    float *gradient;
    /** For inference: if not NULL, the same stage of another pipeline, whose packed weights serve.
     */
    const stage *twin;
    void *work;
};

struct pipeline {
    const encoder_model *model;
    const encoder_ops *ops;
    const pipeline *twin; /**< May be NULL; see stage. */
    size_t threads;
    size_t most_rows;
    size_t rows; /**< In the pass under way. */
    size_t stage_count;
    stage stages[NETWORK_MAX_LAYERS];
    arena memory;

    /* The rest is for training only. */
    bool trains;
    encoder_peers peers;
    size_t most_batch_rows; /**< Over all ranks. */
    const size_t *starts;   /**< Rank r has the batch's rows starts[r] to starts[r + 1]. */
    const uint64_t *row_ids;
    uint64_t dropout_stream;
    adadelta_state optimizer;
};

/** Adds the stages to a pipeline whose other settings are filled in. */
bool pipeline_prepare(pipeline *line, cakd_error *error);

/** Scales at most `most_rows` rows and runs them through the first `stages` stages. */
void pipeline_forward(pipeline *line, cakd_rows rows, size_t stages);

/** A stage's work in one direction. `from` and `to` are as in `backward`, or as the stage likes. */
typedef struct {
    const stage *self;
    const pipeline *line;
    float *from, *to;
} stage_pass;

/** Does items `first` to `end` - 1. No result may depend on where the runs are cut. */
typedef void run_fn(const stage_pass *pass, size_t first, size_t end, size_t thread);

/** Gives each thread a run of the `count` items, cut at multiples of `step`, if the work repays
 *  that. `item_floats` is about how many floats an item touches, or a sixteenth of its products. */
void pass_share(stage_pass pass, size_t count, size_t step, size_t item_floats, run_fn *run);

static inline size_t batch_rows(const pipeline *line)
{
    return line->starts[line->peers.size];
}

extern const stage_type batch_norm_stage, convolution_stage, dense_stage, dropout_stage,
    max_pool_stage, subpixel_stage, up_sample_stage;

/** Whether subpixel_stage can run these two layers, with fewer multiplications. */
bool subpixel_pays(const network_layer *up_sample, const network_layer *convolution);

#endif
