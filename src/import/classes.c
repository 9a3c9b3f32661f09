#include "classes.h"

#include "number_text.h"

#include <iconv.h>
#include <locale.h>

/* Shorter labels often differ in case alone and mean it: letters, and genotypes such as Aa. */
enum { SHORTEST_WORD = 3, LONGEST_CHARACTER = 4 };

/* Writes the character at the start of `rest` in plain ASCII if it has such a form, and otherwise
 * as it is. It never grows. */
static char *fold_character(iconv_t to_ascii, span *rest, char *to)
{
    size_t length = 1;
    while (length < rest->length && length < LONGEST_CHARACTER &&
           (rest->text[length] & 0xc0) == 0x80)
        length++;
    char *end = to;
    if (length == 1 || (intptr_t)to_ascii == -1 ||
        iconv(to_ascii, &(char *){(char *)rest->text}, &(size_t){length}, &end,
              &(size_t){length}) == (size_t)-1 ||
        (end > to && *to == '?'))
        end = mempcpy(to, rest->text, length);
    for (; to < end; to++)
        if (*to >= 'A' && *to <= 'Z')
            *to = (char)(*to - 'A' + 'a');
    *rest = span_between(rest->text + length, span_end(*rest));
    return end;
}

static void compare_folded(const char *name, cakd_labels classes, iconv_t to_ascii,
                           cakd_error *error)
{
    label_dictionary seen = {0};
    for (size_t i = 0; i < classes.count && ok(error); i++) {
        span label = key_text(classes, i);
        char folded[CAKD_MAX_LABEL_BYTES];
        char *end = folded;
        for (span rest = label; rest.length > 0;)
            end = fold_character(to_ascii, &rest, end);
        end -= end > folded && end[-1] == '.';
        if (end - folded < SHORTEST_WORD)
            end = mempcpy(folded, label.text, label.length);
        memset(end, 0, classes.width - (size_t)(end - folded));
        uint32_t first = 0;
        cakd_labels one = {folded, CAKD_LABELS_TEXT, 1, classes.width};
        if (dictionary_add(&seen, one, &first, error) && first != i)
            FAIL(error,
                 "%s: the labels \"%.*s\" and \"%.*s\" differ only in case, accents or a period; "
                 "spell them alike, or keep both classes with --distinct-labels",
                 name, SHOWN(key_text(classes, first)), SHOWN(label));
    }
    dictionary_free(&seen);
}

/* Refuses classes that are probably one class typed in two ways, as Setosa and setosa. */
static bool check_lookalikes(const char *name, cakd_labels classes, cakd_error *error)
{
    /* iconv takes its table of plain forms from the locale. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t callers = uselocale(unicode);
    iconv_t to_ascii = iconv_open("ASCII//TRANSLIT", "UTF-8");
    compare_folded(name, classes, to_ascii, error);
    if ((intptr_t)to_ascii != -1)
        iconv_close(to_ascii);
    uselocale(callers);
    if (unicode)
        freelocale(unicode);
    return ok(error);
}

/* The accents U+0300 to U+033F, which macOS stores apart from their letters, start with this byte.
 */
static void note_loose_accents(import_job *job, cakd_labels classes)
{
    const char *found = memchr(classes.values, 0xcc, classes.count * classes.width);
    if (found)
        import_note(job,
                    "in the label \"%.*s\", an accent is a character of its own; other files must "
                    "spell it that way too",
                    SHOWN(key_text(classes, (size_t)(found - (const char *)classes.values) /
                                                classes.width)));
}

/* A stray word or a fraction turns a whole column of numbers into strings. */
static void note_numbers_as_text(import_job *job, cakd_labels classes)
{
    bool numbers = false;
    for (size_t i = 0; i < classes.count && !numbers; i++) {
        span label = key_text(classes, i);
        numbers = is_digit(span_end(label)[-1]) && is_number(label);
    }
    const key_column *labels = &job->keys[KEY_LABELS];
    if (numbers && !labels->as_text)
        import_note(job,
                    "the label \"%.*s\" is not a plain whole number, so all labels are strings, "
                    "and each spelling is a class",
                    SHOWN(span_of(labels->first_word)));
}

enum { RECENT_BITS = 10 };

/* Most labels repeat one that came before. `recent` finds those by their ends, for a fraction of
 * the cost of a look-up. */
static void add_classes(label_dictionary *classes, cakd_labels labels, uint32_t *recent,
                        cakd_error *error)
{
    for (size_t i = 0; i < labels.count && ok(error); i++) {
        const char *label = label_at(labels, i);
        uint64_t ends[2] = {0};
        if (labels.width >= sizeof *ends) {
            memcpy(&ends[0], label, sizeof *ends);
            memcpy(&ends[1], label + labels.width - sizeof *ends, sizeof *ends);
        }
        for (size_t at = 0; labels.width < sizeof *ends && at < labels.width; at++)
            ends[0] = ends[0] << 8 | (unsigned char)label[at];
        uint32_t *guess =
            &recent[(ends[0] + 3 * ends[1]) * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
        cakd_labels known = classes->labels.view;
        if (known.count == 0 || memcmp(label, label_at(known, *guess), labels.width) != 0)
            dictionary_add(classes, (cakd_labels){label, labels.kind, 1, labels.width}, guess,
                           error);
    }
}

bool classes_check(import_job *job)
{
    key_column *labels = &job->keys[KEY_LABELS];
    label_dictionary classes = {0};
    label_list list = {0};
    uint32_t recent[1 << RECENT_BITS] = {0};
    for (keys_rewind(labels); keys_next(labels, &list);)
        add_classes(&classes, list.view, recent, job->error);
    cakd_labels found = classes.labels.view;
    if (found.kind == CAKD_LABELS_TEXT && ok(job->error)) {
        note_loose_accents(job, found);
        note_numbers_as_text(job, found);
        if (!job->options.distinct_labels)
            check_lookalikes(key_origin(job, KEY_LABELS), found, job->error);
    }
    job->summary.label_kind = job->shape.keys[KEY_LABELS].kind;
    job->summary.classes = found.count;
    label_list_free(&list);
    dictionary_free(&classes);
    return ok(job->error);
}
