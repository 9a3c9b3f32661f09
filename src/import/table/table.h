/** CSV, TSV and other delimited text. A build without libcsv has left_out.c behind this header. */
#ifndef CAKD_TABLE_IMPORT_H
#define CAKD_TABLE_IMPORT_H

#include "import_job.h"
#include "text_reader.h"

#define DELIMITERS "\t ,;|!#$%&*/:@^_~"

/** Leaves alone a key whose option names a file and not a column. */
bool table_read(import_job *job, text_reader *text);

/** Writes the likeliest value for --labels. False if the text is no table of numbers. */
bool table_guess_labels(text_reader *text, char *column, size_t size);

#endif
