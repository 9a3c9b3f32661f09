/** An endless sequence of labelled rows, any part of which can be drawn alone.
 *
 *  Clusters of uneven size and shape lie in a random subspace, and each row gets a little noise on
 *  every axis. Only arithmetic and square roots are used, so the bits are the same on any machine.
 */
#ifndef CAKD_SYNTHETIC_H
#define CAKD_SYNTHETIC_H

#include "memory.h"

#include <cakd/generate_types.h>

typedef struct {
    cakd_generate_options options; /**< With every default resolved. */
    cakd_type type;
    uint64_t stream;
    float *centres; /**< clusters x intrinsic_dim. */
    float *widths;  /**< Each cluster's standard deviation along each of those axes. */
    float *basis;   /**< intrinsic_dim orthogonal rows, each padded to `stride`. */
    size_t stride;
    float noise; /**< The most that is added to one feature. */
    arena memory;
} synthetic_model;

cakd_generate_options synthetic_defaults(cakd_generate_options options);

/** Refuses options past a limit. The model is to be freed even after failure. */
bool synthetic_create(cakd_generate_options options, synthetic_model *model, cakd_error *error);
void synthetic_free(synthetic_model *model);

/** Fills `values` (count x dim of the model's type) and `labels` (from 0 to classes - 1) with the
 *  rows from number `first` on. Threads may share a model. */
void synthetic_draw(const synthetic_model *model, uint64_t first, size_t count, void *values,
                    int64_t *labels);

#endif
