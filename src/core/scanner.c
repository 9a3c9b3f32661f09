/* The first stage: from the probes of one segment to candidates. */
#include "scanner.h"

enum { SCORE_STRIDE = SCAN_POINTS + PANEL_ROWS, SHORT_ROW = 64 };

bool scanner_create(scanner *scan, const kernel_table *kernels, size_t dim, cakd_error *error)
{
    *scan = (scanner){.kernels = kernels, .sorting.kernels = kernels};
    TAKE(&scan->memory, scan->scores, (size_t)TILE * SCORE_STRIDE, error);
    TAKE(&scan->memory, scan->picks, SCORE_STRIDE, error);
    TAKE(&scan->memory, scan->measured, SCORE_STRIDE, error);
    TAKE(&scan->memory, scan->wide, padded_dim(dim), error);
    return coder_create(&scan->coding_scratch, kernels, dim, &scan->memory, error);
}

void scanner_free(scanner *scan)
{
    buffer *rooms[] = {&scan->tally_room, &scan->tags,   &scan->bounds,   &scan->order,
                       &scan->pending,    &scan->sorted, &scan->frontier, &scan->wanted,
                       &scan->distances,  &scan->met,    &scan->slots,    &scan->unfiltered};
    for (size_t i = 0; i < LENGTH(rooms); i++)
        buffer_free(rooms[i]);
    for (size_t part = 0; part < SEGMENT_PARTS; part++)
        buffer_free(&scan->parts[part]);
    vector_room_free(&scan->vectors);
    sorter_free(&scan->sorting);
    arena_free(&scan->memory);
}

bool scanner_begin(scanner *scan, const segment_source *source, const scan_rules *rules,
                   cakd_error *error)
{
    scan->source = source;
    scan->rules = *rules;
    scan->takes_copies = rules->with_copies;
    scan->coding = &source->format->codecs[rules->codec_slot];
    size_t zeroed = scan->tally_room.capacity;
    scan->tallies =
        buffer_reserve(&scan->tally_room, source->classes + 1, sizeof(class_tally), error);
    if (scan->tallies && scan->tally_room.capacity > zeroed)
        memset(scan->tallies, 0, scan->tally_room.capacity);
    buffer_reserve(&scan->tags, rules->k, sizeof(row_tag), error);
    buffer_reserve(&scan->bounds, 3 * padded_dim(candidate_room(rules->k)), sizeof(float), error);
    if (rules->with_spills)
        repeats_reserve(scan, rules->k, error);
    return sorter_reserve(&scan->sorting, rules->k, error) && ok(error);
}

bool scanner_start_tile(const scanner *scan, query_batch *batch, size_t first, size_t count,
                        const void *const *values, const uint64_t *own, cakd_error *error)
{
    batch_start_tile(batch, &scan->rules, scan->coding, &scan->coding_scratch, first, count, values,
                     own);
    return scan->rules.codec_slot == MAIN_CODEC ||
           batch_add_main_codes(batch, &scan->rules, &scan->source->format->codecs[MAIN_CODEC],
                                &scan->coding_scratch, first, count, values, error);
}

bool source_view(const segment_source *source, size_t segment, unsigned parts, buffer *rooms,
                 segment_view *view, cakd_error *error)
{
    *view = (segment_view){.header = &source->headers[segment], .number = (uint32_t)segment};
    if (view->header->deleted == 0)
        parts &= ~PART_BIT(PART_DELETED);
    for (; parts && view->header->rows > 0; parts &= parts - 1) {
        segment_part part = (segment_part)__builtin_ctz(parts);
        const void *bytes = resident_part(source, segment, part);
        if (!bytes && !(bytes = source->fetch(source->store, segment, part, &rooms[part], error)))
            return false;
        segment_view_part(source->format, view, part, bytes);
    }
    return true;
}

static inline bool passes_over(const scanner *scan, const segment_view *segment, uint64_t own,
                               size_t row)
{
    const scan_rules *rules = &scan->rules;
    if (row_is_deleted(segment, row) || (segment->classes[row] & COPY_FLAG && !scan->takes_copies))
        return true;
    if (rules->leave.kind == LEAVE_IDS)
        return segment->ids[row] - own + rules->leave.window <= 2 * rules->leave.window;
    return rules->leave.kind == LEAVE_GROUP && segment->groups && segment->groups[row] == own;
}

