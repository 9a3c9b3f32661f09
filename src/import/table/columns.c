#include "columns.h"

#include "column_words.h"

#include <unistd.h>

typedef struct {
    table_columns *columns;
    import_job *job;
    const table_sample *sample;
    const table_header *header;
} assignment;

bool columns_name(table_columns *columns, table_sample *sample, const table_header *header,
                  cakd_error *error)
{
    const record *names = header->names;
    /* numpy.savetxt puts "# " before the names. */
    size_t skipped = names && sample->delimiter == ' ' && names->count == sample->width + 1 &&
                     span_equal(names->cells[0], span_of("#"));
    *columns = (table_columns){.count = names ? names->count + header->row_names - skipped
                                              : sample->width};
    TAKE(&sample->memory, columns->names, columns->count, error);
    TAKE(&sample->memory, columns->roles, columns->count, error);
    TAKE(&sample->memory, columns->runs, columns->count + 1, error);
    for (size_t i = 0; ok(error) && i < columns->count; i++)
        columns->names[i] = names && i >= header->row_names
                                ? names->cells[i + skipped - header->row_names]
                                : span_of("");
    if (ok(error))
        span_skip(&columns->names[0], "# ");
    return ok(error);
}

/* The second and third are what pandas and readr call such a column once they have read it. */
static bool is_index_name(span name)
{
    return name.length == 0 || span_starts_with(name, "Unnamed: 0") ||
           span_equal(name, span_of("...1"));
}

void columns_guess_labels(const table_columns *columns, const table_sample *sample, char *text,
                          size_t size)
{
    size_t best = 0;
    int best_merit = 0;
    for (size_t i = 0; i < columns->count; i++) {
        bool words = i < sample->width && !sample->numeric[i];
        int merit = 2 * names_labels(columns->names[i]) + words - 2 * names_ids(columns->names[i]);
        if (merit >= best_merit) {
            best = i;
            best_merit = merit;
        }
    }
    span name = columns->names[best];
    if (name.length > 0 && name.length < size && span_is_text(name))
        snprintf(text, size, "%.*s", (int)name.length, name.text);
    else
        snprintf(text, size, "%zu", best);
}

/* An exact name comes first, then a name in another case, and then a number. */
static size_t find_column(const assignment *work, const char *option, span wanted)
{
    const table_columns *columns = work->columns;
    for (int exact = 1; exact >= 0 && wanted.length > 0; exact--) {
        size_t found = NO_COLUMN;
        for (size_t i = 0; i < columns->count; i++) {
            if (!(exact ? span_equal : span_equal_in_any_case)(columns->names[i], wanted))
                continue;
            if (found != NO_COLUMN)
                REFUSE_CALL(work->job->error,
                            "%s: columns %zu and %zu are both named \"%.*s\"; give %s a number",
                            work->job->input, found, i, SHOWN(wanted), option);
            found = i;
        }
        if (found != NO_COLUMN)
            return found;
    }
    long position = 0;
    long count = (long)columns->count;
    if (!read_column_number(wanted, &position) || position >= count || position < -count)
        return NO_COLUMN;
    return (size_t)(position < 0 ? position + count : position);
}

static void list_columns(const assignment *work, char *text, size_t size)
{
    enum { FIRST_SHOWN = 8, LAST_SHOWN = 2 };
    const table_columns *columns = work->columns;
    if (!work->header->names) {
        snprintf(text, size, "it has no header, and its columns are 0 to %zu", columns->count - 1);
        return;
    }
    snprintf(text, size, "its columns are");
    for (size_t i = 0; i < columns->count; i++) {
        size_t used = strlen(text);
        if (i < FIRST_SHOWN || i + LAST_SHOWN >= columns->count)
            snprintf(text + used, size - used, "%s \"%.*s\"", i ? "," : "",
                     SHOWN(columns->names[i]));
        else if (i == FIRST_SHOWN)
            snprintf(text + used, size - used, ", ...");
    }
}

static bool refuse_unknown(const assignment *work, const char *option, span wanted,
                           const char *what)
{
    char list[700];
    list_columns(work, list, sizeof list);
    return FAIL(work->job->error, "%s: %s %.*s names no %s; %s", work->job->input, option,
                SHOWN(wanted), what, list);
}

static bool assign_keys(const assignment *work)
{
    import_job *job = work->job;
    if (!job->options.labels && !job->options.no_labels) {
        char list[700];
        list_columns(work, list, sizeof list);
        return REFUSE_CALL(job->error, "%s: a table needs --labels COLUMN or --no-labels; %s",
                           job->input, list);
    }
    for (row_key key = 0; key < KEY_COUNT; key++) {
        const char *source = key_source(&job->options, key);
        size_t column = source ? find_column(work, key_option(key), span_of(source)) : NO_COLUMN;
        work->columns->keys[key] = column;
        job->keys[key].wanted = column != NO_COLUMN;
        if (column != NO_COLUMN)
            work->columns->roles[column] = COLUMN_TEXT;
        else if (source && access(source, F_OK) != 0)
            refuse_unknown(work, key_option(key), span_of(source), "column or file");
    }
    return ok(job->error);
}

