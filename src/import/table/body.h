/** Reading the rows of a table whose layout is known. */
#ifndef CAKD_BODY_H
#define CAKD_BODY_H

#include "decimal_mark.h"

/** Reads from where `text` stands to its end. */
bool body_read(import_job *job, text_reader *text, const table_columns *columns, decimal_mark mark);

#endif
