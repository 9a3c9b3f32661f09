/** Labels, ids or groups that come in a file of their own. */
#ifndef CAKD_KEY_FILE_H
#define CAKD_KEY_FILE_H

#include "import_job.h"

/** Reads the file that the options name for `key`: an array, or text with one value a line. It must
 *  have a value for each of the job's rows. */
bool key_file_read(import_job *job, row_key key);

#endif
