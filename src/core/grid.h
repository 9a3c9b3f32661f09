/** A grid of 256 equal steps an axis, so that the filter can score real values as bytes. */
#ifndef CAKD_GRID_H
#define CAKD_GRID_H

#include "kernels.h"

/** Fills the grid's `corner`, in values of the rows' type, and its steps in one unit. False if its
 *  rounding would be large beside the distances between near rows, or on failure. */
bool fit_grid(cakd_rows rows, const kernel_table *kernels, double *corner, float *scale,
              cakd_error *error);

#endif
