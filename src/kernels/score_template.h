/* Scoring a tile of queries against panels, with the sums in registers. */
#ifndef CAKD_SCORE_TEMPLATE_H
#define CAKD_SCORE_TEMPLATE_H

#include "code_template.h"

enum { MOST_VECTORS = 4, WORDS_AHEAD = 1024 };

/* One inner loop each. */
typedef enum {
    BY_SQUARES,
    BY_SUM,
    BY_LARGEST,
    BY_SHORTS,
    BY_BYTES,
    BY_SMALL_BYTES,
    BY_NIBBLES
} scoring;

/* A scoring uses one of the two. Were floats kept as words, GCC would copy each twice in every
 * step. */
typedef struct {
    words whole;
    floats real;
} running_sum;

/* AVX2's own byte product saturates, so without a better one a word of bytes takes two passes: its
 * even bytes as shorts, then its odd ones. So does a word of nibbles. */
INLINE size_t passes_of(scoring way)
{
#ifdef HAS_DOT_BYTES
    return way == BY_NIBBLES ? 2 : 1;
#else
    return way == BY_NIBBLES || way == BY_BYTES ? 2 : 1;
#endif
}

INLINE words add_byte_products(scoring way, size_t pass, words sum, words rows, words one)
{
    if (way == BY_NIBBLES)
        rows = rows >> 4 * pass & 0x0f0f0f0fU;
#if defined(HAS_DOT_BYTES)
    return dot_bytes(sum, rows, one);
#else
    return way == BY_BYTES ? dot_shorts(sum, byte_half(rows, pass), one)
                           : dot_small_bytes(sum, rows, one);
#endif
}

/* Adds one word of the rows, against the same word of one query, to their sums. */
INLINE void accumulate(scoring way, size_t pass, running_sum *sum, words rows, words one)
{
    floats gap = (floats)rows - (floats)one;
    if (way == BY_SQUARES)
        sum->real = add_squares(sum->real, gap);
    else if (way == BY_SUM)
        sum->real += magnitudes(gap);
    else if (way == BY_LARGEST)
        sum->real = larger(sum->real, magnitudes(gap));
    else if (way == BY_SHORTS)
        sum->whole = dot_shorts(sum->whole, rows, one);
    else
        sum->whole = add_byte_products(way, pass, sum->whole, rows, one);
}

/* What the loops need, in a copy that stores of scores cannot alias. */
typedef struct {
    floats lowest[QUERIES_IN_REGISTERS];
    panel_set set;
    const uint32_t *words[QUERIES_IN_REGISTERS];
    float norms[QUERIES_IN_REGISTERS];
    float steps[QUERIES_IN_REGISTERS]; /* Doubled. */
    float tail_weights[QUERIES_IN_REGISTERS];
    uint32_t biases[QUERIES_IN_REGISTERS];
    float offsets[QUERIES_IN_REGISTERS]; /* The same for nibbles. */
    byte_range *upcoming;
    size_t stride;
} scoring_state;

/* It stays at the end of the range, so that the loop needs no branch. */
INLINE void prefetch_lines(byte_range *range, size_t lines)
{
    UNROLLED
    for (size_t line = 0; line < lines; line++)
        __builtin_prefetch(range->start + 64 * line);
    range->start += range->start < range->end ? 64 * lines : 0;
}

INLINE floats finish(scoring way, running_sum total, const scoring_state *state, size_t slot,
                     size_t query)
{
    floats norms = load_floats(state->set.norms + slot) + state->norms[query];
    if (way < BY_SHORTS)
        return norms + total.real;
#ifdef HAS_DOT_SMALL_BYTES
    if (way >= BY_SMALL_BYTES)
        total.whole = dot_shorts(all_words(0), total.whole, all_words(0x10001));
#endif
    floats dots = __builtin_convertvector((ints)total.whole, floats);
    if (way == BY_NIBBLES)
        dots -= state->offsets[query];
    floats result = norms - dots * load_floats(state->set.steps + slot) * state->steps[query];
    if (way >= BY_SMALL_BYTES && state->set.tails)
        result -= load_floats(state->set.tails + slot) * state->tail_weights[query];
    return result;
}

