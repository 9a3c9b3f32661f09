#include "voronoi_tree.h"

enum {
    AXES = WIDEST_VORONOI,
    LEAF_CENTROIDS = 8,
    DEEPEST = 60,
    NODES_A_CENTROID = 48,
    ABREAST = 8
};

/* A leaf has an infinite cut and is its own low child, so a walk may stay there. */
typedef struct voronoi_node {
    float cut;
    uint32_t axis;
    uint32_t low; /* The high child follows it. */
    uint32_t leaf;
} voronoi_node;

/* Spare slots lie infinitely far away. A leaf with too many centroids has only those. */
typedef struct voronoi_leaf {
    float points[AXES][LEAF_CENTROIDS];
    uint32_t centroids[LEAF_CENTROIDS];
} voronoi_leaf;

/* Whether two squared distances from a point differ by far more than rounding can make of them. */
static inline bool clearly_nearer(double lead, double farther, double squared_length)
{
    return lead > 1e-30 && lead * lead > 0x1p-34 * farther * (squared_length + farther);
}

typedef struct {
    const float (*points)[AXES];
    voronoi_node *nodes;
    size_t node_count;
    size_t most_nodes;
    buffer leaves;
    size_t leaf_count;
} growth;

static double square(double value)
{
    return value * value;
}

static bool wins_everywhere(const float *winner, const float *other, voronoi_box box)
{
    double lead = 0;
    double farthest = 0;
    double longest = 0;
    for (size_t axis = 0; axis < AXES; axis++) {
        double low = box.low[axis];
        double high = box.high[axis];
        double corner = other[axis] > winner[axis] ? high : low;
        lead += square(other[axis] - corner) - square(winner[axis] - corner);
        farthest += max_real(square(other[axis] - low), square(other[axis] - high));
        longest += max_real(square(low), square(high));
    }
    return clearly_nearer(lead, farthest, longest);
}

/* Moves to the front the centroids that can be nearest in the box, and counts them. */
static size_t filter(const growth *work, voronoi_box box, uint32_t *centroids, size_t count)
{
    const float *central = work->points[centroids[0]];
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const float *point = work->points[centroids[i]];
        double squares = 0;
        for (size_t axis = 0; axis < AXES; axis++)
            squares += square(point[axis] - (box.low[axis] + box.high[axis]) / 2);
        central = squares < least ? point : central;
        least = min_real(squares, least);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t next = centroids[i];
        if (wins_everywhere(central, work->points[next], box))
            continue;
        centroids[i] = centroids[kept];
        centroids[kept++] = next;
    }
    return kept;
}

