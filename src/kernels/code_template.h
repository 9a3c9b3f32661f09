/* Centring and quantising vectors. */
#ifndef CAKD_CODE_TEMPLATE_H
#define CAKD_CODE_TEMPLATE_H

#include <math.h>

/* Adding this rounds a small float, and leaves the integer in the low bits. */
#define ROUNDER 0x1.8p23F

/* Flipping these adds 128 to each signed byte of a word. */
#define BYTE_SIGNS 0x80808080U

/* A nibble stands for its own value less this. */
#define MIDDLE_LEVEL 7.5F

enum {
    PANEL_VECTORS = PANEL_ROWS / LANES,
    SHORT_LENGTH = 32000, /* Of a code of shorts: a dot product then fits int32. */
    /* Of either half of a code of small bytes, so that a half's dot product fits int16. And of its
     * values, so that AVX2's sum of two products does not saturate. */
    SMALL_LENGTH = 181,
    SMALL_VALUE = 63
};

/* `count` values from `first`, as floats. */
INLINE floats load_values(const void *values, cakd_type type, size_t first, size_t count)
{
    if (type == CAKD_FLOAT32)
        return load_some_floats((const float *)values + first, count);
    if (type == CAKD_UINT8)
        return __builtin_convertvector(
            (ints)load_some_bytes((const uint8_t *)values + first, count), floats);
    if (type == CAKD_FLOAT16 && count == LANES)
        return load_halves((const uint16_t *)values + first);
    floats vector = {0};
    for (size_t lane = 0; lane < count; lane++)
        vector[lane] = (float)value_at(values, type, first + lane);
    return vector;
}

/* Sixteen partial sums are folded in halves, so the order is the same for any LANES. */
INLINE float fold_partials(floats partials[PANEL_VECTORS])
{
    UNROLLED
    for (size_t half = PANEL_VECTORS / 2; half > 0; half /= 2) {
        UNROLLED
        for (size_t v = 0; v < half; v++)
            partials[v] += partials[v + half];
    }
    return lane_sum(partials[0]);
}

INLINE floats centre_some(const centring *how, const void *values, cakd_type type, bool wide,
                          size_t first, size_t count)
{
    if (!wide)
        return (load_values(values, type, first, count) - load_floats(how->centre + first)) *
               how->unit;
    /* Subtracting before narrowing keeps differences that float32 cannot hold. */
    floats vector = {0};
    for (size_t lane = 0; lane < count; lane++)
        vector[lane] =
            (float)((value_at(values, type, first + lane) - how->wide_centre[first + lane]) *
                    how->unit);
    return vector;
}

INLINE float centre_typed(centring how, const void *values, cakd_type type, bool wide, float *to)
{
    floats squares[PANEL_VECTORS] = {{0}};
    for (size_t i = 0; i < how.dim; i += PANEL_ROWS) {
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            size_t first = i + v * LANES;
            floats centred = first + LANES <= how.dim
                                 ? centre_some(&how, values, type, wide, first, LANES)
                                 : centre_some(&how, values, type, wide, first,
                                               max_size(how.dim, first) - first);
            squares[v] += centred * centred;
            store_floats(to + first, centred);
        }
    }
    return fold_partials(squares);
}

static float centre(const centring *how, const void *values, cakd_type type, float *centred)
{
    if (type == CAKD_FLOAT64 || how->wide)
        return centre_typed(*how, values, type, true, centred);
    if (type == CAKD_FLOAT32)
        return centre_typed(*how, values, CAKD_FLOAT32, false, centred);
    if (type == CAKD_UINT8)
        return centre_typed(*how, values, CAKD_UINT8, false, centred);
    return centre_typed(*how, values, CAKD_FLOAT16, false, centred);
}

INLINE float largest_lane(floats vector)
{
    return -smallest_lane(-vector);
}

INLINE float byte_step(const float *values, size_t dim)
{
    floats largest = {0};
    floats misfit = {0};
    for (size_t i = 0; i < dim; i += LANES) {
        floats some = load_floats(values + i);
        floats inside = smaller(larger(some, all_floats(INT8_MIN)), all_floats(INT8_MAX));
        largest = larger(largest, magnitudes(some));
        misfit = larger(misfit, magnitudes(some - (inside + ROUNDER - ROUNDER)));
    }
    return largest_lane(misfit) == 0 ? 1 : largest_lane(largest) * (1.0F / INT8_MAX);
}

