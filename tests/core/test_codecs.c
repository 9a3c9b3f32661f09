/* The bounds that scores give, the choice of a codec, and the flat index. */
#include "core_testing.h"
#include "flat_index.h"
#include "voronoi_tree.h"

enum { MOST_CHECKED = 400 };

static void check_pair(const problem *given, const codec *coding, const query_state *query,
                       float score, float error, double norm)
{
    score_bounds bounds = bound_score(coding, &query->code, score, error);
    double truth = norm * coding->score_unit;
    assert_for(given->seed, bounds.low <= truth);
    assert_for(given->seed, coding->projection || truth <= bounds.high);
    float reach = nextafterf((float)metric_root(&given->metric, truth), INFINITY);
    assert_for(given->seed, score <= score_limit(coding, &query->code, reach, error));
}

static void check_bounds(problem *given, const codec *coding)
{
    size_t count = min_size(given->rows.count, MOST_CHECKED);
    size_t first = given->rows.count - count;
    size_t axes = coding->settings.axes;
    panel_set set = codec_panels(coding, count,
                                 take(&given->memory, 1, panels_bytes(coding->code, axes, count)));
    codec_fill_panels(coding, &given->scan.coding_scratch, rows_slice(given->rows, first, count),
                      coded_take(coding->code, axes, PANEL_ROWS, &given->memory, &given->error),
                      &set);
    query_batch batch = {0};
    start_queries(given, &(scan_rules){.k = 1, .type = given->queries.type}, coding, NULL, &batch);
    for (size_t query = 0; query < QUERIES; query++) {
        score_tile tile = {
            {&batch.queries[query].code}, 1, given->scan.scores, .stride = padded_dim(count)};
        given->scan.kernels->score(&set, given->metric.norm, 0, divide_up(count, PANEL_ROWS),
                                   &tile);
        for (size_t row = 0; row < count; row++) {
            double norm = given->metric.traits != &LP_METRIC
                              ? defined_distance(given, query, first + row)
                              : norm_between(given->metric.norm, given->scan.kernels,
                                             rows_slice(given->queries, query, 1),
                                             rows_slice(given->rows, first + row, 1));
            check_pair(given, coding, &batch.queries[query], tile.scores[row], set.errors[row],
                       norm);
        }
    }
    batch_free(&batch);
}

TEST(bounds_hold_the_true_distance)
{
    size_t kinds[CODEC_KINDS] = {0};
    for (uint64_t seed = 0; seed < 1500; seed++) {
        problem given;
        draw_problem(&given, seed, ONE_OF(seed, size_t, 1, 2, 37, 90),
                     ONE_OF(~seed, size_t, 1, 2, 3, 7, 16, 17, 33, 100, 256, 300));
        kinds[given.codecs->settings.kind]++;
        check_bounds(&given, given.codecs);
        free_problem(&given);
    }
    assert_true(kinds[CODEC_BYTES] > 0 && kinds[CODEC_SHORTS] > 0 && kinds[CODEC_FLOATS] > 0);
}

TEST(projected_bounds_hold_the_true_distance)
{
    size_t projected = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        problem given;
        draw_projected_problem(&given, seed);
        projected += given.codecs->projection != NULL;
        for (size_t slot = 0; slot < CODEC_SLOTS && given.codecs[slot].settings.axes > 0; slot++)
            check_bounds(&given, &given.codecs[slot]);
        free_problem(&given);
    }
    assert_in_range(projected, 12, 24);
}

enum { SKETCHED = 100, SKETCH_SLOTS = 112 };

/* The integer at one axis of a slot in a set of small bytes or of nibbles. */
static double level_at(const panel_set *set, size_t slot, size_t axis)
{
    bool nibbles = set->code == CODE_NIBBLES;
    size_t word = slot / PANEL_ROWS * set->words + axis / (nibbles ? 8 : 4);
    uint32_t byte = set->panels[word * PANEL_ROWS + slot % PANEL_ROWS] >> 8 * (axis % 4) & 255;
    return nibbles ? (byte >> 4 * (axis / 4 % 2) & 15) - 7.5 : byte - 128.0;
}

/* Returns the sketch's error as a share of its code's length. */
static double check_sketch(const panel_set *codes, const panel_set *sketches, size_t slot,
                           const coded_vector *query, float score)
{
    double along = 0;
    double squares = 0;
    double moved = 0;
    double dot = 0;
    for (size_t axis = 0; axis < 4 * codes->words; axis++) {
        double code = level_at(codes, slot, axis) * codes->steps[slot];
        double sketch = level_at(sketches, slot, axis) * sketches->steps[slot];
        along += code * sketch;
        squares += code * code;
        moved += (code - sketch) * (code - sketch);
        dot += sketch * ((const int8_t *)query->words)[axis] * query->step;
    }
    double norms = codes->norms[slot] + query->norm;
    assert_true(fabs(along - squares) <= 1e-5 * squares);
    assert_true(sqrt(moved) <= 1.001 * sketches->errors[slot]);
    assert_true(fabs(norms - 2 * dot - codes->tails[slot] * query->tail_weight - score) <=
                1e-5 * norms);
    return squares > 0 ? sqrt(moved / squares) : 0;
}

