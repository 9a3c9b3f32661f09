#include "key_file.h"

#include "array_reader.h"
#include "column_words.h"

#include <unistd.h>

/* pandas and R write an unnamed column of row numbers before the values. */
static bool skip_index_name(span *line)
{
    return span_skip(line, ",") || span_skip(line, "\"\",");
}

/* Turns each pair of quotes into one. False if a quote stands alone. */
static bool undouble_quotes(span *value, char *room)
{
    char *end = room;
    for (span rest = *value; rest.length > 0 && end - room <= (long)CAKD_MAX_LABEL_BYTES;) {
        bool quote = span_skip(&rest, "\"");
        if (quote && !span_starts_with(rest, "\""))
            return false;
        *end++ = *rest.text++;
        rest.length--;
    }
    *value = span_between(room, end);
    return true;
}

enum { VALUE_ROOM = CAKD_MAX_LABEL_BYTES + 1 + KEY_PADDING };

static bool take_value(text_reader *text, span line, bool indexed, char room[VALUE_ROOM],
                       span *value)
{
    const char *comma = indexed ? memchr(line.text, ',', line.length) : NULL;
    *value = span_trim(comma ? span_between(comma + 1, span_end(line)) : line);
    while (value->length > 0 && (span_end(*value)[-1] == ',' || span_end(*value)[-1] == ';'))
        value->length--;
    bool quoted = value->length > 1 && *value->text == '"' && span_end(*value)[-1] == '"';
    if (quoted)
        *value = span_trim((span){value->text + 1, value->length - 2});
    bool single = !quoted || undouble_quotes(value, room);
    for (const char *next = quoted ? "" : "\",;\t"; *next; next++)
        single &= !memchr(value->text, *next, value->length);
    if (!single)
        return FAIL_AT_LINE(text, " has more than the one value that it should: %.*s", SHOWN(line));
    const char *fault = key_fault(*value);
    return !fault || FAIL_AT_LINE(text, ": the value %s", fault);
}

/* Only the number of lines tells whether the first is a header, so they wait, as text, until that
 * is known. */
typedef struct {
    key_column values;
    bool indexed;
    uint64_t first_gap_line;
} key_lines;

static void read_lines(text_reader *text, key_lines *lines)
{
    char room[VALUE_ROOM] = "";
    for (span line, value; text_next_line(text, &line);) {
        if (span_trim(line).length == 0)
            continue;
        if (lines->values.count == 0 && !lines->indexed && skip_index_name(&line))
            lines->indexed = true;
        else if (take_value(text, line, lines->indexed, room, &value) &&
                 keys_add(&lines->values, value, text->line) && !lines->first_gap_line &&
                 is_missing(value))
            lines->first_gap_line = text->line;
    }
}

/* A header is a word that does not come again. Without a line to spare, it must also be a usual
 * name or stand above nothing but numbers. */
static bool starts_with_header(key_column *lines, bool spare_line, label_list *list)
{
    char room[CAKD_MAX_LABEL_BYTES];
    span first = {room, 0};
    uint64_t occurrences = 0;
    uint64_t words = 0;
    for (keys_rewind(lines); keys_next(lines, list);)
        for (size_t i = 0; i < list->view.count; i++) {
            span line = key_text(list->view, i);
            if (occurrences == 0)
                first = span_between(room, mempcpy(room, line.text, line.length));
            occurrences += span_equal(line, first);
            words += words < 2 && !is_number(line);
        }
    return occurrences == 1 && !is_number(first) &&
           (spare_line || names_labels(first) || names_ids(first) ||
            (words == 1 && !is_missing(first) && lines->count > 2));
}

/* Returns what to add to a message that the count is wrong. */
static const char *read_text(import_job *job, text_reader *text, key_column *keys)
{
    key_lines lines = {.values = keys_begin(job->output, job->error)};
    lines.values.wanted = lines.values.as_text = true;
    label_list list = {0};
    read_lines(text, &lines);
    bool cut = job->shape.rows == import_row_limit(job);
    bool header = !lines.indexed && lines.values.count > 0 &&
                  starts_with_header(&lines.values, lines.values.count > job->shape.rows, &list);
    const char *advice = header ? "; its first line is taken for a header"
                         : !lines.indexed && lines.values.count == job->shape.rows + 1
                             ? "; if its first line is a header, such as pandas' 0, remove it"
                             : "";
    if (header && cut)
        FAIL(job->error, "%s: with --head, there is no telling whether its first line is a header",
             text->name);
    for (keys_rewind(&lines.values); keys_next(&lines.values, &list);)
        for (size_t i = 0; i < list.view.count && !(cut && keys->count == job->shape.rows); i++) {
            if (header)
                import_note(job, "%s: its first line, \"%.*s\", is taken for a header", text->name,
                            SHOWN(key_text(list.view, i)));
            else
                keys_add(keys, key_text(list.view, i), lines.first_gap_line);
            header = false;
        }
    label_list_free(&list);
    keys_free(&lines.values);
    return advice;
}

bool key_file_read(import_job *job, row_key key)
{
    key_column *keys = &job->keys[key];
    keys->wanted = keys->own_file = true;
    const char *path = key_source(&job->options, key);
    if (is_number(span_of(path)) && access(path, F_OK) != 0)
        return REFUSE_CALL(job->error,
                           "%s: only a table has columns to choose, so %s must name a file",
                           job->input, key_option(key));
    const char *advice = "";
    input_file file;
    cakd_import_options options = {.encoding = job->options.encoding};
    if (input_open(&file, path, &options, job->ranks, job->error)) {
        if (format_is_text(file.format))
            advice = read_text(job, &file.text, keys);
        else
            array_read_keys(job, &file, key);
    }
    if (keys->count != job->shape.rows)
        FAIL(job->error, "%s: it has %" PRIu64 " values, but %s has %" PRIu64 " rows%s",
             file.bytes.name, keys->count, job->input, job->shape.rows, advice);
    input_close(&file);
    return ok(job->error);
}
