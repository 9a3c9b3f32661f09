/** A codec turns vectors into codes, whose scores bound the distances between them. One serves a
 *  whole index, so a query is coded once. Codes are the same on every processor.
 *
 *  A codec may keep only the leading principal axes. What it leaves out of a vector is its tail,
 * and a score must then assume a cosine between two tails. A cosine of 1 gives a proven lower
 * bound. An approximate search assumes the one that is usual between neighbours, keeps the rows
 * with the lowest such estimates, and rescores those. Either way, the answer does not depend on the
 * order of the work.
 *
 *  Estimates may also come from sketches, which are such codes cut to four bits an axis. */
#ifndef CAKD_CODEC_H
#define CAKD_CODEC_H

#include "memory.h"
#include "metric.h"

#include <float.h>

/** Cheapest first. Indexes store these numbers. */
typedef enum { CODEC_PROJECTED, CODEC_BYTES, CODEC_SHORTS, CODEC_FLOATS, CODEC_KINDS } codec_kind;

/** What an index stores of a codec, besides its two arrays. */
typedef struct {
    uint32_t kind;
    uint32_t axes;  /**< Of a code; 0 if there is no codec. */
    uint32_t whole; /**< Rows of bytes keep their values. */
    float unit;     /**< Scores are distances between vectors that were multiplied by this. */
    float skew;     /**< How far the projection is from orthonormal. */
    float cosine;   /**< Between the tails of neighbours. */
    float guessed;  /**< The share of a neighbour's estimate that usually comes from that cosine. */
} codec_settings;

typedef struct {
    codec_settings settings;
    const double *centre;   /**< One value a column. */
    const void *projection; /**< The axes, in panels of shorts. NULL if all axes are kept. */
    uint64_t sketches;      /**< 1 if rows also have their codes in nibbles, for estimates. */

    /* codec_prepare sets the rest. */
    distance_metric metric;
    code_kind code;
    centring origin;
    double score_unit; /**< The score of a distance of 1. */
    float rounding;    /**< The relative error of a score's arithmetic. */
} codec;

/** One thread's scratch for coding. */
typedef struct {
    const kernel_table *kernels;
    float *centred;
    uint32_t *words; /**< For TILE vectors on their way to a projection. */
    float *projected;
} coder;

enum { MOST_AXES = 256 };

typedef struct codec_trial codec_trial;

/** One kind of codec. */
typedef struct {
    code_kind code;
    /** Adapts `coding`, which comes with its kind, centre and unit, to a sample, and prepares it.
     *  False if this kind does not suit the rows, or on failure. */
    bool (*fit)(codec_trial *trial, codec *coding, arena *memory, cakd_error *error);
    /* As codec_encode and codec_encode_point. */
    void (*encode)(const codec *coding, const coder *scratch, const void *const *values,
                   cakd_type type, size_t count, coded_vector *const *coded);
    void (*encode_point)(const codec *coding, const coder *scratch, cakd_rows point,
                         coded_vector *coded);
} codec_traits;

extern const codec_traits PROJECTED_CODEC, BYTE_CODEC, SHORT_CODEC, FLOAT_CODEC;
extern const codec_traits *const CODECS[CODEC_KINDS];

bool coder_create(coder *scratch, const kernel_table *kernels, size_t dim, arena *memory,
                  cakd_error *error);

/** Call it once the first three fields are set. */
bool codec_prepare(codec *coding, distance_metric metric, size_t dim, arena *memory,
                   cakd_error *error);

/** Codes up to TILE vectors. Each `coded` has its words' room. */
void codec_encode(const codec *coding, const coder *scratch, const void *const *values,
                  cakd_type type, size_t count, coded_vector *const *coded);

/** Starts fetching the tile of vectors from `first`, out of `count` with `bytes` each. */
static inline void prefetch_rows(const void *const *values, size_t first, size_t count,
                                 size_t bytes)
{
    for (size_t i = first; i < min_size(first + TILE, count); i++)
        for (size_t line = 0; line < bytes + 63; line += 64)
            __builtin_prefetch((const char *)values[i] + line, 0, 2);
}

