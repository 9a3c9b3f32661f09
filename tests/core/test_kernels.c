/* Every kernel table against the portable one, and against plain loops. */
#include "core_testing.h"

enum { ROWS = 85, SLOTS = 96, MOST_PANELS = 70 };

static const size_t DIMS[] = {1, 2, 3, 7, 15, 16, 17, 23, 33, 64, 100, 257};

TEST(measuring_ahead_gives_the_same_bits)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        arena memory = {0};
        size_t dim = 1 + seed;
        cakd_rows both = make_rows(ROWS_BLOBS, 2, dim, seed, &memory);
        cakd_rows query = rows_slice(both, 0, 1);
        cakd_rows row = {take(&memory, dim, sizeof(float)), seed % 2 ? CAKD_FLOAT16 : CAKD_FLOAT32,
                         1, dim};
        convert_values(row_at(both, 1), both.type, dim, (void *)row.values, row.type);
        double defined = norm_between(NORM_SQUARES, kernels_for(ISA_PORTABLE), query, row);
        FOR_EACH_ISA (isa)
            assert_for(seed, kernels_for(isa)->measure_ahead(query.values, &row, query.values,
                                                             row.values) == defined);
        arena_free(&memory);
    }
}

TEST(every_table_measures_the_true_distance_with_the_same_bits)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        problem given;
        draw_problem(&given, seed, 9, DIMS[seed % LENGTH(DIMS)]);
        const distance_metric *metric = &given.metric;
        cakd_metric plain = {metric->traits == &LP_METRIC   ? CAKD_LP
                             : metric->norm == NORM_SQUARES ? CAKD_L2
                             : metric->norm == NORM_SUM     ? CAKD_L1
                                                            : CAKD_LINF,
                             metric->p};
        for (size_t row = 0; row < given.rows.count; row++) {
            cakd_rows query = rows_slice(given.queries, row, 1);
            cakd_rows one = rows_slice(given.rows, row, 1);
            double found = defined_distance(&given, row, row);
            FOR_EACH_ISA (isa)
                assert_for(seed, metric_measure(metric, kernels_for(isa), query, one) == found);
            double truth = true_distance(plain, query, 0, one, 0);
            if (metric->traits->unit_rows && (row_is_zero(query) || row_is_zero(one)))
                assert_for(seed, metric_report(metric, found) == 1);
            else if (plain.kind != CAKD_LP || truth > 1e-90) /* The plain powers underflow. */
                assert_for(seed, fabs(metric_root(metric, found) - truth) <= 1e-13 * truth);
        }
        free_problem(&given);
    }
}

/* What one table makes of a problem's rows, with the first few as queries. */
typedef struct {
    float *centred;
    float squares[ROWS];
    void *block;
    float scores[TILE * SLOTS];
    float lowest[TILE];
} outcome;

static outcome code_and_score(problem *given, const kernel_table *kernels, code_kind code,
                              size_t queries)
{
    size_t dim = given->rows.dim;
    outcome made = {take(&given->memory, ROWS * padded_dim(dim), sizeof(float)),
                    .block = take(&given->memory, 1, panels_bytes(code, dim, ROWS))};
    coded_vector *coded = coded_take(code, dim, ROWS, &given->memory, &given->error);
    for (size_t row = 0; row < ROWS; row++) {
        float *centred = made.centred + row * padded_dim(dim);
        made.squares[row] = kernels->centre(&given->codecs->origin, row_at(given->rows, row),
                                            given->rows.type, centred);
        /* The codec does the same with a row that is too far out. */
        bool fits = made.squares[row] < 1e30F;
        memset(centred, 0, fits ? 0 : dim * sizeof *centred);
        kernels->quantise(code, centred, dim, fits ? made.squares[row] : 0, &coded[row]);
        coded[row].tail = coded[row].tail_weight = coded[row].error;
    }
    panel_set set = panels_view(code, dim, ROWS, made.block);
    for (size_t row = 0; row < ROWS; row += PANEL_ROWS)
        panels_put(&set, kernels, row / PANEL_ROWS, coded + row, min_size(PANEL_ROWS, ROWS - row));
    score_tile tile = {.count = queries, .scores = made.scores, .stride = SLOTS};
    for (size_t i = 0; i < queries; i++)
        tile.queries[i] = &coded[i];
    kernels->score(&set, given->metric.norm, 0, SLOTS / PANEL_ROWS, &tile);
    memcpy(made.lowest, tile.lowest, sizeof made.lowest);
    return made;
}

