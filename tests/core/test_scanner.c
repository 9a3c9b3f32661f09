/* Scanning and refining several segments, against a sort of all rows. */
#include "core_testing.h"
#include "ties.h"

#include <stdlib.h>

enum { MOST_SEGMENTS = 6, CLASSES = 3, GROUPS = 5, ID_STEP = 3 };

/* The highest ids set a tag's top bit. */
#define FIRST_ID (CAKD_MAX_ROWS - 20000)

typedef struct {
    problem given;
    segment_format format;
    segment_header headers[MOST_SEGMENTS];
    const void *stored[MOST_SEGMENTS * SEGMENT_PARTS];
    const void *_Atomic resident[MOST_SEGMENTS * SEGMENT_PARTS];
    segment_source source;
    size_t building;
    row_record *records; /* By row. */
    bool *deleted;
    scan_rules rules;
    uint64_t own[QUERIES];
} search_case;

static void *take_room(void *context, segment_part part, size_t bytes, cakd_error *error)
{
    search_case *made = context;
    void *room = arena_take(&made->given.memory, 1, bytes, error);
    made->stored[made->building * SEGMENT_PARTS + part] = room;
    return room;
}

static const void *fetch(const void *store, size_t segment, segment_part part, buffer *room,
                         cakd_error *error)
{
    const search_case *made = store;
    size_t bytes = segment_part_bytes(&made->format, &made->headers[segment], part);
    return memcpy(buffer_reserve(room, 1, bytes, error),
                  made->stored[segment * SEGMENT_PARTS + part], bytes);
}

static const void *fetch_vector(const void *store, size_t segment, size_t point, size_t wanted,
                                vector_room *room, const void **whole, cakd_error *error)
{
    const search_case *made = store;
    cakd_rows vectors = {made->stored[segment * SEGMENT_PARTS + PART_VECTORS],
                         made->headers[segment].type, made->headers[segment].points,
                         made->format.dim};
    if (wanted < 20)
        return memcpy(buffer_reserve(&room->values, 1, row_bytes(vectors), error),
                      row_at(vectors, point), row_bytes(vectors));
    vectors.values = *whole = fetch(store, segment, PART_VECTORS, &room->values, error);
    return row_at(vectors, point);
}

static void draw_records(search_case *made)
{
    uint64_t seed = made->given.seed;
    size_t count = made->given.rows.count;
    uint64_t minorities = ONE_OF(seed, uint64_t, 1, 8, 100);
    bool has_copies = ONE_OF(seed, bool, false, false, true);
    bool has_deleted = ONE_OF(seed, bool, false, false, true);
    made->records = take(&made->given.memory, count, sizeof *made->records);
    made->deleted = take(&made->given.memory, count, sizeof *made->deleted);
    for (size_t row = 0; row < count; row++) {
        uint64_t stream = random_bits(seed + 7, row);
        bool copy = has_copies && random_bits(stream, 0) % 4 == 0;
        uint32_t class = random_bits(stream, 1) % minorities ? 0 : (uint32_t)(stream % CLASSES);
        made->records[row] =
            (row_record){FIRST_ID + ID_STEP * row, random_bits(stream, 2) % GROUPS,
                         class | (copy ? COPY_FLAG : 0),
                         (uint32_t)(random_bits(stream, 3) % made->source.segments), 0};
        made->deleted[row] = has_deleted && !copy && random_bits(stream, 4) % 3 == 0;
    }
}

static void build_segment(search_case *made, size_t segment, segment_builder *builder)
{
    problem *given = &made->given;
    cakd_rows rows = given->rows;
    record_array records = {NULL, 0, working_type(rows.type), rows.dim};
    records.bytes = take(&given->memory, rows.count, record_bytes(records));
    for (size_t row = rows.count; row-- > 0;)
        if (made->records[row].place == segment) {
            row_record *record = record_at(records, records.count++);
            *record = made->records[row];
            convert_values(row_at(rows, row), rows.type, rows.dim, record + 1, records.type);
        }
    segment_header *header = &made->headers[segment];
    header->grouped = true;
    made->building = segment;
    assert_true(segment_build(&(segment_request){&made->format, records, NULL, take_room, made},
                              builder, header, &given->error));
    const void *row_part = made->stored[segment * SEGMENT_PARTS + PART_ROWS];
    segment_view view = {.header = header};
    segment_view_part(&made->format, &view, PART_ROWS, row_part);
    uint8_t *bits = take_room(made, PART_DELETED, header->rows / 8 + 1, &given->error);
    for (size_t row = 0; row < header->rows; row++)
        if (made->deleted[(view.ids[row] - FIRST_ID) / ID_STEP]) {
            bits[row / 8] |= (uint8_t)(1 << row % 8);
            header->deleted++;
        }
    assert_null(segment_header_fault(header, CLASSES));
    assert_null(segment_rows_fault(&made->format, header, row_part, CLASSES, 1, CAKD_MAX_ROWS));
}

