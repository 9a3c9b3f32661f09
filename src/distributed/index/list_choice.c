#include "list_choice.h"

#include "threads.h"

#include <stdlib.h>

/* Only about so many of the nearest centroids are tried for the second list. */
enum { NEAR_CENTROIDS = 16 };

/* How much more an offset counts where it lies along the offset from the home. */
#define PARALLEL_COST 3

typedef struct {
    const coarse_quantiser *centroids;
    cakd_rows rows;
    uint32_t *lists;
    uint32_t *spills;
    float *excess; /* By row, if the lists are given. */
} assigning;

/* Gives the rows their lists where the second level proves them, and keeps the others as open. */
static size_t assign_by_shortlists(const assigning *work, const coder *scratch, size_t *rows,
                                   const void **values, size_t count, cakd_error *error)
{
    shortlist_match matches[SHORTLIST_BATCH];
    buffer room = {0};
    size_t open = 0;
    if (work->centroids->boxes.nodes)
        voronoi_tree_search(&work->centroids->boxes, values, work->rows.type, count, matches);
    else
        shortlists_search(&work->centroids->second_level, scratch, values, work->rows.type, count,
                          matches, &room, error);
    for (size_t i = 0; i < count && ok(error); i++) {
        work->lists[rows[i]] = matches[i].centroid;
        rows[open] = rows[i];
        values[open] = values[i];
        open += !matches[i].proven;
    }
    buffer_free(&room);
    return open;
}

/* `picks` has room for every list. */
static uint32_t choose_spill(const coarse_quantiser *centroids, const coded_vector *row,
                             const float *scores, uint32_t home, uint32_t *picks)
{
    const kernel_table *kernels = centroids->kernels;
    size_t panels = centroids->stride / PANEL_ROWS;
    float limit = min_float(kernels->kth_score(scores, panels, NEAR_CENTROIDS), FLT_MAX);
    size_t count = min_size(kernels->pick(scores, panels, -INFINITY, limit, picks),
                            4 * (size_t)NEAR_CENTROIDS);
    double spans[4 * NEAR_CENTROIDS];
    kernels->measure(NORM_SQUARES, row_at(centroids->points, home), centroids->points.type,
                     &centroids->points, picks, count, spans);
    double to_home = max_real(scores[home] - row->outside, DBL_MIN);
    uint32_t best = home == 0;
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double to_other = scores[picks[i]] - row->outside;
        double product = (to_home + to_other - spans[i]) / 2; /* Of the two offsets. */
        double cost = to_other + PARALLEL_COST * product * product / to_home;
        if (picks[i] != home && cost < least) {
            least = cost;
            best = picks[i];
        }
    }
    return best;
}

static void assign_span(void *context, size_t first, size_t end, size_t thread, cakd_error *error)
{
    (void)thread;
    const assigning *work = context;
    const coarse_quantiser *centroids = work->centroids;
    const codec *coding = centroids->coding;
    arena memory = {0};
    coder scratch;
    coded_vector *room = coded_take(coding->code, coding->settings.axes, TILE, &memory, error);
    score_tile tile = {.scores =
                           arena_take(&memory, TILE * centroids->stride, sizeof(float), error)};
    uint32_t *picks = arena_take(&memory, centroids->stride + PANEL_ROWS, sizeof *picks, error);
    size_t rows[SHORTLIST_BATCH] = {0};
    const void *values[SHORTLIST_BATCH];
    size_t count = end - first;
    for (size_t i = 0; i < count; i++)
        values[i] = row_at(work->rows, rows[i] = first + i);
    if (coder_create(&scratch, centroids->kernels, work->rows.dim, &memory, error) &&
        (centroids->boxes.nodes || centroids->second_level.proves_most) && !work->excess &&
        !work->spills)
        count = assign_by_shortlists(work, &scratch, rows, values, count, error);
    for (size_t done = 0; done < count && ok(error); done += TILE) {
        coded_vector *coded[TILE];
        tile.count = min_size(TILE, count - done);
        for (size_t i = 0; i < tile.count; i++)
            tile.queries[i] = coded[i] = &room[i];
        codec_encode(coding, &scratch, values + done, work->rows.type, tile.count, coded);
        quantiser_score(centroids, NORM_SQUARES, &tile);
        for (size_t i = 0; i < tile.count; i++) {
            const float *scores = tile.scores + i * tile.stride;
            size_t row = rows[done + i];
            if (work->excess)
                work->excess[row] = scores[work->lists[row]] - tile.lowest[i];
            else
                work->lists[row] = quantiser_nearest(centroids, scores, tile.lowest[i]);
            if (work->spills)
                work->spills[row] =
                    choose_spill(centroids, coded[i], scores, work->lists[row], picks);
        }
    }
    arena_free(&memory);
}

bool choose_lists(const coarse_quantiser *centroids, size_t threads, cakd_rows rows,
                  uint32_t *homes, uint32_t *spills, cakd_error *error)
{
    return run_spans(threads, rows.count, SHORTLIST_BATCH, assign_span,
                     &(assigning){centroids, rows, homes, spills, NULL}, error);
}

bool raise_slack(const coarse_quantiser *centroids, size_t threads, cakd_rows rows,
                 const uint32_t *homes, double *slack, cakd_error *error)
{
    assigning work = {centroids, rows, (uint32_t *)homes, NULL,
                      allocate(rows.count, sizeof(float), error)};
    run_spans(threads, rows.count, SHORTLIST_BATCH, assign_span, &work, error);
    for (size_t row = 0; ok(error) && row < rows.count; row++)
        slack[homes[row]] = max_real(slack[homes[row]], work.excess[row]);
    free(work.excess);
    return ok(error);
}
