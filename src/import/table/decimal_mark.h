/** Whether a table writes 1.5 or 1,5, and so what 1,234 and 1.234 mean in it. */
#ifndef CAKD_DECIMAL_MARK_H
#define CAKD_DECIMAL_MARK_H

#include "columns.h"

typedef struct {
    number_style style; /**< Its mark is NO_MARK until a cell or an option settles it. */
    char delimiter;
    bool assumed; /**< From custom: no cell has proved it. */
    /** Some column has both 1.234 and 56, so that sign may well stand between thousands. */
    bool uneven;
} decimal_mark;

decimal_mark mark_from_sample(const import_job *job, const table_sample *sample,
                              const table_header *header, const table_columns *columns);

typedef enum { CELL_TAKEN, CELL_AMBIGUOUS, CELL_FAULTY } cell_verdict;

/** Reads a cell that is padded as number_scan needs. It may settle the mark. */
cell_verdict mark_read_cell(decimal_mark *mark, span cell, number *read);

#endif
