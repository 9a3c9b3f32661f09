#include "array_reader.h"

#include "array_slabs.h"

#include <math.h>

static double half_value(uint64_t bits)
{
    enum { FRACTION_BITS = 10, TOP_EXPONENT = 31 };
    unsigned exponent = (bits >> FRACTION_BITS) & TOP_EXPONENT;
    uint64_t fraction = bits & ((1U << FRACTION_BITS) - 1);
    uint64_t steps = exponent ? (fraction | 1U << FRACTION_BITS) << (exponent - 1) : fraction;
    double size = exponent < TOP_EXPONENT ? (double)steps * 0x1p-24 : fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

/* Inlined for each size, so that loading an item is one instruction. */
static inline __attribute__((always_inline)) number item_value(const unsigned char *bytes,
                                                               item_type item, size_t size)
{
    uint64_t bits = item.big_endian ? load_bits(bytes, size, true) : load_bits(bytes, size, false);
    if (item.kind == ITEM_REAL) {
        union {
            uint32_t bits;
            float value;
        } single = {(uint32_t)bits};
        union {
            uint64_t bits;
            double value;
        } twice = {bits};
        return (number){size == 2 ? half_value(bits) : size == 4 ? single.value : twice.value, 0};
    }
    if (item.kind == ITEM_BOOL)
        return (number){bits != 0, 0};
    if (item.kind == ITEM_UNSIGNED && bits > INT64_MAX)
        return (number){(double)bits, 0};
    uint64_t sign = item.kind == ITEM_SIGNED ? (uint64_t)1 << (8 * size - 1) % 64 : 0;
    int64_t whole = (int64_t)((bits ^ sign) - sign);
    const int64_t exact_in_double = (int64_t)1 << 53;
    return (number){(double)whole, whole > exact_in_double || whole < -exact_in_double ? whole : 0};
}

static inline __attribute__((always_inline)) bool
store_row(value_store *store, const array_slabs *slabs, size_t row, size_t size)
{
    const array_header *header = &slabs->header;
    const unsigned char *items = slabs->items + row * header->dim * size;
    double *values = values_room(store, header->dim);
    for (size_t column = 0; values && column < header->dim; column++) {
        number read = item_value(items + column * size, header->item, size);
        if (!isfinite(read.value))
            return FAIL(store->error, "%s: row %" PRIu64 ", column %zu is %s", slabs->stream->name,
                        slabs->first + row, column, isnan(read.value) ? "NaN" : "infinite");
        values[column] = read.value;
        if (read.long_integer)
            values_put(store, column, read);
    }
    return values && values_commit(store, header->dim);
}

static void store_slab(value_store *store, const array_slabs *slabs)
{
    item_type item = slabs->header.item;
    if (item.kind == ITEM_UNSIGNED && item.size == 1) {
        values_add(store, slabs->items, CAKD_UINT8, slabs->count * slabs->header.dim);
        return;
    }
    for (size_t row = 0; row < slabs->count; row++)
        if (!(item.size == 1   ? store_row(store, slabs, row, 1)
              : item.size == 2 ? store_row(store, slabs, row, 2)
              : item.size == 4 ? store_row(store, slabs, row, 4)
                               : store_row(store, slabs, row, 8)))
            return;
}

bool array_read_features(import_job *job, input_file *file)
{
    array_slabs slabs;
    if (slabs_open(&slabs, job, file) && item_is_text(slabs.header.item))
        FAIL(job->error, "%s: it holds strings, and only labels can be strings", file->bytes.name);
    while (slabs_next(&slabs))
        store_slab(&job->values, &slabs);
    job->shape.rows = slabs.first;
    job->shape.dim = slabs.header.dim;
    job->shape.axes = slabs.header.axes;
    slabs_close(&slabs);
    return ok(job->error);
}

/* NumPy pads strings with NUL. */
static span string_item(const unsigned char *bytes, item_type item, iconv_t decoder, char *room,
                        size_t room_size)
{
    span text = {memcpy(room, bytes, item.size), item.size};
    if (item.kind == ITEM_UTF32) {
        char *end = room;
        size_t left = item.size;
        iconv(decoder, &(char *){(char *)bytes}, &left, &end, &room_size);
        if (left > 0)
            *end++ = '\xff'; /* Which is no UTF-8, and so is refused. */
        text = span_between(room, end);
    }
    while (text.length > 0 && span_end(text)[-1] == 0)
        text.length--;
    return text;
}

/* NULL if it is not a whole number. */
static const char *spell_whole(const unsigned char *bytes, item_type item, char *room, size_t size)
{
    number read = item_value(bytes, item, item.size);
    if (item.kind == ITEM_UNSIGNED)
        snprintf(room, size, "%" PRIu64, load_bits(bytes, item.size, item.big_endian));
    else if (read.long_integer || (fabs(read.value) < 0x1p63 && read.value == floor(read.value)))
        snprintf(room, size, "%" PRId64,
                 read.long_integer ? read.long_integer : (int64_t)read.value);
    else
        return NULL;
    return room;
}

static void add_slab_keys(key_column *keys, const array_slabs *slabs, iconv_t decoder)
{
    item_type item = slabs->header.item;
    enum { LONGEST_ITEM = sizeof(uint32_t) * CAKD_MAX_LABEL_BYTES };
    char room[LONGEST_ITEM + KEY_PADDING];
    for (size_t row = 0; row < slabs->count && ok(keys->error); row++) {
        const unsigned char *bytes = slabs->items + row * item.size;
        const char *fault = "is not a whole number";
        span key = {0};
        if (item_is_text(item))
            fault = key_fault(key = string_item(bytes, item, decoder, room, LONGEST_ITEM));
        else if (spell_whole(bytes, item, room, sizeof room))
            fault = key_fault(key = span_of(room));
        if (fault)
            FAIL(keys->error, "%s: row %" PRIu64 " %s", slabs->stream->name, slabs->first + row,
                 fault);
        else
            keys_add(keys, key, slabs->first + row);
    }
}

bool array_read_keys(import_job *job, input_file *file, row_key key)
{
    array_slabs slabs;
    if (slabs_open(&slabs, job, file) && slabs.header.dim > 1)
        FAIL(job->error, "%s: it has %zu values a row, but %s takes one", file->bytes.name,
             slabs.header.dim, key_option(key));
    job->keys[key].from_array = true;
    job->keys[key].as_text |= item_is_text(slabs.header.item);
    iconv_t decoder = iconv_open("UTF-8", slabs.header.item.big_endian ? "UTF-32BE" : "UTF-32LE");
    if ((intptr_t)decoder == -1 && slabs.header.item.kind == ITEM_UTF32)
        FAIL(job->error, "%s: this system's iconv cannot read its UTF-32", file->bytes.name);
    while (slabs_next(&slabs))
        add_slab_keys(&job->keys[key], &slabs, decoder);
    if ((intptr_t)decoder != -1)
        iconv_close(decoder);
    slabs_close(&slabs);
    return ok(job->error);
}