/* A name may itself have commas, so the whole list is tried first. */
static void assign_drops(const assignment *work, span list)
{
    for (bool more = true; more;) {
        size_t column = find_column(work, "--drop", list);
        const char *comma = column == NO_COLUMN ? memchr(list.text, ',', list.length) : NULL;
        span wanted = comma ? span_between(list.text, comma) : list;
        more = comma != NULL;
        if (more) {
            column = find_column(work, "--drop", wanted);
            list = span_between(comma + 1, span_end(list));
        }
        if (column == NO_COLUMN)
            refuse_unknown(work, "--drop", wanted, "column");
        else
            work->columns->roles[column] = COLUMN_TEXT;
    }
}

static void assign_unnamed(const assignment *work)
{
    table_columns *columns = work->columns;
    bool leading = true;
    for (size_t i = 0; work->header->names && i < columns->count; i++) {
        leading &= is_index_name(columns->names[i]);
        if (columns->roles[i] != COLUMN_FEATURE)
            continue;
        if (leading) {
            columns->roles[i] = COLUMN_TEXT;
            import_note(work->job,
                        "column %zu has no name, so it is left out as an index; --ids %zu keeps it",
                        i, i);
        } else if (columns->names[i].length == 0) {
            columns->roles[i] = COLUMN_UNNAMED;
        }
    }
}

/* One note of each kind, so that they cannot crowd out the others. */
static void note_doubtful_features(const assignment *work)
{
    enum { CONVINCING_ROWS = 5 };
    const table_columns *columns = work->columns;
    size_t first = work->header->first_row;
    bool convincing = first + CONVINCING_ROWS <= work->sample->count;
    bool noted_ids = false;
    bool noted_labels = false;
    for (size_t i = 0; i < columns->count; i++) {
        span name = columns->names[i];
        if (columns->roles[i] != COLUMN_FEATURE)
            continue;
        bool ids = !noted_ids &&
                   (names_ids(name) || (convincing && sample_counts_rows(work->sample, first, i)));
        bool labels = !ids && !noted_labels && names_labels(name);
        if (ids || labels)
            import_note(work->job,
                        "column %zu%s%.*s%s seems to hold %s, yet is a feature; %s %zu or --drop "
                        "%zu takes it out",
                        i, name.length ? " (" : "", SHOWN(name), name.length ? ")" : "",
                        ids ? "row keys" : "classes", key_option(ids ? KEY_IDS : KEY_LABELS), i, i);
        noted_ids |= ids;
        noted_labels |= labels;
    }
}

static size_t longest_feature_name(const assignment *work)
{
    const table_columns *columns = work->columns;
    size_t longest = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const char *fault =
            columns->roles[i] == COLUMN_FEATURE ? key_fault(columns->names[i]) : NULL;
        if (fault)
            FAIL(work->job->error, "%s: line %" PRIu64 ": the name of column %zu %s",
                 work->job->input, work->header->names->line, i, fault);
        else if (columns->roles[i] == COLUMN_FEATURE)
            longest = max_size(longest, columns->names[i].length);
    }
    if (longest * columns->features > CAKD_MAX_LINE_BYTES)
        FAIL(work->job->error,
             "%s: padded to the longest, its column names pass the limit of %zu MiB",
             work->job->input, CAKD_MAX_LINE_BYTES >> 20);
    return longest;
}

/* Queries are matched to an index by these names, so no two may be the same. */
static void keep_names(const assignment *work)
{
    const table_columns *columns = work->columns;
    import_job *job = work->job;
    size_t width = longest_feature_name(work);
    char *to = ok(job->error) ? label_list_reset(&job->names, CAKD_LABELS_TEXT, columns->features,
                                                 width, job->error)
                              : NULL;
    label_dictionary seen = {0};
    for (size_t i = 0, kept = 0; to && i < columns->count && ok(job->error); i++) {
        if (columns->roles[i] != COLUMN_FEATURE)
            continue;
        memcpy(to, columns->names[i].text, columns->names[i].length);
        dictionary_add(&seen, (cakd_labels){to, CAKD_LABELS_TEXT, 1, width}, NULL, job->error);
        to += width;
        if (seen.labels.view.count != ++kept)
            FAIL(job->error,
                 "%s: column %zu has the name \"%.*s\", as an earlier one does; leave it out with "
                 "--drop %zu, or the names with --skip %" PRIu64 " --no-header",
                 job->input, i, SHOWN(columns->names[i]), i, work->header->names->last_line);
    }
    dictionary_free(&seen);
}

bool columns_assign(table_columns *columns, import_job *job, const table_sample *sample,
                    const table_header *header)
{
    const assignment work = {columns, job, sample, header};
    if (!assign_keys(&work))
        return false;
    for (size_t i = 0; i < CAKD_MAX_DROPS && job->options.drop[i]; i++)
        assign_drops(&work, span_of(job->options.drop[i]));
    assign_unnamed(&work);
    for (size_t i = columns->count; i-- > 0;)
        if (columns->roles[i] == COLUMN_FEATURE) {
            columns->runs[i] = columns->runs[i + 1] + 1;
            columns->features++;
        }
    if (!check_feature_count(job, columns->features))
        return false;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->roles[i] == COLUMN_TEXT && !header_check_absent(job, sample, header, i))
            return false;
    note_doubtful_features(&work);
    if (header->names)
        keep_names(&work);
    return ok(job->error);
}
