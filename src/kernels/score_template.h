/* Scoring a tile of queries against panels, with the sums in registers. */
#ifndef CAKD_SCORE_TEMPLATE_H
#define CAKD_SCORE_TEMPLATE_H

#include "code_template.h"

enum { MOST_VECTORS = 4, PANEL_VECTORS = PANEL_ROWS / LANES };

/* AVX2's own byte product saturates, so without a better one a word of bytes takes two passes: its
 * even bytes as shorts, then its odd ones. */
#ifdef HAS_DOT_BYTES
enum { BYTE_PASSES = 1 };
#else
enum { BYTE_PASSES = 2 };
#endif

/* A code uses one of the two. Were floats kept as words, GCC would copy each twice in every step.
 */
typedef struct {
    words whole;
    floats real;
} running_sum;

/* Adds one word of the rows, against the same word of one query, to their sums. */
INLINE void accumulate(panel_code code, size_t pass, running_sum *sum, words rows, words one)
{
    switch (code) {
    case CODE_BYTES:
#ifdef HAS_DOT_BYTES
        (void)pass;
        sum->whole = dot_bytes(sum->whole, rows, one);
#else
        sum->whole = dot_shorts(sum->whole, byte_half(rows, pass), one);
#endif
        break;
    case CODE_SHORTS:
        sum->whole = dot_shorts(sum->whole, rows, one);
        break;
    case CODE_FLOATS:
        sum->real = multiply_add((floats)rows, (floats)one, sum->real);
        break;
    case CODE_SUM:
        sum->real += magnitudes((floats)rows - (floats)one);
        break;
    default:
        sum->real = larger(sum->real, magnitudes((floats)rows - (floats)one));
    }
}

INLINE floats finish(panel_code code, running_sum total, const panel_terms *terms, size_t lane,
                     const coded_vector *query)
{
    floats result = total.real;
    words sum = total.whole;
    floats norms = load_floats(terms->norm.real + lane);
    if (code == CODE_BYTES) {
        result =
            __builtin_convertvector((ints)((words)norms + query->whole_norm - (sum + sum)), floats);
    } else if (code == CODE_SHORTS) {
        floats dots = __builtin_convertvector((ints)sum, floats) * load_floats(terms->unit + lane);
        result = multiply_add(dots, all_floats(-2 * query->unit), norms + query->norm);
    } else if (code == CODE_FLOATS) {
        result = multiply_add(result, all_floats(-2), norms + query->norm);
    }
    return larger(result, load_floats(terms->floor + lane));
}

/* Scores `count` queries against `vectors` vectors of rows, from vector `first` of the set. */
INLINE void score_block(panel_code code, const panel_set *set, size_t first, size_t vectors,
                        const coded_vector *queries, size_t count, float *scores, size_t stride)
{
    running_sum sums[QUERIES_IN_REGISTERS][MOST_VECTORS];
    const uint32_t *rows[MOST_VECTORS];
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        rows[v] = set->panels + (first + v) / PANEL_VECTORS * set->live_count * PANEL_ROWS +
                  (first + v) % PANEL_VECTORS * LANES;
        UNROLLED
        for (size_t q = 0; q < count; q++)
            sums[q][v] = (running_sum){{0}, {0}};
    }
    size_t passes = code == CODE_BYTES ? BYTE_PASSES : 1;
    /* A part-full tile is usually the only one to read these rows. A lone query's four streams
     * keep the memory busy without help. */
    bool rows_are_cold = count > 1 && count < QUERIES_IN_REGISTERS;
    size_t next_block = divide_up(vectors, PANEL_VECTORS) * set->live_count * PANEL_ROWS;
    size_t live = 0;
    do {
        UNROLLED
        for (size_t v = 0; rows_are_cold && v < vectors; v += PANEL_VECTORS)
            __builtin_prefetch(rows[v] + live * PANEL_ROWS + next_block, 0, 2);
        UNROLLED
        for (size_t pass = 0; pass < passes; pass++) {
            size_t word = set->live_words[live];
            word += passes > 1 ? byte_half_start(set, pass) : 0;
            UNROLLED
            for (size_t q = 0; q < count; q++) {
                UNROLLED
                for (size_t v = 0; v < vectors; v++)
                    accumulate(code, pass, &sums[q][v], load_words(rows[v] + live * PANEL_ROWS),
                               all_words(queries[q].words[word]));
            }
        }
    } while (++live < set->live_count);
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        const panel_terms *terms = &set->terms[(first + v) / PANEL_VECTORS];
        size_t lane = (first + v) % PANEL_VECTORS * LANES;
        UNROLLED
        for (size_t q = 0; q < count; q++)
            store_floats(scores + q * stride + v * LANES,
                         finish(code, sums[q][v], terms, lane, &queries[q]));
    }
}

INLINE void score_queries(panel_code code, const panel_set *set, size_t first, size_t panels,
                          const coded_vector *queries, size_t count, float *scores, size_t stride)
{
    /* Few queries need more rows at once to keep the multipliers busy. */
    size_t step = count == 1 ? MOST_VECTORS : 2;
    size_t last_step = min_size(2, PANEL_VECTORS);
    size_t total = panels * PANEL_VECTORS;
    size_t done = 0;
    for (; done + step <= total; done += step)
        score_block(code, set, first * PANEL_VECTORS + done, step, queries, count,
                    scores + done * LANES, stride);
    for (; last_step < step && done < total; done += last_step)
        score_block(code, set, first * PANEL_VECTORS + done, last_step, queries, count,
                    scores + done * LANES, stride);
}

INLINE void score_tile(panel_code code, const panel_set *set, size_t first, size_t panels,
                       const coded_vector *queries, size_t count, float *scores, size_t stride)
{
    enum { FULL = QUERIES_IN_REGISTERS, HALF = FULL / 2 };
    for (size_t done = 0; done < count;) {
        float *to = scores + done * stride;
        /* Scoring a spare slot or two is cheaper than another pass over the rows. */
        if (count - done > HALF) {
            score_queries(code, set, first, panels, queries + done, FULL, to, stride);
            done += FULL;
        } else if (count - done > 1) {
            score_queries(code, set, first, panels, queries + done, HALF, to, stride);
            done += HALF;
        } else {
            score_queries(code, set, first, panels, queries + done, 1, to, stride);
            done++;
        }
    }
}

static void score(const panel_set *set, size_t first, size_t panels, const coded_vector *queries,
                  size_t count, float *restrict scores, size_t stride)
{
    if (set->code == CODE_BYTES)
        score_tile(CODE_BYTES, set, first, panels, queries, count, scores, stride);
    else if (set->code == CODE_SHORTS)
        score_tile(CODE_SHORTS, set, first, panels, queries, count, scores, stride);
    else if (set->code == CODE_FLOATS)
        score_tile(CODE_FLOATS, set, first, panels, queries, count, scores, stride);
    else if (set->code == CODE_SUM)
        score_tile(CODE_SUM, set, first, panels, queries, count, scores, stride);
    else
        score_tile(CODE_LARGEST, set, first, panels, queries, count, scores, stride);
}

#endif
