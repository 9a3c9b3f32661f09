/* The later rounds, for queries whose first left the answer open.
 *
 * A list's codes lie within its radius of its centroid's, and on its side of the plane halfway to
 * any other centroid's. An exact search skips a list if the query's reach misses either region. */
#include "router.h"

/* How far from a query's code the codes of nearer rows can lie, before those rows' own errors. */
typedef struct {
    float in_norm;
    float to_l2;   /* Turns a length in the metric's norm into one by l2. */
    float outside; /* The part of every score that is no distance between codes. */
    float home_score;
    float noise; /* Of the scores of the query, and of those rows. */
    float rounding;
} reach;

static reach reach_of(const router *routing, const query_state *query, const route *way)
{
    const coded_vector *code = query->main_code;
    const codec *coding = routing->index->quantiser.coding;
    const distance_metric *metric = &coding->metric;
    double bound = query->found.bound.distance * metric->stretch /
                   metric_scale(metric, 1 + routing->task->rules.eps);
    float length = (float)metric_root(metric, bound * coding->score_unit) * OUTWARD + code->error;
    float to_l2 = metric->norm == NORM_LARGEST ? sqrtf((float)coding->settings.axes) * OUTWARD : 1;
    float rounding = 16 * coding->rounding;
    return (reach){length,
                   to_l2,
                   code->outside,
                   way->home_score,
                   8 * score_noise(coding, code) + rounding * length * length * to_l2 * to_l2,
                   rounding};
}

/* The highest score of a centroid whose list can pass both tests. */
static float farthest_score(const reach *from, const list_facts *list)
{
    float length = (from->in_norm + list->error) * from->to_l2;
    float by_plane =
        sqrtf(max_float(from->home_score - from->outside, 0) + from->noise + list->slack) +
        2 * length;
    float nearer = min_float(by_plane, length + list->radius);
    return min_float((nearer * nearer + from->outside + 2 * from->noise) * (1 + 4 * from->rounding),
                     FLT_MAX);
}

/* `span` is the distance between the two centroids, in the norm that is dual to the metric's. */
static inline bool within_reach(const reach *from, const list_facts *list, float score, float span)
{
    float length = from->in_norm + list->error;
    float to_edge = length * from->to_l2 + list->radius;
    score -= from->noise + from->rounding * fabsf(score);
    return !(score - from->outside > to_edge * to_edge) &
           !(score - from->home_score - list->slack > 2 * length * span);
}

static uint32_t winner_of(const router *routing, const query_state *query)
{
    if (query->verdict != NO_CLASS)
        return query->verdict;
    return vote_by(routing->task->rules.voting, query->found.items, query->found.count,
                   routing->scan->tallies, NULL);
}

static size_t lead_of(const router *routing, const query_state *query)
{
    size_t voters = min_size(query->found.count, query_wants(query, &routing->task->rules));
    return query->verdict != NO_CLASS
               ? query->least_lead
               : vote_lead(query->found.items, voters, routing->scan->tallies);
}

/* A clear vote keeps its voters, even if they were chosen by estimates. */
static bool is_close_vote(const router *routing, query_state *query, route *way)
{
    size_t k = query_wants(query, &routing->task->rules);
    size_t lead = lead_of(routing, query);
    if (lead < query->least_lead) {
        search_effort chosen = effort_for_lead(routing->task->efforts[0], k, lead);
        if (query->estimates)
            selection_shrink(&query->found, rescored_rows(chosen, k));
        query_narrow_to_found(query, routing->scan->coding);
        way->effort = chosen.effort;
        way->then = THEN_WIDER;
        return true;
    }
    selection_shrink(&query->found, k);
    if (query->estimates && routing->task->rules.collect->decide) {
        query->verdict = winner_of(routing, query);
        query->found.count = 0;
    }
    return false;
}

static bool is_waiting(router *routing, query_state *query, route *way)
{
    const coarse_quantiser *centroids = &routing->index->quantiser;
    if (way->then == THEN_DONE)
        return false;
    if (query->estimates &&
        estimates_are_blind(query, &routing->task->rules, routing->scan->coding, way->row_tail)) {
        routing->counts.widened += novelty_bin(centroids, query, way) == 0;
        query_stop_estimating(query, &routing->task->rules);
        way->limit = way->then == THEN_BOUNDS ? FLT_MAX : way->limit;
        way->then = THEN_SKIPPED;
        return true;
    }
    if (way->then == THEN_SKIPPED)
        return winner_of(routing, query) != centroids->lists[way->home].major_class ||
               (way->effort > 0 && lead_of(routing, query) < query->least_lead);
    if (way->then == THEN_NOTHING) {
        bool lacks_rows = query->verdict == NO_CLASS && query->found.count < query->found.k &&
                          routing->task->policy->choose;
        return lacks_rows || (way->effort > 0 && is_close_vote(routing, query, way));
    }
    reach from = reach_of(routing, query, way);
    return way->next_score <= farthest_score(&from, &centroids->widest);
}

