/** What becomes of each column of a table. */
#ifndef CAKD_COLUMNS_H
#define CAKD_COLUMNS_H

#include "header.h"

typedef enum {
    COLUMN_FEATURE,
    COLUMN_TEXT,   /**< A key, or left out. */
    COLUMN_UNNAMED /**< Must be empty. */
} column_role;

#define NO_COLUMN SIZE_MAX

typedef struct {
    size_t count;
    span *names; /**< All empty if there is no header. They last as long as the sample. */
    column_role *roles;
    size_t *runs;           /**< By column: how many features in a row start there. */
    size_t keys[KEY_COUNT]; /**< The column of each, or NO_COLUMN. */
    size_t features;
} table_columns;

/** Fills `count` and `names`. The columns' memory is the sample's. */
bool columns_name(table_columns *columns, table_sample *sample, const table_header *header,
                  cakd_error *error);

/** Fills the rest as the options say, and gives the job its feature names and notes. */
bool columns_assign(table_columns *columns, import_job *job, const table_sample *sample,
                    const table_header *header);

/** Writes the name, or else the number, of the column that is likeliest to hold labels. */
void columns_guess_labels(const table_columns *columns, const table_sample *sample, char *text,
                          size_t size);

#endif
