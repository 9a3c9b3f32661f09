/** Block operations, one table for each instruction set. Every table gives the same bits: sums have
 *  a fixed order, and the compiler fuses nothing.
 *
 *  `measure` is the definition of a distance. The rest work on codes, which are quantised vectors,
 *  and give scores, which estimate distances. */
#ifndef CAKD_KERNELS_H
#define CAKD_KERNELS_H

#include "cpu.h"
#include "numbers.h"
#include "rows.h"

enum {
    PANEL_ROWS = 16, /**< Codes stored side by side, one 32-bit word of each at a time. */
    RANK_STEP = 8,   /**< Items ranked at once. */
    TILE = 8         /**< Queries scored in one pass over the panels. */
};

/** How coordinate differences combine. */
typedef enum { NORM_SQUARES, NORM_SUM, NORM_LARGEST } norm_kind;

/** What a code's words hold. Only floats can be scored in a norm other than NORM_SQUARES. */
typedef enum {
    CODE_FLOATS,
    CODE_SHORTS,
    CODE_BYTES,
    CODE_SMALL_BYTES, /**< So small that AVX2 can sum all their products in 16 bits. */
    /** Only `sketch` makes these, and they are scored against small bytes. A word stands for two
     *  words of those: the first in each byte's low half, and the second in its high half. */
    CODE_NIBBLES
} code_kind;

/** Codes in panels. The terms have a value for each slot of each panel. */
typedef struct {
    code_kind code;
    size_t words;           /**< Of one code. */
    const uint32_t *panels; /**< panel x word x PANEL_ROWS. */
    const float *norms;     /**< Infinite in a slot without a code. */
    const float *steps;
    const float *tails; /**< NULL if the codes leave no axes out. */
    const float *errors;
} panel_set;

/** A query or a row, coded. */
typedef struct {
    uint32_t *words;   /**< Room for coded_words(dim). */
    float norm;        /**< What it adds to every score: for integers, its squared length. */
    float step;        /**< The size of one integer step. */
    float tail;        /**< The length of what the code leaves out. */
    float tail_weight; /**< A query's score falls by this times the row's tail. */
    float error;       /**< The most that coding moved it. */
    float outside;     /**< The part of `norm` that lies off the code's axes. */
    uint32_t bias;     /**< Bytes: takes back the 128 that panels add to each value. */
    float sum;         /**< Bytes: of its integers. */
} coded_vector;

/** Values become (value - centre) x unit before they are coded. */
typedef struct {
    size_t dim;
    const float *centre;       /**< Padded with zeros to padded_dim. */
    const double *wide_centre; /**< The same point. */
    bool wide;                 /**< Only `wide_centre` holds it exactly. */
    float unit;                /**< A power of two. */
} centring;

static inline size_t padded_dim(size_t dim)
{
    return round_up(dim, PANEL_ROWS);
}

static inline size_t code_words(code_kind code, size_t dim)
{
    return divide_up(dim, code == CODE_FLOATS    ? 1
                          : code == CODE_SHORTS  ? 2
                          : code == CODE_NIBBLES ? 8
                                                 : 4);
}

/** The room for a coded_vector's words. Some kernels keep bytes as shorts too. */
static inline size_t coded_words(code_kind code, size_t dim)
{
    return (code == CODE_BYTES ? 3 : 1) * padded_dim(code_words(code, dim));
}

/** Bytes that will soon be read. */
typedef struct {
    const char *start;
    const char *end;
} byte_range;

/** Up to TILE queries, and where their scores go. */
typedef struct {
    const coded_vector *queries[TILE];
    size_t count;
    float
        *scores; /**< Query i's start at i x stride. It has room for TILE, which may all be used. */
    size_t stride;
    float lowest[TILE]; /**< Each one's least score. */
    /** Scoring nibbles prefetches these in turn, a little faster than it reads, and moves their
     *  starts on. */
    byte_range upcoming[2];
} score_tile;

typedef struct {
    /** Fills `centred`, padded with zeros to padded_dim, and returns its squared length. */
    float (*centre)(const centring *how, const void *values, cakd_type type, float *centred);

    /** Codes a padded vector whose squared length is `squares`. It sets no tail. Whole numbers that
     *  fit CODE_BYTES keep their values. */
    void (*quantise)(code_kind code, const float *values, size_t dim, float squares,
                     coded_vector *coded);

    /** Fills one panel from PANEL_ROWS coded rows. */
    void (*pack)(code_kind code, size_t words, const coded_vector *rows, uint32_t *panel);

    /** Fills `sketches` from `codes`, which are small bytes with tails. As in RaBitQ, a sketch is
     *  stretched until its product with its code is the code's squared length. Its error then
     *  moves a score by at most twice that error times the distance. */
    void (*sketch)(const panel_set *codes, size_t panels, const panel_set *sketches);

    /** Scores a tile against `panels` panels from `first`. */
    void (*score)(const panel_set *set, norm_kind norm, size_t first, size_t panels,
                  score_tile *tile);

    /** A value at or close above the kth smallest score; it may be infinite. */
    float (*kth_score)(const float *scores, size_t panels, size_t k);

    /** Lists the positions of scores in (low, high], and counts them. `picks` has room for all. */
    size_t (*pick)(const float *scores, size_t panels, float low, float high, uint32_t *picks);

    /** Only counts those at most `high`. */
    size_t (*count)(const float *scores, size_t panels, float high);

    /** The first position of a score at most `high`, or 0 if there is none. */
    uint32_t (*first)(const float *scores, size_t panels, float high);

    /** Counts the items that come before each one, by key and then by tie. The arrays have room for
     *  a multiple of RANK_STEP. */
    void (*rank)(const int64_t *keys, const int64_t *ties, size_t count, int64_t *ranks);

    /** Copies a vector to float64, padded with zeros to padded_dim. */
    void (*widen)(const void *values, cakd_type type, size_t dim, double *wide);

    /** The distances from a query to the picked rows. Coordinate i goes to partial result i mod 16,
     *  in float64; then the upper half of those folds onto the lower until one is left. */
    void (*measure)(norm_kind norm, const void *query, cakd_type type, const cakd_rows *rows,
                    const uint32_t *picks, size_t count, double *distances);

    /** The same in NORM_SQUARES, from a float32 query to one row of float32 or float16. As it goes,
     *  it prefetches a later query and row of those types. */
    double (*measure_ahead)(const float *query, const cakd_rows *row, const float *later_query,
                            const void *later_row);

    /** Widens each axis's range to hold the rows. */
    void (*extend)(const cakd_rows *rows, double *lowest, double *highest);

    /** The first value that is NaN or larger in size than `limit`, or `count` if none is. */
    size_t (*find_beyond)(const float *values, size_t count, float limit);
} kernel_table;

/** `isa` must be supported. */
const kernel_table *kernels_for(instruction_set isa);

#endif
