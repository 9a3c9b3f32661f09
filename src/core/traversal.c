#include "traversal.h"

/* A cell's bound is summed in another order than a distance, so it must clear the radius by more
 * than the rounding in both. */
#define BOUND_SLACK (1 + 1e-9)

/* A cell still to visit, with the least distance that a row in it can have. */
typedef struct {
    double bound;
    size_t node;
} pending_cell;

/* A stack for the standard search, and a heap for the priority search. */
typedef struct {
    pending_cell *cells;
    size_t count;
    bool nearest_first;
} frontier;

static void push(frontier *open, pending_cell cell)
{
    size_t slot = open->count++;
    while (open->nearest_first && slot > 0 && cell.bound < open->cells[(slot - 1) / 2].bound) {
        open->cells[slot] = open->cells[(slot - 1) / 2];
        slot = (slot - 1) / 2;
    }
    open->cells[slot] = cell;
}

static pending_cell pop(frontier *open)
{
    pending_cell *cells = open->cells;
    pending_cell last = cells[--open->count];
    if (!open->nearest_first)
        return last;
    pending_cell top = cells[0];
    size_t slot = 0;
    for (size_t child = 1; child < open->count; slot = child, child = 2 * child + 1) {
        child += child + 1 < open->count && cells[child + 1].bound < cells[child].bound;
        if (last.bound <= cells[child].bound)
            break;
        cells[slot] = cells[child];
    }
    cells[slot] = last;
    return top;
}

static inline double offset_from(double value, double low, double high)
{
    return max_real(max_real(low - value, value - high), 0);
}

/* The bound after one axis's offset grows from `before` to `after`. */
static inline double raise_bound(norm_kind norm, double bound, double before, double after)
{
    if (norm == NORM_LARGEST)
        return max_real(bound, after);
    return bound + (norm == NORM_SUM ? after - before : (after - before) * (after + before));
}

static double box_bound(const tree *source, size_t box, const double *query)
{
    double bound = 0;
    for (size_t axis = 0; axis < source->points.dim; axis++) {
        interval side = source->boxes[box + axis];
        bound =
            raise_bound(source->rule.norm, bound, 0, offset_from(query[axis], side.low, side.high));
    }
    return bound;
}

/* Returns the nearer child of an inner node, and leaves the other in `open` if within reach. */
static inline pending_cell descend(const tree *source, pending_cell cell, const double *query,
                                   double reach, frontier *open)
{
    const tree_node *node = &source->nodes[cell.node];
    if (node->kind == NODE_SHRINK)
        return (pending_cell){box_bound(source, node->box, query), cell.node + 1};
    double value = query[node->cut.axis];
    interval extent = node->cut.extent;
    double before = offset_from(value, extent.low, extent.high);
    double offsets[2] = {offset_from(value, extent.low, node->cut.gap.low),
                         offset_from(value, node->cut.gap.high, extent.high)};
    size_t children[2] = {cell.node + 1, node->cut.high_child};
    bool near = offsets[1] < offsets[0];
    norm_kind norm = source->rule.norm;
    pending_cell far = {raise_bound(norm, cell.bound, before, offsets[!near]), children[!near]};
    if (far.bound <= reach)
        push(open, far);
    return (pending_cell){raise_bound(norm, cell.bound, before, offsets[near]), children[near]};
}

static void walk(const tree *source, const search_rules *rules, seeker *query, scanner *scratch)
{
    scan_prepare(scratch, source, rules->type, &query, 1);
    const double *wide = scan_widen(scratch, source, rules->type, query);
    double discount = ruler_scale(&source->rule, 1 / (1 + rules->eps));
    selection *found = &query->found;
    frontier open = {scratch->frontier.data, 0, source->nearest_first};
    push(&open, (pending_cell){0, 0});
    while (open.count > 0) {
        /* A large selection has no bound until it is first sorted. */
        if (found->count >= found->k && found->bound.distance == INFINITY)
            selection_settle(found, &scratch->sorting);
        double reach = ruler_reach(&source->rule, found->bound.distance * discount) * BOUND_SLACK;
        pending_cell cell = pop(&open);
        if (cell.bound > reach && open.nearest_first)
            return;
        while (cell.bound <= reach && source->nodes[cell.node].kind != NODE_LEAF)
            cell = descend(source, cell, wide, reach, &open);
        if (cell.bound <= reach)
            scan_leaf(scratch, source, source->nodes[cell.node].leaf, rules, &query, 1);
    }
}

/* Queries come in random order from an array far larger than the caches. */
static inline void prefetch_query(const seeker *query, size_t bytes)
{
    /* A masked load of the last values waits for all the lines that it spans. */
    for (size_t line = 0; line < round_up(bytes, 64) + 1; line += 64)
        __builtin_prefetch((const char *)query->values + line, 0, 2);
    __builtin_prefetch(query->found.items + query->found.count, 1);
}

bool tree_search(const tree *source, const search_rules *rules, seeker *seekers,
                 const uint32_t *which, size_t count, scanner *scratch, cakd_error *error)
{
    if (!buffer_reserve(&scratch->frontier, source->node_count, sizeof(pending_cell), error))
        return false;
    size_t bytes = source->points.dim * type_size(rules->type);
    for (size_t first = 0; first < count; first += TILE) {
        seeker *tile[TILE];
        size_t size = min_size(TILE, count - first);
        for (size_t i = first; i < first + size; i++) {
            tile[i - first] = &seekers[which ? which[i] : i];
            if (which && i + (size_t)2 * TILE < count)
                __builtin_prefetch(&seekers[which[i + (size_t)2 * TILE]], 1);
            if (i + TILE < count)
                prefetch_query(&seekers[which ? which[i + TILE] : i + TILE], bytes);
        }
        if (source->node_count == 1) {
            scan_prepare(scratch, source, rules->type, tile, size);
            scan_leaf(scratch, source, source->nodes[0].leaf, rules, tile, size);
        } else {
            for (size_t i = 0; i < size; i++)
                walk(source, rules, tile[i], scratch);
        }
    }
    return true;
}

bool tree_find_nearest(const tree *source, cakd_rows queries, neighbor *nearest, scanner *scratch,
                       cakd_error *error)
{
    enum { CHUNK = 256 };
    seeker seekers[CHUNK];
    search_rules rules = {.type = queries.type};
    for (size_t first = 0; first < queries.count; first += CHUNK) {
        size_t count = min_size(CHUNK, queries.count - first);
        for (size_t i = 0; i < count; i++)
            seekers[i] = (seeker){.values = row_at(queries, first + i),
                                  .found = selection_start(&nearest[first + i], 1)};
        if (!tree_search(source, &rules, seekers, NULL, count, scratch, error))
            return false;
    }
    return true;
}
