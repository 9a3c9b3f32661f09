#include "cgroup.h"
#include "testing.h"
#include "threads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 1000, THREADS = 3 };

typedef struct {
    size_t done[ITEMS];
    size_t by_thread[THREADS];
    size_t failing_from;
} ledger;

static void note_item(void *context, size_t item, size_t thread, cakd_error *error)
{
    ledger *notes = context;
    notes->done[item]++;
    notes->by_thread[thread]++;
    if (item >= notes->failing_from)
        FAIL(error, "item %zu", item);
}

static void every_item_is_done_once(void **state)
{
    (void)state;
    ledger notes = {.failing_from = ITEMS};
    assert_true(run_tasks(THREADS, ITEMS, note_item, &notes, &(cakd_error){0}));
    for (size_t item = 0; item < ITEMS; item++)
        assert_int_equal(notes.done[item], 1);
    assert_int_equal(notes.by_thread[0] + notes.by_thread[1] + notes.by_thread[2], ITEMS);
}

static void the_lowest_failure_is_told(void **state)
{
    (void)state;
    for (size_t threads = 1; threads <= THREADS; threads++) {
        ledger notes = {.failing_from = 700};
        cakd_error error = {0};
        assert_false(run_tasks(threads, ITEMS, note_item, &notes, &error));
        assert_string_equal(error.message, "item 700");
        assert_int_equal(notes.done[ITEMS - 1], 0);
    }
}

/* Lays out a mock of /proc and /sys with a shell script, and reads a limit from it. */
static double limit_under(const char *layout, cgroup_resource resource)
{
    char root[] = "/tmp/cakd-test-XXXXXX";
    char script[1024];
    assert_non_null(mkdtemp(root));
    snprintf(script, sizeof script,
             "cd %s && mkdir -p proc/self sys/fs/cgroup && own=$PWD/proc/self/cgroup && "
             "cd sys/fs/cgroup && %s",
             root, layout);
    assert_int_equal(system(script), 0); /* NOLINT(cert-env33-c) */
    double amount = cgroup_find_limit(root, resource).amount;
    snprintf(script, sizeof script, "rm -r %s", root);
    assert_int_equal(system(script), 0); /* NOLINT(cert-env33-c) */
    return amount;
}

static void the_tightest_cgroup_limit_holds(void **state)
{
    (void)state;
    const char *second = "echo 0::/job/step >$own && mkdir -p job/step && "
                         "echo max 100000 >job/step/cpu.max && echo 250000 100000 >job/cpu.max && "
                         "echo 4096 >job/step/memory.max && echo 8192 >job/memory.max";
    assert_true(limit_under(second, CGROUP_CORES) == 2.5);
    assert_true(limit_under(second, CGROUP_BYTES) == 4096);
    /* A container sees its own group at the top, whatever path it is told. */
    const char *first =
        "printf '3:cpuset:/x\\n2:cpuacct,cpu:/outer/x\\n0::/\\n' >$own && mkdir cpu && "
        "echo 150000 >cpu/cpu.cfs_quota_us && echo 50000 >cpu/cpu.cfs_period_us";
    assert_true(limit_under(first, CGROUP_CORES) == 3);
    assert_true(isinf(limit_under(first, CGROUP_BYTES)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_is_done_once),
        cmocka_unit_test(the_lowest_failure_is_told),
        cmocka_unit_test(the_tightest_cgroup_limit_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
