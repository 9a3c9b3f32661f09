/* An input is "HEIGHT WIDTH CHANNELS CODE_SIZE CLASSES NETWORK", and any of it may be missing. */
#include "encoder_network.h"
#include "fuzz.h"

#include <string.h>

static size_t take_size(char **text, size_t usual)
{
    char *start = *text;
    size_t value = strtoul(start, text, 10);
    return *text == start ? usual : value;
}

static void check_limits(const encoder_network *network)
{
    REQUIRE(network->layer_count >= 1 && network->layer_count <= NETWORK_MAX_LAYERS);
    REQUIRE(network->code_size >= 1 && network->code_size <= NETWORK_MAX_CODE);
    size_t parameters = 0;
    for (size_t i = 0; i < network->layer_count; i++) {
        const network_layer *layer = &network->layers[i];
        REQUIRE(image_values(layer->out) >= 1 && image_values(layer->out) <= NETWORK_MAX_VALUES);
        REQUIRE(layer->drop_rate >= 0 && layer->drop_rate < 1);
        REQUIRE(layer->first_parameter == parameters);
        REQUIRE(layer->parameters <= NETWORK_MAX_PARAMETERS - parameters);
        parameters += layer->parameters;
    }
    REQUIRE(parameters == network->parameter_count);
}

/* An encoder file keeps only the spelled-out text, so that must give the same network. */
static void check_round_trip(network_request request, const encoder_network *network)
{
    static encoder_network again;
    cakd_error error = {0};
    request.notation = network->notation;
    REQUIRE(network_plan(&request, &again, &error));
    REQUIRE(again.layer_count == network->layer_count && again.code_size == network->code_size);
    REQUIRE(again.parameter_count == network->parameter_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = strndup((const char *)data, size);
    REQUIRE(input);
    char *text = input;
    network_request request;
    request.input.height = take_size(&text, 28);
    request.input.width = take_size(&text, 28);
    request.input.channels = take_size(&text, 1);
    request.code_size = take_size(&text, 128);
    request.classes = take_size(&text, 10);
    request.notation = text + (*text == ' ');

    static encoder_network network;
    cakd_error error = {0};
    if (network_plan(&request, &network, &error)) {
        check_limits(&network);
        check_round_trip(request, &network);
    } else {
        REQUIRE(error.status == CAKD_BAD_CALL && error.message[0]);
    }
    free(input);
    return 0;
}
