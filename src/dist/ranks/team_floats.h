/** The collectives of a training step. They take no memory, so they cannot fail. */
#ifndef CAKD_TEAM_FLOATS_H
#define CAKD_TEAM_FLOATS_H

#include "team.h"

/** In place. The last bits depend on the number of ranks. */
void team_sum_floats(const team *ranks, float *values, size_t count);

/** Sends rank r the next out_counts[r] floats of `out`, and takes the next in_counts[r] floats of
 *  `in` from it. */
void team_swap_floats(const team *ranks, const float *out, const size_t *out_counts, float *in,
                      const size_t *in_counts);

#endif
