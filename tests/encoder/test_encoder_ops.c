/* What the tests of whole layers leave open about single operations. */
#include "random.h"
#include "samples.h"
#include "testing.h"

#include <math.h>
#include <string.h>

static double entry(matrix_view matrix, size_t row, size_t column)
{
    return matrix.values[row * matrix.row_step + column * matrix.column_step];
}

/* The bits of `variant` choose transposes, packing and adding. */
static void check_product(const encoder_ops *ops, size_t rows, size_t depth, size_t columns,
                          unsigned variant)
{
    arena memory = {0};
    const float *a = random_floats(&memory, rows * depth, 1);
    const float *b = random_floats(&memory, depth * columns, 2);
    const float *before = random_floats(&memory, rows * columns + 1, 3);
    float *out = random_floats(&memory, rows * columns + 1, 3);
    matrix_view left = variant & 1 ? matrix_by_columns(a, rows) : matrix_by_rows(a, depth);
    matrix_view right = variant & 2 ? matrix_by_columns(b, depth) : matrix_by_rows(b, columns);
    float *packed = random_floats(&memory, matrix_packed_floats(depth, columns), 4);
    ops->pack(right, depth, columns, packed);
    bool adds = variant & 8;
    ops->multiply(&(matrix_product){rows, depth, columns, left,
                                    variant & 4 ? matrix_packed(packed) : right, out, columns,
                                    adds});
    for (size_t i = 0; i < rows * columns; i++) {
        double expected = adds ? before[i] : 0;
        for (size_t k = 0; k < depth; k++)
            expected += entry(left, i / columns, k) * entry(right, k, i % columns);
        assert_near(out[i], expected, 1e-4, "product", i);
    }
    assert_true(out[rows * columns] == before[rows * columns]);
    arena_free(&memory);
}

TEST(products_of_ragged_shapes_match_plain_loops)
{
    static const size_t depths[] = {0, 1, 7, 128, 259};
    FOR_EACH_TABLE(ops)
    {
        for (unsigned trial = 0; trial < 400; trial++)
            check_product(ops, random_bits(1, trial) % 34, depths[trial % LENGTH(depths)],
                          1 + random_bits(2, trial) % 140, trial % 16);
    }
}

enum { COUNT = 37 };

static void check_adadelta(const encoder_ops *ops)
{
    const double rate = 0.5, rho = 0.9, epsilon = 1e-6;
    arena memory = {0};
    float parameters[COUNT + 2] = {0}, gradient_squares[COUNT + 2], step_squares[COUNT + 2];
    double expected[COUNT] = {0}, slopes[COUNT] = {0}, steps[COUNT] = {0};
    for (size_t i = 0; i < COUNT + 2; i++)
        gradient_squares[i] = step_squares[i] = (float)epsilon;
    adadelta_state optimizer = {(float)rate, (float)rho,       (float)epsilon,
                                parameters,  gradient_squares, step_squares};
    for (uint64_t round = 0; round < 20; round++) {
        const float *gradient = random_floats(&memory, COUNT, round);
        ops->adadelta(&optimizer, 1, gradient, COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            slopes[i] = rho * slopes[i] + (1 - rho) * gradient[i] * gradient[i];
            double step = gradient[i] * sqrt(steps[i] + epsilon) / sqrt(slopes[i] + epsilon);
            steps[i] = rho * steps[i] + (1 - rho) * step * step;
            expected[i] -= rate * step;
            assert_near(parameters[i + 1], expected[i], 1e-7, "parameter", i);
        }
    }
    assert_true(parameters[0] == 0 && parameters[COUNT + 1] == 0);

    for (size_t round = 0; round < 1000; round++)
        ops->adadelta(&optimizer, 1, (float[COUNT]){0}, COUNT);
    assert_true(isnormal(gradient_squares[1]) && isnormal(step_squares[1]));
    arena_free(&memory);
}

TEST(adadelta_follows_its_definition_and_never_decays_into_denormals)
{
    FOR_EACH_TABLE(ops)
    {
        check_adadelta(ops);
    }
}

enum { MASK = 40001 };

static void draw_mask(const encoder_ops *ops, uint64_t key, float *mask)
{
    for (size_t i = 0; i < MASK; i++)
        mask[i] = 3;
    ops->drop(mask, MASK, 0.25, random_bits(0, key));
}

TEST(dropout_keeps_the_mean_and_draws_independently)
{
    static float first[MASK], other[MASK];
    draw_mask(encoder_ops_for(ISA_PORTABLE), 1, first);
    FOR_EACH_TABLE(ops)
    {
        draw_mask(ops, 1, other);
        assert_memory_equal(first, other, sizeof first);
    }
    draw_mask(encoder_ops_for(ISA_PORTABLE), 2, other);
    double dropped = 0, with_neighbor = 0, with_other_key = 0;
    for (size_t i = 1; i < MASK; i++) {
        assert_true(first[i] == 0 || first[i] == 4);
        dropped += first[i] == 0;
        with_neighbor += first[i] == 0 && first[i - 1] == 0;
        with_other_key += first[i] == 0 && other[i] == 0;
    }
    assert_near(dropped / MASK, 0.25, 0.01, "dropped", 0);
    assert_near(with_neighbor / MASK, 0.0625, 0.005, "dropped with a neighbour", 0);
    assert_near(with_other_key / MASK, 0.0625, 0.005, "dropped under both keys", 0);
}

TEST(rows_of_every_type_are_scaled_before_they_are_rounded)
{
    const struct {
        cakd_rows rows;
        double offsets[2];
    } inputs[] = {
        {{(uint8_t[]){1, 204, 3, 208}, CAKD_UINT8, 2, 2}, {0, 200}},
        {{(float[]){-1, 4, 1, 8}, CAKD_FLOAT32, 2, 2}, {-2, 0}},
        {{(double[]){1e12 + 1, 4, 1e12 + 3, 8}, CAKD_FLOAT64, 2, 2}, {1e12, 0}},
    };
    const float expected[] = {1, 2, 3, 4};
    FOR_EACH_TABLE(ops)
    {
        for (size_t i = 0; i < LENGTH(inputs); i++) {
            float scaled[4];
            ops->scale_rows(inputs[i].rows, inputs[i].offsets, (double[]){1, 0.5}, scaled);
            assert_memory_equal(scaled, expected, sizeof scaled);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_of_ragged_shapes_match_plain_loops),
        cmocka_unit_test(adadelta_follows_its_definition_and_never_decays_into_denormals),
        cmocka_unit_test(dropout_keeps_the_mean_and_draws_independently),
        cmocka_unit_test(rows_of_every_type_are_scaled_before_they_are_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