static void add_leaf(growth *work, uint32_t node, const uint32_t *centroids, size_t count,
                     cakd_error *error)
{
    voronoi_leaf *leaves =
        buffer_reserve(&work->leaves, work->leaf_count + 1, sizeof *leaves, error);
    if (!leaves)
        return;
    voronoi_leaf *leaf = &leaves[work->leaf_count];
    work->nodes[node] = (voronoi_node){INFINITY, 0, node, (uint32_t)work->leaf_count++};
    for (size_t slot = 0; slot < LEAF_CENTROIDS; slot++) {
        bool filled = slot < count && count <= LEAF_CENTROIDS;
        leaf->centroids[slot] = filled ? centroids[slot] : 0;
        for (size_t axis = 0; axis < AXES; axis++)
            leaf->points[axis][slot] = filled ? work->points[centroids[slot]][axis] : INFINITY;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void grow(growth *work, uint32_t node, voronoi_box box, uint32_t *centroids, size_t count,
                 size_t depth, cakd_error *error)
{
    count = filter(work, box, centroids, count);
    if (count <= LEAF_CENTROIDS || depth == DEEPEST || work->node_count + 2 > work->most_nodes) {
        add_leaf(work, node, centroids, count, error);
        return;
    }
    uint32_t axis = 0;
    for (uint32_t other = 1; other < AXES; other++)
        axis = box.high[other] - box.low[other] > box.high[axis] - box.low[axis] ? other : axis;
    voronoi_box halves[2] = {box, box};
    float cut = halves[0].high[axis] = halves[1].low[axis] = (box.low[axis] + box.high[axis]) / 2;
    uint32_t low = (uint32_t)work->node_count;
    work->nodes[node] = (voronoi_node){cut, axis, low, 0};
    work->node_count += 2;
    for (uint32_t side = 0; side < 2 && ok(error); side++)
        grow(work, low + side, halves[side], centroids, count, depth + 1, error);
}

/* Rows lie a little beyond the outermost centroids. */
static voronoi_box box_around(const float (*points)[AXES], size_t count)
{
    voronoi_box box;
    for (size_t axis = 0; axis < AXES; axis++) {
        float low = points[0][axis];
        float high = low;
        for (size_t i = 1; i < count; i++) {
            low = min_float(low, points[i][axis]);
            high = max_float(high, points[i][axis]);
        }
        box.low[axis] = low - (high - low) / 16;
        box.high[axis] = high + (high - low) / 16;
    }
    return box;
}

bool voronoi_tree_create(voronoi_tree *made, const codec *coding, const coded_vector *centroids,
                         size_t count, arena *memory, cakd_error *error)
{
    arena passing = {0};
    float(*points)[AXES] = arena_take(&passing, count, sizeof *points, error);
    uint32_t *all = arena_take(&passing, count, sizeof *all, error);
    growth work = {(const float(*)[AXES])points, .node_count = 1,
                   .most_nodes = NODES_A_CENTROID * count};
    if (TAKE(&passing, work.nodes, work.most_nodes, error) && ok(error)) {
        for (uint32_t i = 0; i < count; i++)
            memcpy(points[all[i] = i], centroids[i].words, coding->settings.axes * sizeof(float));
        *made = (voronoi_tree){coding, .whole = box_around(work.points, count)};
        grow(&work, 0, made->whole, all, count, 0, error);
        made->leaves =
            arena_copy(memory, work.leaves.data, work.leaf_count, sizeof(voronoi_leaf), error);
        made->nodes = arena_copy(memory, work.nodes, work.node_count, sizeof(voronoi_node), error);
    }
    buffer_free(&work.leaves);
    arena_free(&passing);
    return ok(error);
}

/* False if the row lies outside the tree. `point` is then left at a corner. */
static inline bool place_row(const voronoi_tree *tree, const void *values, cakd_type type,
                             float point[AXES])
{
    const centring *origin = &tree->coding->origin;
    bool inside = true;
    for (size_t axis = 0; axis < AXES; axis++) {
        double value =
            axis < origin->dim
                ? (value_at(values, type, axis) - origin->wide_centre[axis]) * origin->unit
                : 0;
        inside &= (value >= tree->whole.low[axis]) & (value <= tree->whole.high[axis]);
        point[axis] = inside ? (float)value : tree->whole.low[axis];
    }
    return inside;
}

static inline shortlist_match match_in(const voronoi_leaf *leaf, const float point[AXES])
{
    float squares[LEAF_CENTROIDS] = {0};
    float squared_length = 0;
    for (size_t axis = 0; axis < AXES; axis++) {
        squared_length += point[axis] * point[axis];
        for (size_t slot = 0; slot < LEAF_CENTROIDS; slot++) {
            float gap = leaf->points[axis][slot] - point[axis];
            squares[slot] += gap * gap;
        }
    }
    /* Such floats order as their bits do, and the lowest bits can carry the slot. */
    uint32_t keys[LEAF_CENTROIDS];
    memcpy(keys, squares, sizeof keys);
    uint32_t best = UINT32_MAX;
    uint32_t second = UINT32_MAX;
    for (uint32_t slot = 0; slot < LEAF_CENTROIDS; slot++) {
        uint32_t key = keys[slot] / LEAF_CENTROIDS * LEAF_CENTROIDS + slot;
        uint32_t loser = key > best ? key : best;
        best = key < best ? key : best;
        second = loser < second ? loser : second;
    }
    double farther = min_float(squares[second % LEAF_CENTROIDS], FLT_MAX);
    return (shortlist_match){
        leaf->centroids[best % LEAF_CENTROIDS],
        clearly_nearer(farther - squares[best % LEAF_CENTROIDS], farther, squared_length)};
}

/* Several rows walk abreast, so that their waits for nodes overlap. */
void voronoi_tree_search(const voronoi_tree *tree, const void *const *values, cakd_type type,
                         size_t count, shortlist_match *matches)
{
    for (size_t first = 0; first < count; first += ABREAST) {
        float points[ABREAST][AXES];
        bool inside[ABREAST];
        uint32_t at[ABREAST] = {0};
        for (size_t i = 0; i < ABREAST; i++)
            inside[i] = place_row(tree, values[min_size(first + i, count - 1)], type, points[i]);
        for (uint32_t moved = 1; moved;) {
            moved = 0;
            for (size_t i = 0; i < ABREAST; i++) {
                const voronoi_node *node = &tree->nodes[at[i]];
                moved |= node->low ^ at[i];
                at[i] = node->low + (points[i][node->axis] > node->cut);
            }
        }
        for (size_t i = 0; i < min_size(ABREAST, count - first); i++) {
            matches[first + i] = match_in(&tree->leaves[tree->nodes[at[i]].leaf], points[i]);
            matches[first + i].proven &= inside[i];
        }
    }
}
