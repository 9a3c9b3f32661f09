#include "value_store.h"

#include "rows.h"

#include <math.h>

enum { BLOCK_VALUES = 32 << 10 }; /* A block stays in the second-level cache. */

typedef struct {
    uint64_t type;
    uint64_t count;
} block_header;

typedef struct {
    uint64_t position;
    int64_t value;
} long_integer;

double *values_room(value_store *store, size_t count)
{
    size_t needed = store->pending_count + count;
    double *values = store->pending.data;
    if (needed * sizeof *values >= store->pending.capacity)
        values = buffer_reserve(&store->pending, needed, sizeof *values, store->error);
    return values ? values + store->pending_count : NULL;
}

void values_put(value_store *store, size_t position, number read)
{
    position += store->pending_count;
    /* Rounding must not take the largest int64 out of its own range. */
    bool overflows = read.long_integer && read.value >= 0x1p63;
    ((double *)store->pending.data)[position] = overflows ? nextafter(0x1p63, 0) : read.value;
    if (!read.long_integer)
        return;
    long_integer exact = {store->count + position, read.long_integer};
    store->long_count += spool_write(&store->long_integers, &exact, sizeof exact, store->error);
}

static bool all_int64(const void *values, cakd_type type, size_t count)
{
    for (size_t i = 0; type != CAKD_UINT8 && i < count; i++) {
        double value = value_at(values, type, i);
        if (!(value >= -0x1p63 && value < 0x1p63) || value != (double)(int64_t)value)
            return false;
    }
    return true;
}

bool values_add(value_store *store, const void *values, cakd_type type, size_t count)
{
    if (count == 0)
        return ok(store->error);
    cakd_type narrow = narrowest_type((cakd_rows){values, type, count, 1});
    if (narrow != type) {
        if (!buffer_reserve(&store->converted, count, type_size(narrow), store->error))
            return false;
        convert_values(values, type, count, store->converted.data, narrow);
        values = store->converted.data;
    }
    store->widest = narrow > store->widest ? narrow : store->widest;
    store->fractional = store->fractional || !all_int64(values, narrow, count);
    store->count += count;
    block_header header = {narrow, count};
    return spool_write(&store->blocks, &header, sizeof header, store->error) &&
           spool_write(&store->blocks, values, count * type_size(narrow), store->error);
}

static bool add_pending(value_store *store)
{
    size_t count = store->pending_count;
    store->pending_count = 0;
    return values_add(store, store->pending.data, CAKD_FLOAT64, count);
}

bool values_commit(value_store *store, size_t count)
{
    store->pending_count += count;
    return store->pending_count < BLOCK_VALUES || add_pending(store);
}

static bool keeps_integers(const value_store *store)
{
    return store->long_count > 0 && !store->fractional;
}

element_type values_settle(value_store *store)
{
    add_pending(store);
    spool_seek(&store->blocks, 0, store->error);
    spool_seek(&store->long_integers, 0, store->error);
    if (store->long_count > 0)
        store->widest = CAKD_FLOAT64;
    return keeps_integers(store) ? ELEMENT_INT64 : (element_type)store->widest;
}

/* Turns a block's doubles into int64, in place. */
static void restore_integers(value_store *store, char *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double real = 0;
        memcpy(&real, values + i * sizeof real, sizeof real);
        memcpy(values + i * sizeof real, &(int64_t){(int64_t)real}, sizeof real);
    }
    long_integer exact;
    spool_seek(&store->long_integers, store->longs_read * sizeof exact, store->error);
    for (; store->longs_read < store->long_count &&
           spool_read(&store->long_integers, &exact, sizeof exact, store->error) &&
           exact.position < store->count_read + count;
         store->longs_read++)
        memcpy(values + (exact.position - store->count_read) * sizeof exact.value, &exact.value,
               sizeof exact.value);
}

const void *values_next_block(value_store *store, size_t *count)
{
    cakd_error *error = store->error;
    block_header header;
    if (store->count_read == store->count ||
        !spool_read(&store->blocks, &header, sizeof header, error))
        return NULL;
    cakd_type type = (cakd_type)header.type;
    *count = header.count;
    void *values = buffer_reserve(&store->pending, *count, type_size(type), error);
    if (!values || !spool_read(&store->blocks, values, *count * type_size(type), error))
        return NULL;
    if (type != store->widest) {
        if (!buffer_reserve(&store->converted, *count, type_size(store->widest), error))
            return NULL;
        convert_values(values, type, *count, store->converted.data, store->widest);
        values = store->converted.data;
    }
    if (keeps_integers(store))
        restore_integers(store, values, *count);
    store->count_read += *count;
    return ok(error) ? values : NULL;
}

void values_free(value_store *store)
{
    spool_free(&store->blocks);
    spool_free(&store->long_integers);
    buffer_free(&store->pending);
    buffer_free(&store->converted);
}
