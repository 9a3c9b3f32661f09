/* The definition of a distance. Nothing here may fuse or reorder its arithmetic. */
#ifndef CAKD_MEASURE_TEMPLATE_H
#define CAKD_MEASURE_TEMPLATE_H

#include "code_template.h"

enum { HALF_LANES = LANES / 2, PARTIALS = 16, PARTIAL_VECTORS = PARTIALS / HALF_LANES };

/* Loads PARTIALS values from `first`, of which only `count` exist; the rest are zero. */
INLINE void load_wide(const void *values, cakd_type type, size_t first, size_t count,
                      doubles wide[PARTIAL_VECTORS])
{
    if (type == CAKD_FLOAT32 && count == PARTIALS) {
        UNROLLED
        for (size_t v = 0; v < PARTIAL_VECTORS; v++)
            wide[v] = load_widened((const float *)values + first + v * HALF_LANES);
        return;
    }
    if (type == CAKD_FLOAT64) {
        memset(wide, 0, PARTIALS * sizeof(double));
        memcpy(wide, (const double *)values + first, count * sizeof(double));
        return;
    }
    UNROLLED
    for (size_t v = 0; v < PARTIALS / LANES; v++) {
        size_t start = min_size(v * LANES, count);
        floats some = load_values(values, type, first + start, min_size(count - start, LANES));
        wide[2 * v] = widen_half(some, 0);
        wide[2 * v + 1] = widen_half(some, 1);
    }
}

INLINE void widen_some(const void *values, cakd_type type, size_t first, size_t count, double *to)
{
    doubles wide[PARTIAL_VECTORS];
    load_wide(values, type, first, count, wide);
    UNROLLED
    for (size_t v = 0; v < PARTIAL_VECTORS; v++)
        store_floats(to + first + v * HALF_LANES, (floats)wide[v]);
}

INLINE void widen_typed(const void *values, cakd_type type, size_t dim, double *wide)
{
    size_t i = 0;
    for (; i + PARTIALS <= dim; i += PARTIALS)
        widen_some(values, type, i, PARTIALS, wide);
    if (i < dim)
        widen_some(values, type, i, dim - i, wide);
}

static void widen(const void *values, cakd_type type, size_t dim, double *wide)
{
    if (type == CAKD_FLOAT32)
        widen_typed(values, CAKD_FLOAT32, dim, wide);
    else if (type == CAKD_UINT8)
        widen_typed(values, CAKD_UINT8, dim, wide);
    else
        widen_typed(values, type, dim, wide);
}

INLINE doubles combine(norm_kind norm, doubles a, doubles b)
{
    return norm == NORM_LARGEST ? larger_doubles(a, b) : a + b;
}

typedef struct {
    const void *values;
    cakd_type type;
} operand;

/* Long rows go side by side, which shares the query's loads and hides the latency of the sums. */
enum { ROWS_TOGETHER = LANES >= 16 ? 4 : 2, LONG_ROW = 96 };

typedef struct {
    const void *values[ROWS_TOGETHER];
    cakd_type type;
    size_t count;
    doubles partials[ROWS_TOGETHER][PARTIAL_VECTORS];
} row_group;

INLINE void measure_some(norm_kind norm, operand query, row_group *rows, size_t first, size_t count)
{
    doubles from[PARTIAL_VECTORS];
    load_wide(query.values, query.type, first, count, from);
    UNROLLED
    for (size_t row = 0; row < rows->count; row++) {
        doubles to[PARTIAL_VECTORS];
        load_wide(rows->values[row], rows->type, first, count, to);
        UNROLLED
        for (size_t v = 0; v < PARTIAL_VECTORS; v++) {
            doubles gap = to[v] - from[v];
            doubles term =
                norm == NORM_SQUARES ? gap * gap : (doubles)((longs)gap & (UINT64_MAX >> 1));
            rows->partials[row][v] = combine(norm, rows->partials[row][v], term);
        }
    }
}

INLINE double fold_distance(norm_kind norm, doubles partials[PARTIAL_VECTORS])
{
    UNROLLED
    for (size_t half = PARTIAL_VECTORS / 2; half > 0; half /= 2) {
        UNROLLED
        for (size_t v = 0; v < half; v++)
            partials[v] = combine(norm, partials[v], partials[v + half]);
    }
    if (norm != NORM_LARGEST)
        return fold_sum(partials[0]);
    double largest = 0;
    for (size_t lane = 0; lane < HALF_LANES; lane++)
        largest = max_real(largest, partials[0][lane]);
    return largest;
}

