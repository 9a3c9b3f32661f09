#include "tree.h"

#include "partition.h"
#include "twins.h"

#include <stdlib.h>
#include <string.h>

/* A filter scores whole panels, so smaller leaves would waste most of its work. */
enum { SMALLEST_FILTERED_LEAF = 2 * PANEL_ROWS };

const cakd_tree_options FLAT_TREE = {CAKD_SPLIT_VARIANCE, CAKD_TRAVERSAL_STANDARD, CAKD_LEAF_FLAT,
                                     false};

static void *keep_copy(arena *memory, const buffer *from, size_t count, size_t size,
                       cakd_error *error)
{
    void *copy = arena_take(memory, count, size, error);
    return copy && count > 0 ? memcpy(copy, from->data, count * size) : copy;
}

static void store_rows(tree *built, const tree_input *input, const twin_list *twins, char *values)
{
    size_t bytes = row_bytes(input->rows);
    size_t next_entry = twins->distinct;
    for (size_t point = 0; point < twins->distinct; point++) {
        uint32_t row = twins->firsts[point];
        memcpy(values + point * bytes, row_at(input->rows, row), bytes);
        for (size_t entry = point;; entry = next_entry++) {
            built->tags[entry] = input->tags ? input->tags[row] : tag_of(row, 0, false);
            if (input->groups)
                built->groups[entry] = input->groups[row];
            row = twins->next[row];
            if (row == 0)
                break;
            built->tags[entry] |= TAG_HAS_TWIN;
            built->next_twin[entry] = (uint32_t)next_entry;
            if (input->tags && tag_class(input->tags[row]) != tag_class(built->tags[point]))
                built->tags[point] |= TAG_MIXED;
        }
    }
}

static bool pack_leaves(tree *built, size_t panels, const kernel_table *kernels, arena *memory,
                        cakd_error *error)
{
    uint32_t *scratch =
        allocate(PANEL_ROWS * coded_words(built->points.dim), sizeof *scratch, error);
    if (scratch && filter_create(&built->packed, built->points, built->rule.norm, panels, kernels,
                                 memory, error))
        for (size_t node = 0; node < built->node_count; node++) {
            tree_leaf leaf = built->nodes[node].leaf;
            if (built->nodes[node].kind == NODE_LEAF)
                filter_fill(&built->packed, kernels,
                            rows_slice(built->points, leaf.first_point, leaf.points),
                            leaf.first_panel, scratch);
        }
    free(scratch);
    return ok(error);
}

bool tree_build(tree *built, const tree_input *input, const ruler *rule,
                const cakd_tree_options *options, const kernel_table *kernels, arena *memory,
                cakd_error *error)
{
    cakd_rows rows = input->rows;
    arena scratch = {0};
    twin_list twins = {0};
    partition cells = {0};
    if (!find_twins(rows, &twins, &scratch, error) ||
        !partition_points(rows, twins.firsts, twins.distinct, options, &cells, error))
        goto done;

    char *values = arena_take(memory, twins.distinct, row_bytes(rows), error);
    *built = (tree){
        .rule = *rule,
        .points = {values, rows.type, twins.distinct, rows.dim},
        .rows = rows.count,
        .nodes = keep_copy(memory, &cells.nodes, cells.node_count, sizeof(tree_node), error),
        .node_count = cells.node_count,
        .boxes = keep_copy(memory, &cells.boxes, cells.box_values, sizeof(interval), error),
        .filtered = options->leaf_size >= SMALLEST_FILTERED_LEAF,
        .nearest_first = options->traversal == CAKD_TRAVERSAL_PRIORITY,
        .summary = cells.summary,
    };
    TAKE(memory, built->tags, rows.count, error);
    TAKE(memory, built->next_twin, twins.distinct < rows.count ? rows.count : 0, error);
    if (input->groups)
        TAKE(memory, built->groups, rows.count, error);
    if (!ok(error))
        goto done;
    store_rows(built, input, &twins, values);
    if (built->filtered)
        pack_leaves(built, cells.panels, kernels, memory, error);
done:
    partition_free(&cells);
    arena_free(&scratch);
    return ok(error);
}
