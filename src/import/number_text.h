/** Numbers written in decimal. What a spelling is worth depends on that spelling alone, never on
 *  the rest of the file, so a training file and a query file agree on it whatever their types. */
#ifndef CAKD_NUMBER_TEXT_H
#define CAKD_NUMBER_TEXT_H

#include "span.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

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

/* Text is read eight characters to a word, so that a short cell's length costs no guessed branch.
 */
#define EACH_BYTE UINT64_C(0x0101010101010101)

static inline uint64_t eight_characters(const char *text)
{
    uint64_t bytes = 0;
    memcpy(&bytes, text, sizeof bytes);
    return le64toh(bytes);
}

/** Sets the top bit of the first byte that is `wanted`, and perhaps of later ones. */
static inline uint64_t mark_first(uint64_t bytes, char wanted)
{
    bytes ^= EACH_BYTE * (uint8_t)wanted;
    return (bytes - EACH_BYTE) & ~bytes & EACH_BYTE * 0x80;
}

/** Finds the first `one`, `other` or '\n'. */
static inline const char *scan_to(const char *text, char one, char other)
{
    for (;; text += sizeof(uint64_t)) {
        uint64_t bytes = eight_characters(text);
        uint64_t found =
            mark_first(bytes, one) | mark_first(bytes, other) | mark_first(bytes, '\n');
        if (found)
            return text + __builtin_ctzll(found) / 8;
    }
}

/** Reads a finite number in plain form, such as -1.5e3. Returns its end, or NULL if there is none.
 */
const char *number_scan(const char *text, number_style style, number *read);

/** Reads up to `count` cells of one line that are numbers, in quotes or not, and returns how many.
 *  Moves `text` past the `delimiter` or '\n' after the last. Stops before a long integer.
 */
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
