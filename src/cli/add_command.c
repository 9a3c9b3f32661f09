#include "command.h"
#include "describe.h"
#include "readable.h"

static cakd_status run_add(cakd_context *context, const request *asked, json_t *result,
                           cakd_error *error)
{
    cakd_data *data = NULL;
    cakd_index *index = NULL;
    cakd_report report = {0};
    if (cakd_data_open(context, &asked->files, &data, error) == CAKD_OK &&
        cakd_index_add_to_file(asked->model, data, &index, &report, error) == CAKD_OK) {
        put_text(result, "output", asked->model);
        put_integer(result, "added_rows", report.added_rows);
        put_integer(result, "first_added_id", report.first_added_id);
        describe_index(result, index);
        describe_run(result, context, &report);
    }
    cakd_index_free(index);
    cakd_data_free(data);
    return error->status;
}

const command add_command = {
    .name = "add",
    .bit = ADD,
    .arguments = "INDEX DATA...",
    .summary = "Add rows to an index, in place. Their ids continue from its highest.",
    .example = "cakd add letter.cakd data/letter.h5 --rows 16000:",
    .takes_model = true,
    .needs_files = true,
    .run = run_add,
    .print = table_print,
};