static void draw_rules(search_case *made)
{
    const problem *given = &made->given;
    uint64_t seed = given->seed;
    scan_rules *rules = &made->rules;
    rules->collect = ONE_OF(seed, const collector *, &NEAREST_ROWS, &VOTERS, &WINNING_CLASS);
    rules->k = ONE_OF(seed, size_t, 1, 1, 2, 5, 10, 16, 17, 40, 100, 1000);
    rules->type = given->queries.type;
    rules->voting =
        (vote_rule){ONE_OF(seed, bool, false, true) ? CAKD_WEIGHTS_DISTANCE : CAKD_WEIGHTS_UNIFORM,
                    .metric = given->metric};
    rules->with_copies = ONE_OF(seed, bool, false, true);
    rules->leave.kind = ONE_OF(seed, leave_kind, LEAVE_NONE, LEAVE_NONE, LEAVE_IDS, LEAVE_GROUP);
    rules->leave.window = ONE_OF(seed, uint64_t, 0, 30);
    if (ONE_OF(seed, bool, false, false, false, true))
        rules->leave.closer_than =
            defined_distance(given, QUERIES - 1, 0) * ONE_OF(seed, double, 0.01, 0.3, 1);
    for (size_t query = 0; query < QUERIES; query++)
        made->own[query] = rules->leave.kind == LEAVE_GROUP
                               ? query % GROUPS
                               : FIRST_ID + ID_STEP * (given->rows.count + query - 5);
}

/* `made->given` has been drawn. */
static void draw_case(search_case *made, cakd_tree_options tree)
{
    problem *given = &made->given;
    uint64_t seed = given->seed;
    made->format =
        (segment_format){given->rows.dim, given->metric, .tree = tree, .tie_key = tie_key(seed)};
    memcpy(made->format.codecs, given->codecs, sizeof given->codecs);
    made->source =
        (segment_source){&made->format, made->headers,  ONE_OF(seed, size_t, 1, 2, MOST_SEGMENTS),
                         CLASSES,       made->resident, fetch,
                         fetch_vector,  .store = made};
    made->source.streams = ONE_OF(seed, bool, false, false, true);
    draw_records(made);
    segment_builder builder;
    assert_true(
        segment_builder_create(&builder, given->scan.kernels, made->format.dim, &(cakd_error){0}));
    for (size_t segment = 0; segment < made->source.segments; segment++)
        build_segment(made, segment, &builder);
    segment_builder_free(&builder);
    for (size_t part = 0; !made->source.streams && part < LENGTH(made->stored); part++)
        made->resident[part] = made->stored[part];
    draw_rules(made);
}

/* Makes every probe once, in an order and in batches that depend on `stream`. */
static void search(search_case *made, bool estimates, uint64_t stream, query_batch *batch)
{
    problem *given = &made->given;
    scanner *scan = &given->scan;
    assert_true(scanner_begin(scan, &made->source, &made->rules, &given->error));
    start_queries(given, &made->rules, scan->coding, made->own, batch);
    for (size_t query = 0; estimates && query < QUERIES; query++)
        query_estimate(&batch->queries[query], scan->coding, made->rules.k);
    size_t total = QUERIES * made->source.segments;
    size_t at_once = ONE_OF(stream, size_t, 1, 20, 1000, 1000);
    bool refines_early = ONE_OF(stream, bool, false, false, true);
    probe_plan plan = {0};
    for (size_t i = 0; i < total; i++) {
        size_t next = random_position(stream, total, i);
        *plan_extend(&plan, 1, &given->error) =
            (probe){(uint32_t)(next % QUERIES), (uint32_t)(next / QUERIES * EXTENTS)};
        if (++plan.count < at_once && i + 1 < total)
            continue;
        assert_true(scan_probes(scan, batch->queries, &plan, &given->error));
        plan.count = 0;
        if (refines_early && i % 3 == 0)
            assert_true(refine(scan, batch->queries, QUERIES, &given->error));
    }
    buffer_free(&plan.room);
    for (size_t query = 0; made->rules.collect->decide && query < QUERIES; query++) {
        query_state *state = &batch->queries[query];
        tighten(scan, state);
        state->verdict = made->rules.collect->decide(&made->rules, state, scan->tallies);
    }
    assert_true(refine(scan, batch->queries, QUERIES, &given->error));
    assert_true(rescore(scan, batch->queries, QUERIES, &given->error));
}