size_t list_point_rows(const scanner *scan, const segment_view *segment, const query_state *query,
                       size_t point, row_tag *tags)
{
    const uint32_t *order = scan->rules.collect->shuffles_ties ? segment->shuffled : NULL;
    size_t end = point_start(segment, point + 1);
    size_t count = 0;
    for (size_t place = point_start(segment, point); place < end && count < query->found.k;
         place++) {
        size_t row = order ? order[place] : place;
        if (!passes_over(scan, segment, query->own, row))
            tags[count++] = tag_for(scan, segment, row);
    }
    return count;
}

void tighten(scanner *scan, query_state *query)
{
    candidate *candidates = query->candidates;
    size_t count = query->candidate_count;
    size_t k = query->found.k;
    size_t panels = divide_up(count, PANEL_ROWS);
    float *lows = scan->bounds.data;
    float *highs = lows + panels * PANEL_ROWS;
    uint32_t *picks = (uint32_t *)(highs + panels * PANEL_ROWS);
    for (size_t i = 0; panels > 0 && i < PANEL_ROWS; i++) {
        lows[(panels - 1) * PANEL_ROWS + i] = NAN;
        highs[(panels - 1) * PANEL_ROWS + i] = INFINITY;
    }
    for (size_t i = 0; i < count; i++) {
        lows[i] = candidates[i].bounds.low;
        highs[i] = candidates[i].bounds.high;
    }
    if (query->may_repeat)
        rule_out_repeats(scan, query, lows, highs);
    if (count >= k)
        query_narrow(query, scan->coding, scan->kernels->kth_score(highs, panels, k));
    size_t kept = scan->kernels->pick(lows, panels, -INFINITY, query->limit, picks);
    for (size_t i = 0; i < kept; i++)
        candidates[i] = candidates[picks[i]];
    query->candidate_count = (uint32_t)kept;
    query->next_tightening =
        (uint32_t)min_size(kept + max_size(k, kept / 2) + 8, candidate_room(k) - k);
}

/* Up to SCAN_POINTS points of a segment, and one query's scores for them. */
typedef struct {
    scanner *scan;
    const segment_view *segment;
    size_t first;
    size_t points;
    size_t panels;
    float error;       /* The largest of any code. */
    float closer_than; /* The leave rule's, in the units of scores. */
    bool counts_all;   /* Every point has a row that every query may have. */
    const float *scores;
} stretch;

/* A row so near the query has about the same error in its code. See `sketch` for the rest. */
static bool may_be_too_close(const stretch *part, const query_state *query, float score,
                             float error, float tail)
{
    const coded_vector *code = &query->code;
    float least = score - (2 * code->tail - code->tail_weight) * tail;
    float reach = sqrtf(part->closer_than) + 2 * code->error;
    return least - score_noise(part->scan->coding, code) < reach * (reach + 2 * error);
}

static inline score_bounds bounds_for(const stretch *part, const query_state *query, float score,
                                      float error, float tail)
{
    const codec *coding = part->scan->coding;
    if (query->estimates) {
        score = error < INFINITY ? score : FLT_MAX; /* It was too far out to be coded. */
        /* Without measuring it, a row that may be too close must be taken to be so. */
        bool too_close = part->closer_than > 0 && may_be_too_close(part, query, score, error, tail);
        return too_close ? (score_bounds){NAN, INFINITY}
                         : (score_bounds){score > 0 ? score : 0, score > 0 ? score : 0};
    }
    score_bounds bounds = bound_score(coding, &query->code, score, error);
    if (coding->metric.stretch != 1)
        bounds.low /= (float)coding->metric.stretch * OUTWARD;
    /* A row that may yet be left out proves nothing about the kth distance. */
    if (coding->projection || bounds.low < part->closer_than)
        bounds.high = INFINITY;
    return bounds;
}

static inline float limit_for(const stretch *part, const query_state *query)
{
    if (query->estimates)
        return query->limit < FLT_MAX ? query->limit : FLT_MAX;
    return score_limit(part->scan->coding, &query->code, query->reach, part->error);
}

/* Where bounds are too wide to tell the candidates apart, only measuring makes room. */
static bool make_room(scanner *scan, query_state *query, cakd_error *error)
{
    tighten(scan, query);
    size_t k = query->found.k;
    return query->candidate_count + k + 8 <= candidate_room(k) - k / 2 ||
           refine(scan, query, 1, error);
}

