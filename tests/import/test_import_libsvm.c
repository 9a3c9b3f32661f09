#include "import_testing.h"

#include <stdio.h>

TEST(rows_are_filled_with_zeros)
{
    assert_succeeded(
        import_text("# remark\n+1 qid:4 1:0.1 3:2 # more\r\n\n-1 3:-7 2:1\n1.0\n", DEFAULTS));
    ASSERT_VALUES("/features", 0.1F, 0, 2, 0, 1, -7, 0, 0, 0);
    ASSERT_VALUES("/labels", 1, -1, 1);
    assert_string_equal(imported.format, "libsvm");
}

TEST(queries_take_their_columns_from_the_training_file)
{
    assert_succeeded(import_text("a 0:5 3:6\n", DEFAULTS));
    ASSERT_VALUES("/features", 5, 0, 0, 6);
    run_shell("mv out.h5 train.h5");
    assert_succeeded(import_text("1 1:7\n", WITH(.like = "train.h5")));
    ASSERT_VALUES("/features", 0, 7, 0, 0);
    assert_strings("/labels", "1|");
    import_text("1 4:7\n", WITH(.like = "train.h5"));
    assert_refused(CAKD_FAILED, "with a larger --dim");

    assert_succeeded(import_text("1 1:7\n", WITH(.dim = 3)));
    ASSERT_VALUES("/features", 7, 0, 0);
    import_text("1 0:7\n", WITH(.dim = 3));
    assert_refused(CAKD_FAILED, "--zero-based");
}

TEST(rows_keep_their_values_across_blocks)
{
    enum { ROWS = 30000, DIM = 5 };
    static double expected[ROWS][DIM];
    FILE *file = fopen("long.svm", "w");
    for (size_t row = 0; row < ROWS; row++) {
        fputc('1', file);
        for (size_t column = row % (DIM + 1); column < DIM; column++)
            fprintf(file, " %zu:%.0f", column + 1,
                    expected[row][column] = (double)(row % 300 + column));
        fputc('\n', file);
    }
    fclose(file);
    assert_succeeded(import_file("long.svm", DEFAULTS));
    assert_values("/features", (size_t)ROWS * DIM, expected[0]);
}

TEST(faults_are_refused_by_line)
{
    const char *const cases[][2] = {
        {"1 1:1\n1 2:1 1:1 2:3\n", "line 2 has the index 2 twice"},
        {"1 1:1 2:nan\n", "line 1: \"2:nan\" is not"},
        {"1,2 1:1\n", "takes one a row"},
        {"1:1 2:2\n", "--no-labels"},
        {"1 99999999999999999999:1\n", "past the limit of 1048576 features"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        import_text(cases[i][0], DEFAULTS);
        assert_refused(CAKD_FAILED, cases[i][1]);
    }
}

int test_main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_filled_with_zeros),
        cmocka_unit_test(queries_take_their_columns_from_the_training_file),
        cmocka_unit_test(rows_keep_their_values_across_blocks),
        cmocka_unit_test(faults_are_refused_by_line),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
