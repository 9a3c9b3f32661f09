/** The distinct labels of an import. */
#ifndef CAKD_IMPORT_CLASSES_H
#define CAKD_IMPORT_CLASSES_H

#include "import_job.h"

/** Counts them, and refuses too many, or two that differ only in case, accents or a final period.
 */
bool classes_check(import_job *job);

#endif
