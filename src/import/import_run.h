/** The two halves of an import. The input is read once, so it may be a pipe, and what it holds
 * waits on disk until its size and narrowest type are known. */
#ifndef CAKD_IMPORT_RUN_H
#define CAKD_IMPORT_RUN_H

#include "import_job.h"

/** Reads and checks everything, and fills the job's shape and summary. */
bool import_read(import_job *job);

/** Does nothing after a failure. */
bool import_write(import_job *job, output_file *output);

/** Takes the next `count` rows of the file's array number `array`. */
typedef void rows_taker(void *user, size_t array, uint64_t first, size_t count, const void *values);

/** Hands over all that import_read has read, as import_write stores it. */
bool import_deliver(import_job *job, rows_taker *take, void *user);

#endif
