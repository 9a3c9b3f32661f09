/* Coding vectors for the filter. */
#ifndef CAKD_CODE_TEMPLATE_H
#define CAKD_CODE_TEMPLATE_H

#include "numbers.h"

#include <math.h>

/* Adding this rounds a small float, and leaves the integer in the low bits. */
#define ROUNDER 0x1.8p23F

/* Flipping these takes 128 from each byte of a word, or gives it back. */
#define BYTE_SIGNS 0x80808080U

/* `count` values from `first`, as floats. */
INLINE floats load_values(const void *values, cakd_type type, size_t first, size_t count)
{
    if (type == CAKD_FLOAT32)
        return load_some_floats((const float *)values + first, count);
    if (type == CAKD_UINT8)
        return __builtin_convertvector(
            (ints)load_some_bytes((const uint8_t *)values + first, count), floats);
    floats vector = {0};
    for (size_t lane = 0; lane < count; lane++)
        vector[lane] = (float)((const double *)values)[first + lane];
    return vector;
}

INLINE floats centre_some(const panel_set *set, const void *values, cakd_type type, bool wide,
                          size_t first, size_t count)
{
    if (!wide)
        return load_values(values, type, first, count) - load_floats(set->centre + first);
    /* Subtracting before narrowing keeps differences that float32 cannot hold. */
    floats vector = {0};
    for (size_t lane = 0; lane < count; lane++)
        vector[lane] =
            (float)(value_at(values, type, first + lane) - set->wide_centre[first + lane]);
    return vector;
}

/* How values become bytes. */
typedef enum { AS_GIVEN, ON_GRID, ON_WIDE_GRID } byte_mapping;

typedef struct {
    words squares;
    floats clipped;
    floats rounded;
} byte_sums;

INLINE void code_some_bytes(const panel_set *set, const void *values, cakd_type type,
                            byte_mapping mapping, size_t first, size_t count, uint8_t *coded,
                            byte_sums *sums)
{
    words bytes;
    if (type == CAKD_UINT8 && mapping == AS_GIVEN) {
        bytes = load_some_bytes((const uint8_t *)values + first, count);
    } else {
        floats given = mapping == AS_GIVEN
                           ? load_values(values, type, first, count)
                           : centre_some(set, values, type, mapping == ON_WIDE_GRID, first, count) *
                                 set->scale;
        floats inside = smaller(larger(given, all_floats(0)), all_floats(UINT8_MAX));
        floats whole = inside + ROUNDER;
        floats moved = inside - (whole - ROUNDER);
        bytes = (words)whole & UINT8_MAX;
        sums->clipped = multiply_add(given - inside, given - inside, sums->clipped);
        sums->rounded = multiply_add(moved, moved, sums->rounded);
    }
    sums->squares += dot_shorts(all_words(0), bytes, bytes);
    store_bytes(coded + first, bytes - 128);
}

/* Where bytes are multiplied as shorts, a query's even and odd bytes follow its words. */
INLINE size_t byte_half_start(const panel_set *set, size_t half)
{
    return (half + 1) * round_up(set->words, LANES);
}

INLINE void code_bytes(const panel_set *given, const void *values, cakd_type type,
                       byte_mapping mapping, coded_vector *coded)
{
    /* A copy, which stores of bytes cannot alias. */
    const panel_set *set = &(panel_set){.dim = given->dim,
                                        .words = given->words,
                                        .centre = given->centre,
                                        .wide_centre = given->wide_centre,
                                        .scale = given->scale};
    byte_sums sums = {{0}, {0}, {0}};
    uint8_t *bytes = (uint8_t *)coded->words;
    size_t dim = set->dim;
    bool whole = type == CAKD_UINT8 && mapping == AS_GIVEN;
    size_t i = 0;
    for (; whole && i + sizeof(words) <= dim; i += sizeof(words)) {
        words given_bytes = load_words((const uint8_t *)values + i);
        words even = byte_half(given_bytes, 0);
        words odd = byte_half(given_bytes, 1);
        sums.squares += dot_shorts(dot_shorts(all_words(0), even, even), odd, odd);
        store_floats(bytes + i, (floats)(given_bytes ^ BYTE_SIGNS));
    }
    for (; i + LANES <= dim; i += LANES)
        code_some_bytes(set, values, type, mapping, i, LANES, bytes, &sums);
    if (i < dim)
        code_some_bytes(set, values, type, mapping, i, dim - i, bytes, &sums);
    coded->norm = 0;
    coded->whole_norm = lane_total(sums.squares);
    coded->clipped = whole ? 0 : lane_sum(sums.clipped);
    coded->rounded = whole ? 0 : lane_sum(sums.rounded);
#ifndef HAS_DOT_BYTES
    typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
    for (size_t word = 0; word < set->words; word += LANES) {
        words both = load_words(coded->words + word);
        uint32_t *to = coded->words + word;
        store_floats(to + byte_half_start(set, 0), (floats)((shorts)(both << 8) >> 8));
        store_floats(to + byte_half_start(set, 1), (floats)((shorts)both >> 8));
    }
#endif
}

INLINE void code_floats(const panel_set *set, const void *values, cakd_type type, bool wide,
                        coded_vector *coded)
{
    floats squares = {0};
    uint32_t *to = coded->words;
    size_t dim = set->dim;
    for (size_t i = 0; i < dim; i += LANES) {
        floats centred = i + LANES <= dim ? centre_some(set, values, type, wide, i, LANES)
                                          : centre_some(set, values, type, wide, i, dim - i);
        squares = multiply_add(centred, centred, squares);
        store_floats(to + i, centred);
    }
    coded->norm = lane_sum(squares);
    if (set->code != CODE_SHORTS)
        return;

    /* The added term keeps the scale finite where the squares underflowed. */
    float length = sqrtf(coded->norm + 1e-30F);
    floats scale = all_floats(SHORT_LENGTH / length);
    coded->unit = length * (1.0F / SHORT_LENGTH);
    for (size_t i = 0; i < dim; i += LANES)
        store_shorts((uint16_t *)to + i,
                     (words)multiply_add(load_floats(to + i), scale, all_floats(ROUNDER)));
}

INLINE void code_typed(const panel_set *set, const void *values, cakd_type type,
                       coded_vector *coded)
{
    bool wide = type == CAKD_FLOAT64 || set->wide;
    if (!set->centre)
        code_bytes(set, values, type, AS_GIVEN, coded);
    else if (set->code == CODE_BYTES && wide)
        code_bytes(set, values, type, ON_WIDE_GRID, coded);
    else if (set->code == CODE_BYTES)
        code_bytes(set, values, type, ON_GRID, coded);
    else if (wide)
        code_floats(set, values, type, true, coded);
    else
        code_floats(set, values, type, false, coded);
}

static void code_vector(const panel_set *set, const void *values, cakd_type type,
                        coded_vector *coded)
{
    if (type == CAKD_FLOAT32)
        code_typed(set, values, CAKD_FLOAT32, coded);
    else if (type == CAKD_UINT8)
        code_typed(set, values, CAKD_UINT8, coded);
    else
        code_typed(set, values, CAKD_FLOAT64, coded);
}

static size_t find_beyond(const float *values, size_t count, float limit)
{
    size_t i = 0;
    while (i + LANES <= count && mask_at_most(magnitudes(load_floats(values + i)),
                                              all_floats(limit)) == (1U << LANES) - 1)
        i += LANES;
    while (i < count && fabsf(values[i]) <= limit)
        i++;
    return i;
}

#endif
