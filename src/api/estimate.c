#include "estimate.h"

#include "encoder_use.h"
#include "footprint.h"
#include "option_checks.h"
#include "row_checks.h"
#include "rows.h"

#include <stdio.h>
#include <stdlib.h>

enum { GLANCE_BYTES = 1 << 16 };

/* Loading narrows the values, and each rank's first rows show how far. */
static cakd_type likely_type(const cakd_data *data, cakd_error *error)
{
    cakd_rows first = {data->arrays.rows.values, data->shape.type, 0, data->shape.dim};
    first.count = min_size(divide_up(GLANCE_BYTES, max_size(row_bytes(first), 1)), data->count);
    void *values = NULL;
    if (!data_files(data))
        first.type = data->arrays.rows.type;
    else if ((first.values = values = allocate(first.count, row_bytes(first), error)) &&
             first.count > 0)
        source_read_rows(&data->files, data->first, first.count, values, error);
    cakd_type own = ok(error) ? narrowest_type(first) : CAKD_UINT8;
    free(values);
    return (cakd_type)team_max(&data->context->ranks, own);
}

static cakd_rows stored_shape(cakd_rows given, const cakd_build_options *options)
{
    const cakd_encoding *encoding = &options->encoding;
    if (encoding->encoder)
        given.dim = encoding->encoder->trained.model.network.code_size;
    else if (encoding->train.net)
        given.dim = encoding->train.code_size ? encoding->train.code_size : DEFAULT_CODE_SIZE;
    bool fractional = options->metric.kind == CAKD_COSINE || options->scale != CAKD_SCALE_NONE;
    if (encodes(encoding) || (fractional && given.type == CAKD_UINT8))
        given.type = CAKD_FLOAT32;
    return given;
}

static build_input input_of(const cakd_data *data, const cakd_build_options *options,
                            cakd_error *error)
{
    cakd_rows given = {NULL, likely_type(data, error), data->shape.rows, data->shape.dim};
    return (build_input){given, stored_shape(given, options), !data_files(data),
                         data->shape.labels != CAKD_LABELS_NONE,
                         data->shape.groups != CAKD_LABELS_NONE};
}

bool check_build_fits(const cakd_data *data, const cakd_build_options *options, cakd_error *error)
{
    const team *ranks = &data->context->ranks;
    build_input input = input_of(data, options, error);
    char work[sizeof error->message / 2];
    snprintf(work, sizeof work, "%s: building", rows_name(data_files(data)));
    return team_agree(ranks, error) &&
           footprint_check(ranks, footprint_of_build(ranks, &input, options), work, error);
}

cakd_status cakd_data_estimate(const cakd_data *data, const cakd_build_options *options,
                               cakd_estimate *estimate, cakd_error *error)
{
    const team *ranks = &data->context->ranks;
    cakd_build_options settings = options ? *options : (cakd_build_options){0};
    cakd_error outcome = {0};
    check_build_options(&settings, &outcome);
    if (team_agree(ranks, &outcome)) {
        build_input input = input_of(data, &settings, &outcome);
        *estimate = (cakd_estimate){
            .rows = data->shape.rows, .dim = input.stored.dim, .type = input.stored.type};
        footprint_compare(ranks, footprint_of_build(ranks, &input, &settings), estimate);
    }
    team_share_error(ranks, &outcome);
    return hand_over(&outcome, error);
}
