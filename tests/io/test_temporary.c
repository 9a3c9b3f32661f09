#include "output_check.h"
#include "ranks_main.h"
#include "temporary.h"

#include <unistd.h>

static int open_for(const char *path, char temporary[PATH_MAX])
{
    assert_true(temporary_name(path, temporary, &(cakd_error){0}));
    int descriptor = temporary_open(temporary, 0666);
    assert_true(descriptor >= 0);
    return descriptor;
}

TEST(the_next_run_removes_only_what_a_dead_writer_of_its_output_has_left)
{
    char dead[PATH_MAX];
    char alive[PATH_MAX];
    char other[PATH_MAX];
    close(open_for("output", dead));
    close(open_for("other-output", other));
    int writer = open_for("output", alive);
    assert_true(output_check_room("./output", 1, &(cakd_error){0}));
    assert_false(file_exists(dead));
    assert_true(file_exists(alive) && file_exists(other));
    close(writer);
}

int test_main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_next_run_removes_only_what_a_dead_writer_of_its_output_has_left)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
