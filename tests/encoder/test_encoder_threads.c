/* The number of threads changes no bit of training or of codes. */
#include "encoder_inference.h"
#include "samples.h"
#include "testing.h"

enum { ROWS = 37, STEPS = 2 };

/* Each is large enough to be shared, and ragged so that runs end within a vector. */
static const struct {
    const char *notation;
    cakd_shape input;
} networks[] = {
    {"FC(301) BatchNorm FC(250) Drop(0.2) FC(N) FC(L)", {1, 1, 323}},
    {"Conv(19,3) Conv(37,3) MaxPool(2) Drop(0.25) FC(N) FC(L)", {13, 12, 2}},
    {"Conv(17,3,same) UpSamp(2) Drop(0.4) Conv(21,5,same) MaxPool(3) Conv(40,2) FC(N) FC(L)",
     {5, 4, 3}},
};

static void train_and_encode(size_t network, const encoder_ops *ops, size_t threads, sample *data,
                             float *codes)
{
    cakd_error error = {0};
    sample_create(networks[network].notation, networks[network].input, ROWS, data);
    model_learn_scaling(&data->model, data->rows, &ENCODER_ALONE, threads);
    sample_train_on(threads, data, ops, STEPS);
    encoder_inference *inference = inference_create(&data->model, ops, &error);
    assert_true(inference_run(inference, threads, data->rows, codes, NULL, &error));
    inference_free(inference);
}

TEST(any_number_of_threads_gives_the_bits_of_one)
{
    static const size_t thread_counts[] = {2, 3, 7};
    FOR_EACH_TABLE(ops)
    for (size_t network = 0; network < LENGTH(networks); network++) {
        sample alone;
        float expected[ROWS * SAMPLE_CODE];
        train_and_encode(network, ops, 1, &alone, expected);
        for (size_t i = 0; i < LENGTH(thread_counts); i++) {
            sample shared;
            float codes[ROWS * SAMPLE_CODE];
            train_and_encode(network, ops, thread_counts[i], &shared, codes);
            assert_memory_equal(shared.model.parameters, alone.model.parameters,
                                alone.model.network.parameter_count * sizeof(float));
            assert_memory_equal(codes, expected, sizeof codes);
            model_free(&shared.model);
        }
        model_free(&alone.model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_threads_gives_the_bits_of_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
