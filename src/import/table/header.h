/** Where a table's header is, if it has one, and where its rows start. */
#ifndef CAKD_HEADER_H
#define CAKD_HEADER_H

#include "import_job.h"
#include "sample.h"

typedef struct {
    const record *names; /**< NULL if there is no header. */
    bool row_names;      /**< As R writes them: the header has no cell for the first column. */
    size_t title_rows;   /**< How many of the sample's rows lie above the table. */
    size_t first_row;    /**< Of data, in the sample; it may be the sample's end. */
} table_header;

/** Refuses a first row that could be either a header or data. */
bool header_find(const import_job *job, const table_sample *sample, table_header *header);

/** Reads `text` as a column's number, which may be negative. */
bool read_column_number(span text, long *column);

/** For a column that may hold any text. Refuses a first row that was taken for data, yet has the
 *  column's only word. */
bool header_check_absent(const import_job *job, const table_sample *sample,
                         const table_header *header, size_t column);

#endif