static void check_sketches(problem *given, const codec *coding)
{
    size_t axes = coding->settings.axes;
    size_t bytes = panels_bytes(CODE_NIBBLES, axes, SKETCHED);
    panel_set codes = codec_panels(coding, SKETCHED, take(&given->memory, 2, bytes));
    codec_fill_panels(coding, &given->scan.coding_scratch, rows_slice(given->rows, 0, SKETCHED),
                      coded_take(coding->code, axes, PANEL_ROWS, &given->memory, &given->error),
                      &codes);
    query_batch batch = {0};
    start_queries(given, &(scan_rules){.k = 1, .type = given->queries.type}, coding, NULL, &batch);
    score_tile tile = {.count = given->seed % TILE + 1, .stride = SKETCH_SLOTS};
    for (size_t i = 0; i < tile.count; i++)
        tile.queries[i] = &batch.queries[i].code;
    static float scores[ISA_COUNT][TILE * SKETCH_SLOTS];
    char *blocks = take(&given->memory, ISA_COUNT, bytes);
    FOR_EACH_ISA (isa) {
        panel_set sketches = panels_view(CODE_NIBBLES, axes, SKETCHED, blocks + isa * bytes);
        kernels_for(isa)->sketch(&codes, SKETCH_SLOTS / PANEL_ROWS, &sketches);
        tile.scores = scores[isa];
        tile.upcoming[0] = tile.upcoming[1] = (byte_range){blocks, blocks + bytes};
        kernels_for(isa)->score(&sketches, NORM_SQUARES, 0, SKETCH_SLOTS / PANEL_ROWS, &tile);
        assert_memory_equal(blocks + isa * bytes, blocks, bytes);
        assert_memory_equal(scores[isa], scores[0], tile.count * SKETCH_SLOTS * sizeof(float));
        double shares = 0;
        for (size_t slot = 0; slot < SKETCHED; slot++)
            shares += check_sketch(&codes, &sketches, slot, tile.queries[slot % tile.count],
                                   tile.scores[slot % tile.count * SKETCH_SLOTS + slot]);
        assert_for(given->seed, shares / SKETCHED < 0.13); /* Normal values give 0.103. */
    }
    batch_free(&batch);
}

TEST(every_table_makes_and_scores_the_same_sketches_a_tenth_from_their_codes)
{
    size_t projected = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        problem given;
        draw_projected_problem(&given, seed);
        projected += given.codecs->projection != NULL;
        if (given.codecs->projection)
            check_sketches(&given, given.codecs);
        free_problem(&given);
    }
    assert_in_range(projected, 12, 24);
}

/* Returns whether it projects. */
static bool check_training(problem *given)
{
    size_t dim = given->rows.dim;
    codec trained[ISA_COUNT][CODEC_SLOTS] = {0};
    const codec *expected = trained[ISA_PORTABLE];
    FOR_EACH_ISA (isa) {
        codec_request request = {rows_slice(given->rows, 0, 600),
                                 given->rows.count,
                                 given->metric,
                                 true,
                                 kernels_for(isa),
                                 1 + isa};
        assert_true(codec_train(&request, trained[isa], &given->memory, &given->error));
        assert_memory_equal(&trained[isa]->settings, &expected->settings, sizeof(codec_settings));
        assert_memory_equal(trained[isa]->centre, expected->centre, dim * sizeof(double));
        if (expected->projection)
            assert_memory_equal(trained[isa]->projection, expected->projection,
                                panels_bytes(CODE_SHORTS, dim, expected->settings.axes));
    }
    return expected->projection != NULL;
}

TEST(every_table_trains_the_same_codec)
{
    size_t projected = 0;
    for (uint64_t seed = 0; seed < 4; seed++) {
        problem given;
        draw_projected_problem(&given, seed);
        projected += check_training(&given);
        free_problem(&given);
    }
    assert_true(projected > 0);
}