static void check_tables_agree(problem *given, code_kind code, size_t queries)
{
    size_t dim = given->rows.dim;
    outcome expected = code_and_score(given, kernels_for(ISA_PORTABLE), code, queries);
    for (size_t query = 0; query < queries; query++) {
        float lowest = INFINITY;
        for (size_t slot = 0; slot < SLOTS; slot++) {
            float score = expected.scores[query * SLOTS + slot];
            assert_for(given->seed, slot < ROWS ? isfinite(score) : score == INFINITY);
            lowest = fminf(lowest, score);
        }
        assert_true(expected.lowest[query] == lowest);
    }
    FOR_EACH_ISA (isa) {
        outcome found = code_and_score(given, kernels_for(isa), code, queries);
        assert_memory_equal(found.centred, expected.centred,
                            ROWS * padded_dim(dim) * sizeof(float));
        assert_memory_equal(found.squares, expected.squares, sizeof found.squares);
        assert_memory_equal(found.block, expected.block, panels_bytes(code, dim, ROWS));
        assert_memory_equal(found.scores, expected.scores, queries * SLOTS * sizeof(float));
        assert_memory_equal(found.lowest, expected.lowest, queries * sizeof(float));
    }
}

TEST(every_table_codes_and_scores_with_the_same_bits)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        problem given;
        draw_problem(&given, seed, ROWS, DIMS[seed % LENGTH(DIMS)]);
        for (code_kind code = CODE_FLOATS; code <= CODE_SMALL_BYTES; code++)
            check_tables_agree(&given, code, 1 + random_bits(seed, code) % TILE);
        free_problem(&given);
    }
}

static void check_picking(const kernel_table *kernels, const float *scores, size_t panels, size_t k)
{
    static uint32_t picks[MOST_PANELS * PANEL_ROWS];
    size_t total = panels * PANEL_ROWS;
    float cut = kernels->kth_score(scores, panels, k);
    assert_true(cut == kernels_for(ISA_PORTABLE)->kth_score(scores, panels, k));
    assert_true(kernels->pick(scores, panels, -INFINITY, cut, picks) >= k);
    const float ranges[][2] = {{-INFINITY, cut}, {cut, cut + 100}};
    for (size_t range = 0; range < LENGTH(ranges); range++) {
        size_t count = kernels->pick(scores, panels, ranges[range][0], ranges[range][1], picks);
        size_t next = 0;
        for (size_t i = 0; i < total; i++)
            if (scores[i] > ranges[range][0] && scores[i] <= ranges[range][1])
                assert_int_equal(picks[next++], i);
        assert_int_equal(count, next);
    }
    assert_int_equal(kernels->count(scores, panels, cut),
                     kernels->pick(scores, panels, -INFINITY, cut, picks));
    assert_int_equal(kernels->first(scores, panels, cut), picks[0]);
    assert_int_equal(kernels->first(scores, panels, -INFINITY), 0);
}

TEST(picks_are_those_of_a_plain_loop_with_ties_and_empty_slots)
{
    static float scores[MOST_PANELS * PANEL_ROWS + 1];
    for (size_t panels = 1; panels <= MOST_PANELS; panels += 1 + panels / 8)
        for (size_t k = 1; k <= panels * PANEL_ROWS; k += 1 + k / 4) {
            uint64_t seed = panels * 10000 + k;
            size_t filled = panels * PANEL_ROWS - random_bits(seed, 0) % PANEL_ROWS;
            uint64_t values = ONE_OF(seed, uint64_t, 1, 3, 1000);
            for (size_t i = 0; i < LENGTH(scores); i++)
                scores[i] = i < filled ? (float)(random_bits(seed, i) % values) - 2 : INFINITY;
            FOR_EACH_ISA (isa)
                check_picking(kernels_for(isa), scores, panels, k);
        }
}

TEST(the_kth_score_lets_through_not_many_more_than_k)
{
    float scores[20 * PANEL_ROWS];
    uint32_t picks[20 * PANEL_ROWS];
    const kernel_table *kernels = kernels_for(ISA_PORTABLE);
    for (size_t panels = 1; panels <= 20; panels++)
        for (size_t k = 1; k < panels * PANEL_ROWS; k += 1 + k / 4) {
            for (size_t i = 0; i < panels * PANEL_ROWS; i++)
                scores[i] = (float)(random_bits(panels * 100 + k, i) % 1000);
            float cut = kernels->kth_score(scores, panels, k);
            assert_in_range(kernels->pick(scores, panels, -INFINITY, cut, picks), k, 4 * k + 4);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measuring_ahead_gives_the_same_bits),
        cmocka_unit_test(every_table_measures_the_true_distance_with_the_same_bits),
        cmocka_unit_test(every_table_codes_and_scores_with_the_same_bits),
        cmocka_unit_test(picks_are_those_of_a_plain_loop_with_ties_and_empty_slots),
        cmocka_unit_test(the_kth_score_lets_through_not_many_more_than_k),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
