/* An index file opens for ever, and keeps its settings. */
#include "api_testing.h"

#include <stdlib.h>
#include <string.h>

/* From rows 0 to 59 of landsat.h5, with --method cakd+. It is never written again. */
#define VERSION_1 SOURCE_DIR "/tests/api/version-1.cakd"
/* From the same rows, with --clusters 3. */
#define VERSION_3 SOURCE_DIR "/tests/api/version-3.cakd"

enum { ROWS = 60, DIM = 36, ALL_ROWS = 6435, QUERIES = 20, K = 4 };

static uint8_t landsat[ALL_ROWS][DIM];
static const cakd_rows queries = {landsat[ROWS], CAKD_UINT8, QUERIES, DIM};

typedef struct {
    int64_t predicted[QUERIES];
    int64_t ids[QUERIES * K];
    float distances[QUERIES * K];
} answers;

static bool ask(const char *path, answers *given)
{
    cakd_index *index = NULL;
    if (cakd_index_open(context, path, &index, NULL, &outcome) != CAKD_OK)
        return false;
    assert_succeeded(cakd_index_classify(index, queries, given->predicted, NULL, NULL, &outcome));
    assert_succeeded(cakd_index_search(index, queries, &(cakd_search_options){.k = K},
                                       &(cakd_neighbors){given->ids, given->distances}, NULL,
                                       &outcome));
    cakd_index_free(index);
    return true;
}

static void assert_opens_and_is_saved_whole(const char *path)
{
    get_array(LANDSAT, "/features", H5T_NATIVE_UINT8, sizeof landsat, landsat);
    cakd_index *index = NULL;
    cakd_index_open(context, path, &index, NULL, &outcome);
    assert_search_is_exact(index, (cakd_rows){landsat, CAKD_UINT8, ROWS, DIM}, queries, K);
    assert_succeeded(cakd_index_save(index, "again.cakd", NULL, &outcome));
    cakd_index_free(index);

    answers before;
    answers after;
    assert_true(ask(path, &before) && ask("again.cakd", &after));
    assert_memory_equal(&after, &before, sizeof before);
}

TEST(files_of_versions_1_and_3_open_and_are_saved_whole)
{
    assert_opens_and_is_saved_whole(VERSION_1);
    assert_opens_and_is_saved_whole(VERSION_3);
}

TEST(an_edited_header_is_refused)
{
    const header_edit cases[] = {{"format_version", 7, "version is 7"},
                                 {"seed", 1, "fails its checksum"},
                                 {"dim", (uint64_t)1 << 60, "sizes are out of range"},
                                 {"stored_row_count", (uint64_t)1 << 39, "fails its checksum"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        put_edited_copy(VERSION_1, cases[i], "edited.cakd");
        assert_false(ask("edited.cakd", &(answers){0}));
        assert_refused(CAKD_FAILED, cases[i].message);
    }
    assert_false(ask(LANDSAT, &(answers){0}));
    assert_refused(CAKD_FAILED, "a data file, not an index");
}

TEST(every_setting_survives_saving)
{
    cakd_build_options options = {.method = CAKD_CKD,
                                  .metric = {CAKD_LP, 2.5},
                                  .init = CAKD_INIT_KMEANS_PARALLEL,
                                  .cluster_rule = CAKD_CLUSTERS_GIVEN,
                                  .clusters = 3,
                                  .k = 2,
                                  .tree = {CAKD_SPLIT_MIDPOINT, CAKD_TRAVERSAL_PRIORITY, 5, true},
                                  .seed = UINT64_MAX};
    save_built((cakd_files){FILES(LANDSAT), .has_end_row = true, .end_row = ROWS}, options,
               "set.cakd");
    cakd_index *index = NULL;
    assert_succeeded(cakd_index_open(context, "set.cakd", &index, NULL, &outcome));
    cakd_index_summary summary;
    cakd_index_summarise(index, &summary);
    cakd_build_options kept = summary.options;
    assert_true(kept.method == CAKD_CKD && kept.metric.kind == CAKD_LP && kept.metric.p == 2.5);
    assert_true(kept.init == options.init && kept.seed == UINT64_MAX && kept.k == 2);
    assert_true(kept.tree.split == CAKD_SPLIT_MIDPOINT && kept.tree.shrink);
    assert_true(kept.tree.traversal == CAKD_TRAVERSAL_PRIORITY && summary.trees.largest_leaf <= 5);
    assert_true(summary.clusters == 3 && summary.rows == ROWS && summary.dim == DIM);
    cakd_index_free(index);
}

int test_main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_versions_1_and_3_open_and_are_saved_whole),
        cmocka_unit_test(an_edited_header_is_refused),
        cmocka_unit_test(every_setting_survives_saving),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
