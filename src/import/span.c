#include "span.h"

#include <jansson.h>
#include <strings.h>

static const char NO_BREAK_SPACE[] = "\xc2\xa0";

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

span span_trim(span piece)
{
    while (span_skip(&piece, " ") || span_skip(&piece, "\t") || span_skip(&piece, NO_BREAK_SPACE))
        ;
    for (;;) {
        if (piece.length > 0 && is_blank(span_end(piece)[-1]))
            piece.length--;
        else if (piece.length > 1 && memcmp(span_end(piece) - 2, NO_BREAK_SPACE, 2) == 0)
            piece.length -= 2;
        else
            return piece;
    }
}

span span_next_word(span *rest)
{
    const char *end = span_end(*rest);
    const char *start = rest->text;
    while (start < end && is_blank(*start))
        start++;
    const char *stop = start;
    while (stop < end && !is_blank(*stop))
        stop++;
    *rest = span_between(stop, end);
    return span_between(start, stop);
}

bool span_equal_in_any_case(span a, span b)
{
    return a.length == b.length && strncasecmp(a.text, b.text, a.length) == 0;
}

bool span_is_among(span piece, const char *const *words)
{
    enum { CASE_BIT = 0x20 };
    for (; piece.length > 0 && *words; words++)
        if ((**words | CASE_BIT) == (*piece.text | CASE_BIT) &&
            span_equal_in_any_case(piece, span_of(*words)))
            return true;
    return false;
}

bool span_is_text(span piece)
{
    unsigned char bits = 0; /* The top one is set by NUL, and by anything past ASCII. */
    for (size_t i = 0; i < piece.length; i++)
        bits |= (unsigned char)(piece.text[i] | (piece.text[i] - 1));
    if (bits < 0x80)
        return true;
    json_t *valid = json_stringn(piece.text, piece.length);
    json_decref(valid);
    return valid && !memchr(piece.text, 0, piece.length);
}
