/** Writing the fields of a CSV file. */
#ifndef CAKD_CSV_FIELDS_H
#define CAKD_CSV_FIELDS_H

#include <stdio.h>

/** Control characters and invalid UTF-8 appear as \xNN, and an apostrophe goes before what a
 *  spreadsheet would take for a formula. */
void write_csv_text(FILE *stream, const char *text);

/** With enough digits to read back the same number; nothing for NaN. */
void write_exact_number(FILE *stream, double number);

#endif
