/* The first round: the nearest lists. */
#include "router.h"

/* Where the home list has at most one row in this many of other classes, its own is expected to
 * win. */
enum { MOSTLY_ONE_CLASS = 8 };

/* A home with fewer than this many rows a neighbour gives a loose bound. The lists within this
 * share of the route's lead are then scanned with it. */
enum { ROWS_TO_BOUND = 4 };
#define NEAR_SHARE 0.35F

bool router_create(router *routing, const knn_index *index, scanner *scan, query_batch *batch,
                   cakd_error *error)
{
    const coarse_quantiser *centroids = &index->quantiser;
    *routing = (router){.index = index, .scan = scan, .batch = batch};
    TAKE(&routing->memory, routing->scores, 2 * (size_t)TILE * centroids->stride, error);
    TAKE(&routing->memory, routing->picks,
         max_size(centroids->stride, centroids->rare_stride) + PANEL_ROWS, error);
    TAKE(&routing->memory, routing->picked_scores, centroids->stride, error);
    TAKE(&routing->memory, routing->rare_scores, TILE * centroids->rare_stride, error);
    return ok(error);
}

void router_free(router *routing)
{
    buffer_free(&routing->homes.room);
    buffer_free(&routing->others.room);
    buffer_free(&routing->route_room);
    buffer_free(&routing->waiting_room);
    batch_free(&routing->tree_queries);
    arena_free(&routing->memory);
}

score_tile router_score(router *routing, const query_state *const *queries, size_t count)
{
    const coarse_quantiser *centroids = &routing->index->quantiser;
    score_tile tile = {.count = count, .scores = routing->scores};
    for (size_t i = 0; i < count; i++)
        tile.queries[i] = queries[i]->main_code;
    quantiser_score(centroids, NORM_SQUARES, &tile);
    return tile;
}

size_t router_pick(const router *routing, const float *scores, const route *way)
{
    const coarse_quantiser *centroids = &routing->index->quantiser;
    return centroids->kernels->pick(scores, centroids->stride / PANEL_ROWS, -INFINITY, way->limit,
                                    routing->picks);
}

void plan_list(const router *routing, probe_plan *plan, size_t query, size_t list, uint32_t skipped,
               cakd_error *error)
{
    const list_facts *facts = &routing->index->quantiser.lists[list];
    probe *added = plan_extend(plan, facts->end_segment - facts->first_segment, error);
    bool spills = routing->routes[query].with_spills;
    probe_extent whole = spills ? ALL_POINTS : OWN_POINTS;
    if (routing->scan->coding->sketches && routing->batch->queries[query].estimates)
        whole = spills ? ALL_SKETCHES : OWN_SKETCHES;
    size_t count = 0;
    for (uint32_t segment = facts->first_segment; added && segment < facts->end_segment;
         segment++) {
        const segment_header *header = &routing->index->table.headers[segment];
        bool partly = skipped != NO_CLASS && header->major_class == skipped;
        added[count] =
            (probe){(uint32_t)query, EXTENTS * segment + (partly ? MINORITY_POINTS : whole)};
        count += !partly || header->minority_points > 0;
    }
    plan->count += count;
}

/* Takes in more lists until they hold enough rows. Half as many again as k gives an exact search a
 * radius that is worth pruning with. */
static list_tally pick_enough(const router *routing, const float *scores, size_t k, route *way)
{
    const coarse_quantiser *centroids = &routing->index->quantiser;
    size_t wanted = k + (way->then == THEN_BOUNDS ? k / 2 : 0) +
                    (routing->task->rules.leave.kind != LEAVE_NONE);
    if (routing->task->bounded)
        wanted = 0; /* It has its radius already. */
    for (size_t more = wanted * centroids->count / routing->index->rows + 1;; more *= 2) {
        list_tally tally = router_tally(routing, router_pick(routing, scores, way), way);
        if (tally.rows >= wanted || way->limit == FLT_MAX)
            return tally;
        float kth = centroids->kernels->kth_score(scores, centroids->stride / PANEL_ROWS, more + 1);
        way->limit = min_float(max_float(kth, way->limit), FLT_MAX);
    }
}

/* A vote is among the rows of the picked lists. Both shortcuts here are proofs about that vote: too
 * few foreign rows cannot outvote the rest, and more rows of a class cannot make it lose, unless
 * they are kept by estimates. */
static void plan_query(router *routing, size_t number, float *scores, cakd_error *error)
{
    const coarse_quantiser *centroids = &routing->index->quantiser;
    const job *task = routing->task;
    query_state *query = &routing->batch->queries[number];
    route *way = &routing->routes[number];
    routing->picked = (list_tally){0};
    task->policy->choose(routing, scores, query, way);
    const list_facts *home = &centroids->lists[way->home];
    list_tally tally = routing->picked.rows >= query->found.k + 1
                           ? routing->picked
                           : pick_enough(routing, scores, query->found.k, way);

    uint32_t skipped = NO_CLASS;
    if (task->rules.collect->decide && way->then == THEN_NOTHING &&
        task->rules.leave.kind == LEAVE_NONE) {
        size_t voters = min_size(query_wants(query, &task->rules), tally.rows);
        if (tally.foreign == 0 || (votes_equally(&task->rules.voting) &&
                                   2 * tally.foreign + query->least_lead <= voters)) {
            query->verdict = home->major_class;
            return;
        }
        if (tally.lists > 1 && !query->estimates &&
            (uint64_t)home->minority_rows * MOSTLY_ONE_CLASS <= home->rows) {
            skipped = home->major_class;
            way->then = THEN_SKIPPED;
        }
    }
    float near_limit = home->rows < (size_t)ROWS_TO_BOUND * query->found.k
                           ? way->home_score + NEAR_SHARE * (way->limit - way->home_score)
                           : -INFINITY;
    plan_list(routing, &routing->homes, number, way->home, NO_CLASS, error);
    for (size_t i = 0; i < tally.lists; i++) {
        uint32_t list = routing->picks[i];
        bool near = scores[list] < near_limit;
        scores[list] = INFINITY;
        way->row_tail = max_float(way->row_tail, centroids->lists[list].tail);
        if (list != way->home)
            plan_list(routing, near ? &routing->homes : &routing->others, number, list, skipped,
                      error);
    }
    if (way->then == THEN_BOUNDS)
        way->next_score = centroids->kernels->kth_score(scores, centroids->stride / PANEL_ROWS, 1);
}

