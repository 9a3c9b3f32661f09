/** Numbers written in decimal. What a spelling is worth depends on that spelling alone, never on
 *  the rest of the file, so a training file and a query file agree on it whatever their types. */
#ifndef CAKD_NUMBER_TEXT_H
#define CAKD_NUMBER_TEXT_H

#include "span.h"

#include <stdint.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/** The functions that scan may read this many bytes past the character that stops them. */
enum { NUMBER_PADDING = 16 };

/** The decimal mark while it is not known: only whole numbers can be read. */
#define NO_MARK '0'

typedef struct {
    char mark;
    /** If not, a fraction becomes the float32 that gives back its digits, where there is one. */
    bool full_precision;
} number_style;

typedef struct {
    double value;
    int64_t long_integer; /**< The exact value if it is an integer past 2^53, and otherwise 0. */
} number;

/** Finds the first `one`, `other` or '\n'. A short cell's length costs no guessed branch. */
static inline const char *scan_to(const char *text, char one, char other)
{
#ifdef __SSE2__
    for (;; text += sizeof(__m128i)) {
        __v16qi bytes = (__v16qi)_mm_loadu_si128((const __m128i *)text);
        int found =
            _mm_movemask_epi8((__m128i)((bytes == one) | (bytes == other) | (bytes == '\n')));
        if (found)
            return text + __builtin_ctz((unsigned)found);
    }
#else
    while (*text != one && *text != other && *text != '\n')
        text++;
    return text;
#endif
}

/** Reads a finite number in plain form, such as -1.5e3. Returns its end, or NULL if there is none.
 */
const char *number_scan(const char *text, number_style style, number *read);

/** Reads up to `count` cells of one line that are numbers, in quotes or not, and returns how many.
 *  Moves `text` past the `delimiter` or '\n' after the last. Stops before a long integer.
 *  NUMBER_PADDING bytes before the text must be readable too. */
size_t number_scan_run(const char **text, char delimiter, number_style style, size_t count,
                       double *values);

/** Reads the whole of `cell`, which may also have separators between thousands or a typographic
 *  minus, or be True or False. */
bool number_parse(span cell, number_style style, number *read);

/** Whether it is a number under either decimal mark. */
bool is_number(span cell);

/** Whether it is empty, or one of the usual words for a missing value. */
bool is_missing(span cell);

#endif
