/* What a change does to the file: when it appends, and when it writes a new one. */
#include "change_testing.h"
#include "container.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ROWS = 3000, FEW = 5 };

static int make_index(void **state)
{
    int failed = open_landsat(state);
    save_built(landsat_range(0, ROWS), (cakd_build_options){0}, "first.cakd");
    return failed;
}

static void add_few(const char *path, size_t first)
{
    add_files(context, NULL, path, landsat_range(first, first + FEW));
}

static void assert_holds(cakd_index *index, size_t rows)
{
    assert_int_equal(summary_of(index).rows, rows);
    assert_search_is_exact(index, landsat_rows(0, rows), landsat_rows(ROWS - 10, 30), 4);
    cakd_index_free(index);
}

TEST(a_small_change_appends_and_overwrites_only_the_header)
{
    copy_file("first.cakd", "index.cakd");
    struct stat before = status_of("index.cakd");
    add_few("index.cakd", ROWS);
    assert_holds(opened("index.cakd"), ROWS + FEW);
    assert_int_equal(remove_listed("index.cakd", "9\n").removed_rows, 1);
    struct stat after = status_of("index.cakd");
    assert_int_equal(after.st_ino, before.st_ino);
    assert_in_range(after.st_size, before.st_size + 1, before.st_size * 3 / 2);
    char *old = get_bytes("first.cakd", NULL);
    char *now = get_bytes("index.cakd", NULL);
    size_t header = sizeof(container_header);
    assert_memory_equal(now + header, old + header, (size_t)before.st_size - header);
    free(old);
    free(now);
}

TEST(a_reader_keeps_the_state_that_it_opened)
{
    copy_file("first.cakd", "index.cakd");
    cakd_index *reader = NULL;
    assert_succeeded(cakd_index_open(context, "index.cakd", &reader, NULL, &outcome));
    add_few("index.cakd", ROWS);
    remove_listed("index.cakd", "2995\n");
    assert_succeeded(cakd_index_compact_file(context, "index.cakd", NULL, NULL, &outcome));
    assert_holds(reader, ROWS);
}

TEST(another_hard_link_keeps_the_old_index)
{
    copy_file("first.cakd", "index.cakd");
    if (change_begin())
        assert_int_equal(link("index.cakd", "backup.cakd"), 0);
    change_end();
    add_few("index.cakd", ROWS);
    assert_holds(opened("index.cakd"), ROWS + FEW);
    assert_true(same_bytes("backup.cakd", "first.cakd"));
}

TEST(waste_never_outgrows_the_index)
{
    copy_file("first.cakd", "index.cakd");
    size_t rewrites = 0;
    size_t rows = ROWS;
    for (off_t size = 0; rewrites < 2; rows += FEW) {
        assert_true(rows < ROWS + 100 * FEW);
        add_few("index.cakd", rows);
        assert_succeeded(outcome.status);
        rewrites += status_of("index.cakd").st_size < size;
        size = status_of("index.cakd").st_size;
        cakd_index_free(reopened(opened("index.cakd")));
        assert_true(size <= 2 * status_of("again.cakd").st_size);
    }
    assert_holds(opened("index.cakd"), rows);
}

TEST(what_a_crash_has_left_at_the_end_is_ignored_and_then_dropped)
{
    size_t size = 0;
    char *bytes = get_bytes("first.cakd", &size);
    char *longer = calloc(2, size);
    memcpy(mempcpy(longer, bytes, size), bytes, size);
    put_bytes("crashed.cakd", longer, 2 * size);
    free(longer);
    free(bytes);
    assert_holds(opened("crashed.cakd"), ROWS);
    copy_file("first.cakd", "index.cakd");
    add_few("index.cakd", ROWS);
    add_few("crashed.cakd", ROWS);
    assert_true(same_bytes("crashed.cakd", "index.cakd"));
}

TEST(a_disk_that_fills_while_appending_leaves_the_file_as_it_was)
{
    copy_file("first.cakd", "index.cakd");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    rlim_t most = (rlim_t)status_of("index.cakd").st_size + 1000;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){most, usual.rlim_max});
    add_few("index.cakd", ROWS);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_refused(CAKD_IO_FAILED, "index.cakd: writing failed: File too large");
    assert_true(same_bytes("index.cakd", "first.cakd"));
}

