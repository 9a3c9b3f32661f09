/** An encoder's whole state, as plain arrays. */
#ifndef CAKD_ENCODER_MODEL_H
#define CAKD_ENCODER_MODEL_H

#include "encoder_network.h"
#include "encoder_peers.h"
#include "memory.h"

#include <cakd/types.h>

/** To store one, keep the three arrays and the network's notation, input, n and classes. To load
 *  it, create a model from those four, fill the arrays and check it. */
typedef struct {
    encoder_network network;
    double *offsets;   /**< One an input value: the network sees (value - offset) * scale. */
    double *scales;    /**< One an input value. */
    float *parameters; /**< network.parameter_count, layer after layer. */
    arena memory;
} encoder_model;

/** Starts with zeros for parameters, and no scaling. Free the model even after a failure. */
bool model_create(const network_request *request, encoder_model *model, cakd_error *error);
void model_free(encoder_model *model);

/** Draws the weights that training starts from: Glorot's uniform ones, with zero biases. */
void model_randomize(encoder_model *model, uint64_t seed);

/** Fails if any number in the model is infinite or NaN. */
bool model_check(const encoder_model *model, cakd_error *error);

/** Fails unless `rows` are as long as the network's input. */
bool model_accepts(const encoder_model *model, cakd_rows rows, cakd_error *error);

/** The paper's scaling for inputs of `type`: 8-bit images are divided by 255, the rest stay. */
void model_fix_scaling(encoder_model *model, cakd_type type);

/** Collective. Gives each channel (each feature of a vector) mean 0 and variance 1 over all ranks'
 *  `rows`, which the model must accept. A constant channel is only centred. */
void model_learn_scaling(encoder_model *model, cakd_rows rows, const encoder_peers *peers,
                         size_t threads);

#endif
