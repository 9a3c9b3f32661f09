/** Vector operations that need no intrinsics. Define LANES first. */
#ifndef CAKD_LANES_H
#define CAKD_LANES_H

#include "kernels.h"
#include "vectors.h"

#include <string.h>

typedef double doubles __attribute__((vector_size(4 * LANES)));

typedef uint16_t halves __attribute__((vector_size(4 * LANES)));
typedef uint64_t longs __attribute__((vector_size(4 * LANES)));

INLINE floats load_floats(const void *from)
{
    floats vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE words load_words(const void *from)
{
    return (words)load_floats(from);
}

INLINE void store_floats(void *to, floats vector)
{
    memcpy(to, &vector, sizeof vector);
}

INLINE floats all_floats(float value)
{
    return value - (floats){0};
}

INLINE words all_words(uint32_t value)
{
    return value + (words){0};
}

INLINE floats magnitudes(floats vector)
{
    return (floats)((words)vector & 0x7fffffffU);
}

/* The even bytes of each word, or the odd ones, as unsigned shorts. */
INLINE words byte_half(words bytes, size_t half)
{
    return half ? (words)((halves)bytes >> 8) : bytes & 0x00ff00ffU;
}

INLINE floats choose(ints condition, floats yes, floats no)
{
    return (floats)(((ints)yes & condition) | ((ints)no & ~condition));
}

/* For instruction sets that cannot compress a vector: looks up four lanes at a time. */
INLINE size_t list_lanes_by_table(uint32_t *list, unsigned mask, uint32_t first)
{
    typedef uint32_t four __attribute__((vector_size(16)));
    static const four set_bits[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                      {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                      {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    size_t count = 0;
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane += 4) {
        unsigned nibble = mask >> lane & 15;
        four positions = set_bits[nibble] + (first + lane);
        memcpy(list + count, &positions, sizeof positions);
        count += counts[nibble];
    }
    return count;
}

#endif