/* Makes candidates of the picked points. */
static bool collect(const stretch *part, query_state *query, size_t count, cakd_error *error)
{
    scanner *scan = part->scan;
    const segment_view *segment = part->segment;
    const panel_set *codes = &segment->codes;
    if (segment->vectors.values) {
        cakd_rows values = {query->values, scan->rules.type, 1, segment->vectors.dim};
        measure_picks(scan, segment, query, values, part->first, count);
        query_narrow_to_found(query, scan->coding);
        return true;
    }
    /* Reading a row's error or tail would often miss the cache. */
    bool needs_terms = !query->estimates || part->closer_than > 0 || part->error == INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (query->candidate_count >= query->next_tightening && !make_room(scan, query, error))
            return false;
        size_t point = part->first + scan->picks[i];
        float tail = needs_terms && codes->tails ? codes->tails[point] : 0;
        score_bounds bounds = bounds_for(part, query, part->scores[scan->picks[i]],
                                         needs_terms ? codes->errors[point] : 0, tail);
        if (!(bounds.low <= query->limit))
            continue;
        candidate *next = query->candidates + query->candidate_count;
        query->may_repeat = scan->rules.with_spills;
        size_t first_row = point_start(segment, point);
        if (part->counts_all && point_start(segment, point + 1) == first_row + 1) {
            *next = (candidate){bounds, tag_for(scan, segment, first_row), segment->number,
                                (uint32_t)point};
            query->candidate_count++;
            continue;
        }
        row_tag *tags = scan->tags.data;
        size_t rows = list_point_rows(scan, segment, query, point, tags);
        for (size_t row = 0; row < rows; row++)
            next[row] = (candidate){bounds, tags[row], segment->number, (uint32_t)point};
        query->candidate_count += (uint32_t)rows;
    }
    return true;
}

static inline size_t pick(const stretch *part, float low, float high)
{
    return part->scan->kernels->pick(part->scores, part->panels, low, high, part->scan->picks);
}

/* With a loose limit most points would become candidates, so the best scores set a better one. */
static bool collect_best_first(const stretch *part, query_state *query, size_t wanted,
                               cakd_error *error)
{
    scanner *scan = part->scan;
    float kth = scan->kernels->kth_score(part->scores, part->panels, wanted);
    float high =
        bounds_for(part, query, kth, part->error, part->segment->header->largest_tail).high;
    if (part->counts_all && high < INFINITY) {
        query_narrow(query, scan->coding, high * OUTWARD);
        return collect(part, query, pick(part, -INFINITY, limit_for(part, query)), error);
    }
    float cut = min_float(kth, limit_for(part, query));
    if (!collect(part, query, pick(part, -INFINITY, cut), error))
        return false;
    tighten(scan, query);
    if (!query->estimates && (high == INFINITY || query->limit == INFINITY) &&
        !refine(scan, query, 1, error))
        return false;
    float limit = limit_for(part, query);
    return limit <= cut || collect(part, query, pick(part, cut, limit), error);
}

static inline bool sift(const stretch *part, query_state *query, float lowest, cakd_error *error)
{
    float limit = limit_for(part, query);
    if (!(lowest <= limit))
        return true;
    size_t wanted = query->found.k + (part->scan->rules.leave.kind != LEAVE_NONE);
    size_t count =
        limit < FLT_MAX || part->points <= wanted ? pick(part, -INFINITY, limit) : SIZE_MAX;
    return count > 2 * wanted + 16 ? collect_best_first(part, query, wanted, error)
                                   : collect(part, query, count, error);
}

static inline void prefetch_queries(const stretch *part, const query_state *queries,
                                    const uint32_t *which, size_t first, size_t count)
{
    size_t bytes = min_size(part->segment->codes.words * sizeof(uint32_t), 512);
    for (size_t i = first + TILE; i < min_size(first + 2 * (size_t)TILE, count); i++) {
        const query_state *query = &queries[which[i]];
        for (size_t line = 0; line < bytes; line += 64)
            __builtin_prefetch((const char *)query->code.words + line);
        __builtin_prefetch(&query->candidates);
        if (i + TILE < count)
            __builtin_prefetch(&queries[which[i + TILE]]);
    }
}

