#include "encoder_inference.h"
#include "rows.h"
#include "samples.h"
#include "testing.h"

#include <math.h>
#include <string.h>

static const encoder_ops *portable(void)
{
    return encoder_ops_for(ISA_PORTABLE);
}

/* Noise with one brighter line, whose slope is the class. */
static void draw_lines(sample *data, size_t side)
{
    float *pixels = (float *)data->rows.values;
    for (size_t row = 0; row < data->rows.count; row++)
        for (size_t i = 0; i < side; i++) {
            size_t fixed = row / SAMPLE_CLASSES % side;
            size_t y = data->classes[row] == 0 ? fixed : i;
            size_t x = data->classes[row] == 1 ? fixed : i;
            pixels[(row * side + y) * side + x] += 3;
        }
}

TEST(a_network_learns_to_tell_unseen_lines_apart)
{
    enum { SIDE = 8, SEEN = 96, UNSEEN = 60 };
    FOR_EACH_TABLE(ops)
    {
        sample data;
        sample_create("Conv(16,3) Conv(8,3) MaxPool(2) Drop(0.1) FC(16) BatchNorm FC(L)",
                      (cakd_shape){SIDE, SIDE, 1}, SEEN + UNSEEN, &data);
        draw_lines(&data, SIDE);
        cakd_rows unseen = rows_slice(data.rows, SEEN, UNSEEN);
        data.rows.count = SEEN;
        assert_true(sample_train(&data, ops, 100) < 0.1);

        cakd_error error = {0};
        uint32_t classes[UNSEEN];
        encoder_inference *inference = inference_create(&data.model, ops, &error);
        assert_true(inference_run(inference, 1, unseen, NULL, classes, &error));
        size_t right = 0;
        for (size_t row = 0; row < UNSEEN; row++)
            right += classes[row] == data.classes[SEEN + row];
        assert_in_range(right, UNSEEN - 4, UNSEEN);
        inference_free(inference);
        model_free(&data.model);
    }
}

TEST(running_statistics_move_a_tenth_of_the_way_to_the_batch)
{
    sample data;
    sample_create("BatchNorm FC(L)", (cakd_shape){1, 1, 1}, 3, &data);
    model_randomize(&data.model, 1);
    data.rows.values = (float[]){10000, 10002, 10004};
    sample_train(&data, portable(), 1);
    assert_near(data.model.parameters[2], 1000.2, 1e-3, "mean", 0);
    assert_near(data.model.parameters[3], 0.9 + 0.4, 1e-6, "variance", 0);
    data.rows.count = 1;
    sample_train(&data, portable(), 1);
    assert_near(data.model.parameters[3], 0.9 + 0.4, 1e-6, "variance after a lone row", 0);
    model_free(&data.model);
}

static void leave_parameters(const adadelta_state *optimizer, size_t first, const float *gradient,
                             size_t count)
{
    (void)optimizer, (void)first, (void)gradient, (void)count;
}

TEST(dropout_changes_with_the_step_and_the_row_id)
{
    encoder_ops frozen = *portable();
    frozen.adadelta = leave_parameters;
    sample data;
    sample_create("Drop(0.5) FC(L)", (cakd_shape){1, 1, 50}, 1, &data);
    double first = sample_train(&data, &frozen, 1);
    assert_true(sample_train(&data, &frozen, 1) == first);
    assert_true(sample_train(&data, &frozen, 2) != first);
    data.ids[0]++;
    assert_true(sample_train(&data, &frozen, 1) != first);
    model_free(&data.model);
}

TEST(fixed_scaling_divides_only_8_bit_images)
{
    sample image, vector;
    sample_create("FC(L)", (cakd_shape){2, 2, 1}, 1, &image);
    sample_create("FC(L)", (cakd_shape){1, 1, 4}, 1, &vector);
    model_fix_scaling(&image.model, CAKD_UINT8);
    model_fix_scaling(&vector.model, CAKD_UINT8);
    assert_true(image.model.scales[3] == 1.0 / 255 && vector.model.scales[3] == 1);
    model_fix_scaling(&image.model, CAKD_FLOAT32);
    assert_true(image.model.scales[3] == 1);
    model_free(&image.model);
    model_free(&vector.model);
}