/* The halves are the low and the high two bytes of each word. */
INLINE float small_byte_step(const float *values, size_t dim, float squares)
{
    static const float low_bytes[PANEL_ROWS] = {1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0};
    floats largest = {0};
    floats partials[PANEL_VECTORS] = {{0}};
    for (size_t i = 0; i < dim; i += PANEL_ROWS) {
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            floats some = load_floats(values + i + v * LANES);
            largest = larger(largest, magnitudes(some));
            partials[v] += some * some * load_floats(low_bytes);
        }
    }
    float low = fold_partials(partials);
    float rounding = sqrtf((float)dim / 8) + 1;
    return max_float(largest_lane(largest) / SMALL_VALUE,
                     sqrtf(max_float(low, squares - low)) / (SMALL_LENGTH - rounding));
}

/* Where bytes are multiplied as shorts, a query's even and odd bytes follow its words. */
INLINE size_t byte_half_start(size_t word_count, size_t half)
{
    return (half + 1) * padded_dim(word_count);
}

INLINE void finish_bytes(code_kind code, size_t dim, words sums, coded_vector *coded)
{
#ifdef HAS_DOT_BYTES
    (void)code, (void)dim;
#else
    typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
    size_t count = code_words(code, dim);
    for (size_t word = 0; code == CODE_BYTES && word < count; word += LANES) {
        words both = load_words(coded->words + word);
        uint32_t *to = coded->words + word;
        store_floats(to + byte_half_start(count, 0), (floats)((shorts)(both << 8) >> 8));
        store_floats(to + byte_half_start(count, 1), (floats)((shorts)both >> 8));
    }
#endif
    coded->sum = (float)(int32_t)lane_total(sums);
    coded->bias = lane_total(sums) * (uint32_t)INT8_MIN;
#ifdef HAS_DOT_SMALL_BYTES
    /* Each half of a word is summed by itself. */
    uint32_t low = (sums[0] + sums[1] + sums[4] + sums[5]) * (uint32_t)INT8_MIN;
    if (code == CODE_SMALL_BYTES)
        coded->bias = (coded->bias - low) << 16 | (low & UINT16_MAX);
#endif
}

INLINE void round_values(code_kind code, const float *values, size_t dim, float step,
                         coded_vector *coded)
{
    float scale = 1 / step;
    uint32_t *to = coded->words;
    words squares = {0};
    words sums = {0};
    floats errors[PANEL_VECTORS] = {{0}};
    for (size_t i = 0; i < dim; i += PANEL_ROWS) {
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            size_t first = i + v * LANES;
            floats scaled = load_floats(values + first) * scale;
            floats rounded = scaled + ROUNDER;
            floats moved = scaled - (rounded - ROUNDER);
            words whole = (words)rounded - (words)all_floats(ROUNDER);
            errors[v] += moved * moved;
            squares = dot_shorts(squares, whole & UINT16_MAX, whole);
            sums += whole;
            if (code == CODE_SHORTS)
                store_shorts((uint16_t *)to + first, whole);
            else
                store_bytes((uint8_t *)to + first, whole);
        }
    }
    coded->step = step;
    coded->norm = (float)lane_total(squares) * step * step;
    coded->error = sqrtf(fold_partials(errors)) * step;
    if (code != CODE_SHORTS)
        finish_bytes(code, dim, sums, coded);
}

static void quantise(code_kind code, const float *values, size_t dim, float squares,
                     coded_vector *coded)
{
    /* These keep the scale finite where the values or their squares underflow. */
    const float least_step = 1e-20F;
    *coded = (coded_vector){.words = coded->words};
    if (code == CODE_FLOATS)
        for (size_t i = 0; i < dim; i += LANES)
            store_floats(coded->words + i, load_floats(values + i));
    else if (code == CODE_SHORTS)
        round_values(CODE_SHORTS, values, dim, sqrtf(squares) / SHORT_LENGTH + least_step, coded);
    else if (code == CODE_BYTES)
        round_values(CODE_BYTES, values, dim, byte_step(values, dim) + least_step, coded);
    else
        round_values(CODE_SMALL_BYTES, values, dim,
                     small_byte_step(values, dim, squares) + least_step, coded);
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