/* A query that keeps many candidates has lost them from the cache by its next probe. */
static inline void prefetch_candidates(const query_state *query)
{
    enum { USUAL_ARRIVALS = 4 };
    size_t end = query->candidate_count + USUAL_ARRIVALS;
    size_t first = end > query->next_tightening ? 0 : query->candidate_count;
    for (size_t byte = first * sizeof(candidate); byte < end * sizeof(candidate); byte += 64)
        __builtin_prefetch((const char *)query->candidates + byte, 1);
}

static bool scan_stretch(stretch *part, query_state *queries, const uint32_t *which, size_t count,
                         cakd_error *error)
{
    scanner *scan = part->scan;
    score_tile tile = {.scores = scan->scores, .stride = (part->panels | 1) * PANEL_ROWS};
    memcpy(tile.upcoming, scan->upcoming, sizeof tile.upcoming);
    for (size_t first = 0; first < count; first += TILE) {
        tile.count = min_size(TILE, count - first);
        for (size_t i = 0; i < tile.count; i++)
            tile.queries[i] = &queries[which[first + i]].code;
        prefetch_queries(part, queries, which, first, count);
        for (size_t i = 0; scan->coding->projection && i < tile.count; i++)
            prefetch_candidates(&queries[which[first + i]]);
        scan->kernels->score(&part->segment->codes, scan->coding->metric.norm,
                             part->first / PANEL_ROWS, part->panels, &tile);
        for (size_t i = 0; i < tile.count; i++) {
            part->scores = tile.scores + i * tile.stride;
            if (!sift(part, &queries[which[first + i]], tile.lowest[i], error))
                return false;
        }
    }
    memcpy(scan->upcoming, tile.upcoming, sizeof tile.upcoming);
    return true;
}

bool scan_target(scanner *scan, size_t target, query_state *queries, const uint32_t *which,
                 size_t count, cakd_error *error)
{
    const segment_header *header = &scan->source->headers[target / EXTENTS];
    const scan_rules *rules = &scan->rules;
    probe_extent extent = (probe_extent)(target % EXTENTS);
    size_t codes = extent >= OWN_SKETCHES ? PART_SKETCHES : PART_CODES + rules->codec_slot;
    unsigned parts = PART_BIT(PART_ROWS) | PART_BIT(PART_DELETED) |
                     PART_BIT(header->nodes ? PART_VECTORS : codes);
    /* A short row is measured as quickly as it is kept for later, unless a vote may spare that. */
    if (scan->source->format->dim <= SHORT_ROW && !rules->collect->decide &&
        !scan->source->streams && !scan->coding->projection &&
        !scan->coding->metric.traits->measure)
        parts |= PART_BIT(PART_VECTORS);
    size_t points = min_size(padded_dim(extent_points(header, extent)),
                             coded_points(header, rules->codec_slot));
    /* Where only own points are scanned, no copy needs looking for. */
    scan->takes_copies = rules->with_copies || takes_all_points(extent) ||
                         (header->spills && points <= header->own_points);
    scan->work += header->nodes ? 0 : points * count;
    if (rules->codec_slot == EXACT_CODEC && header->nodes == 0 && points > 0)
        which = prefilter(scan, target / EXTENTS, queries, which, &count, error);
    if (points == 0 || count == 0 || !which)
        return ok(error);
    segment_view segment;
    if (!source_view(scan->source, target / EXTENTS, parts, scan->parts, &segment, error))
        return false;
    for (size_t i = 0; header->nodes && i < count; i++)
        if (search_tree(scan, &segment, &queries[which[i]], error))
            query_narrow_to_found(&queries[which[i]], scan->coding);
    if (header->nodes)
        return ok(error);

    /* The rule for duplicates is the least double, which the product may round to 0. */
    float closer_than = (float)(rules->leave.closer_than * scan->coding->score_unit) * OUTWARD;
    stretch part = {.scan = scan,
                    .segment = &segment,
                    .error = header->errors[rules->codec_slot],
                    .closer_than = rules->leave.closer_than > 0 ? closer_than + FLT_MIN : 0,
                    .counts_all = all_points_count(scan, header)};
    for (; part.first < points && ok(error); part.first += SCAN_POINTS) {
        part.points = min_size(SCAN_POINTS, points - part.first);
        part.panels = divide_up(part.points, PANEL_ROWS);
        scan_stretch(&part, queries, which, count, error);
    }
    return ok(error);
}
