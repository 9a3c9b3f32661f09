/** The filter: rows packed in panels for the score kernels, and how far a score can be from the
 *  distance. It decides which rows get measured, and never what the answer is. */
#ifndef CAKD_FILTER_H
#define CAKD_FILTER_H

#include "kernels.h"
#include "memory.h"
#include "numbers.h"

#include <float.h>
#include <math.h>

typedef struct {
    panel_set set;
    double precision; /**< The relative error of one product or sum of coded vectors. */
    double unit;      /**< The distance that a score of 1 stands for. */
    double per_unit;
    double row_shift;   /**< CODE_BYTES: the most that rounding moved a row, in steps. */
    double least_shift; /**< CODE_BYTES: covers float32's own rounding, in steps. */
    bool overflows;     /**< A row lies so far out that no score can be trusted. */
} filter;

/** Sets up `panels` empty panels, coded to suit `rows`. */
bool filter_create(filter *packed, cakd_rows rows, norm_kind norm, size_t panels,
                   const kernel_table *kernels, arena *memory, cakd_error *error);

/** The most that panels take for each of such rows. */
size_t filter_bytes_a_row(cakd_rows rows, norm_kind norm, const kernel_table *kernels);

/** Packs `rows` from the start of panel `first`. `scratch` has room for PANEL_ROWS coded rows. */
void filter_fill(filter *packed, const kernel_table *kernels, cakd_rows rows, size_t first,
                 uint32_t *scratch);

/** For one query, a row at distance D x `unit` has a score of at most
 *  (sqrt(D - outside) + shift)^2 (1 + relative) + absolute. */
typedef struct {
    double unit;
    double per_unit;
    double outside;
    double shift;
    double displacement; /**< How far coding moved the query in all. */
    double relative;
    double absolute;
    bool exact; /**< A score below EXACT_SCORES is the distance itself. */
    bool blind; /**< The scores mean nothing. */
} score_margin;

#define EXACT_SCORES 0x1p24F

/** Squared lengths up to this keep every score finite. */
#define LARGEST_NORM 1e36F

static inline score_margin filter_margin(const filter *packed, const coded_vector *query,
                                         cakd_type type)
{
    const panel_set *set = &packed->set;
    double precision = packed->precision;
    score_margin margin = {
        .unit = packed->unit, .per_unit = packed->per_unit, .relative = 2 * precision};
    if (set->code == CODE_BYTES) {
        margin.exact = type == CAKD_UINT8 && !set->centre;
        if (margin.exact)
            return margin;
        /* Rows lie in the box of bytes, so by convexity the way to the box adds its square.  */
        double least = packed->least_shift;
        margin.outside = max_real(0.98 * query->clipped - 100 * least * least, 0);
        margin.shift = 1.01 * sqrtf(query->rounded) + packed->row_shift + least;
        margin.displacement =
            1.01 * sqrtf(query->clipped + query->rounded) + packed->row_shift + least;
        margin.blind = !(query->clipped < LARGEST_NORM);
        return margin;
    }
    /* Rounding errs in proportion to the centred query and row, and the row is at most as long as
     * the query plus the distance. The constant terms cover underflow. */
    if (set->code == CODE_SUM || set->code == CODE_LARGEST)
        margin.absolute = 0x1p-21 * sqrt((double)set->dim * (query->norm + 1e-30));
    else
        margin.absolute = 4 * precision * query->norm + 1e-29;
    margin.blind = packed->overflows || !(query->norm < LARGEST_NORM);
    return margin;
}

/** The highest score of a row within `distance`. Finite, so that no empty slot passes. */
static inline float margin_score_limit(const score_margin *margin, double distance)
{
    distance *= margin->per_unit;
    if (margin->shift > 0) {
        double root = sqrt(max_real(distance - margin->outside, 0)) + margin->shift;
        distance = root * root;
    }
    return (float)min_real(distance * (1 + margin->relative) + margin->absolute, FLT_MAX);
}

/** A bound that is linear in the score, for loops that cannot afford a square root. */
typedef struct {
    double base;
    double slope;
} score_line;

/** A line below margin_distance_floor, and one above margin_distance_limit. Both rest on
 *  (a + b)^2 <= a^2 (1 + t) + b^2 (1 + 1 / t). */
#define LINE_TILT (1.0 / 32)

static inline score_line margin_floor_line(const score_margin *margin)
{
    double tilt = margin->shift > 0 ? LINE_TILT : 0;
    double slope = margin->unit * (1 - margin->relative) / (1 + tilt);
    double shifted = margin->shift * margin->shift / LINE_TILT;
    return (score_line){-slope * margin->absolute - margin->unit * shifted, slope};
}

static inline score_line margin_limit_line(const score_margin *margin)
{
    double tilt = margin->shift > 0 ? LINE_TILT : 0;
    double slope = margin->unit * (1 + 2 * margin->relative) * (1 + tilt);
    double displaced = margin->displacement * margin->displacement * (1 + 1 / LINE_TILT);
    return (score_line){slope * margin->absolute + margin->unit * displaced, slope};
}

static inline double line_at(score_line line, float score)
{
    return line.base + line.slope * score;
}

/** The least distance of a row with this score. */
static inline double margin_distance_floor(const score_margin *margin, float score)
{
    double distance = max_real(score - margin->absolute, 0) * (1 - margin->relative);
    if (margin->shift > 0) {
        double root = max_real(sqrt(distance) - margin->shift, 0);
        distance = root * root + margin->outside;
    }
    return distance * margin->unit;
}

/** The greatest distance of a row with this score.  */
static inline double margin_distance_limit(const score_margin *margin, float score)
{
    double distance = (score + margin->absolute) * (1 + 2 * margin->relative);
    if (margin->shift > 0) {
        double root = sqrt(distance) + margin->displacement;
        distance = root * root;
    }
    return distance * margin->unit;
}

#endif
