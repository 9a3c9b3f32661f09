/** Rows to neural codes. A row's results depend only on the row, the model and the table of
 *  operations, never on the rows around it. */
#ifndef CAKD_ENCODER_INFERENCE_H
#define CAKD_ENCODER_INFERENCE_H

#include "encoder_model.h"
#include "encoder_ops.h"

/** Holds scratch, so it serves one caller at a time. */
typedef struct encoder_inference encoder_inference;

/** Packs the weights. It also borrows `model`, so make a new one once that has changed.
 *  NULL on failure. */
encoder_inference *inference_create(const encoder_model *model, const encoder_ops *ops,
                                    cakd_error *error);

/** Accepts NULL. */
void inference_free(encoder_inference *inference);

/** Takes any number of unscaled rows. Writes their `codes` (count x code_size) and the network's
 *  own choice of `classes` (count); either may be NULL. Fails if a code is not finite. */
bool inference_run(encoder_inference *inference, size_t threads, cakd_rows rows, float *codes,
                   uint32_t *classes, cakd_error *error);

#endif
