#include "body.h"

typedef struct {
    import_job *job;
    text_reader *text;
    const table_columns *columns;
    decimal_mark mark;
    span keys[KEY_COUNT]; /* Of the row in hand. */
    uint64_t first_total_row;
    uint64_t total_line;
} body_reader;

/* False if the cell should be a key and cannot be. */
static bool take_text(body_reader *reader, size_t column, span cell)
{
    static const char *const totals[] = {"total", "totals", "total:", "grand total",
                                         "sum",   "summe",  "gesamt", NULL};
    /* Only the last row matters, and the first ones, which may show the word to be a class. */
    enum { EARLY_ROWS = 10000, LAST_BYTES = 256 };
    const text_reader *text = reader->text;
    bool watched =
        reader->job->shape.rows < EARLY_ROWS || text->ended || text->end - text->next < LAST_BYTES;
    if (watched && !reader->total_line && span_is_among(cell, totals)) {
        reader->first_total_row = reader->job->shape.rows;
        reader->total_line = reader->text->line;
    }
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (reader->columns->keys[key] == column) {
            reader->keys[key] = cell;
            if (key_fault(cell))
                return false;
        }
    return true;
}

/* `features` counts those of the row that have been taken. */
static cell_verdict take_cell(body_reader *reader, size_t column, span cell, size_t *features)
{
    column_role role = reader->columns->roles[column];
    if (role != COLUMN_FEATURE)
        return (role == COLUMN_TEXT ? take_text(reader, column, cell) : cell.length == 0)
                   ? CELL_TAKEN
                   : CELL_FAULTY;
    number read;
    cell_verdict verdict = mark_read_cell(&reader->mark, cell, &read);
    if (verdict == CELL_TAKEN)
        values_put(&reader->job->values, (*features)++, read);
    return verdict;
}

static void finish_row(body_reader *reader, uint64_t line)
{
    import_job *job = reader->job;
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (reader->columns->keys[key] != NO_COLUMN) {
            job->keys[key].mark = reader->mark.style.mark == ',' ? ',' : '.';
            keys_add(&job->keys[key], reader->keys[key], line);
        }
    values_commit(&job->values, reader->columns->features);
    job->shape.rows++;
}

/* Takes a cell that has no quotes, or one pair around all of it, and moves past its delimiter. */
static bool cut_plain_cell(const char **next, char delimiter, span *cell)
{
    const char *start = *next;
    while (*start == ' ')
        start++;
    bool quoted = *start == '"';
    const char *end = quoted ? scan_to(start + 1, '"', '"') : scan_to(start, '"', delimiter);
    if (quoted != (*end == '"') || (end[quoted] != delimiter && end[quoted] != '\n'))
        return false;
    *cell = span_trim(span_between(start + quoted, end));
    *next = end + quoted + 1;
    return cell->length > 0 || delimiter != ' ';
}

/* Nearly every row is plain cells on one line, and is read here in place, several times faster than
 * through libcsv. Any other row, and any faulty one, is left to read_record. */
static bool read_plain_row(body_reader *reader, span line, double *values)
{
    const table_columns *columns = reader->columns;
    char delimiter = reader->mark.delimiter;
    number_style style = reader->mark.style;
    if (style.mark == delimiter)
        style.mark = NO_MARK;
    const char *next = line.text;
    size_t features = 0;
    for (size_t column = 0; column < columns->count;) {
        if (next > span_end(line))
            return false;
        size_t run = columns->runs[column];
        size_t taken = run ? number_scan_run(&next, delimiter, style, run, values + features) : 0;
        features += taken;
        column += taken;
        span cell;
        if (taken == 0 && (!cut_plain_cell(&next, delimiter, &cell) ||
                           take_cell(reader, column++, cell, &features) != CELL_TAKEN))
            return false;
    }
    while (next < span_end(line) && (*next == delimiter || *next == ' '))
        next++;
    return next >= span_end(line);
}

/* A fault in the first row may mean that the table starts later. */
static const char *first_row_advice(const body_reader *reader)
{
    if (reader->job->shape.rows > 0)
        return "";
    return reader->job->names.view.count > 0
               ? "; if the header is not the line above, --skip passes over those before it"
               : "; if this line is a header or a title, give --header or --skip";
}

