#include "scan.h"

/* Points scored at once: a tile's scores then stay in the first-level cache. */
enum { SCAN_POINTS = 1024, SCORE_STRIDE = SCAN_POINTS + PANEL_ROWS };
enum { PREFETCH_ROWS = 16, PREFETCH_BYTES = 512 };

bool scanner_create(scanner *scratch, const kernel_table *kernels, size_t dim, cakd_error *error)
{
    *scratch = (scanner){.kernels = kernels, .sorting.kernels = kernels};
    arena *memory = &scratch->memory;
    for (size_t i = 0; i < TILE; i++)
        TAKE(memory, scratch->coded[i].words, coded_words(dim), error);
    TAKE(memory, scratch->scores, (size_t)TILE * SCORE_STRIDE, error);
    TAKE(memory, scratch->picks, (size_t)TILE * SCORE_STRIDE, error);
    TAKE(memory, scratch->distances, SCAN_POINTS, error);
    TAKE(memory, scratch->wide, padded_dim(dim), error);
    return ok(error);
}

void scanner_free(scanner *scratch)
{
    sorter_free(&scratch->sorting);
    buffer_free(&scratch->frontier);
    arena_free(&scratch->memory);
}

void scan_prepare(scanner *scratch, const tree *source, cakd_type type, seeker *const *tile,
                  size_t count)
{
    scratch->widened = NULL;
    for (size_t i = 0; source->filtered && i < count; i++)
        scratch->kernels->code(&source->packed.set, tile[i]->values, type, &scratch->coded[i]);
}

const double *scan_widen(scanner *scratch, const tree *source, cakd_type type, const seeker *query)
{
    if (scratch->widened != query->values)
        scratch->kernels->widen(query->values, type, source->points.dim, scratch->wide);
    scratch->widened = query->values;
    return scratch->wide;
}

/* A stretch of one leaf. */
typedef struct {
    scanner *scratch;
    const tree *source;
    const search_rules *rules;
    size_t first_point;
    cakd_rows points;
    size_t panels;
    bool scores_are_metric; /* Not so for lp, whose distances the scores bound only from below. */
} stretch;

/* One query's progress through a stretch. */
typedef struct {
    seeker *query;
    const float *scores;
    uint32_t *picks;
    size_t count;
    score_margin margin;
    float limit;     /* No row with a higher score can enter the selection. */
    float cut;       /* The picks are the points with scores up to this. */
    double farthest; /* If `cut` is below `limit`: the wanted points are all within this. */
} sieve;

static inline bool passes_over(const stretch *scan, uint64_t key, size_t entry, row_tag tag)
{
    const search_rules *rules = scan->rules;
    if ((tag & TAG_COPY) && !rules->with_copies)
        return true;
    if (rules->leave.kind == LEAVE_IDS)
        return tag_id(tag) - key + rules->leave.window <= 2 * rules->leave.window;
    return rules->leave.kind == LEAVE_GROUP && scan->source->groups[entry] == key;
}

/* Offers the rows of the picked points, whose distances are known. */
static inline void offer(const stretch *scan, const sieve *state)
{
    const tree *source = scan->source;
    scanner *scratch = scan->scratch;
    const double *distances = scratch->distances;
    size_t count = state->count;
    selection *found = &state->query->found;
    if (scan->rules->border != 0) {
        double nearest = INFINITY;
        for (size_t i = 0; i < count; i++)
            nearest = min_real(nearest, distances[i]);
        selection_narrow(found, nearest * scan->rules->border);
    }
    neighbor rows[MOST_ARRIVALS];
    neighbor bound = found->bound;
    size_t held = 0;
    for (size_t i = 0; i < count; i++) {
        if (distances[i] < scan->rules->leave.closer_than)
            continue;
        for (size_t entry = scan->first_point + state->picks[i];;
             entry = source->next_twin[entry]) {
            neighbor row = rows[held] = (neighbor){distances[i], source->tags[entry]};
            bool enters = nearer(row, bound);
            held += enters & !passes_over(scan, state->query->key, entry, row.tag);
            if (held == MOST_ARRIVALS) {
                selection_add_all(found, rows, held, &scratch->sorting);
                bound = found->bound;
                held = 0;
            }
            /* Twins ascend by id, so the first that the bound shuts out ends the chain. */
            if (!(enters & ((row.tag & TAG_HAS_TWIN) != 0)))
                break;
        }
    }
    selection_add_all(found, rows, held, &scratch->sorting);
}

