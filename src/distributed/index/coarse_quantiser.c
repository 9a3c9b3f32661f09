#include "coarse_quantiser.h"

#include "method.h"
#include "ordering.h"

#include <stdlib.h>

bool quantiser_create(coarse_quantiser *made, const manifest *contents, const kernel_table *kernels,
                      arena *memory, cakd_error *error)
{
    const codec *coding = &contents->format.codecs[MAIN_CODEC];
    cakd_rows points = contents->centroids;
    size_t axes = coding->settings.axes;
    *made = (coarse_quantiser){coding, kernels, points.count, padded_dim(points.count),
                               .points = points};
    made->centroids = coded_take(coding->code, axes, made->stride, memory, error);
    made->codes = panels_take(coding->code, axes, points.count, memory, error);
    coder scratch;
    if (!coder_create(&scratch, kernels, points.dim, memory, error))
        return false;
    for (size_t list = 0; list < points.count; list++)
        codec_encode_point(coding, &scratch, rows_slice(points, list, 1), &made->centroids[list]);
    for (size_t first = 0; first < points.count; first += PANEL_ROWS)
        panels_put(&made->codes, kernels, first / PANEL_ROWS, made->centroids + first,
                   min_size(PANEL_ROWS, points.count - first));
    return true;
}

bool quantiser_add_level(coarse_quantiser *made, arena *memory, cakd_error *error)
{
    if (voronoi_tree_suits(made->coding))
        return voronoi_tree_create(&made->boxes, made->coding, made->centroids, made->count, memory,
                                   error);
    return made->count < FEWEST_SHORTLISTED ||
           shortlists_create(&made->second_level, made->coding, made->kernels, made->centroids,
                             made->count, 0, memory, error);
}

static uint32_t add_up(uint32_t count, size_t more)
{
    return (uint32_t)min_size(count + more, UINT32_MAX);
}

static void widen_facts(list_facts *facts, list_facts other)
{
    facts->radius = fmaxf(facts->radius, other.radius);
    facts->error = fmaxf(facts->error, other.error);
    facts->tail = fmaxf(facts->tail, other.tail);
    facts->slack = fmaxf(facts->slack, other.slack);
}

/* Returns the mean of its rows' scores. A list's first segment is its largest. */
static double survey_list(list_facts *facts, const segment_header *headers)
{
    double cost = 0;
    facts->major_class = headers[facts->first_segment].major_class;
    for (size_t segment = facts->first_segment; segment < facts->end_segment; segment++) {
        const segment_header *header = &headers[segment];
        facts->rows = add_up(facts->rows, live_rows(header));
        facts->copies = add_up(facts->copies, header->copies);
        facts->minority_rows = add_up(
            facts->minority_rows, header->major_class == facts->major_class ? header->minority_rows
                                                                            : stored_rows(header));
        widen_facts(facts, (list_facts){.radius = header->radius,
                                        .error = header->errors[MAIN_CODEC],
                                        .tail = header->largest_tail});
        cost += header->cost * (double)live_rows(header);
    }
    return cost / (double)max_size(facts->rows, 1);
}

static void build_tree(coarse_quantiser *made, const manifest *contents, arena *memory,
                       cakd_error *error)
{
    scanner scratch;
    lone_rows centroids = {.rows = contents->centroids,
                           .metric =
                               metric_for((cakd_metric){.kind = CAKD_L2}, contents->format.dim),
                           .tree = contents->format.tree};
    if (scanner_create(&scratch, made->kernels, contents->format.dim, error))
        made->tree = lone_segment_build(&centroids, &scratch, memory, error);
    scanner_free(&scratch);
}

bool quantiser_code_rare_rows(coarse_quantiser *made, const manifest *contents, arena *memory,
                              cakd_error *error)
{
    const codec *coding = made->coding;
    record_array rare = contents->rare_rows;
    size_t axes = coding->settings.axes;
    made->rare_stride = padded_dim(rare.count);
    if (rare.count == 0)
        return ok(error);
    arena passing = {0};
    cakd_rows rows = {NULL, rare.type, rare.count, rare.dim};
    rows.values = arena_take(&passing, rows.count, row_bytes(rows), error);
    coded_vector *room = coded_take(coding->code, axes, PANEL_ROWS, &passing, error);
    made->rare_codes = panels_take(coding->code, axes, rows.count, memory, error);
    coder scratch;
    if (coder_create(&scratch, made->kernels, rows.dim, &passing, error)) {
        for (size_t i = 0; i < rows.count; i++)
            memcpy((void *)row_at(rows, i), record_at(rare, i) + 1, row_bytes(rows));
        codec_fill_panels(coding, &scratch, rows, room, &made->rare_codes);
    }
    arena_free(&passing);
    return ok(error);
}

bool quantiser_survey(coarse_quantiser *made, const manifest *contents,
                      const segment_header *headers, size_t segments, arena *memory,
                      cakd_error *error)
{
    double *costs = allocate(made->count, sizeof *costs, error);
    TAKE(memory, made->lists, made->count, error);
    TAKE(memory, made->spreads, made->stride, error);
    size_t spread_out = 0;
    for (uint32_t list = 0, end = 0; ok(error) && list < made->count; list++) {
        list_facts *facts = &made->lists[list];
        *facts = (list_facts){.first_segment = end, .slack = contents->lists[list].slack};
        while (end < segments && headers[end].list == list)
            end++;
        facts->end_segment = end;
        costs[spread_out] = survey_list(facts, headers);
        made->spreads[list] = (float)sqrt(costs[spread_out]);
        spread_out += costs[spread_out] > 0;
        widen_facts(&made->widest, *facts);
    }
    if (ok(error)) {
        quantiser_code_rare_rows(made, contents, memory, error);
        qsort(costs, spread_out, sizeof *costs, by_real_value);
        made->usual_spread = spread_out > 0 ? (float)sqrt(costs[spread_out / 2]) : 1e-10F;
        for (size_t list = 0; list < made->count; list++)
            made->spreads[list] = fmaxf(made->spreads[list], made->usual_spread);
    }
    free(costs);
    if (ok(error) && traits_of(contents->options.method).published && contents->class_count > 0)
        build_tree(made, contents, memory, error);
    return ok(error);
}
