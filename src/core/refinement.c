/* The second stage: from candidates to measured neighbours. */
#include "scanner.h"

enum { REUSE = 2 };

/* Measured rows on their way into one query's selection. */
typedef struct {
    scanner *scan;
    query_state *query;
    neighbor rows[MOST_ARRIVALS];
    size_t count;
} arrivals;

static inline void deliver(arrivals *held)
{
    if (held->count > 0)
        selection_add_all(&held->query->found, held->rows, held->count, &held->scan->sorting);
    held->count = 0;
}

static inline void offer(arrivals *held, query_state *query, const candidate *row, double distance)
{
    if (query != held->query || held->count == MOST_ARRIVALS)
        deliver(held);
    held->query = query;
    if (!nearer(neighbor_at(distance, row->tag), query->found.bound) ||
        distance < held->scan->rules.leave.closer_than)
        return;
    /* GCC would build a literal on the stack in parts and copy it whole, which stalls. */
    neighbor *next = &held->rows[held->count++];
    next->distance = distance;
    next->tag = row->tag;
    next->exact = query->estimates ? NAN : distance;
    next->segment = row->segment;
    next->point = row->point;
}

void measure_picks(scanner *scan, const segment_view *segment, query_state *query, cakd_rows values,
                   size_t first, size_t count)
{
    const distance_metric *metric = &scan->source->format->metric;
    const uint32_t *picks = scan->picks;
    cakd_rows rows = rows_slice(segment->vectors, first, segment->vectors.count - first);
    bool one_row = !segment->starts && all_points_count(scan, segment->header);
    for (size_t i = 0; i < count; i++) {
        size_t row = point_start(segment, first + picks[i]);
        __builtin_prefetch(row_at(rows, picks[i]));
        __builtin_prefetch(&segment->ids[row]);
        __builtin_prefetch(&segment->classes[row]);
    }
    metric_measure_picks(metric, scan->kernels, values, rows, picks, count, scan->measured);
    arrivals held;
    held.scan = scan;
    held.query = query;
    held.count = 0;
    row_tag *tags = scan->tags.data;
    for (size_t i = 0; i < count; i++) {
        candidate row = {.segment = segment->number, .point = (uint32_t)first + picks[i]};
        if (one_row)
            *tags = tag_for(scan, segment, row.point);
        size_t copies = one_row ? 1
                        : scan->measured[i] <= query->found.bound.distance
                            ? list_point_rows(scan, segment, query, row.point, tags)
                            : 0;
        for (size_t copy = 0; copy < copies; copy++) {
            row.tag = tags[copy];
            offer(&held, query, &row, scan->measured[i]);
        }
    }
    deliver(&held);
}

static bool reserve_wanted(scanner *scan, size_t count, cakd_error *error)
{
    return buffer_reserve(&scan->wanted, count + 1, sizeof(wanted_row), error) &&
           buffer_reserve(&scan->distances, count + 1, sizeof(double), error);
}

/* Moves the candidates with a low bound up to `cut` to the end of the `taken` pending ones. Returns
 * how many are then pending. */
static size_t take_candidates(arrivals *held, query_state *queries, uint32_t number, float cut,
                              uint32_t taken)
{
    query_state *query = &queries[number];
    candidate *pending = held->scan->pending.data;
    wanted_row *wanted = held->scan->wanted.data;
    double per_score = 1 / held->scan->coding->score_unit;
    size_t kept = 0;
    for (size_t i = 0; i < query->candidate_count; i++) {
        const candidate *next = &query->candidates[i];
        if (next->bounds.low == next->bounds.high) {
            offer(held, query, next, next->bounds.low * per_score);
        } else if (next->bounds.low <= cut) {
            wanted[taken] = (wanted_row){next->segment, next->point, number, taken};
            pending[taken++] = *next;
        } else if (next->bounds.low <= query->limit) {
            query->candidates[kept++] = *next;
        }
    }
    query->candidate_count = (uint32_t)kept;
    return taken;
}

/* The first pass takes the k most promising. Their distances then rule out many of the rest. */
static float first_cut(const scanner *scan, const query_state *query)
{
    size_t count = query->candidate_count;
    size_t k = query->found.k;
    if (query->estimates || count <= k + k / 4 + 3)
        return query->limit;
    float *lows = scan->bounds.data;
    for (size_t i = 0; i < padded_dim(count); i++)
        lows[i] = i < count ? query->candidates[i].bounds.low : INFINITY;
    return min_float(scan->kernels->kth_score(lows, divide_up(count, PANEL_ROWS), k), query->limit);
}