static void admit(const stretch *scan, const sieve *state)
{
    scanner *scratch = scan->scratch;
    bool known = state->margin.exact && scan->scores_are_metric;
    for (size_t i = 0; known && i < state->count; i++) {
        scratch->distances[i] = state->scores[state->picks[i]];
        known = scratch->distances[i] < EXACT_SCORES;
    }
    if (!known)
        ruler_measure(&scan->source->rule, scratch->kernels,
                      scan_widen(scratch, scan->source, scan->rules->type, state->query),
                      &scan->points, state->picks, state->count, scratch->distances);
    offer(scan, state);
}

static inline void pick_between(const stretch *scan, sieve *state, float low, float high)
{
    state->cut = high;
    state->count =
        scan->scratch->kernels->pick(state->scores, scan->panels, low, high, state->picks);
}

static inline float score_limit(const stretch *scan, const sieve *state)
{
    double reach = ruler_reach(&scan->source->rule, state->query->found.bound.distance);
    return margin_score_limit(&state->margin, reach);
}

static inline size_t points_wanted(const stretch *scan, const sieve *state)
{
    const search_rules *rules = scan->rules;
    return rules->border != 0 ? 1 : state->query->found.k + (rules->leave.kind != LEAVE_NONE);
}

/* With no useful bound most points would be measured, so the cut comes from the best scores. */
static inline void cut_to_best(const stretch *scan, sieve *state, double border)
{
    float kth =
        scan->scratch->kernels->kth_score(state->scores, scan->panels, points_wanted(scan, state));
    state->farthest = margin_distance_limit(&state->margin, kth) * max_real(border, 1);
    state->cut = (float)min_real(state->limit, margin_score_limit(&state->margin, state->farthest));
}

/* Sets the cut; below 0 if no point can enter. */
static inline void choose_cut(const stretch *scan, sieve *state)
{
    state->cut = state->limit = FLT_MAX;
    state->farthest = INFINITY;
    if (state->query->found.bound.distance < INFINITY) {
        state->limit = score_limit(scan, state);
        float best = scan->scratch->kernels->kth_score(state->scores, scan->panels, 1);
        state->cut = best <= state->limit ? state->limit : -1;
    } else if (points_wanted(scan, state) < scan->points.count) {
        cut_to_best(scan, state, scan->rules->border);
    }
}

/* The bits in which the picked points' tags differ from the first one's class. */
static inline row_tag disagreement(const stretch *scan, const sieve *state)
{
    const row_tag *tags = scan->source->tags + scan->first_point;
    row_tag class = tag_class(tags[state->picks[0]]);
    row_tag differing = 0;
    for (size_t i = 0; i < state->count; i++)
        differing |= tags[state->picks[i]] ^ class;
    return differing;
}

/* Answers from scores and classes alone, where the seeker allows it and they leave no doubt. */
static inline bool answer_unmeasured(const stretch *scan, sieve *state)
{
    if (!state->query->class_suffices || !(state->cut < state->limit) || !scan->scores_are_metric ||
        scan->points.count < scan->source->points.count)
        return false;
    row_tag differing = disagreement(scan, state);
    bool certain = !(differing & (TAG_CLASS_MASK | TAG_MIXED));
    if (differing & TAG_UNSURE) {
        if (certain && state->count > 1) {
            cut_to_best(scan, state, 1);
            pick_between(scan, state, -1, state->cut);
            state->limit = state->cut;
        }
        certain = state->count == 1;
    }
    selection *found = &state->query->found;
    found->items[0] = (neighbor){state->farthest, scan->source->tags[state->picks[0]]};
    found->count = certain;
    return certain;
}

static inline void pick_points(const stretch *scan, sieve *state)
{
    pick_between(scan, state, -1, state->cut);
    size_t wanted = points_wanted(scan, state);
    if (state->cut == state->limit && state->count > wanted + wanted / 4 + 4) {
        cut_to_best(scan, state, scan->rules->border);
        pick_between(scan, state, -1, state->cut);
    }
}

