#include "kmeans.h"

#include "lloyd.h"
#include "meter.h"
#include "random.h"
#include "seeding.h"

#include <string.h>

enum { SAMPLE_PER_CLUSTER = 256, SMALLEST_SAMPLE = 16384 };

static const lloyd_limits THOROUGH = {100, 0.001, false};
static const lloyd_limits BRIEF = {12, 0.01, true};

static bool find_centroids(const team *ranks, const dataset *data, const kmeans_options *options,
                           scanner *scratch, clustering *result, cakd_error *error)
{
    uint64_t total = team_sum(ranks, data->rows.count);
    size_t wanted = min_size(options->clusters, total);
    double rate = (double)max_size(SAMPLE_PER_CLUSTER * wanted, SMALLEST_SAMPLE) / (double)total;
    dataset sample = {0};
    /* A sample of over half the rows saves less than its copy costs. */
    dataset_sample(data, options->thorough || rate > 0.5 ? 1 : rate,
                   random_stream(options->seed, RANDOM_KMEANS_SAMPLE), &sample, error);

    cakd_rows centroids = data->rows;
    centroids.type = data->rows.type == CAKD_FLOAT64 ? CAKD_FLOAT64 : CAKD_FLOAT32;
    void *seeds = arena_take(&sample.memory, wanted, row_bytes(data->rows), error);
    void *values = arena_take(&result->memory, wanted, row_bytes(centroids), error);
    centroids.values = values;
    if (team_agree(ranks, error) &&
        choose_seeds(ranks, &sample, options->init, wanted, options->seed, scratch, seeds,
                     &centroids.count, error)) {
        meter_stage(ranks, CAKD_PHASE_KMEANS);
        convert_values(seeds, data->rows.type, centroids.count * centroids.dim, values,
                       centroids.type);
        refine_centroids(ranks, sample.rows, centroids, values,
                         options->thorough ? THOROUGH : BRIEF, scratch, error);
    }
    result->centroids = centroids;
    dataset_free(&sample);
    return team_agree(ranks, error);
}

/* Keeps the order of the rest, so that ties between centroids fall as they did. */
static void drop_empty_clusters(clustering *result, size_t rows, uint32_t *renumbered)
{
    cakd_rows centroids = result->centroids;
    uint32_t kept = 0;
    for (size_t cluster = 0; cluster < centroids.count; cluster++) {
        renumbered[cluster] = kept;
        if (result->sizes[cluster] == 0)
            continue;
        memmove((void *)row_at(centroids, kept), row_at(centroids, cluster), row_bytes(centroids));
        result->sizes[kept] = result->sizes[cluster];
        result->radii[kept++] = sqrt(result->radii[cluster]);
    }
    result->centroids.count = kept;
    for (size_t row = 0; row < rows; row++)
        result->homes[row] = renumbered[result->homes[row]];
}

bool kmeans(const team *ranks, const dataset *data, const kmeans_options *options, scanner *scratch,
            clustering *result, cakd_error *error)
{
    *result = (clustering){0};
    meter_stage(ranks, CAKD_PHASE_SEEDING);
    if (!find_centroids(ranks, data, options, scratch, result, error))
        return false;

    meter_stage(ranks, CAKD_PHASE_ASSIGNMENT);
    size_t rows = data->rows.count;
    size_t clusters = result->centroids.count;
    arena memory = {0};
    neighbor *nearest = arena_take(&memory, rows, sizeof *nearest, error);
    double *costs = arena_take(&memory, rows, sizeof *costs, error);
    uint32_t *renumbered = arena_take(&memory, clusters, sizeof *renumbered, error);
    TAKE(&result->memory, result->sizes, clusters, error);
    TAKE(&result->memory, result->radii, clusters, error);
    TAKE(&result->memory, result->homes, rows, error);
    if (ok(error))
        assign_rows(data->rows, result->centroids, nearest, scratch, error);
    if (team_agree(ranks, error)) {
        for (size_t row = 0; row < rows; row++) {
            uint32_t home = result->homes[row] = (uint32_t)tag_id(nearest[row].tag);
            costs[row] = nearest[row].distance;
            result->sizes[home]++;
            result->radii[home] = max_real(result->radii[home], costs[row]);
        }
        team_reduce(ranks, TEAM_SUM, result->sizes, clusters);
        team_reduce_reals(ranks, TEAM_MAX, result->radii, clusters);
        result->inertia = team_sum_reproducibly(ranks, costs, rows);
        drop_empty_clusters(result, rows, renumbered);
    }
    arena_free(&memory);
    meter_stage(ranks, CAKD_PHASE_OTHER);
    return ok(error);
}