static void describe_fault(const body_reader *reader, size_t column, span cell,
                           cell_verdict verdict, char *text, size_t size)
{
    column_role role = reader->columns->roles[column];
    if (role == COLUMN_TEXT || !span_is_text(cell))
        snprintf(text, size, "the value %s", key_fault(cell));
    else if (role == COLUMN_UNNAMED)
        snprintf(text, size, "it has a value but no name; name it, or give --drop %zu", column);
    else if (verdict == CELL_AMBIGUOUS)
        snprintf(text, size,
                 "in \"%.*s\", the sign could mark decimals or thousands; name the "
                 "decimal mark with --decimal . or --decimal ,",
                 SHOWN(cell));
    else if (is_missing(cell))
        snprintf(text, size, "the value is missing%s%.*s%s", cell.length ? " (" : "", SHOWN(cell),
                 cell.length ? ")" : "");
    else if (is_number(cell))
        snprintf(text, size,
                 "\"%.*s\" does not have the table's decimal mark, \"%c\"; --decimal sets it",
                 SHOWN(cell), reader->mark.style.mark);
    else if (reader->job->shape.rows > 0)
        snprintf(text, size, "\"%.*s\" is not a finite number", SHOWN(cell));
    else
        snprintf(text, size, "\"%.*s\" is not a finite number; --drop %zu leaves the column out%s",
                 SHOWN(cell), column, first_row_advice(reader));
}

static bool refuse_cell(const body_reader *reader, const record *row, size_t column,
                        cell_verdict verdict)
{
    char fault[400];
    describe_fault(reader, column, record_cell(row, column), verdict, fault, sizeof fault);
    span name = reader->columns->names[column];
    return FAIL(reader->job->error, "%s: line %" PRIu64 ", column %zu%s%.*s%s: %s",
                reader->text->name, row->line, column, name.length ? " (" : "", SHOWN(name),
                name.length ? ")" : "", fault);
}

static bool read_record(body_reader *reader, const record *row)
{
    size_t width = reader->columns->count;
    if (row->count > width || row->written_count < width)
        return FAIL(reader->job->error,
                    "%s: line %" PRIu64 " has %zu cells, but the table has %zu columns%s",
                    reader->text->name, row->line,
                    row->count > width ? row->count : row->written_count, width,
                    first_row_advice(reader));
    size_t features = 0;
    for (size_t column = 0; column < width; column++) {
        cell_verdict verdict = take_cell(reader, column, record_cell(row, column), &features);
        if (verdict != CELL_TAKEN)
            return refuse_cell(reader, row, column, verdict);
    }
    return true;
}

/* A class of that name would have come before the last row. */
static void check_totals(const body_reader *reader)
{
    const import_job *job = reader->job;
    if (reader->total_line && reader->first_total_row >= 2 &&
        reader->first_total_row + 1 == job->shape.rows && !job->options.head)
        FAIL(job->error,
             "%s: line %" PRIu64 " looks like a row of totals; --head %" PRIu64
             " leaves it out, and --head %" PRIu64 " keeps it",
             reader->text->name, reader->total_line, reader->first_total_row, job->shape.rows);
}

bool body_read(import_job *job, text_reader *text, const table_columns *columns, decimal_mark mark)
{
    body_reader reader = {.job = job, .text = text, .columns = columns, .mark = mark};
    record_reader records;
    records_open(&records, text, mark.delimiter);
    double *values = NULL;
    for (span line; job->shape.rows < import_row_limit(job) && text_next_line(text, &line) &&
                    (values = values_room(&job->values, columns->features));) {
        uint64_t first_line = text->line;
        const record *row = NULL;
        if (read_plain_row(&reader, line, values) ||
            ((row = records_parse(&records, line)) && row->count > 0 && read_record(&reader, row)))
            finish_row(&reader, first_line);
    }
    records_close(&records);
    check_totals(&reader);
    if (reader.mark.assumed && reader.mark.style.mark == ',')
        import_note(job, "commas are taken for decimal marks; --decimal . reads them as thousands");
    return ok(job->error);
}