/* Scores `count` queries against `vectors` vectors of rows, from vector `first` of the set. */
INLINE void score_block(scoring way, scoring_state *state, size_t count, size_t first,
                        size_t vectors, float *scores)
{
    size_t word_count = state->set.words;
    running_sum sums[QUERIES_IN_REGISTERS][MOST_VECTORS];
    const uint32_t *rows[MOST_VECTORS];
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        rows[v] = state->set.panels + (first + v) / PANEL_VECTORS * word_count * PANEL_ROWS +
                  (first + v) % PANEL_VECTORS * LANES;
        UNROLLED
        for (size_t q = 0; q < count; q++)
            sums[q][v] = (running_sum){
                all_words(way == BY_BYTES || way == BY_SMALL_BYTES ? state->biases[q] : 0), {0}};
    }
    size_t ahead =
        max_size(divide_up(vectors, PANEL_VECTORS) * word_count * PANEL_ROWS, WORDS_AHEAD);
    byte_range *upcoming = state->upcoming + (state->upcoming->start >= state->upcoming->end);
    byte_range fetched = *upcoming;
    size_t word = 0;
    do {
        if (way == BY_NIBBLES)
            prefetch_lines(&fetched, divide_up(vectors, PANEL_VECTORS) + (vectors == MOST_VECTORS));
        UNROLLED
        for (size_t v = 0; way != BY_NIBBLES && v < vectors; v += PANEL_VECTORS)
            __builtin_prefetch(rows[v] + word * PANEL_ROWS + ahead, 0, 2);
        UNROLLED
        for (size_t pass = 0; pass < passes_of(way); pass++) {
            size_t own = way == BY_NIBBLES    ? 2 * word + pass
                         : passes_of(way) > 1 ? word + byte_half_start(word_count, pass)
                                              : word;
            UNROLLED
            for (size_t q = 0; q < count; q++) {
                UNROLLED
                for (size_t v = 0; v < vectors; v++)
                    accumulate(way, pass, &sums[q][v], load_words(rows[v] + word * PANEL_ROWS),
                               all_words(state->words[q][own]));
            }
        }
    } while (++word < word_count);
    if (way == BY_NIBBLES)
        *upcoming = fetched;
    UNROLLED
    for (size_t q = 0; q < count; q++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            floats result = finish(way, sums[q][v], state, (first + v) * LANES, q);
            state->lowest[q] = smaller(result, state->lowest[q]);
            store_floats(scores + q * state->stride + v * LANES, result);
        }
    }
}

INLINE void score_queries(scoring way, const panel_set *set, size_t first, size_t panels,
                          score_tile *tile, size_t done, size_t count)
{
    scoring_state state;
    state.set = *set;
    state.stride = tile->stride;
    state.upcoming = tile->upcoming;
    UNROLLED
    for (size_t q = 0; q < count; q++) {
        const coded_vector *query = tile->queries[min_size(done + q, tile->count - 1)];
        state.words[q] = query->words;
        state.norms[q] = query->norm;
        state.steps[q] = 2 * query->step;
        state.tail_weights[q] = query->tail_weight;
        state.biases[q] = query->bias;
        state.offsets[q] = MIDDLE_LEVEL * query->sum;
        state.lowest[q] = all_floats(INFINITY);
    }
    /* Few queries need more rows at once to keep the multipliers busy. */
    size_t step = count <= QUERIES_IN_REGISTERS / 2 ? MOST_VECTORS : 2;
    size_t last_step = min_size(2, PANEL_VECTORS);
    size_t total = panels * PANEL_VECTORS;
    float *scores = tile->scores + done * tile->stride;
    size_t at = 0;
    for (; at + step <= total; at += step)
        score_block(way, &state, count, first * PANEL_VECTORS + at, step, scores + at * LANES);
    for (; last_step < step && at < total; at += last_step)
        score_block(way, &state, count, first * PANEL_VECTORS + at, last_step, scores + at * LANES);
    UNROLLED
    for (size_t q = 0; q < count; q++)
        tile->lowest[done + q] = smallest_lane(state.lowest[q]);
}

/* Scoring a spare slot is cheaper than another pass over the rows. */
INLINE void score_by(scoring way, const panel_set *set, size_t first, size_t panels,
                     score_tile *tile)
{
    enum { FULL = QUERIES_IN_REGISTERS };
    for (size_t done = 0; done < tile->count; done += FULL) {
        size_t left = tile->count - done;
        if (left > FULL - 2)
            score_queries(way, set, first, panels, tile, done, FULL);
        else if (FULL > 6 && left > 4)
            score_queries(way, set, first, panels, tile, done, min_size(6, FULL));
        else if (FULL > 4 && left > 2)
            score_queries(way, set, first, panels, tile, done, 4);
        else if (left == 2)
            score_queries(way, set, first, panels, tile, done, 2);
        else
            score_queries(way, set, first, panels, tile, done, 1);
    }
}

/* A function for each. With all their loops in one, GCC gives up on keeping sums in registers. */
#define SCORER(name, way)                                                                          \
    static void name(const panel_set *set, size_t first, size_t panels, score_tile *tile)          \
    {                                                                                              \
        score_by(way, set, first, panels, tile);                                                   \
    }

SCORER(score_squares, BY_SQUARES)
SCORER(score_sums, BY_SUM)
SCORER(score_largest, BY_LARGEST)
SCORER(score_shorts, BY_SHORTS)
SCORER(score_bytes, BY_BYTES)
SCORER(score_small_bytes, BY_SMALL_BYTES)
SCORER(score_nibbles, BY_NIBBLES)

static void score(const panel_set *set, norm_kind norm, size_t first, size_t panels,
                  score_tile *tile)
{
    typedef void scorer(const panel_set *, size_t, size_t, score_tile *);
    static scorer *const by_norm[] = {
        [NORM_SQUARES] = score_squares, [NORM_SUM] = score_sums, [NORM_LARGEST] = score_largest};
    static scorer *const by_code[] = {[CODE_SHORTS] = score_shorts,
                                      [CODE_BYTES] = score_bytes,
                                      [CODE_SMALL_BYTES] = score_small_bytes,
                                      [CODE_NIBBLES] = score_nibbles};
    (set->code == CODE_FLOATS ? by_norm[norm] : by_code[set->code])(set, first, panels, tile);
}

#endif
