#include "grid.h"

#include "memory.h"
#include "numbers.h"

#include <math.h>
#include <stdlib.h>

enum { PROBES = 3, MOST_COMPARED = 1024 };

/* The most that rounding may move a row, as a share of the way to its nearest neighbour. Beyond it,
 * measuring the rows in doubt costs more than the faster products save. */
#define COARSEST 0.025

/* The middle one of a few rows' squared distances to their nearest neighbours. */
static double typical_gap(cakd_rows rows, const kernel_table *kernels, double *wide)
{
    uint32_t picks[MOST_COMPARED] = {0};
    double distances[MOST_COMPARED];
    size_t count = min_size(rows.count, MOST_COMPARED);
    for (size_t i = 0; i < count; i++)
        picks[i] = (uint32_t)(i * rows.count / count);
    double gaps[PROBES];
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t own = probe * count / PROBES;
        kernels->widen(row_at(rows, picks[own]), rows.type, rows.dim, wide);
        kernels->measure(NORM_SQUARES, wide, &rows, picks, count, distances);
        gaps[probe] = INFINITY;
        for (size_t i = 0; i < count; i++)
            gaps[probe] = i == own ? gaps[probe] : min_real(gaps[probe], distances[i]);
    }
    return median_of_three(gaps);
}

bool fit_grid(cakd_rows rows, const kernel_table *kernels, double *corner, float *scale,
              cakd_error *error)
{
    size_t dim = rows.dim;
    double *wide = allocate(padded_dim(dim) + dim, sizeof *wide, error);
    if (!wide)
        return false;
    double *highest = wide + padded_dim(dim);
    for (size_t axis = 0; axis < dim; axis++) {
        corner[axis] = INFINITY;
        highest[axis] = -INFINITY;
    }
    kernels->extend(&rows, corner, highest);
    double longest = 0;
    for (size_t axis = 0; axis < dim; axis++)
        longest = max_real(longest, highest[axis] - corner[axis]);
    double step = longest / (UINT8_MAX - 1);
    bool fine = step > 1e-15 && step * step * (double)dim / 12 <
                                    COARSEST * COARSEST * typical_gap(rows, kernels, wide);
    /* Short axes get room on both sides, so that fewer queries fall off the grid. Flat ones stay at
     * zero, where the filter skips them. */
    for (size_t axis = 0; fine && axis < dim; axis++) {
        double side = highest[axis] - corner[axis];
        double moved = corner[axis] - (side > 0 ? floor((longest - side) / step / 2) * step : 0);
        moved = rows.type == CAKD_FLOAT32 ? (float)moved : moved;
        corner[axis] = highest[axis] - moved <= longest ? moved : corner[axis];
    }
    *scale = fine ? (float)(1 / step) : 1;
    free(wide);
    return fine;
}
