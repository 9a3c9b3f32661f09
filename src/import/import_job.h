/** One import: what was asked, and what the reader of its format has found. */
#ifndef CAKD_IMPORT_JOB_H
#define CAKD_IMPORT_JOB_H

#include "data_file.h"
#include "key_column.h"
#include "value_store.h"

#include <cakd/import_types.h>

typedef struct {
    const team *ranks; /**< Of one rank. May be NULL until the output is written. */
    const char *input;
    const char *output;
    cakd_import_options options;
    cakd_error *error;

    data_shape shape;
    value_store values;
    bool sparse;
    spool columns; /**< If sparse, for each row: a uint32 count, and the LIBSVM index of each value.
                    */
    key_column keys[KEY_COUNT];
    label_list names;
    cakd_import_summary summary;
} import_job;

/** `options` may be NULL. import_end must follow. */
import_job import_begin(const team *ranks, const char *input, const cakd_import_options *options,
                        const char *output, cakd_error *error);

/** Leaves only the summary. */
void import_end(import_job *job);

/** Tells the user of something that was left out or assumed. */
void import_note(import_job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

/** Refuses rows without features, or with too many. False after any earlier failure too. */
bool check_feature_count(const import_job *job, size_t count);

/** The column or file that the user named for `key`, or NULL. */
const char *key_source(const cakd_import_options *options, row_key key);

/** The file that its values came from. */
static inline const char *key_origin(const import_job *job, row_key key)
{
    return job->keys[key].own_file ? key_source(&job->options, key) : job->input;
}

/** The option that names it. */
const char *key_option(row_key key);

/** How many rows to read at most. */
static inline uint64_t import_row_limit(const import_job *job)
{
    return job->options.head ? job->options.head : UINT64_MAX;
}

#endif
