#include "libsvm_reader.h"

#include <stdlib.h>

typedef struct {
    import_job *job;
    text_reader *text;
    bool takes_labels;
    buffer indices; /* The row's count, and then its indices. */
    uint64_t highest;
    bool has_zero;
    bool has_queries;
} libsvm_reader;

static span without_comment(span line)
{
    const char *comment = memchr(line.text, '#', line.length);
    return comment ? span_between(line.text, comment) : line;
}

/* Returns where the value starts, or NULL. The index saturates. */
static const char *scan_index(span pair, uint64_t *index)
{
    const char *next = pair.text;
    for (*index = 0; is_digit(*next); next++)
        *index = min_size(*index * 10 + (uint64_t)(*next - '0'), UINT32_MAX);
    return next > pair.text && *next == ':' ? next + 1 : NULL;
}

static bool is_pair(span word)
{
    uint64_t index = 0;
    const char *value = scan_index(word, &index);
    return span_starts_with(word, "qid:") ||
           (value && is_number(span_between(value, span_end(word))));
}

/* In a table, the time in "3/4/2021 12:30" passes for a pair; what stands before it is no label. */
static bool could_be_label(span word)
{
    size_t date_signs = 0;
    bool letters = false;
    bool commas = false;
    for (const char *next = word.text; next < span_end(word); next++) {
        if (*next == '/' || *next == ';' || *next == '|' || *next == '"')
            return false;
        date_signs += next > word.text && (*next == '-' || *next == '.') && is_digit(next[-1]);
        letters |= *next >= 'A' && (*next | ' ') != 'e';
        commas |= *next == ',';
    }
    return is_pair(word) || (date_signs < 2 && !(commas && (letters || span_end(word)[-1] == ',')));
}

bool looks_like_libsvm(text_reader preview)
{
    size_t with_pairs = 0;
    size_t without = 0;
    for (span line; text_next_line(&preview, &line);) {
        line = without_comment(line);
        span first = span_next_word(&line);
        span second = span_next_word(&line);
        span third = span_next_word(&line);
        if (is_pair(second) && could_be_label(first) &&
            (third.length == 0 || memchr(third.text, ':', third.length)))
            with_pairs++;
        else if (second.length > 0)
            without++;
    }
    return with_pairs > without;
}

static bool read_label(libsvm_reader *reader, span label)
{
    const char *fault = key_fault(label);
    if (memchr(label.text, ',', label.length))
        return FAIL_AT_LINE(reader->text, " has the labels %.*s, but cakd takes one a row",
                            SHOWN(label));
    if (fault)
        return FAIL_AT_LINE(reader->text, ": the label %s%s", fault,
                            label.length ? "" : "; without labels, give --no-labels");
    return keys_add(&reader->job->keys[KEY_LABELS], label, reader->text->line);
}

static bool check_index(libsvm_reader *reader, uint64_t index)
{
    const cakd_import_options *options = &reader->job->options;
    reader->has_zero |= index == 0;
    reader->highest = max_size(reader->highest, index);
    if (index > CAKD_MAX_DIM)
        return FAIL_AT_LINE(reader->text, " has an index past the limit of %zu features",
                            CAKD_MAX_DIM);
    if (options->dim && index == 0 && !options->zero_based)
        return FAIL_AT_LINE(reader->text, " has the index 0; %s",
                            "import both the training and the query file with --zero-based");
    if (options->dim && index + options->zero_based > options->dim)
        return FAIL_AT_LINE(reader->text,
                            " has the index %" PRIu64 ", past the %zu features asked for; import "
                            "both the training and the query file with a larger --dim",
                            index, options->dim);
    return true;
}

static int compare_indices(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool check_distinct(const libsvm_reader *reader, uint32_t *indices, size_t count)
{
    qsort(indices, count, sizeof *indices, compare_indices);
    for (size_t i = 1; i < count; i++)
        if (indices[i] == indices[i - 1])
            return FAIL_AT_LINE(reader->text, " has the index %" PRIu32 " twice", indices[i]);
    return true;
}

static bool read_pairs(libsvm_reader *reader, span rest)
{
    import_job *job = reader->job;
    number_style style = {'.', job->options.full_precision};
    size_t most = min_size(rest.length / strlen("1:1"), CAKD_MAX_DIM + 2);
    uint32_t *indices = buffer_reserve(&reader->indices, 1 + most, sizeof *indices, job->error);
    if (!indices || !values_room(&job->values, most))
        return false;
    uint32_t count = 0;
    bool ascending = true;
    for (span pair; (pair = span_next_word(&rest)).length > 0;) {
        if (count == 0 && span_starts_with(pair, "qid:")) {
            reader->has_queries = true;
            continue;
        }
        uint64_t index = 0;
        number read;
        const char *value = scan_index(pair, &index);
        if (!value || number_scan(value, style, &read) != span_end(pair))
            return FAIL_AT_LINE(reader->text,
                                ": \"%.*s\" is not an index, a colon and a finite number",
                                SHOWN(pair));
        if (!check_index(reader, index))
            return false;
        if (count == most) /* More pairs than there are indices, so one repeats. */
            return check_distinct(reader, indices + 1, count);
        ascending &= count == 0 || index > indices[count];
        values_put(&job->values, count, read);
        indices[++count] = (uint32_t)index;
    }
    indices[0] = count;
    return spool_write(&job->columns, indices, (1 + (size_t)count) * sizeof *indices, job->error) &&
           (ascending || check_distinct(reader, indices + 1, count)) &&
           values_commit(&job->values, count);
}

static void read_line(libsvm_reader *reader, span line)
{
    span rest = line;
    span label = span_next_word(&rest);
    if (label.length == 0)
        return;
    if (memchr(label.text, ':', label.length)) {
        label.length = 0;
        rest = line;
    }
    if ((!reader->takes_labels || read_label(reader, label)) && read_pairs(reader, rest))
        reader->job->shape.rows++;
}

bool libsvm_read(import_job *job, text_reader *text)
{
    const cakd_import_options *options = &job->options;
    libsvm_reader reader = {job, text, .takes_labels = !options->labels && !options->no_labels};
    job->sparse = true;
    job->keys[KEY_LABELS].wanted = reader.takes_labels;
    for (span line; job->shape.rows < import_row_limit(job) && text_next_line(text, &line);)
        read_line(&reader, without_comment(line));
    buffer_free(&reader.indices);

    job->shape.zero_based = options->zero_based || reader.has_zero;
    job->shape.dim = options->dim ? options->dim : reader.highest + job->shape.zero_based;
    if (!options->dim)
        import_note(job,
                    "the highest index gives %zu features, counted from %d; import queries with "
                    "--like this output, so that their columns match",
                    job->shape.dim, !job->shape.zero_based);
    if (reader.has_queries)
        import_note(job, "the qid of each row is left out");
    return ok(job->error);
}
