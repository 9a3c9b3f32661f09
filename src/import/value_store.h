/** The features, on their way to the output. They are kept in blocks, each in its own narrowest
 *  type, and come back in the one type that holds them all. */
#ifndef CAKD_VALUE_STORE_H
#define CAKD_VALUE_STORE_H

#include "array_layout.h"
#include "number_text.h"
#include "spool.h"

typedef struct {
    cakd_error *error;
    spool blocks;
    spool long_integers; /**< The exact values of those that a double has rounded. */
    uint64_t long_count;
    uint64_t count; /**< Of the values in `blocks`. */
    cakd_type widest;
    bool fractional; /**< Some value is not an int64. */
    buffer pending;
    size_t pending_count;
    buffer converted;
    uint64_t count_read;
    uint64_t longs_read;
} value_store;

static inline value_store values_begin(const char *output, cakd_error *error)
{
    return (value_store){.error = error, .blocks.output = output, .long_integers.output = output};
}

/** Room for the next `count` values, which values_commit adds. NULL on failure. */
double *values_room(value_store *store, size_t count);

/** Sets value `position` of the room. */
void values_put(value_store *store, size_t position, number read);

/** Values that are committed together come back in the same block. */
bool values_commit(value_store *store, size_t count);

/** Adds a block of finite values, while none are in the room. */
bool values_add(value_store *store, const void *values, cakd_type type, size_t count);

/** Ends the adding, and gives the type that the values will come back in. */
element_type values_settle(value_store *store);

/** The next block, which lasts until the next call. NULL at the end, and after a failure. */
const void *values_next_block(value_store *store, size_t *count);

void values_free(value_store *store);

#endif