TEST(a_flat_index_finds_the_first_of_the_nearest_rows)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        problem given;
        draw_problem(&given, seed, ONE_OF(seed, size_t, 1, 2, 37, 37, 300, 1100),
                     ONE_OF(~seed, size_t, 1, 3, 17, 40));
        given.metric = metric_for((cakd_metric){.kind = CAKD_L2}, given.rows.dim);
        const void *queries[QUERIES];
        neighbor nearest[QUERIES];
        for (size_t query = 0; query < QUERIES; query++) {
            queries[query] = row_at(given.queries, query);
            nearest[query] = NO_NEIGHBOR;
        }
        /* The second index starts from what the first has found. */
        size_t ends[] = {0, given.rows.count / 20, given.rows.count};
        for (size_t part = ends[1] == 0; part < 2; part++) {
            flat_index index;
            assert_true(flat_index_create(
                &index, rows_slice(given.rows, ends[part], ends[part + 1] - ends[part]),
                &given.scan, &given.memory, &given.error));
            index.first_number = ends[part];
            assert_true(flat_index_search(&index, queries, given.queries.type, QUERIES, nearest,
                                          &given.scan, &given.error));
        }
        for (size_t query = 0; query < QUERIES; query++) {
            neighbor best = NO_NEIGHBOR;
            for (size_t row = 0; row < given.rows.count; row++) {
                neighbor next = neighbor_at(defined_distance(&given, query, row), tag_of(row, 0));
                best = next.distance < best.distance ? next : best;
            }
            assert_for(seed,
                       nearest[query].tag == best.tag && nearest[query].distance == best.distance);
        }
        free_problem(&given);
    }
}

static uint32_t best_scoring(const flat_index *index, problem *given, size_t query)
{
    coded_vector *coded =
        coded_take(index->coding.code, index->rows.dim, 1, &given->memory, &given->error);
    codec_encode(&index->coding, &given->scan.coding_scratch,
                 &(const void *){row_at(given->queries, query)}, given->queries.type, 1, &coded);
    size_t panels = divide_up(index->rows.count, PANEL_ROWS);
    score_tile tile = {{coded}, 1, given->scan.scores, .stride = panels * PANEL_ROWS};
    given->scan.kernels->score(&index->codes, NORM_SQUARES, 0, panels, &tile);
    return given->scan.kernels->first(tile.scores, panels, tile.lowest[0]);
}

TEST(a_proven_match_on_a_shortlist_is_the_best_of_all_centroids)
{
    enum { CASES = 150 };
    size_t proven = 0;
    for (uint64_t seed = 0; seed < CASES; seed++) {
        problem given;
        draw_problem(&given, seed, 900, ONE_OF(seed, size_t, 1, 2, 3, 9, 40));
        flat_index index;
        assert_true(
            flat_index_create(&index, given.rows, &given.scan, &given.memory, &given.error));
        assert_true(flat_index_shortlist(&index, seed, &given.scan, &given.memory, &given.error));
        const void *queries[QUERIES];
        shortlist_match matches[QUERIES];
        for (size_t query = 0; query < QUERIES; query++)
            queries[query] = row_at(given.queries, query);
        assert_true(shortlists_search(&index.rough, &given.scan.coding_scratch, queries,
                                      given.queries.type, QUERIES, matches, &given.scan.pending,
                                      &given.error));
        for (size_t query = 0; query < QUERIES; query++) {
            proven += matches[query].proven;
            assert_for(seed, !matches[query].proven ||
                                 matches[query].centroid == best_scoring(&index, &given, query));
        }
        free_problem(&given);
    }
    assert_true(3 * proven > (size_t)CASES * QUERIES);
}

TEST(a_proven_match_in_a_voronoi_tree_is_the_best_of_all_centroids)
{
    size_t proven = 0;
    size_t tried = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        problem given;
        draw_problem(&given, seed, ONE_OF(~seed, size_t, 1, 9, 200, 900),
                     ONE_OF(seed, size_t, 1, 2, 3));
        flat_index index;
        assert_true(
            flat_index_create(&index, given.rows, &given.scan, &given.memory, &given.error));
        size_t count = given.rows.count;
        coded_vector *coded =
            coded_take(index.coding.code, given.rows.dim, count, &given.memory, &given.error);
        for (size_t row = 0; row < count; row++)
            codec_encode_point(&index.coding, &given.scan.coding_scratch,
                               rows_slice(given.rows, row, 1), &coded[row]);
        voronoi_tree tree;
        if (voronoi_tree_suits(&index.coding) &&
            voronoi_tree_create(&tree, &index.coding, coded, count, &given.memory, &given.error))
            for (size_t query = 0; query < QUERIES; query++, tried++) {
                shortlist_match match;
                voronoi_tree_search(&tree, &(const void *){row_at(given.queries, query)},
                                    given.queries.type, 1, &match);
                proven += match.proven;
                assert_for(seed,
                           !match.proven || match.centroid == best_scoring(&index, &given, query));
            }
        free_problem(&given);
    }
    assert_in_range(proven, tried / 8 + 1, tried);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold_the_true_distance),
        cmocka_unit_test(projected_bounds_hold_the_true_distance),
        cmocka_unit_test(every_table_makes_and_scores_the_same_sketches_a_tenth_from_their_codes),
        cmocka_unit_test(every_table_trains_the_same_codec),
        cmocka_unit_test(a_proven_match_on_a_shortlist_is_the_best_of_all_centroids),
        cmocka_unit_test(a_proven_match_in_a_voronoi_tree_is_the_best_of_all_centroids),
        cmocka_unit_test(a_flat_index_finds_the_first_of_the_nearest_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