static inline void prefetch_selection(const selection *found)
{
    for (size_t i = 0; found->k <= SMALL_K && i < SMALL_K; i += 64 / sizeof(neighbor))
        __builtin_prefetch(found->items + min_size(i, found->k - 1), 1);
    __builtin_prefetch(found->items + found->count, 1);
}

/* Rows to measure are scattered, and the wait for them can overlap. */
static inline void prefetch_picks(const stretch *scan, const sieve *state)
{
    size_t bytes = min_size(row_bytes(scan->points), PREFETCH_BYTES);
    for (size_t i = 0; !state->margin.exact && i < min_size(state->count, PREFETCH_ROWS); i++)
        for (size_t line = 0; line < bytes; line += 64)
            __builtin_prefetch((const char *)row_at(scan->points, state->picks[i]) + line);
}

static inline void admit_picks(const stretch *scan, sieve *state)
{
    admit(scan, state);
    if (state->cut == state->limit)
        return;
    /* Some of those rows may have been left out. Only the bound that the others gave can rule out
     * the points above the cut. */
    selection_settle(&state->query->found, &scan->scratch->sorting);
    state->limit = score_limit(scan, state);
    if (state->limit > state->cut) {
        pick_between(scan, state, state->cut, state->limit);
        admit(scan, state);
    }
}

static void admit_all(const stretch *scan, seeker *query)
{
    sieve state = {.query = query, .picks = scan->scratch->picks, .count = scan->points.count};
    for (uint32_t point = 0; point < state.count; point++)
        state.picks[point] = point;
    admit(scan, &state);
}

/* Each step is a long chain of dependent operations, so it is taken for the whole tile before the
 * next: the processor then overlaps the chains. */
static void sift(const stretch *scan, size_t first_panel, seeker *const *tile, size_t count)
{
    scanner *scratch = scan->scratch;
    const filter *packed = &scan->source->packed;
    size_t stride = (scan->panels | 1) * PANEL_ROWS;
    scratch->kernels->score(&packed->set, first_panel, scan->panels, scratch->coded, count,
                            scratch->scores, stride);
    sieve states[TILE];
    size_t active = 0;
    for (size_t i = 0; i < count; i++) {
        sieve *state = &states[active];
        state->query = tile[i];
        state->scores = scratch->scores + i * stride;
        state->picks = scratch->picks + i * stride;
        state->margin = filter_margin(packed, &scratch->coded[i], scan->rules->type);
        if (state->margin.blind) {
            admit_all(scan, tile[i]);
            continue;
        }
        choose_cut(scan, state);
        if (state->cut < 0)
            continue;
        prefetch_selection(&tile[i]->found);
        active++;
    }
    for (size_t i = 0; i < active; i++)
        pick_points(scan, &states[i]);
    for (size_t i = 0; i < active; i++) {
        if (answer_unmeasured(scan, &states[i]))
            states[i].query = NULL;
        else if (scan->rules->border == 0)
            prefetch_picks(scan, &states[i]);
    }
    for (size_t i = 0; i < active; i++)
        if (states[i].query)
            admit_picks(scan, &states[i]);
}

void scan_leaf(scanner *scratch, const tree *source, tree_leaf leaf, const search_rules *rules,
               seeker *const *tile, size_t count)
{
    scratch->work += leaf.points * count;
    stretch scan = {.scratch = scratch,
                    .source = source,
                    .rules = rules,
                    .scores_are_metric = source->rule.metric.kind != CAKD_LP};
    for (size_t done = 0; done < leaf.points; done += SCAN_POINTS) {
        scan.first_point = leaf.first_point + done;
        scan.points =
            rows_slice(source->points, scan.first_point, min_size(SCAN_POINTS, leaf.points - done));
        scan.panels = divide_up(scan.points.count, PANEL_ROWS);
        if (source->filtered)
            sift(&scan, leaf.first_panel + done / PANEL_ROWS, tile, count);
        for (size_t i = 0; !source->filtered && i < count; i++)
            admit_all(&scan, tile[i]);
    }
}