static bool is_left_out(const search_case *made, size_t query, size_t row)
{
    const row_record *record = &made->records[row];
    leave_rule leave = made->rules.leave;
    uint64_t own = made->own[query];
    return made->deleted[row] || (record->class & COPY_FLAG && !made->rules.with_copies) ||
           (leave.kind == LEAVE_GROUP && record->group == own) ||
           (leave.kind == LEAVE_IDS && record->id + leave.window >= own &&
            record->id <= own + leave.window);
}

/* Returns how many the query should have found. */
static size_t sort_all_rows(const search_case *made, size_t query, neighbor *sorted)
{
    size_t count = 0;
    for (size_t row = 0; row < made->given.rows.count; row++) {
        double distance = defined_distance(&made->given, query, row);
        uint64_t id = made->records[row].id;
        id = made->rules.collect == &NEAREST_ROWS ? id : shuffle_id(made->format.tie_key, id);
        if (!is_left_out(made, query, row) && distance >= made->rules.leave.closer_than)
            sorted[count++] =
                neighbor_at(distance, tag_of(id, made->records[row].class % COPY_FLAG));
    }
    qsort(sorted, count, sizeof *sorted, by_distance_then_tag);
    return min_size(count, made->rules.k);
}

/* Checks every `step`th query, and returns how many of those needed no measuring. */
static size_t check_exact(search_case *made, size_t step)
{
    uint64_t seed = made->given.seed;
    query_batch batch = {0};
    search(made, false, seed, &batch);
    neighbor *sorted = take(&made->given.memory, made->given.rows.count, sizeof *sorted);
    size_t verdicts = 0;
    for (size_t query = seed % step; query < QUERIES; query += step) {
        const query_state *state = &batch.queries[query];
        size_t count = sort_all_rows(made, query, sorted);
        if (state->verdict != NO_CLASS) {
            class_tally tallies[CLASSES] = {{0}};
            assert_for(seed,
                       state->verdict == vote_by(made->rules.voting, sorted, count, tallies, NULL));
            verdicts++;
            continue;
        }
        assert_for(seed, state->found.count == count && state->candidate_count == 0);
        for (size_t i = 0; i < count; i++) {
            neighbor found = state->found.items[i];
            assert_for(seed, found.tag == sorted[i].tag);
            assert_for(seed, found.distance == sorted[i].distance && found.exact == found.distance);
        }
    }
    batch_free(&batch);
    return verdicts;
}

static void draw_small_problem(problem *made, uint64_t seed)
{
    size_t count = ONE_OF(seed, size_t, 1, 2, 40, 40, 300, 300, 300, 2300);
    draw_problem(made, seed, count, ONE_OF(seed, size_t, 1, 2, 3, 8, 17, 40));
}

TEST(scanning_codes_equals_brute_force)
{
    size_t verdicts = 0;
    for (uint64_t seed = 0; seed < 900; seed++) {
        search_case made = {0};
        draw_small_problem(&made.given, seed);
        draw_case(&made, FLAT_TREE);
        verdicts += check_exact(&made, 4);
        free_problem(&made.given);
    }
    assert_true(verdicts > 100);
}

TEST(trees_of_every_shape_equal_brute_force)
{
    for (uint64_t seed = 10000; seed < 10400; seed++) {
        search_case made = {0};
        draw_small_problem(&made.given, seed);
        /* With leaves of 50, some segments have a tree and others have codes. */
        draw_case(&made,
                  (cakd_tree_options){(cakd_split)(1 + seed % 3), (cakd_traversal)(seed / 3 % 3),
                                      ONE_OF(seed, size_t, 1, 2, 7, 32, 50), seed / 9 % 2});
        check_exact(&made, 4);
        free_problem(&made.given);
    }
}

