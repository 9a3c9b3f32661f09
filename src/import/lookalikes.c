#include "lookalikes.h"

#include "key_column.h"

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

bool check_lookalikes(const char *name, cakd_labels classes, cakd_error *error)
{
    if (classes.kind != CAKD_LABELS_TEXT)
        return ok(error);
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