/** For CODEC_PROJECTED: fills `projected`, which is rows x axes. */
void codec_project(const codec *coding, const coder *scratch, cakd_rows rows, float *projected);

/** Codes a point of the space that codes lie in: a projected row, or else any row. */
void codec_encode_point(const codec *coding, const coder *scratch, cakd_rows point,
                        coded_vector *coded);

/** Room for `count` coded vectors. NULL on failure. */
coded_vector *coded_take(code_kind code, size_t dim, size_t count, arena *memory,
                         cakd_error *error);

/* ---- Panels: a block of codes with their terms ---- */

size_t panels_bytes(code_kind code, size_t dim, size_t count);
panel_set panels_view(code_kind code, size_t dim, size_t count, const void *block);

/** Room for `count` codes without tails, which are still to be put there. */
panel_set panels_take(code_kind code, size_t dim, size_t count, arena *memory, cakd_error *error);

/** Writes one panel of a set that was viewed in writable memory. `rows` has PANEL_ROWS entries, of
 *  which the first `count` are set. */
void panels_put(const panel_set *set, const kernel_table *kernels, size_t panel, coded_vector *rows,
                size_t count);

static inline panel_set codec_panels(const codec *coding, size_t count, const void *block)
{
    panel_set set = panels_view(coding->code, coding->settings.axes, count, block);
    set.tails = coding->projection ? set.tails : NULL;
    return set;
}

/** Codes all `rows` into a set, and returns the largest error. `room` has PANEL_ROWS vectors. */
float codec_fill_panels(const codec *coding, const coder *scratch, cakd_rows rows,
                        coded_vector *room, const panel_set *set);

/* ---- Bounds. All are in the units of scores, and in the metric's norm. ---- */

/** Times a row's distance, this is how much its sketch usually moves its score. A sketch is off by
 *  about a tenth of its length, in a direction that has nothing to do with the query. */
static inline float sketch_noise(float squared_length, size_t axes)
{
    return 2 * 0.1F * sqrtf(squared_length / (float)axes);
}

/** The share of its neighbours' distances by which sketches may blur them for a usual query, and
 * for any. Beyond that, rescoring the calibrated number of rows misses too many. */
#define USUAL_SKETCH_NOISE 0.025F
#define MOST_SKETCH_NOISE 0.04F

/** Covers the rounding in the bounds' own arithmetic. */
#define OUTWARD (1 + 0x1p-20F)

/** What a score's arithmetic may be off by, besides its relative error. */
static inline float score_noise(const codec *coding, const coded_vector *query)
{
    return coding->rounding * query->norm + 1e-30F;
}

static inline float score_root(const codec *coding, float score)
{
    return coding->metric.norm == NORM_SQUARES ? sqrtf(score) : score;
}

static inline float score_of_root(const codec *coding, float root)
{
    return coding->metric.norm == NORM_SQUARES ? root * root : root;
}

/** The highest score of a row within the length `reach`. Finite, so that no empty slot passes. */
static inline float score_limit(const codec *coding, const coded_vector *query, float reach,
                                float row_error)
{
    float limit =
        score_of_root(coding, reach + query->error + row_error) + score_noise(coding, query);
    limit *= OUTWARD + 2 * coding->rounding;
    return limit < FLT_MAX ? limit : FLT_MAX;
}

typedef struct {
    float low;
    float high;
} score_bounds;

/** Where the norm between a query and a row lies, given their score for a cosine of 1. `high` holds
 *  only without tails. The two are equal only if the score is exact. */
static inline score_bounds bound_score(const codec *coding, const coded_vector *query, float score,
                                       float row_error)
{
    float error = query->error + row_error;
    if (error == 0)
        return (score_bounds){score, score};
    float noise = score_noise(coding, query) + coding->rounding * fabsf(score);
    float near = score_root(coding, score > noise ? score - noise : 0) - error;
    float far = score_root(coding, fabsf(score) + noise) + error;
    return (score_bounds){near > 0 ? score_of_root(coding, near) * (1 / OUTWARD) : 0,
                          score_of_root(coding, far) * OUTWARD};
}

#endif
