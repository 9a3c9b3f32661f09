/* Rows like text embeddings, which an index stores in two lists each. */
#include "distributed_testing.h"

#include <string.h>

enum { ROWS = 6000, ADDED = 300, QUERIES = 120, DIM = 192, TOPICS = 96, WORDS = 500, K = 10 };

/* Each is the sum of three words, and has the class of its first. */
typedef struct {
    cakd_rows rows; /* With those to be added. */
    cakd_rows queries;
    uint32_t classes[ROWS + ADDED + QUERIES];
    bool absent[ROWS + ADDED];
    true_neighbor *rankings; /* By query. */
    arena memory;
} phrases;

static phrases *make_phrases(void)
{
    static phrases made;
    for (size_t row = 0; row < ROWS + ADDED; row++)
        made.absent[row] = row >= ROWS;
    if (made.rankings)
        return &made;
    float *values = take(&made.memory, LENGTH(made.classes) * DIM, sizeof *values);
    for (size_t row = 0; row < LENGTH(made.classes); row++) {
        made.classes[row] = (uint32_t)(random_bits(row, 0) % WORDS % 5);
        for (size_t axis = 0; axis < DIM; axis++) {
            double value = 0.05 * random_unit(~row, axis);
            for (size_t word = 0; axis < TOPICS && word < 3; word++)
                value += random_unit(random_bits(1, random_bits(row, word) % WORDS), axis);
            values[row * DIM + axis] = (float)value;
        }
    }
    made.rows = (cakd_rows){values, CAKD_FLOAT32, ROWS + ADDED, DIM};
    made.queries = (cakd_rows){values + made.rows.count * DIM, CAKD_FLOAT32, QUERIES, DIM};
    made.rankings = take(&made.memory, QUERIES * made.rows.count, sizeof *made.rankings);
    for (size_t query = 0; query < QUERIES; query++)
        rank_all_rows((cakd_metric){0}, made.queries, query, made.rows,
                      made.rankings + query * made.rows.count);
    return &made;
}

static knn_index *build(const communicator *ranks, const phrases *given, cakd_method method)
{
    cakd_build_options options = {
        .method = method, .cluster_rule = CAKD_CLUSTERS_GIVEN, .clusters = 280, .k = 7};
    return build_from(ranks, rows_slice(given->rows, 0, ROWS), given->classes, &options);
}

static uint64_t stored_in(const knn_index *index)
{
    cakd_index_summary summary;
    index_summarise(index, &summary);
    return summary.stored_rows;
}

/* The share of the true neighbours that it finds. None may come twice, or be absent. */
static double recall_of(const knn_index *index, phrases *given, double recall)
{
    neighbor_table found = make_table(QUERIES, K, &given->memory);
    search_in(index, given->queries, (cakd_search_options){.k = K, .recall = recall}, &found);
    size_t hits = 0;
    for (size_t query = 0; query < QUERIES; query++) {
        const int64_t *ids = found.ids + query * K;
        const true_neighbor *next = given->rankings + query * given->rows.count;
        for (size_t i = 0; i < K; i++, next++) {
            while (given->absent[next->id])
                next++;
            assert_true(ids[i] >= 0 && !given->absent[ids[i]]);
            assert_float_equal(
                found.distances[query * K + i],
                true_distance((cakd_metric){0}, given->queries, query, given->rows, (size_t)ids[i]),
                1e-5);
            for (size_t j = 0; j < K; j++) {
                assert_true(j == i || ids[j] != ids[i]);
                hits += ids[j] == next->id;
            }
        }
    }
    return (double)hits / (QUERIES * K);
}

static void check_searches(const knn_index *index, phrases *given)
{
    assert_int_equal(stored_in(index), 2 * index->rows);
    assert_true(recall_of(index, given, 0) == 1);
    assert_true(recall_of(index, given, 0.9) >= 0.88);
    assert_true(recall_of(index, given, 0.99) >= 0.98);
}

TEST(a_second_list_saves_work_and_no_row_is_found_twice)
{
    communicator ranks = ranks_arranged(BY_MESSAGES);
    phrases *given = make_phrases();
    knn_index *indexes[] = {build(&ranks, given, CAKD_AUTO), build(&ranks, given, CAKD_KNN)};
    assert_true(indexes[0]->quantiser.coding->sketches);
    check_searches(indexes[0], given);
    assert_int_equal(stored_in(indexes[1]), ROWS);
    uint64_t work[LENGTH(indexes)];
    for (size_t i = 0; i < LENGTH(indexes); i++) {
        neighbor_table found = make_table(QUERIES, K, &given->memory);
        cakd_search_options options = {.k = K, .recall = 0.95};
        work[i] =
            comm_sum(&ranks, search_in(indexes[i], given->queries, options, &found).distances);
        index_free(indexes[i]);
    }
    assert_true(work[0] < work[1]);
    comm_free(&ranks);
}

