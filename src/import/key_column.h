/** Labels, ids or groups, one a row, on their way to the output. They come back as integers if all
 *  of them are whole numbers, and otherwise as they were written. */
#ifndef CAKD_KEY_COLUMN_H
#define CAKD_KEY_COLUMN_H

#include "labels.h"
#include "span.h"
#include "spool.h"

typedef struct {
    cakd_error *error;
    bool wanted;
    bool own_file;
    bool from_array;   /**< So it has rows, and not lines. */
    bool as_text;      /**< Even if all are whole numbers. */
    bool plus_is_sign; /**< As in the label +1, and not in a telephone number. */
    char mark;         /**< The decimal mark, as in 1.0. */
    uint64_t count;
    size_t longest;
    uint64_t words;  /**< How many are not whole numbers. */
    uint64_t gaps;   /**< How many of those are words for a missing value, such as NA. */
    uint64_t valued; /**< How many come before the first word. */
    uint64_t first_gap_line;
    char first_word[CAKD_MAX_LABEL_BYTES + 1];
    spool kept;
    buffer pending;
    size_t pending_bytes;
    size_t read_bytes; /**< Of the pending ones. */
    uint64_t count_read;
} key_column;

static inline key_column keys_begin(const char *output, cakd_error *error)
{
    return (key_column){.error = error, .mark = '.', .kept.output = output};
}

static inline span key_text(cakd_labels keys, size_t position)
{
    return (span){label_at(keys, position), strnlen(label_at(keys, position), keys.width)};
}

/** This many readable bytes must follow a key that is given to key_fault or keys_add. */
enum { KEY_PADDING = 16 };

/** Why `key` cannot be kept, as the end of a sentence; or NULL if it can. */
const char *key_fault(span key);

/** Takes a key without fault. `line` is for a later message. */
bool keys_add(key_column *keys, span key, uint64_t line);

/** Their kind and width. */
cakd_labels keys_shape(const key_column *keys);

/** Ends the adding, and goes back to the first key. */
bool keys_rewind(key_column *keys);

/** Fills `list` with the next keys, and padding. False at the end, and after a failure. */
bool keys_next(key_column *keys, label_list *list);

void keys_free(key_column *keys);

#endif
