/* What stands between the engine and a file whose checksums are right but whose contents are not.
 */
#include "index_check.h"
#include "testing.h"

#include <math.h>

static cluster_entry clusters[2];
static piece_entry pieces[3];
static float centroids[2];
static index_header header;

static void make_sound(void)
{
    clusters[0] = (cluster_entry){.rows = 4, .pieces = 2, .k = 1};
    clusters[1] = (cluster_entry){.rows = 2, .first_piece = 2, .pieces = 1, .k = 3};
    pieces[0] = pieces[1] = (piece_entry){.cluster = 0, .rows = 2};
    pieces[2] = (piece_entry){.cluster = 1, .rows = 3};
    centroids[1] = 1;
    header = (index_header){.contents = {.type = CAKD_FLOAT32,
                                         .dim = 1,
                                         .rows = 6,
                                         .centroids = {centroids, CAKD_FLOAT32, 2, 1},
                                         .clusters = clusters,
                                         .piece_count = 3,
                                         .pieces = pieces},
                            .stored_rows = 7,
                            .labels = {NULL, CAKD_LABELS_INT64, 2, 8}};
    assert_null(header_fault(&header));
    assert_null(directory_fault(&header));
}

#define assert_caught(check, change) assert_non_null((make_sound(), (change), check(&header)))

TEST(an_unsound_header_is_caught)
{
    assert_caught(header_fault, header.stored_rows = 5);
    assert_caught(header_fault, header.labels.width = 4);
    assert_caught(header_fault, header.contents.border = NAN);
    assert_caught(header_fault, header.transforms = TRANSFORMS_NORMALISE);
}

TEST(an_unsound_directory_is_caught)
{
    assert_caught(directory_fault, clusters[1].first_piece = 1);
    assert_caught(directory_fault, clusters[1].pieces = UINT64_MAX);

    assert_caught(directory_fault, clusters[0].k = 0);
    assert_caught(directory_fault, clusters[0].rows = 3);
    assert_caught(directory_fault, pieces[1].cluster = 1);
    assert_caught(directory_fault, pieces[2].rows = UINT64_MAX);
    assert_caught(directory_fault, centroids[1] = INFINITY);
}

static const char *fault_of_second_row(float value, uint64_t id, uint32_t class_number)
{
    make_sound();
    piece_rows rows = {(float[]){0, value}, (uint64_t[]){5, id}, (uint32_t[]){0, class_number},
                       (uint8_t[]){0, 1}};
    return piece_fault(&header, 2, &rows);
}

TEST(an_unsound_piece_is_caught)
{
    assert_null(fault_of_second_row(1, 6, 1));
    assert_non_null(fault_of_second_row(NAN, 6, 1));
    assert_non_null(fault_of_second_row(1, 5, 1));
    assert_non_null(fault_of_second_row(1, CAKD_MAX_ROWS, 1));
    assert_non_null(fault_of_second_row(1, 6, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unsound_header_is_caught),
        cmocka_unit_test(an_unsound_directory_is_caught),
        cmocka_unit_test(an_unsound_piece_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