TEST(copies_come_and_go_with_their_rows)
{
    communicator ranks = ranks_arranged(BY_MESSAGES);
    phrases *given = make_phrases();
    knn_index *index = build(&ranks, given, CAKD_AUTO);
    for (size_t rows = ROWS + ADDED / 3; rows <= ROWS + ADDED; rows += ADDED / 3)
        grow_to(&index, rows_slice(given->rows, 0, rows), given->classes);
    memset(given->absent, false, sizeof given->absent);
    check_searches(index, given);

    for (size_t query = 0; query < QUERIES; query++)
        given->absent[given->rankings[query * given->rows.count].id] = true;
    uint64_t ids[QUERIES];
    size_t count = 0;
    for (size_t id = 0; id < given->rows.count; id++)
        if (given->absent[id])
            ids[count++] = id;
    remove_ids(&index, ids, count);
    assert_int_equal(index->rows, ROWS + ADDED - count);
    check_searches(index, given);

    knn_index *compacted = index_compact(index, &(cakd_error){0});
    assert_non_null(compacted);
    check_searches(compacted, given);
    index_free(compacted);
    index_free(index);
    comm_free(&ranks);
}

/* Rows and queries are drawn towards one row. They are added, so the calibration has not seen them.
 */
static void assert_group_is_found(const communicator *ranks, phrases *given, float scale)
{
    static float values[ROWS + ADDED + QUERIES][DIM];
    memcpy(values, given->rows.values, sizeof values);
    for (size_t row = ROWS; row < LENGTH(values); row++)
        for (size_t axis = 0; axis < DIM; axis++)
            values[row][axis] =
                values[0][axis] + (axis < TOPICS ? scale * (float)random_unit(row, axis) : 0);
    cakd_rows queries = {values[ROWS + ADDED], CAKD_FLOAT32, QUERIES, DIM};
    knn_index *index = build(ranks, given, CAKD_AUTO);
    grow_to(&index, (cakd_rows){values, CAKD_FLOAT32, ROWS + ADDED / 2, DIM}, given->classes);
    assert_true(index->quantiser.coding->sketches);
    neighbor_table exact = make_table(QUERIES, K, &given->memory);
    neighbor_table found = make_table(QUERIES, K, &given->memory);
    search_in(index, queries, (cakd_search_options){.k = K}, &exact);
    search_in(index, queries, (cakd_search_options){.k = K, .recall = 0.95}, &found);
    size_t hits = 0;
    for (size_t i = 0; i < (size_t)QUERIES * K; i++)
        hits += found.distances[i] <= exact.distances[i / K * K + K - 1];
    assert_in_range(hits, 95 * QUERIES * K / 100, QUERIES * K);
    index_free(index);
}

TEST(neighbours_are_found_in_groups_too_tight_for_sketches)
{
    communicator ranks = ranks_arranged(BY_MESSAGES);
    assert_group_is_found(&ranks, make_phrases(), 0.22F);
    assert_group_is_found(&ranks, make_phrases(), 0.6F);
    comm_free(&ranks);
}

typedef struct {
    calibration_table calibration;
    uint32_t classes[QUERIES];
    neighbor_table found;
} outcome;

static outcome answer_on(const communicator *ranks, phrases *given)
{
    knn_index *index = build(ranks, given, CAKD_AUTO);
    outcome got = {*index->contents.calibration, {0}, make_table(QUERIES, K, &given->memory)};
    search_in(index, given->queries, (cakd_search_options){.k = K, .recall = 0.9}, &got.found);
    classify_in(index, given->queries, got.classes, NULL, NULL);
    index_free(index);
    return got;
}

TEST(the_answers_are_those_of_one_rank)
{
    phrases *given = make_phrases();
    communicator all = all_ranks();
    communicator alone;
    assert_true(comm_split(&all, own_rank(), &alone, &(cakd_error){0}));
    outcome expected = answer_on(&alone, given);
    for (arrangement way = 0; way < ARRANGEMENTS; way++) {
        communicator ranks = ranks_arranged(way);
        outcome got = answer_on(&ranks, given);
        assert_memory_equal(&got.calibration, &expected.calibration, sizeof got.calibration);
        assert_memory_equal(got.classes, expected.classes, sizeof got.classes);
        assert_memory_equal(got.found.ids, expected.found.ids, sizeof(int64_t[QUERIES][K]));
        comm_free(&ranks);
    }
    comm_free(&alone);
    comm_free(&all);
}

int test_main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_list_saves_work_and_no_row_is_found_twice),
        cmocka_unit_test(copies_come_and_go_with_their_rows),
        cmocka_unit_test(neighbours_are_found_in_groups_too_tight_for_sketches),
        cmocka_unit_test(the_answers_are_those_of_one_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
