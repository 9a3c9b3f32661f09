/** The binary formats. */
#ifndef CAKD_ARRAY_READER_H
#define CAKD_ARRAY_READER_H

#include "formats.h"
#include "import_job.h"

bool array_read_features(import_job *job, input_file *file);

/** Reads an array with one whole number or string a row. */
bool array_read_keys(import_job *job, input_file *file, row_key key);

#endif