INLINE void measure_together(norm_kind norm, operand query, cakd_rows rows, const uint32_t *picks,
                             size_t count, double *distances)
{
    row_group group;
    group.type = rows.type;
    group.count = count;
    UNROLLED
    for (size_t row = 0; row < count; row++) {
        group.values[row] = row_at(rows, picks[row]);
        UNROLLED
        for (size_t v = 0; v < PARTIAL_VECTORS; v++)
            group.partials[row][v] = (doubles){0};
    }
    size_t i = 0;
    for (; i + PARTIALS <= rows.dim; i += PARTIALS)
        measure_some(norm, query, &group, i, PARTIALS);
    if (i < rows.dim)
        measure_some(norm, query, &group, i, rows.dim - i);
    UNROLLED
    for (size_t row = 0; row < count; row++)
        distances[row] = fold_distance(norm, group.partials[row]);
}

INLINE double measure_one(const float *query, const void *row, cakd_type type, size_t dim,
                          const float *later_query, const char *later_row)
{
    row_group group = {{row}, type, 1, {{{0}}}};
    operand from = {query, CAKD_FLOAT32};
    size_t i = 0;
    for (; i + PARTIALS <= dim; i += PARTIALS) {
        __builtin_prefetch(later_query + i);
        __builtin_prefetch(later_row + i * type_size(type));
        measure_some(NORM_SQUARES, from, &group, i, PARTIALS);
    }
    __builtin_prefetch(later_query + dim - 1);
    __builtin_prefetch(later_row + dim * type_size(type) - 1);
    if (i < dim)
        measure_some(NORM_SQUARES, from, &group, i, dim - i);
    return fold_distance(NORM_SQUARES, group.partials[0]);
}

static double measure_ahead(const float *query, const cakd_rows *row, const float *later_query,
                            const void *later_row)
{
    return row->type == CAKD_FLOAT32
               ? measure_one(query, row->values, CAKD_FLOAT32, row->dim, later_query, later_row)
               : measure_one(query, row->values, CAKD_FLOAT16, row->dim, later_query, later_row);
}

/* Between bytes every sum is exact, so integers give the same result sooner. */
INLINE double measure_bytes(const uint8_t *query, const uint8_t *row, size_t dim)
{
    words sums = {0};
    size_t i = 0;
    for (; i + sizeof(words) <= dim; i += sizeof(words)) {
        UNROLLED
        for (size_t half = 0; half < 2; half++) {
            words gaps = (words)((halves)byte_half(load_words(query + i), half) -
                                 (halves)byte_half(load_words(row + i), half));
            sums = dot_shorts(sums, gaps, gaps);
        }
    }
    for (; i < dim; i += LANES) {
        size_t count = min_size(dim - i, LANES);
        words gaps = load_some_bytes(query + i, count) - load_some_bytes(row + i, count);
        sums = dot_shorts(sums, gaps & UINT16_MAX, gaps);
    }
    return lane_total(sums);
}

INLINE void measure_typed(norm_kind norm, operand query, cakd_rows rows, cakd_type type,
                          const uint32_t *picks, size_t count, double *distances)
{
    rows.type = type;
    size_t i = 0;
    if (norm == NORM_SQUARES && type == CAKD_FLOAT32 && rows.dim >= LONG_ROW)
        for (; i + ROWS_TOGETHER <= count; i += ROWS_TOGETHER)
            measure_together(norm, query, rows, picks + i, ROWS_TOGETHER, distances + i);
    for (; i < count; i++)
        measure_together(norm, query, rows, picks + i, 1, distances + i);
}

INLINE void measure_from(norm_kind norm, operand query, cakd_rows rows, const uint32_t *picks,
                         size_t count, double *distances)
{
    if (rows.type == CAKD_FLOAT32)
        measure_typed(norm, query, rows, CAKD_FLOAT32, picks, count, distances);
    else if (rows.type == CAKD_UINT8)
        measure_typed(norm, query, rows, CAKD_UINT8, picks, count, distances);
    else
        measure_typed(norm, query, rows, rows.type, picks, count, distances);
}

static void measure(norm_kind norm, const void *query, cakd_type type, const cakd_rows *rows,
                    const uint32_t *picks, size_t count, double *distances)
{
    enum { WIDEST_BYTES = UINT32_MAX / (UINT8_MAX * UINT8_MAX) };
    operand any = {query, type};
    if (norm == NORM_SUM)
        measure_from(NORM_SUM, any, *rows, picks, count, distances);
    else if (norm == NORM_LARGEST)
        measure_from(NORM_LARGEST, any, *rows, picks, count, distances);
    else if (type == CAKD_FLOAT32)
        measure_from(NORM_SQUARES, (operand){query, CAKD_FLOAT32}, *rows, picks, count, distances);
    else if (type == CAKD_FLOAT64)
        measure_from(NORM_SQUARES, (operand){query, CAKD_FLOAT64}, *rows, picks, count, distances);
    else if (type != CAKD_UINT8 || rows->type != CAKD_UINT8 || rows->dim > WIDEST_BYTES)
        measure_from(NORM_SQUARES, any, *rows, picks, count, distances);
    else
        for (size_t i = 0; i < count; i++)
            distances[i] = measure_bytes(query, row_at(*rows, picks[i]), rows->dim);
}

#endif
