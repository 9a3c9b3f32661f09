/** Block operations, one table for each instruction set.
 *
 *  `measure` is the definition of a distance, and gives the same bits in every table. The rest
 *  serve the filter: a fast estimate, called a score, that says which rows are worth measuring. */
#ifndef CAKD_KERNELS_H
#define CAKD_KERNELS_H

#include "cpu.h"
#include "rows.h"

enum {
    PANEL_ROWS = 16,     /**< Rows stored side by side, one 32-bit word of each at a time. */
    RANK_STEP = 8,       /**< Items ranked at once. */
    TILE = 8,            /**< Queries scored in one pass over the rows. */
    SHORT_LENGTH = 32000 /**< Of a vector coded in int16: a dot product then fits int32. */
};

/** How coordinate differences combine. */
typedef enum { NORM_SQUARES, NORM_SUM, NORM_LARGEST } norm_kind;

/** What a panel's words hold, and what its scores estimate. */
typedef enum {
    CODE_BYTES,  /**< Four uint8 values, as stored or on a grid; NORM_SQUARES. */
    CODE_SHORTS, /**< Two centred values, scaled to int16; NORM_SQUARES. */
    CODE_FLOATS, /**< One centred float; NORM_SQUARES. */
    CODE_SUM,    /**< One centred float; NORM_SUM. */
    CODE_LARGEST /**< One centred float; NORM_LARGEST. */
} panel_code;

/** What a score needs besides the dot product. */
typedef struct {
    union {
        float real[PANEL_ROWS];     /**< Squared length after centring. */
        uint32_t whole[PANEL_ROWS]; /**< CODE_BYTES: the sum of x (x - 256), wrapped. */
    } norm;
    float unit[PANEL_ROWS];  /**< CODE_SHORTS: the size of one int16 step. */
    float floor[PANEL_ROWS]; /**< The lowest score: 0, or infinity in a slot without a row. */
} panel_terms;

typedef struct {
    panel_code code;
    size_t dim;
    size_t words; /**< Of one row. */
    /** The words that panels hold. One that is zero in every row adds nothing to a dot product. */
    uint32_t *live_words;
    size_t live_count;  /**< At least 1. */
    uint32_t *panels;   /**< panel x live word x PANEL_ROWS. */
    panel_terms *terms; /**< One for each panel. */
    /** What is subtracted before coding, padded with zeros to a multiple of PANEL_ROWS. NULL for
     * rows stored as bytes. */
    float *centre;
    double *wide_centre; /**< The same point. */
    float scale;         /**< CODE_BYTES with a centre: grid steps in one unit. */
    bool wide;           /**< Only `wide_centre` holds it exactly. */
} panel_set;

/** A vector coded for one panel_set. */
typedef struct {
    uint32_t *words; /**< Room for coded_words(dim). */
    float norm;      /**< Squared length after centring. */
    float unit;
    uint32_t whole_norm; /**< CODE_BYTES: the sum of squares after rounding to bytes. */
    float clipped;       /**< CODE_BYTES: squared distance from the box of byte values. */
    float rounded;       /**< CODE_BYTES: squared distance moved within the box by rounding. */
} coded_vector;

static inline size_t padded_dim(size_t dim)
{
    return (dim + PANEL_ROWS - 1) / PANEL_ROWS * PANEL_ROWS;
}

static inline size_t coded_words(size_t dim)
{
    return padded_dim(dim) + (size_t)4 * PANEL_ROWS;
}

typedef struct {
    /** Codes a query, or a row. CODE_BYTES gives int8, less 128. */
    void (*code)(const panel_set *set, const void *values, cakd_type type, coded_vector *coded);

    /** Fills a panel and its terms from PANEL_ROWS coded rows. Only the first `count` can score. */
    void (*pack)(const panel_set *set, size_t panel, const coded_vector *rows, size_t count);

    /** Scores `count` queries against `panels` panels from `first`. Query i's scores start at
     *  `scores + i * stride`. `queries` and `scores` have room for TILE, which may all be used. */
    void (*score)(const panel_set *set, size_t first, size_t panels, const coded_vector *queries,
                  size_t count, float *scores, size_t stride);

    /** A value close above the kth smallest score; infinite if it finds none. */
    float (*kth_score)(const float *scores, size_t panels, size_t k);

    /** Lists the positions of scores in (low, high], and counts them. `picks` has room for all. */
    size_t (*pick)(const float *scores, size_t panels, float low, float high, uint32_t *picks);

    /** Counts the items that come before each one, by key and then by tie. The arrays have room for
     *  a multiple of RANK_STEP. */
    void (*rank)(const int64_t *keys, const int64_t *ties, size_t count, int64_t *ranks);

    /** Copies a vector to float64, padded with zeros to padded_dim. */
    void (*widen)(const void *values, cakd_type type, size_t dim, double *wide);

    /** The distances from a widened query to the picked rows. Coordinate i goes to partial result
     *  i mod 16, in float64; then the upper half of those folds onto the lower until one is left.
     */
    void (*measure)(norm_kind norm, const double *query, const cakd_rows *rows,
                    const uint32_t *picks, size_t count, double *distances);

    /** Widens each axis's range to hold the rows. */
    void (*extend)(const cakd_rows *rows, double *lowest, double *highest);

    /** Sets in `marks` each bit in which some row differs from the row `model`. */
    void (*mark_differences)(const cakd_rows *rows, const uint8_t *model, uint8_t *marks);

    /** The first value that is NaN or larger in size than `limit`, or `count` if none is. */
    size_t (*find_beyond)(const float *values, size_t count, float limit);

    panel_code quickest; /**< The code that scores fastest: bytes, shorts or floats. */
} kernel_table;

/** `isa` must be supported. */
const kernel_table *kernels_for(instruction_set isa);

#endif