/* The paper's way, whose distances are counted. It leaves the scanner on the index again. */
static void find_homes_by_tree(router *routing, cakd_rows queries, size_t first, size_t count,
                               const void *const *values, cakd_error *error)
{
    const lone_segment *tree = routing->index->quantiser.tree;
    const codec *coding = &tree->format.codecs[MAIN_CODEC];
    scanner *scan = routing->scan;
    scan_rules nearest = {.collect = &NEAREST_ROWS, .k = 1, .type = queries.type};
    query_batch *batch = &routing->tree_queries;
    if (batch_reserve(batch, coding, 1, count, error) &&
        scanner_begin(scan, &tree->source, &nearest, error)) {
        batch_start_tile(batch, &nearest, coding, &scan->coding_scratch, 0, count, values, NULL);
        lone_segment_search(scan, batch->queries, count, error);
    }
    for (size_t i = 0; i < count && ok(error); i++) {
        const selection *found = &batch->queries[i].found;
        uint32_t home = found->count ? (uint32_t)tag_id(found->items[0].tag) : 0;
        routing->routes[first + i] = (route){.home = home};
        plan_list(routing, &routing->homes, first + i, home, NO_CLASS, error);
    }
    scanner_begin(scan, &routing->index->source, &routing->task->rules, error);
}

static void route_tile(router *routing, size_t first, size_t count, cakd_error *error)
{
    const query_state *tile[TILE];
    const route *ways[TILE];
    for (size_t i = 0; i < count; i++)
        tile[i] = &routing->batch->queries[first + i];
    score_tile scored = router_score(routing, tile, count);
    routing->scan->work += count * routing->index->quantiser.count;
    /* In a loop of their own, the homes are found side by side. */
    for (size_t i = 0; i < count; i++) {
        float lowest = scored.lowest[i];
        uint32_t home = quantiser_nearest(&routing->index->quantiser,
                                          scored.scores + i * scored.stride, lowest);
        routing->routes[first + i] = (route){home, lowest, lowest, .then = THEN_NOTHING};
        ways[i] = &routing->routes[first + i];
        if (routing->task->policy == &CALIBRATED)
            leave_thin_home(routing->index, scored.scores + i * scored.stride,
                            &routing->routes[first + i]);
    }
    if (routing->task->by_classes)
        favour_rare_rows(routing, &scored, ways);
    for (size_t i = 0; i < count; i++)
        plan_query(routing, first + i, scored.scores + i * scored.stride, error);
}

static void prefetch_next_tile(cakd_rows queries, size_t first)
{
    size_t bytes = min_size(min_size(TILE, queries.count - first) * row_bytes(queries), 4096);
    for (size_t byte = 0; byte < bytes; byte += 64)
        __builtin_prefetch((const char *)row_at(queries, first) + byte, 0, 2);
}

bool route_first_round(router *routing, const job *task, cakd_rows queries, const uint64_t *own,
                       cakd_error *error)
{
    scanner *scan = routing->scan;
    routing->task = task;
    routing->homes.count = routing->others.count = 0;
    routing->routes = buffer_reserve(&routing->route_room, queries.count, sizeof(route), error);
    routing->waiting =
        buffer_reserve(&routing->waiting_room, queries.count, sizeof(uint32_t), error);
    batch_reserve(routing->batch, scan->coding, task->rules.k, queries.count, error);
    for (size_t first = 0; first < queries.count && ok(error); first += TILE) {
        size_t count = min_size(TILE, queries.count - first);
        const void *values[TILE];
        for (size_t i = 0; i < count; i++)
            values[i] = row_at(queries, first + i);
        prefetch_next_tile(queries, first + count);
        if (!scanner_start_tile(scan, routing->batch, first, count, values,
                                own ? own + first : NULL, error))
            break;
        for (size_t i = first; task->bounded && i < first + count; i++) {
            query_state *query = &routing->batch->queries[i];
            selection_narrow(&query->found, metric_reach(&scan->coding->metric, task->radius));
            query_narrow_to_found(query, scan->coding);
        }
        if (task->policy->choose)
            route_tile(routing, first, count, error);
        else
            find_homes_by_tree(routing, queries, first, count, values, error);
    }
    routing->waiting_count = routing->waiting_done = ok(error) ? queries.count : 0;
    routing->undecided = true;
    for (uint32_t i = 0; i < routing->waiting_count; i++)
        routing->waiting[i] = i;
    for (size_t i = 0; task->own_k && ok(error) && i < queries.count; i++) {
        size_t list = routing->routes[i].home;
        routing->batch->queries[i].found.k = routing->index->contents.lists[list].k;
    }
    return ok(error);
}
