/** Scoring a method on a fold's test rows. Both calls are collective, and fill in `figures`, which
 * is indexed by cakd_figure. They add this rank's predictions to `pooled`, unless that is NULL. */
#ifndef CAKD_FOLD_SCORING_H
#define CAKD_FOLD_SCORING_H

#include "index.h"

struct class_counts;

/** Sets F1, accuracy, distances and the numbers of rows. `distances` is this rank's count, and
 *  `train_rows` that of all ranks. Agrees on `error` first. */
bool score_predictions(const team *ranks, const dataset *test, const uint32_t *predicted,
                       uint64_t distances, uint64_t train_rows, double *figures,
                       struct class_counts *pooled, cakd_error *error);

/** Classifies the rows, and also sets the mean k, the clusters and this rank's time to classify. */
bool score_index(const team *ranks, knn_index *index, const dataset *test, double *figures,
                 struct class_counts *pooled, cakd_error *error);

#endif
