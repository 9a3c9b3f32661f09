#include "command.h"
#include "describe.h"
#include "readable.h"

static void describe_shape(json_t *result, const cakd_generate_options *options)
{
    put_integer(result, "dim", options->dim);
    put_choice(result, "type", CAKD_CHOICE_TYPE, options->as_bytes ? CAKD_UINT8 : CAKD_FLOAT32);
    put_integer(result, "intrinsic_dim", options->intrinsic_dim);
    put_integer(result, "classes", options->classes);
    put_integer(result, "clusters", options->clusters);
    put_real(result, "overlap", options->overlap);
    put_integer(result, "seed", options->seed);
}

static cakd_status run_generate(cakd_context *context, const request *asked, json_t *result,
                                cakd_error *error)
{
    enum { DEFAULT_ROWS = 100000 };
    const cakd_files *files = &asked->files;
    uint64_t count = files->has_end_row ? files->end_row - files->first_row : DEFAULT_ROWS;
    cakd_generate_options options = cakd_generate_options_resolve(asked->generate);
    cakd_report report = {0};
    if (files->path_count > 0)
        refuse(error, "%s: generate reads no file; use cakd generate %s", files->paths[0],
               generate_command.arguments);
    else if (cakd_data_generate(context, &options, files->first_row, count, asked->output, &report,
                                error) == CAKD_OK) {
        put_text(result, "output", asked->output);
        describe_shape(result, &options);
        put_integer(result, "first_row", files->first_row);
        describe_run(result, context, &report);
    }
    return error->status;
}

const command generate_command = {
    .name = "generate",
    .bit = GENERATE,
    .arguments = "-o DATA",
    .summary = "Write labelled, overlapping clusters of any size. A row depends only on its "
               "number, the seed and the shape, so later rows serve as held-out queries.",
    .example = "mpirun -n 2 cakd generate --rows 1000000 -o million.h5",
    .needs_output = true,
    .run = run_generate,
    .print = table_print,
};