TEST(a_batch_that_the_index_holds_is_refused_until_it_loses_a_row)
{
    copy_file("first.cakd", "index.cakd");
    cakd_files again = landsat_range(0, ROWS);
    add_files(context, NULL, "index.cakd", again);
    assert_refused(CAKD_FAILED, "already has these rows, as ids 0 to 2999; --allow-repeat");
    assert_true(same_bytes("index.cakd", "first.cakd"));

    add_few("index.cakd", ROWS);
    assert_succeeded(cakd_index_compact_file(context, "index.cakd", NULL, NULL, &outcome));
    add_few("index.cakd", ROWS);
    assert_refused(CAKD_FAILED, "as ids 3000 to 3004");
    remove_listed("index.cakd", "3002\n");
    add_few("index.cakd", ROWS);
    assert_succeeded(outcome.status);

    again.allow_repeat = true;
    assert_int_equal(add_files(context, NULL, "index.cakd", again).rows, 2 * (ROWS + FEW) - 1);
    add_few("index.cakd", ROWS);
    assert_refused(CAKD_FAILED, "as ids 3005 to 3009");
}

TEST(a_batch_is_known_in_any_type_but_is_new_with_other_keys)
{
    test_array rows = {H5T_NATIVE_UINT8, {FEW, DIM}, .values = landsat};
    test_array ids = {H5T_NATIVE_INT, {FEW}, .values = (int[]){1, 2, 3, 4, 5}};
    put_array("few.h5", "/features", rows);
    put_array("few.h5", "/ids", ids);
    cakd_files few = {FILES("few.h5")};
    save_built(few, (cakd_build_options){.scale = CAKD_SCALE_STANDARD}, "few.cakd");
    rows.stored_type = H5T_IEEE_F64BE;
    put_array("few.h5", "/features", rows);
    add_files(context, NULL, "few.cakd", few);
    assert_refused(CAKD_FAILED, "already has these rows");
    ids.values = (int[]){6, 7, 8, 9, 10};
    put_array("few.h5", "/ids", ids);
    assert_int_equal(add_files(context, NULL, "few.cakd", few).rows, 2 * FEW);
}

TEST(an_older_index_becomes_version_4_at_its_first_change)
{
    enum { OLD = 60 };
    const char *paths[] = {SOURCE_DIR "/tests/api/version-1.cakd",
                           SOURCE_DIR "/tests/api/version-3.cakd"};
    for (size_t i = 0; i < 3 * LENGTH(paths); i++) {
        size_t change = i % 3;
        bool removed[OLD + FEW] = {[7] = change == 1};
        copy_file(paths[i / 3], "old.cakd");
        if (change == 0)
            add_few("old.cakd", OLD);
        else if (change == 1)
            remove_listed("old.cakd", "7");
        else
            cakd_index_compact_file(context, "old.cakd", NULL, NULL, &outcome);
        assert_succeeded(outcome.status);
        cakd_file_summary file;
        assert_succeeded(cakd_file_summarise(context, "old.cakd", &file, &outcome));
        assert_int_equal(file.format_version, 4);
        cakd_index *index = opened("old.cakd");
        assert_finds_the_rest(index, landsat_rows(0, change ? OLD : OLD + FEW), removed,
                              landsat_rows(0, 70));
        cakd_index_free(index);
    }
}

int test_main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_change_appends_and_overwrites_only_the_header),
        cmocka_unit_test(a_reader_keeps_the_state_that_it_opened),
        cmocka_unit_test(another_hard_link_keeps_the_old_index),
        cmocka_unit_test(waste_never_outgrows_the_index),
        cmocka_unit_test(what_a_crash_has_left_at_the_end_is_ignored_and_then_dropped),
        cmocka_unit_test(a_disk_that_fills_while_appending_leaves_the_file_as_it_was),
        cmocka_unit_test(a_batch_that_the_index_holds_is_refused_until_it_loses_a_row),
        cmocka_unit_test(a_batch_is_known_in_any_type_but_is_new_with_other_keys),
        cmocka_unit_test(an_older_index_becomes_version_4_at_its_first_change),
    };
    return cmocka_run_group_tests(tests, make_index, close_context);
}
