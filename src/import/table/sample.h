/** The first rows of a table, from which its layout is told. */
#ifndef CAKD_SAMPLE_H
#define CAKD_SAMPLE_H

#include "records.h"

typedef struct {
    char delimiter;
    record *rows; /**< None is blank. */
    size_t count;
    size_t width;  /**< The usual number of cells in a row that has numbers. */
    bool *numeric; /**< By column: such rows usually have a number there. */
    bool has_numbers;
    arena memory;
} table_sample;

/** Takes Excel's sep= line from `text`, and no other. `delimiter` may be 0, to find it. A sample
 *  has at least one row. sample_free must follow, even after failure. */
bool sample_take(table_sample *sample, text_reader *text, char delimiter);
void sample_free(table_sample *sample);

size_t count_numbers(const record *row);

/** Whether `column` goes up by one from each row to the next, from the sample's row `first` on. */
bool sample_counts_rows(const table_sample *sample, size_t first, size_t column);

#endif
