#include "import_job.h"

#include <stdarg.h>

import_job import_begin(const team *ranks, const char *input, const cakd_import_options *options,
                        const char *output, cakd_error *error)
{
    import_job job = {.ranks = ranks,
                      .input = input,
                      .output = output,
                      .options = options ? *options : (cakd_import_options){0},
                      .error = error,
                      .values = values_begin(output, error),
                      .columns.output = output};
    for (size_t key = 0; key < KEY_COUNT; key++)
        job.keys[key] = keys_begin(output, error);
    job.keys[KEY_LABELS].plus_is_sign = true;
    return job;
}

void import_end(import_job *job)
{
    values_free(&job->values);
    spool_free(&job->columns);
    for (size_t key = 0; key < KEY_COUNT; key++)
        keys_free(&job->keys[key]);
    label_list_free(&job->names);
}

void import_note(import_job *job, const char *format, ...)
{
    cakd_import_summary *summary = &job->summary;
    if (summary->note_count == CAKD_MAX_NOTES)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(summary->notes[summary->note_count++], sizeof *summary->notes, format, arguments);
    va_end(arguments);
}

bool check_feature_count(const import_job *job, size_t count)
{
    if (count < 1 || count > CAKD_MAX_DIM)
        FAIL(job->error, "%s: its rows have %zu features; cakd takes 1 to %zu", job->input, count,
             CAKD_MAX_DIM);
    return ok(job->error);
}

const char *key_source(const cakd_import_options *options, row_key key)
{
    return key == KEY_LABELS ? options->labels : key == KEY_IDS ? options->ids : options->groups;
}

const char *key_option(row_key key)
{
    return key == KEY_LABELS ? "--labels" : key == KEY_IDS ? "--ids" : "--groups";
}
