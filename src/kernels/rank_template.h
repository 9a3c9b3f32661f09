/* Ordering a few items by counting, which has no branch to mispredict. */
#ifndef CAKD_RANK_TEMPLATE_H
#define CAKD_RANK_TEMPLATE_H

#include "lanes.h"

typedef int64_t signed_longs __attribute__((vector_size(4 * LANES)));

enum { LONG_LANES = LANES / 2, RANKED_AT_ONCE = RANK_STEP / LONG_LANES };

static void rank(const int64_t *keys, const int64_t *ties, size_t count, int64_t *ranks)
{
    for (size_t first = 0; first < count; first += RANK_STEP) {
        signed_longs own_keys[RANKED_AT_ONCE];
        signed_longs own_ties[RANKED_AT_ONCE];
        signed_longs before[RANKED_AT_ONCE];
        UNROLLED
        for (size_t v = 0; v < RANKED_AT_ONCE; v++) {
            own_keys[v] = (signed_longs)load_floats(keys + first + v * LONG_LANES);
            own_ties[v] = (signed_longs)load_floats(ties + first + v * LONG_LANES);
            before[v] = (signed_longs){0};
        }
        for (size_t other = 0; other < count; other++) {
            UNROLLED
            for (size_t v = 0; v < RANKED_AT_ONCE; v++) {
                /* A true comparison is -1, so a lower tie makes an equal key count as lower. */
                signed_longs raised = own_keys[v] - (ties[other] < own_ties[v]);
                before[v] -= keys[other] < raised;
            }
        }
        UNROLLED
        for (size_t v = 0; v < RANKED_AT_ONCE; v++)
            store_floats(ranks + first + v * LONG_LANES, (floats)before[v]);
    }
}

#endif
