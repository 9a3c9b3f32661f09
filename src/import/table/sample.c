#include "sample.h"

#include "number_text.h"
#include "table.h"

size_t count_numbers(const record *row)
{
    size_t count = 0;
    for (size_t column = 0; column < row->count; column++)
        count += is_number(row->cells[column]);
    return count;
}

static void keep_row(table_sample *sample, const record *row, cakd_error *error)
{
    const char *first = row->cells[0].text;
    size_t bytes = (size_t)(span_end(row->cells[row->count - 1]) - first);
    span *cells = arena_take(&sample->memory, 1,
                             row->count * sizeof *cells + bytes + 1 + NUMBER_PADDING, error);
    if (!cells)
        return;
    const char *copy = memcpy(cells + row->count, first, bytes);
    for (size_t i = 0; i < row->count; i++)
        cells[i] = (span){copy + (row->cells[i].text - first), row->cells[i].length};
    sample->rows[sample->count] = *row;
    sample->rows[sample->count++].cells = cells;
}

/* A row that cannot be parsed only ends the sample: it may be cut by the end of the preview. */
static table_sample split(text_reader preview, char delimiter, cakd_error *stop)
{
    cakd_error *error = preview.error;
    table_sample sample = {.delimiter = delimiter};
    size_t lines = 0;
    span line;
    for (text_reader counter = preview; text_next_line(&counter, &line);)
        lines++;
    TAKE(&sample.memory, sample.rows, lines, error);
    preview.error = stop;
    record_reader reader;
    records_open(&reader, &preview, delimiter);
    for (const record *row;
         ok(error) && text_next_line(&preview, &line) && (row = records_parse(&reader, line));)
        if (row->count > 0)
            keep_row(&sample, row, error);
    records_close(&reader);
    return sample;
}

/* The right delimiter leaves the most digits inside numbers. If there are none, it makes the most
 * cells. */
static double merit(const table_sample *sample)
{
    size_t digits = 0;
    size_t cells = 0;
    for (const record *row = sample->rows; row < sample->rows + sample->count; row++)
        for (size_t column = 0; row->written_count > 1 && column < row->count; column++) {
            span cell = row->cells[column];
            for (size_t i = is_number(cell) ? 0 : cell.length; i < cell.length; i++)
                digits += is_digit(cell.text[i]);
            cells += sample->delimiter != ' ';
        }
    return digits > 0 ? (double)digits : 1 - 1 / (1.0 + (double)cells);
}

static char find_delimiter(text_reader preview)
{
    char best = ',';
    double best_merit = 0;
    /* On a tie the earlier wins: 1,5;2 has a decimal comma. */
    for (const char *next = "\t;|, "; *next; next++) {
        if (!memchr((const char *)preview.text.data + preview.next, *next,
                    preview.end - preview.next))
            continue;
        table_sample trial = split(preview, *next, &(cakd_error){0});
        double trial_merit = trial.count > 0 ? merit(&trial) : 0;
        if (trial_merit > best_merit) {
            best = *next;
            best_merit = trial_merit;
        }
        sample_free(&trial);
    }
    return best;
}

/* 0 if the text has no sep= line. */
static char take_declared_delimiter(text_reader *text)
{
    text_reader preview = text_preview(text);
    span line;
    if (!text_next_line(&preview, &line))
        return 0;
    span_skip(&line, "\"");
    if (!span_skip(&line, "sep=") || line.length == 0 || !strchr(DELIMITERS, *line.text))
        return 0;
    char declared = *line.text;
    text_next_line(text, &line);
    return declared;
}

static void profile(table_sample *sample, cakd_error *error)
{
    bool *counted = NULL;
    if (!TAKE(&sample->memory, counted, sample->count, error))
        return;
    for (size_t i = 0; i < sample->count; i++)
        sample->has_numbers |= counted[i] = count_numbers(&sample->rows[i]) > 0;
    size_t most = 0;
    for (size_t i = 0; i < sample->count; i++) {
        size_t width = sample->rows[i].count;
        size_t alike = 0;
        for (size_t j = 0; width != sample->width && j < sample->count; j++)
            alike += sample->rows[j].count == width && counted[j] == sample->has_numbers;
        if (alike > most || (alike == most && alike > 0 && width > sample->width)) {
            most = alike;
            sample->width = width;
        }
    }
    TAKE(&sample->memory, sample->numeric, sample->width, error);
    for (size_t column = 0; sample->numeric && column < sample->width; column++) {
        size_t numbers = 0;
        for (const record *row = sample->rows; row < sample->rows + sample->count; row++)
            numbers += row->count == sample->width && is_number(row->cells[column]);
        sample->numeric[column] = 2 * numbers >= most;
    }
}

bool sample_take(table_sample *sample, text_reader *text, char delimiter)
{
    char declared = take_declared_delimiter(text);
    text_reader preview = text_preview(text);
    if (!delimiter)
        delimiter = declared;
    if (!delimiter)
        delimiter = find_delimiter(preview);
    cakd_error stop = {0};
    *sample = split(preview, delimiter, &stop);
    if (sample->count == 0)
        return ok(&stop) ? FAIL(text->error, "%s: there is no table in its first lines", text->name)
                         : FAIL(text->error, "%s", stop.message);
    profile(sample, text->error);
    return ok(text->error);
}

void sample_free(table_sample *sample)
{
    arena_free(&sample->memory);
}

bool sample_counts_rows(const table_sample *sample, size_t first, size_t column)
{
    double previous = 0;
    for (size_t i = first; i < sample->count; i++) {
        number read;
        if (!number_parse(record_cell(&sample->rows[i], column), (number_style){NO_MARK, true},
                          &read) ||
            (i > first && read.value != previous + 1))
            return false;
        previous = read.value;
    }
    return true;
}
