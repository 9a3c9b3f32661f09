/* k-means, against its steps carried out plainly, and against itself on one rank and thread. */
#include "kmeans.h"
#include "lloyd.h"
#include "ranks_testing.h"
#include "seeding.h"
#include "seriation.h"

#include <string.h>

static const cakd_metric L2 = {CAKD_L2, 0};

/* Every rank can see all the rows, and brings its share of them. */
typedef struct {
    communicator ranks;
    cakd_rows rows;
    size_t first;
    dataset own;
    scanner scratch;
    cakd_error error;
} problem;

static void pose(problem *given, communicator ranks, size_t threads, cakd_rows rows)
{
    size_t first = share_start(rows.count, ranks.size, ranks.rank);
    size_t count = share_start(rows.count, ranks.size, ranks.rank + 1) - first;
    *given = (problem){ranks, rows, first, {.rows = rows_slice(rows, first, count)}, {0}, {0}};
    given->ranks.threads = threads;
    uint64_t *ids = take(&given->own.memory, count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = first + i;
    given->own.ids = ids;
    assert_true(scanner_create(&given->scratch, kernels_for(ranks.isa), rows.dim, &given->error));
}

static void finish(problem *given)
{
    scanner_free(&given->scratch);
    dataset_free(&given->own);
    comm_free(&given->ranks);
}

static clustering cluster(problem *given, kmeans_options options)
{
    clustering found;
    assert_true(
        kmeans(&given->ranks, &given->own, &options, &given->scratch, &found, &given->error));
    return found;
}

static true_neighbor plain_nearest(cakd_rows rows, size_t row, cakd_rows centroids)
{
    true_neighbor best = {INFINITY, 0};
    for (size_t i = 0; i < centroids.count; i++) {
        double distance = true_distance(L2, rows, row, centroids, i);
        best = distance < best.distance ? (true_neighbor){distance, (int64_t)i} : best;
    }
    return best;
}

static void check_homes(const problem *given, const clustering *found)
{
    double inertia = 0;
    size_t wrong = 0;
    for (size_t row = 0; row < given->own.rows.count; row++) {
        true_neighbor nearest = plain_nearest(given->own.rows, row, found->centroids);
        uint32_t home = found->homes[row];
        wrong += true_distance(L2, given->own.rows, row, found->centroids, home) > nearest.distance;
        inertia += nearest.distance * nearest.distance;
    }
    comm_reduce_reals(&given->ranks, COMM_SUM, &inertia, 1);
    assert_everywhere(&given->ranks, wrong == 0);
    assert_true(fabs(found->inertia - inertia) <= 1e-10 * inertia);
}

static void check_against_one_thread(cakd_rows rows, kmeans_options options)
{
    problem shared;
    problem alone;
    communicator own;
    pose(&shared, all_ranks(), 3 - own_rank() % 3, rows);
    assert_true(comm_split(&shared.ranks, own_rank(), &own, &shared.error));
    pose(&alone, own, 1, rows);
    clustering found = cluster(&shared, options);
    clustering expected = cluster(&alone, options);
    check_homes(&shared, &found);
    assert_int_equal(found.centroids.count, expected.centroids.count);
    assert_memory_equal(found.centroids.values, expected.centroids.values,
                        found.centroids.count * row_bytes(found.centroids));
    assert_true(found.inertia == expected.inertia);
    arena_free(&found.memory);
    arena_free(&expected.memory);
    finish(&alone);
    finish(&shared);
}

TEST(any_ranks_and_threads_give_the_same_centroids_and_each_row_its_nearest)
{
    for (row_kind kind = 0; kind < ROW_KINDS; kind++) {
        arena memory = {0};
        cakd_rows rows = make_rows(kind, 9000, kind == ROWS_TIES ? 3 : 9, 1, &memory);
        cakd_init inits[] = {CAKD_INIT_KMEANS_PARALLEL, CAKD_INIT_KMEANS_PLUS_PLUS};
        check_against_one_thread(
            rows, (kmeans_options){40, inits[kind == ROWS_SPARSE], false, .seed = 2});
        check_against_one_thread(rows_slice(rows, 0, 2500),
                                 (kmeans_options){40, inits[kind != ROWS_SPARSE], true, .seed = 2});
        check_against_one_thread(rows_slice(rows, 0, 2),
                                 (kmeans_options){5, inits[0], false, .seed = 2});
        arena_free(&memory);
    }
}

TEST(two_levels_give_nearly_as_good_centroids_on_any_ranks)
{
    enum { MANY = FEWEST_SHORTLISTED + 40 };
    arena memory = {0};
    cakd_rows rows = make_rows(ROWS_BLOBS, 20000, 5, 1, &memory);
    kmeans_options options = {MANY, CAKD_INIT_KMEANS_PARALLEL, false, .seed = 2};
    check_against_one_thread(rows, options);
    problem given;
    pose(&given, all_ranks(), 1, rows);
    clustering rough = cluster(&given, options);
    options.thorough = true;
    clustering thorough = cluster(&given, options);
    assert_int_equal(rough.centroids.count, MANY);
    assert_true(rough.inertia < 1.15 * thorough.inertia);
    arena_free(&rough.memory);
    arena_free(&thorough.memory);
    finish(&given);
    arena_free(&memory);
}

enum { ROWS = 1500, DIM = 2, CLUSTERS = 60 };

/* False once no centroid moves. */
static bool plain_iteration(cakd_rows rows, double centroids[CLUSTERS][DIM])
{
    double sums[CLUSTERS][DIM + 1] = {{0}};
    for (size_t row = 0; row < rows.count; row++) {
        double *sum =
            sums[plain_nearest(rows, row, (cakd_rows){centroids, CAKD_FLOAT64, CLUSTERS, DIM}).id];
        for (size_t axis = 0; axis <= DIM; axis++)
            sum[axis] += axis < DIM ? value_at(row_at(rows, row), rows.type, axis) : 1;
    }
    bool moved = false;
    for (size_t i = 0; i < CLUSTERS; i++)
        for (size_t axis = 0; sums[i][DIM] > 0 && axis < DIM; axis++) {
            moved |= centroids[i][axis] != sums[i][axis] / sums[i][DIM];
            centroids[i][axis] = sums[i][axis] / sums[i][DIM];
        }
    return moved;
}

TEST(skipping_centroids_that_stood_still_changes_nothing)
{
    arena memory = {0};
    problem given;
    pose(&given, all_ranks(), 2, make_rows(ROWS_BLOBS, ROWS, DIM, 4, &memory));
    double found[CLUSTERS][DIM];
    double expected[CLUSTERS][DIM];
    convert_values(given.rows.values, given.rows.type, (size_t)CLUSTERS * DIM, found, CAKD_FLOAT64);
    memcpy(expected, found, sizeof found);
    assert_true(refine_centroids(
        &given.ranks, given.own.rows, (cakd_rows){found, CAKD_FLOAT64, CLUSTERS, DIM}, found,
        (lloyd_limits){.most_iterations = 1000}, &given.scratch, &given.error));
    size_t iterations = 0;
    while (plain_iteration(given.rows, expected))
        iterations++;
    assert_true(iterations > 5);
    for (size_t i = 0; i < CLUSTERS; i++)
        for (size_t axis = 0; axis < DIM; axis++)
            assert_true(fabs(found[i][axis] - expected[i][axis]) < 1e-9);
    finish(&given);
    arena_free(&memory);
}

static cakd_rows draw_seeds(problem *given, cakd_init init, uint64_t seed)
{
    kmeans_workers workers;
    assert_true(
        kmeans_workers_create(&workers, &given->ranks, &given->scratch, DIM, &given->error));
    urn from = {&workers, sample_all(&given->ranks, given->own.rows), given->own.ids, false};
    void *values = take(&given->own.memory, CLUSTERS, row_bytes(given->rows));
    cakd_rows seeds = {values, given->rows.type, 0, DIM};
    assert_true(choose_seeds(&from, init, CLUSTERS, seed, values, &seeds.count, &given->error));
    assert_int_equal(seeds.count, CLUSTERS);
    kmeans_workers_free(&workers);
    return seeds;
}

TEST(each_seed_of_kmeans_plus_plus_wins_a_race_among_all_rows)
{
    arena memory = {0};
    problem given;
    pose(&given, all_ranks(), 2, make_rows(ROWS_BLOBS, ROWS, DIM, 5, &memory));
    cakd_rows seeds = draw_seeds(&given, CAKD_INIT_KMEANS_PLUS_PLUS, 6);
    for (size_t seed = 0; seed < CLUSTERS; seed++) {
        uint64_t stream = random_bits(random_stream(6, RANDOM_SEEDING), seed);
        double earliest = INFINITY;
        size_t winner = 0;
        for (size_t row = 0; row < ROWS; row++) {
            double gap =
                seed ? plain_nearest(given.rows, row, rows_slice(seeds, 0, seed)).distance : 1;
            double wait = -log(random_unit(stream, row)) / (gap * gap);
            winner = wait < earliest ? row : winner;
            earliest = min_real(wait, earliest);
        }
        assert_memory_equal(row_at(seeds, seed), row_at(given.rows, winner), row_bytes(seeds));
    }
    finish(&given);
    arena_free(&memory);
}

TEST(kmeans_parallel_gives_each_far_apart_blob_one_seed)
{
    static float values[ROWS][DIM];
    for (size_t row = 0; row < ROWS; row++) {
        values[row][0] = (float)(row % CLUSTERS * 1000);
        values[row][1] = (float)random_unit(7, row);
    }
    problem given;
    pose(&given, all_ranks(), 2, (cakd_rows){values, CAKD_FLOAT32, ROWS, DIM});
    for (uint64_t seed = 0; seed < 4; seed++) {
        cakd_rows seeds = draw_seeds(&given, CAKD_INIT_KMEANS_PARALLEL, seed);
        for (size_t blob = 0; blob < CLUSTERS; blob++)
            assert_true(plain_nearest(given.rows, blob, seeds).distance < 1);
    }
    finish(&given);
}

TEST(seriation_keeps_every_row_and_puts_each_blob_together)
{
    enum { BLOBS = 8, COUNT = 16 * BLOBS, WIDTH = 32 };
    static float values[COUNT][WIDTH];
    for (size_t row = 0; row < COUNT; row++) {
        values[row][0] = (float)row / COUNT;
        for (size_t axis = 1; axis < WIDTH; axis++)
            values[row][axis] =
                (float)(100 * random_unit(row % BLOBS, axis) + random_unit(~row, axis));
    }
    assert_true(seriate((cakd_rows){values, CAKD_FLOAT32, COUNT, WIDTH}, &(cakd_error){0}));
    bool seen[COUNT] = {0};
    size_t borders = 0;
    for (size_t place = 0; place < COUNT; place++) {
        size_t row = (size_t)(values[place][0] * COUNT);
        assert_false(seen[row]);
        seen[row] = true;
        borders += place > 0 && row % BLOBS != (size_t)(values[place - 1][0] * COUNT) % BLOBS;
    }
    assert_in_range(borders, BLOBS - 1, 2 * BLOBS);
}

int test_main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ranks_and_threads_give_the_same_centroids_and_each_row_its_nearest),
        cmocka_unit_test(two_levels_give_nearly_as_good_centroids_on_any_ranks),
        cmocka_unit_test(skipping_centroids_that_stood_still_changes_nothing),
        cmocka_unit_test(each_seed_of_kmeans_plus_plus_wins_a_race_among_all_rows),
        cmocka_unit_test(kmeans_parallel_gives_each_far_apart_blob_one_seed),
        cmocka_unit_test(seriation_keeps_every_row_and_puts_each_blob_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
