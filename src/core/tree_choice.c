#include "tree_choice.h"

#include "traversal.h"

#include <stdlib.h>

enum {
    FITTED_LEAF = 8 * PANEL_ROWS,
    TRIAL_QUERIES = 16,
    TRIAL_K = 4,
    /* A walk serves one query at a time, so a point costs it this many times a flat scan's. */
    WALK_PENALTY = 16,
    /* No tree of so few rows can repay that, nor one whose depth covers so few of its axes. */
    FEWEST_ROWS = 2 * WALK_PENALTY * FITTED_LEAF,
    MOST_AXES = 32
};

static bool prunes_well(const tree_input *input, const ruler *rule,
                        const cakd_tree_options *options, scanner *scratch, cakd_error *error)
{
    cakd_rows rows = input->rows;
    if (rows.count < FEWEST_ROWS || rows.dim > MOST_AXES)
        return false;
    neighbor found[TRIAL_QUERIES][TRIAL_K];
    seeker queries[TRIAL_QUERIES];
    for (size_t i = 0; i < TRIAL_QUERIES; i++)
        queries[i] = (seeker){.values = row_at(rows, i * rows.count / TRIAL_QUERIES),
                              .found = selection_start(found[i], TRIAL_K)};
    arena memory = {0};
    tree trial = {0};
    search_rules rules = {.type = rows.type, .with_copies = true};
    uint64_t earlier_work = scratch->work;
    if (tree_build(&trial, input, rule, options, scratch->kernels, &memory, error))
        tree_search(&trial, &rules, queries, NULL, TRIAL_QUERIES, scratch, error);
    uint64_t work = scratch->work - earlier_work;
    scratch->work = earlier_work;
    arena_free(&memory);
    return work * WALK_PENALTY < trial.points.count * TRIAL_QUERIES;
}

bool tree_build_fitted(tree *built, const tree_input *input, const ruler *rule,
                       cakd_tree_options options, scanner *scratch, arena *memory,
                       cakd_error *error)
{
    bool wants_tree = options.split != CAKD_SPLIT_AUTO || options.shrink ||
                      options.traversal != CAKD_TRAVERSAL_AUTO;
    if (options.split == CAKD_SPLIT_AUTO)
        options.split = CAKD_SPLIT_VARIANCE;
    if (options.leaf_size == 0) {
        options.leaf_size = FITTED_LEAF;
        if (!wants_tree && !prunes_well(input, rule, &options, scratch, error))
            options = FLAT_TREE;
    }
    /* In a shallow tree the standard order is nearly the best one, and needs no heap. */
    if (options.traversal == CAKD_TRAVERSAL_AUTO)
        options.traversal = input->rows.count / options.leaf_size > 256 ? CAKD_TRAVERSAL_PRIORITY
                                                                        : CAKD_TRAVERSAL_STANDARD;
    return ok(error) && tree_build(built, input, rule, &options, scratch->kernels, memory, error);
}

bool tree_build_for_centroids(tree *built, cakd_rows centroids, cakd_tree_options options,
                              scanner *scratch, arena *memory, cakd_error *error)
{
    cakd_rows narrow = centroids;
    narrow.type = narrowest_type(centroids);
    void *values = NULL;
    if (narrow.type != centroids.type) {
        narrow.values = values = allocate(narrow.count, row_bytes(narrow), error);
        if (!values)
            return false;
        convert_values(centroids.values, centroids.type, narrow.count * narrow.dim, values,
                       narrow.type);
    }
    ruler l2 = ruler_for((cakd_metric){.kind = CAKD_L2}, centroids.dim);
    tree_build_fitted(built, &(tree_input){.rows = narrow}, &l2, options, scratch, memory, error);
    free(values);
    return ok(error);
}
