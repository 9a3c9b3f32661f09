/* The encoder behind plain C arguments, for bench/encoder.py to call through ctypes. */
#include "encoder_inference.h"
#include "encoder_trainer.h"

#include <stdlib.h>

typedef struct {
    encoder_model model;
    const encoder_ops *ops;
    encoder_trainer *trainer;
    encoder_inference *inference; /**< NULL until needed, and after the weights change. */
    cakd_error error;
} driver;

/** `sizes` are the input's height, width and channels, the code size, the classes and the batch. */
driver *driver_open(const char *notation, const size_t sizes[6])
{
    driver *self = calloc(1, sizeof *self);
    network_request request = {notation, {sizes[0], sizes[1], sizes[2]}, sizes[3], sizes[4]};
    instruction_set isa = ISA_PORTABLE;
    if (!self || !isa_choose(&isa, &self->error) ||
        !model_create(&request, &self->model, &self->error))
        return self;
    model_randomize(&self->model, 1);
    trainer_settings settings = trainer_defaults();
    settings.batch_size = settings.most_own_rows = sizes[5];
    self->ops = encoder_ops_for(isa);
    self->trainer = trainer_create(&self->model, self->ops, &settings, &self->error);
    return self;
}

void driver_close(driver *self)
{
    inference_free(self->inference);
    trainer_free(self->trainer);
    model_free(&self->model);
    free(self);
}

/** Empty unless a call has failed. */
const char *driver_message(const driver *self)
{
    return self->error.message;
}

const char *driver_notation(const driver *self)
{
    return self->model.network.notation;
}

float *driver_parameters(driver *self, size_t *count)
{
    *count = self->model.network.parameter_count;
    return self->model.parameters;
}

static cakd_rows as_rows(const driver *self, const float *values, size_t count)
{
    return (cakd_rows){values, CAKD_FLOAT32, count, image_values(self->model.network.input)};
}

void driver_step(driver *self, const float *values, const uint32_t *classes, const uint64_t *ids,
                 size_t count)
{
    inference_free(self->inference);
    self->inference = NULL;
    training_batch batch = {as_rows(self, values, count), classes, ids, (size_t[]){0, count}};
    double loss = 0;
    trainer_step(self->trainer, &batch, &loss, &self->error);
}

void driver_encode(driver *self, const float *values, size_t count, float *codes, uint32_t *classes)
{
    if (!self->inference)
        self->inference = inference_create(&self->model, self->ops, &self->error);
    if (self->inference)
        inference_run(self->inference, 1, as_rows(self, values, count), codes, classes,
                      &self->error);
}
