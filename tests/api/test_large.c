/* Faults that only show at size. */
#include "api_testing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

TEST(many_identical_rows_make_one_shallow_cluster)
{
    enum { ROWS = 200000, DIM = 4 };
    static float values[ROWS][DIM];
    static int64_t labels[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        values[row][1] = 0.5F;
        labels[row] = (int64_t)(row % 3);
    }
    cakd_rows rows = {values, CAKD_FLOAT32, ROWS, DIM};
    for (cakd_method method = CAKD_AUTO; method <= CAKD_CAKD_PLUS; method++) {
        cakd_index *index = build_rows(rows, labels, (cakd_build_options){.method = method});
        assert_search_is_exact(index, rows, (cakd_rows){values, CAKD_FLOAT32, 2, DIM}, 5);
        cakd_index_summary summary;
        cakd_index_summarise(index, &summary);
        assert_true(summary.clusters == 1 && summary.trees.depth <= 20);
        cakd_index_free(index);
    }
}

TEST(a_centroid_of_more_rows_than_float32_can_count_is_accurate)
{
    const size_t count = ((size_t)1 << 24) + (1 << 20);
    uint8_t *values = malloc(count);
    for (size_t row = 0; row < count; row++)
        values[row] = row % 4 == 0 ? 200 : 201;
    cakd_build_options options = {
        .method = CAKD_CKD, .cluster_rule = CAKD_CLUSTERS_GIVEN, .clusters = 1};
    cakd_index *index = build_rows((cakd_rows){values, CAKD_UINT8, count, 1}, NULL, options);
    free(values);
    assert_succeeded(outcome.status);
    cakd_index_summary summary;
    cakd_index_summarise(index, &summary);
    /* Inertia is least at the mean, and 0.001 away from it would fail this. */
    assert_true(fabs(summary.inertia / (double)count - 0.1875) < 5e-7);
    cakd_index_free(index);
}

static rlim_t address_space_in_use(void)
{
    char line[128] = "";
    FILE *sizes = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(line, sizeof line, sizes));
    fclose(sizes);
    return strtoull(line, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

TEST(one_rank_out_of_memory_fails_them_all)
{
    put_array("big.h5", "/features", (test_array){H5T_NATIVE_UINT8, .shape = {1 << 20, 256}});
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    if (own_rank() + 1 == rank_count())
        setrlimit(RLIMIT_AS, &(struct rlimit){address_space_in_use() + (32 << 20), usual.rlim_max});
    cakd_index *index =
        build_files(context, (cakd_files){FILES("big.h5")}, (cakd_build_options){0});
    setrlimit(RLIMIT_AS, &usual);
    assert_null(index);
    assert_refused(CAKD_FAILED, "out of memory");
}

TEST(a_build_that_cannot_fit_is_refused_with_the_ranks_that_it_needs)
{
#ifdef CAKD_SANITIZE
    skip(); /* The shadow memory alone is past any limit on data. */
#endif
    enum { ROWS = 1 << 22, DIM = 1024 };
    put_array("huge.h5", "/features", (test_array){H5T_NATIVE_INT32, .shape = {ROWS, DIM}});
    struct rlimit usual;
    getrlimit(RLIMIT_DATA, &usual);
    setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 30, usual.rlim_max});
    cakd_context *tight = NULL;
    cakd_context_create(MPI_COMM_WORLD, &(cakd_context_options){.threads = 1}, &tight, &outcome);
    setrlimit(RLIMIT_DATA, &usual);
    cakd_files files = {FILES("huge.h5")};
    cakd_data *data = NULL;
    cakd_estimate estimate;
    assert_succeeded(cakd_data_open(tight, &files, &data, &outcome));
    assert_succeeded(cakd_data_estimate(data, NULL, &estimate, &outcome));
    /* Stored as bytes, once as they are and once packed: 8 GiB, and the buffers. */
    assert_true(estimate.type == CAKD_UINT8 && !estimate.fits);
    assert_int_equal(estimate.ranks_needed, 11);
    assert_null(build_files(tight, files, (cakd_build_options){0}));
    assert_refused(CAKD_FAILED, "at least 11 ranks");
    cakd_data_free(data);
    cakd_context_free(tight);
}

int test_main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_identical_rows_make_one_shallow_cluster),
        cmocka_unit_test(a_centroid_of_more_rows_than_float32_can_count_is_accurate),
        cmocka_unit_test(one_rank_out_of_memory_fails_them_all),
        cmocka_unit_test(a_build_that_cannot_fit_is_refused_with_the_ranks_that_it_needs),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