TEST(learned_scaling_standardises_each_channel)
{
    const double values[] = {1e9,     0.1, 1e9 + 4, 0.1, 1e9,     0.1,
                             1e9 + 4, 0.1, 1e9,     0.1, 1e9 + 4, 0.1};
    cakd_rows rows = {values, CAKD_FLOAT64, 3, 4};
    cakd_error error = {0};
    sample data;
    sample_create("FC(L)", (cakd_shape){1, 2, 2}, 1, &data);
    model_learn_scaling(&data.model, rows, &ENCODER_ALONE, 1);
    encoder_inference *inference = inference_create(&data.model, portable(), &error);
    float codes[LENGTH(values)];
    assert_true(inference_run(inference, 1, rows, codes, NULL, &error));
    for (size_t i = 0; i < LENGTH(values); i++)
        assert_near(codes[i], (double[]){-1, 0, 1, 0}[i % 4], 1e-6, "scaled input", i);
    inference_free(inference);
    model_free(&data.model);
}

static void assert_failed(bool succeeded, cakd_error *error, const char *words)
{
    assert_false(succeeded);
    if (!strstr(error->message, words))
        fail_msg("\"%s\" lacks \"%s\"", error->message, words);
    *error = (cakd_error){0};
}

TEST(bad_rows_and_divergence_end_in_a_message)
{
    cakd_error error = {0};
    double loss = 0;
    sample data;
    sample_create("FC(N) FC(L)", (cakd_shape){1, 1, 2}, 1, &data);
    trainer_settings settings = trainer_defaults();
    encoder_trainer *trainer = trainer_create(&data.model, portable(), &settings, &error);
    encoder_inference *inference = inference_create(&data.model, portable(), &error);
    cakd_rows huge = {(double[]){1e300, 1e300}, CAKD_FLOAT64, 1, 2};
    cakd_rows narrow = {data.rows.values, CAKD_FLOAT32, 1, 1};
    assert_failed(inference_run(inference, 1, huge, NULL, NULL, &error), &error, "not finite");
    assert_failed(inference_run(inference, 1, narrow, NULL, NULL, &error), &error, "takes 2");

    const size_t one[] = {0, 1};
    const struct {
        training_batch batch;
        const char *words;
    } steps[] = {
        {{narrow, data.classes, data.ids, one}, "takes 2"},
        {{data.rows, (uint32_t[]){SAMPLE_CLASSES}, data.ids, one}, "row 1000 has class 3"},
        {{data.rows, data.classes, data.ids, (size_t[]){0, 2}}, "announced as 2"},
        {{data.rows, data.classes, data.ids, (size_t[]){0, 33}}, "takes 1 to 32"},
        {{huge, data.classes, data.ids, one}, "training diverged"},
    };
    for (size_t i = 0; i < LENGTH(steps); i++)
        assert_failed(trainer_step(trainer, &steps[i].batch, &loss, &error), &error,
                      steps[i].words);
    assert_failed(trainer_sync_model(trainer, &error), &error, "layer 1, FC(N), has parameters");

    settings.batch_size = 0;
    assert_failed(trainer_create(&data.model, portable(), &settings, &error), &error, "batch size");
    inference_free(inference);
    trainer_free(trainer);
    model_free(&data.model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_network_learns_to_tell_unseen_lines_apart),
        cmocka_unit_test(running_statistics_move_a_tenth_of_the_way_to_the_batch),
        cmocka_unit_test(dropout_changes_with_the_step_and_the_row_id),
        cmocka_unit_test(fixed_scaling_divides_only_8_bit_images),
        cmocka_unit_test(learned_scaling_standardises_each_channel),
        cmocka_unit_test(bad_rows_and_divergence_end_in_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