TEST(proven_bounds_of_projected_codes_equal_brute_force)
{
    for (uint64_t seed = 0; seed < 16; seed++) {
        search_case made = {0};
        draw_projected_problem(&made.given, seed);
        draw_case(&made, FLAT_TREE);
        for (size_t slot = 0; slot < CODEC_SLOTS && made.format.codecs[slot].settings.axes > 0;
             slot++) {
            made.rules.codec_slot = slot;
            check_exact(&made, 4);
        }
        free_problem(&made.given);
    }
}

static void check_order_is_irrelevant(search_case *made)
{
    uint64_t seed = made->given.seed;
    query_batch first = {0};
    query_batch other = {0};
    search(made, true, 0, &first);
    for (uint64_t stream = 1; stream < 5; stream++) {
        search(made, true, stream, &other);
        for (size_t query = 0; query < QUERIES; query++) {
            const selection *a = &first.queries[query].found;
            const selection *b = &other.queries[query].found;
            assert_for(seed, a->count == b->count);
            assert_for(seed, memcmp(a->items, b->items, a->count * sizeof(neighbor)) == 0);
        }
    }
    /* Estimates may change which rows are found, but not how many. */
    search(made, false, 0, &other);
    for (size_t query = 0; query < QUERIES; query++) {
        const selection *estimated = &first.queries[query].found;
        const selection *exact = &other.queries[query].found;
        assert_for(seed, estimated->count == exact->count || made->rules.leave.closer_than > 0);
        /* A query too far out to be coded has no estimates. */
        if (first.queries[query].code.error == INFINITY)
            assert_for(
                seed, memcmp(estimated->items, exact->items, exact->count * sizeof(neighbor)) == 0);
    }
    batch_free(&first);
    batch_free(&other);
}

TEST(trusted_estimates_give_one_answer_in_any_order)
{
    for (uint64_t seed = 100; seed < 124; seed++) {
        search_case made = {0};
        draw_projected_problem(&made.given, seed);
        draw_case(&made, FLAT_TREE);
        made.rules.collect = &VOTERS;
        made.rules.k = min_size(made.rules.k, 100);
        if (made.format.codecs->projection)
            check_order_is_irrelevant(&made);
        free_problem(&made.given);
    }
}

TEST(estimates_leave_out_near_copies_with_or_without_trees)
{
    for (uint64_t seed = 200; seed < 206; seed++) {
        search_case made = {0};
        draw_projected_problem(&made.given, seed);
        draw_case(&made,
                  seed % 2 ? FLAT_TREE : (cakd_tree_options){CAKD_SPLIT_CYCLIC, .leaf_size = 8});
        made.rules = (scan_rules){.collect = &NEAREST_ROWS, .k = 5, .type = made.rules.type};
        made.rules.leave.closer_than = defined_distance(&made.given, QUERIES - 1, 0) / 2;
        query_batch batch = {0};
        search(&made, made.format.codecs->projection != NULL, seed, &batch);
        for (size_t query = 0; query < QUERIES; query++) {
            const selection *found = &batch.queries[query].found;
            for (size_t i = 0; i < found->count; i++)
                assert_for(seed, found->items[i].exact >= made.rules.leave.closer_than);
        }
        batch_free(&batch);
        free_problem(&made.given);
    }
}

TEST(unshuffling_undoes_shuffling)
{
    for (uint64_t i = 0; i < 10000; i++) {
        uint64_t key = tie_key(i / 100);
        uint64_t id =
            ONE_OF(i, uint64_t, i, CAKD_MAX_ROWS - 1 - i, random_bits(1, i) % CAKD_MAX_ROWS);
        assert_true(shuffle_id(key, id) < CAKD_MAX_ROWS);
        assert_int_equal(unshuffle_id(key, shuffle_id(key, id)), id);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scanning_codes_equals_brute_force),
        cmocka_unit_test(trees_of_every_shape_equal_brute_force),
        cmocka_unit_test(proven_bounds_of_projected_codes_equal_brute_force),
        cmocka_unit_test(trusted_estimates_give_one_answer_in_any_order),
        cmocka_unit_test(estimates_leave_out_near_copies_with_or_without_trees),
        cmocka_unit_test(unshuffling_undoes_shuffling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