void route_list_waiting(router *routing)
{
    size_t kept = 0;
    for (size_t i = 0; i < routing->waiting_count; i++) {
        uint32_t number = routing->waiting[kept] = routing->waiting[i];
        prefetch_found_ahead(&routing->batch->queries[number],
                             routing->batch->queries + routing->batch->count);
        kept += is_waiting(routing, &routing->batch->queries[number], &routing->routes[number]);
    }
    routing->waiting_count = kept;
    routing->waiting_done = 0;
    routing->undecided = false;
}

/* The bound stays, since more rows can only lower it. */
static void start_again(router *routing, size_t number, const float *scores, cakd_error *error)
{
    query_state *query = &routing->batch->queries[number];
    route *way = &routing->routes[number];
    query->verdict = NO_CLASS;
    query->candidate_count = query->found.count = 0;
    query->found.bound.tag = UINT64_MAX;
    way->then = way->effort > 0 ? THEN_NOTHING : THEN_DONE;
    routing->undecided |= way->effort > 0;
    for (size_t i = 0, count = router_pick(routing, scores, way); i < count; i++)
        plan_list(routing, &routing->others, number, routing->picks[i], NO_CLASS, error);
}

static void widen(router *routing, size_t number, const float *scores, cakd_error *error)
{
    route *way = &routing->routes[number];
    route wider = *way;
    size_t count = pick_for_effort(routing, scores, way->effort, &wider).lists;
    for (size_t i = 0; i < count; i++)
        if (scores[routing->picks[i]] > way->limit)
            plan_list(routing, &routing->others, number, routing->picks[i], NO_CLASS, error);
    way->then = THEN_DONE;
}

static void plan_by_bounds(router *routing, size_t number, float *scores, const float *spans,
                           cakd_error *error)
{
    const coarse_quantiser *centroids = &routing->index->quantiser;
    const codec *coding = centroids->coding;
    route *way = &routing->routes[number];
    way->then = THEN_DONE;
    for (size_t i = 0, count = router_pick(routing, scores, way); i < count; i++)
        scores[routing->picks[i]] = INFINITY;
    scores[way->home] = INFINITY;
    reach from = reach_of(routing, &routing->batch->queries[number], way);
    size_t count =
        centroids->kernels->pick(scores, centroids->stride / PANEL_ROWS, -INFINITY,
                                 farthest_score(&from, &centroids->widest), routing->picks);
    float span_noise = score_noise(coding, &centroids->centroids[way->home]);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t list = routing->picks[kept] = routing->picks[i];
        float span = score_root(coding, fabsf(spans[list]) * (1 + from.rounding) + span_noise);
        kept += within_reach(&from, &centroids->lists[list], scores[list], span);
    }
    for (size_t i = 0; i < kept; i++)
        plan_list(routing, &routing->others, number, routing->picks[i], NO_CLASS, error);
}

bool route_later_round(router *routing, size_t most_probes, cakd_error *error)
{
    static const norm_kind duals[] = {
        [NORM_SQUARES] = NORM_SQUARES, [NORM_SUM] = NORM_LARGEST, [NORM_LARGEST] = NORM_SUM};
    const coarse_quantiser *centroids = &routing->index->quantiser;
    routing->others.count = 0;
    while (ok(error) && routing->waiting_done < routing->waiting_count &&
           routing->others.count < most_probes) {
        const uint32_t *waiting = routing->waiting + routing->waiting_done;
        size_t count = min_size(TILE, routing->waiting_count - routing->waiting_done);
        const query_state *tile[TILE];
        const route *ways[TILE];
        score_tile spans = {.scores = routing->scores + TILE * centroids->stride};
        for (size_t i = 0; i < count; i++) {
            tile[i] = &routing->batch->queries[waiting[i]];
            ways[i] = &routing->routes[waiting[i]];
            if (ways[i]->then != THEN_SKIPPED && ways[i]->then != THEN_WIDER)
                spans.queries[spans.count++] = &centroids->centroids[ways[i]->home];
        }
        score_tile scored = router_score(routing, tile, count);
        if (routing->task->by_classes)
            favour_rare_rows(routing, &scored, ways);
        quantiser_score(centroids, duals[centroids->coding->metric.norm], &spans);
        routing->scan->work += count * centroids->count;
        for (size_t i = 0, bounded = 0; i < count; i++) {
            float *scores = scored.scores + i * scored.stride;
            if (ways[i]->then == THEN_SKIPPED)
                start_again(routing, waiting[i], scores, error);
            else if (ways[i]->then == THEN_WIDER)
                widen(routing, waiting[i], scores, error);
            else
                plan_by_bounds(routing, waiting[i], scores, spans.scores + bounded++ * spans.stride,
                               error);
        }
        routing->waiting_done += count;
    }
    return ok(error);
}
