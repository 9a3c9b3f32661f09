#include "decimal_mark.h"

enum { EITHER = '?' };

static bool has(span cell, char sign)
{
    return memchr(cell.text, sign, cell.length) != NULL;
}

/* The mark that a cell needs; EITHER if it is a different number under each; or NO_MARK. */
static char evidence(span cell)
{
    if (!has(cell, '.') && !has(cell, ','))
        return NO_MARK;
    number read;
    bool point = number_parse(cell, (number_style){'.', true}, &read);
    bool comma = number_parse(cell, (number_style){',', true}, &read);
    return (char)(point && comma ? EITHER : point ? '.' : comma ? ',' : NO_MARK);
}

decimal_mark mark_from_sample(const import_job *job, const table_sample *sample,
                              const table_header *header, const table_columns *columns)
{
    decimal_mark mark = {.style = {job->options.decimal, job->options.full_precision},
                         .delimiter = sample->delimiter};
    for (size_t column = 0; column < columns->count && !mark.style.mark; column++) {
        bool with_sign = false;
        bool without = false;
        for (size_t row = header->first_row;
             columns->roles[column] == COLUMN_FEATURE && row < sample->count && !mark.style.mark;
             row++) {
            char needed = evidence(record_cell(&sample->rows[row], column));
            with_sign |= needed == EITHER;
            without |= needed == NO_MARK;
            if (needed == '.' || needed == ',')
                mark.style.mark = needed;
        }
        mark.uneven |= with_sign && without;
    }
    if (!mark.style.mark)
        mark.style.mark = NO_MARK;
    return mark;
}

/* Semicolons go with decimal commas, and the other delimiters with points. */
static bool settle(decimal_mark *mark, span cell)
{
    char needed = evidence(cell);
    if (needed != EITHER) {
        mark->style.mark = needed;
        return true;
    }
    char customary = mark->delimiter == ';' ? ',' : '.';
    if (!has(cell, customary) || (mark->uneven && mark->delimiter != ','))
        return false;
    mark->style.mark = customary;
    mark->assumed = true;
    return true;
}

cell_verdict mark_read_cell(decimal_mark *mark, span cell, number *read)
{
    if (cell.length > 0 && number_scan(cell.text, mark->style, read) == span_end(cell))
        return CELL_TAKEN;
    if (mark->style.mark == NO_MARK && !settle(mark, cell))
        return CELL_AMBIGUOUS;
    if (mark->assumed && evidence(cell) == EITHER && !has(cell, mark->style.mark))
        return CELL_AMBIGUOUS;
    return number_parse(cell, mark->style, read) ? CELL_TAKEN : CELL_FAULTY;
}