static bool refine_together(scanner *scan, query_state *queries, size_t count, cakd_error *error)
{
    arrivals held;
    held.scan = scan;
    held.query = queries;
    held.count = 0;
    for (size_t pass = 0, left = 1; left > 0; pass++) {
        size_t pending = left = 0;
        for (uint32_t i = 0; i < count; i++) {
            query_state *query = &queries[i];
            if (query->verdict != NO_CLASS || query->candidate_count == 0)
                continue;
            if (query->may_repeat)
                tighten(scan, query);
            size_t most = pending + query->candidate_count;
            if (!buffer_reserve(&scan->pending, most + 1, sizeof(candidate), error) ||
                !reserve_wanted(scan, most, error))
                return false;
            pending = take_candidates(
                &held, queries, i, pass ? query->limit : first_cut(scan, query), (uint32_t)pending);
            left += query->candidate_count;
        }
        if (pending > 0 && !measure_wanted(scan, queries, pending, count > REFINED_IN_CACHE, error))
            return false;
        for (size_t i = 0; i < pending; i++)
            offer(&held, &queries[((const wanted_row *)scan->wanted.data)[i].query],
                  (const candidate *)scan->pending.data + i,
                  ((const double *)scan->distances.data)[i]);
        deliver(&held);
        for (size_t i = 0; i < count; i++)
            if (queries[i].verdict == NO_CLASS) {
                selection_settle(&queries[i].found, &scan->sorting);
                query_narrow_to_found(&queries[i], scan->coding);
            }
    }
    return true;
}

/* Going a segment at a time for all queries reads each vector once. That pays where vectors come
 * from the file, or are long and each wanted several times. */
size_t refined_at_once(const scanner *scan, size_t count)
{
    const segment_source *source = scan->source;
    bool shares = source->points > 0 && count * scan->rules.k > REUSE * source->points &&
                  source->format->dim >= LONG_ROW;
    return source->streams || shares ? count : REFINED_IN_CACHE;
}

bool refine(scanner *scan, query_state *queries, size_t count, cakd_error *error)
{
    size_t step = refined_at_once(scan, count);
    for (size_t first = 0; first < count && ok(error); first += step)
        refine_together(scan, queries + first, min_size(step, count - first), error);
    return ok(error);
}

static bool name_other_list(scanner *scan, neighbor *row, cakd_error *error)
{
    segment_view segment;
    if (source_view(scan->source, row->segment, PART_BIT(PART_ROWS), scan->parts, &segment, error))
        row->other_list = segment.other_lists[point_start(&segment, row->point)];
    return ok(error);
}

static bool rescore_together(scanner *scan, query_state *queries, size_t count, cakd_error *error)
{
    uint32_t rows = 0;
    for (uint32_t i = 0; i < count; i++) {
        const selection *found = &queries[i].found;
        prefetch_found_ahead(&queries[i], queries + count);
        if (!queries[i].estimates || !reserve_wanted(scan, rows + found->count, error))
            continue;
        for (const neighbor *row = found->items; row < found->items + found->count; row++) {
            ((wanted_row *)scan->wanted.data)[rows] =
                (wanted_row){row->segment, row->point, i, rows};
            rows += isnan(row->exact) != 0;
        }
    }
    if (rows == 0 || !ok(error) ||
        !measure_wanted(scan, queries, rows, count > REFINED_IN_CACHE, error))
        return ok(error);
    const double *next = scan->distances.data;
    for (const query_state *query = queries; query < queries + count; query++) {
        prefetch_found_ahead(query, queries + count);
        for (size_t i = 0; query->estimates && i < query->found.count; i++) {
            neighbor *row = &query->found.items[i];
            if (!isnan(row->exact))
                continue;
            row->exact = *next++;
            if (scan->rules.names_other_lists && !name_other_list(scan, row, error))
                return false;
        }
    }
    return true;
}

bool rescore(scanner *scan, query_state *queries, size_t count, cakd_error *error)
{
    size_t step = refined_at_once(scan, count);
    for (size_t first = 0; scan->coding->projection && first < count && ok(error); first += step)
        rescore_together(scan, queries + first, min_size(step, count - first), error);
    return ok(error);
}

void keep_nearest(scanner *scan, query_state *query)
{
    selection *found = &query->found;
    if (!query->estimates || found->count == 0)
        return;
    for (size_t i = 0; i < found->count; i++)
        found->items[i].distance = found->items[i].exact;
    found->k = (uint32_t)query_wants(query, &scan->rules);
    found->bound = NO_NEIGHBOR;
    selection_sort(found, &scan->sorting);
}
