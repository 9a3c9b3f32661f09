/** Metrics. Inside cakd a distance is any value in the same order as the one users see, and is a
 *  square wherever the metric's norm is NORM_SQUARES. */
#ifndef CAKD_METRIC_H
#define CAKD_METRIC_H

#include "kernels.h"

#include <math.h>

typedef struct distance_metric distance_metric;

/** What sets one metric apart. metric.c lists them. */
typedef struct {
    norm_kind norm; /**< What codes are scored in, and what trees prune by. */
    bool unit_rows; /**< Rows and queries are scaled to length 1, and zeros stay as they are. */
    double share;   /**< If not 0, users see this times the distance, and not its root. */
    /** May change the norm and the stretch for rows of this width. May be NULL. */
    void (*prepare)(distance_metric *metric, size_t dim);
    /** The distance between two single rows, or NULL if it is just their norm. */
    double (*measure)(const distance_metric *metric, const kernel_table *kernels, cakd_rows query,
                      cakd_rows row);
    /** Whether two rows with this norm between them need no `measure`. May be NULL. */
    bool (*is_distance)(double norm);
    size_t lifts; /**< Columns that are added to each row, and are 0 in a query. */
} metric_traits;

extern const metric_traits LP_METRIC, COSINE_METRIC, IP_METRIC;

/** A metric, ready for rows of one width. */
struct distance_metric {
    const metric_traits *traits;
    double p;
    norm_kind norm;
    double stretch; /**< The norm lies between the distance and this times the distance. */
};

distance_metric metric_for(cakd_metric metric, size_t dim);

/** The length that a value in the metric's norm stands for. */
static inline double metric_root(const distance_metric *metric, double distance)
{
    return metric->norm == NORM_SQUARES ? sqrt(distance) : distance;
}

/** The distance that users see. */
static inline double metric_report(const distance_metric *metric, double distance)
{
    double share = metric->traits->share;
    return share != 0 ? share * distance : metric_root(metric, distance);
}

/** No less than any distance that users see as at most `radius`. */
static inline double metric_reach(const distance_metric *metric, double radius)
{
    double share = metric->traits->share;
    double factor = share != 0 ? 1 / share : metric->norm == NORM_SQUARES ? radius : 1;
    return radius * factor * (1 + 0x1p-50);
}

/** What multiplies a distance by `factor` as users see it. */
static inline double metric_scale(const distance_metric *metric, double factor)
{
    return metric->norm == NORM_SQUARES && metric->traits->share == 0 ? factor * factor : factor;
}

static inline double norm_between(norm_kind norm, const kernel_table *kernels, cakd_rows query,
                                  cakd_rows row)
{
    double distance = 0;
    kernels->measure(norm, query.values, query.type, &row, &(uint32_t){0}, 1, &distance);
    return distance;
}

/** The distance between the first rows of the two. */
static inline double metric_measure(const distance_metric *metric, const kernel_table *kernels,
                                    cakd_rows query, cakd_rows row)
{
    return metric->traits->measure ? metric->traits->measure(metric, kernels, query, row)
                                   : norm_between(metric->norm, kernels, query, row);
}

/** The same to each of the picked rows. */
static inline void metric_measure_picks(const distance_metric *metric, const kernel_table *kernels,
                                        cakd_rows query, cakd_rows rows, const uint32_t *picks,
                                        size_t count, double *distances)
{
    for (size_t i = 0; metric->traits->measure && i < count; i++)
        distances[i] = metric_measure(metric, kernels, query, rows_slice(rows, picks[i], 1));
    if (!metric->traits->measure)
        kernels->measure(metric->norm, query.values, query.type, &rows, picks, count, distances);
}

/** Whether the first row is all zeros. */
bool row_is_zero(cakd_rows row);

/** Scales each row to unit length, unless it is all zeros. `wide` has room for padded_dim values.
 */
void normalise_rows(const kernel_table *kernels, cakd_rows rows, double *wide, void *unit_rows,
                    cakd_type type);

/* ---- The inner product: see metric_ip.c ---- */

double squared_length(const double *values, size_t count);

/** Fills a row's lifts, which follow its `dim` values, so that its squared length is `sphere`. Each
 *  is exact in float32. */
void lift_row(double sphere, double *values, size_t dim);

/** How a query's distances turn into the negatives of inner products. */
typedef struct {
    double offset;
    double factor;
} product_map;

/** Makes a query of a row, which has `dim` values with its lifts. */
product_map lift_query(const distance_metric *metric, double *values, size_t dim);

#endif
