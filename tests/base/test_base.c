#include "memory.h"
#include "numbers.h"
#include "random.h"
#include "testing.h"

#include <string.h>

TEST(shuffle_visits_every_position_once)
{
    for (uint64_t count = 1; count <= 300; count++) {
        bool seen[300] = {false};
        for (uint64_t item = 0; item < count; item++) {
            uint64_t position = random_position(count, count, item);
            assert_in_range(position, 0, count - 1);
            assert_false(seen[position]);
            seen[position] = true;
        }
    }
}

TEST(every_item_lies_within_its_share)
{
    for (size_t total = 1; total < 40; total++)
        for (size_t parts = 1; parts < 50; parts++)
            for (size_t item = 0; item < total; item++) {
                size_t part = share_of(total, parts, item);
                assert_in_range(item, share_start(total, parts, part),
                                share_start(total, parts, part + 1) - 1);
            }
}

TEST(a_size_that_overflows_is_out_of_memory)
{
    cakd_error error = {0};
    assert_null(allocate(SIZE_MAX / 2, 4, &error));
    assert_non_null(strstr(error.message, "out of memory"));
}

TEST(detached_items_outlive_their_neighbours)
{
    enum { PARTS = 64, BYTES = 300000 };
    cakd_error error = {0};
    arena memory = {0};
    arena parts[PARTS];
    uint8_t *items[PARTS];
    for (int part = 0; part < PARTS; part++) {
        assert_non_null(TAKE(&memory, items[part], BYTES, &error));
        assert_int_equal(items[part][0] | items[part][BYTES - 1], 0);
        memset(items[part], part + 1, BYTES);
        parts[part] = arena_detach(&memory);
    }
    arena_free(&memory);
    for (size_t part = 0; part < PARTS; part++) {
        assert_true(items[part][0] == part + 1 && items[part][BYTES - 1] == part + 1);
        arena_free(&parts[part]);
    }
}

TEST(discarding_spares_later_bytes_and_borrowed_arrays)
{
    enum { BYTES = 5 << 20 };
    arena memory = {0};
    uint8_t *array = memset(arena_take(&memory, BYTES, 1, &(cakd_error){0}), 7, BYTES);
    arena_discard(&(arena){0}, array, BYTES);
    assert_int_equal(array[0], 7);
    arena_discard(&memory, array, BYTES / 2);
    assert_true(array[0] == 0 && array[BYTES / 2] == 7);
    arena_free(&memory);
}

TEST(the_first_failure_sticks)
{
    cakd_error error = {0};
    REFUSE_CALL(&error, "first");
    FAIL(&error, "second");
    assert_int_equal(error.status, CAKD_BAD_CALL);
    assert_string_equal(error.message, "first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shuffle_visits_every_position_once),
        cmocka_unit_test(every_item_lies_within_its_share),
        cmocka_unit_test(a_size_that_overflows_is_out_of_memory),
        cmocka_unit_test(detached_items_outlive_their_neighbours),
        cmocka_unit_test(discarding_spares_later_bytes_and_borrowed_arrays),
        cmocka_unit_test(the_first_failure_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
