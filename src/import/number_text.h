/** Numbers written in decimal. What a spelling is worth depends on that spelling alone, never on
 *  the rest of the file, so a training file and a query file agree on it whatever their types. */
#ifndef CAKD_NUMBER_TEXT_H
#define CAKD_NUMBER_TEXT_H

#include "span.h"

#include <stdint.h>

/** number_scan may read this many bytes past the character that ends a number. */
enum { NUMBER_PADDING = 8 };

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

/** Reads a finite number in plain form, such as -1.5e3. Returns its end, or NULL if there is none.
 */
const char *number_scan(const char *text, number_style style, number *read);

/** Reads up to `count` numbers of one line, each followed by `delimiter` or '\n', and returns how
 *  many. Moves `text` past what followed the last. Stops before a long integer. */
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
