/** What the start of a binary file says about the array that follows. */
#ifndef CAKD_ARRAY_HEADER_H
#define CAKD_ARRAY_HEADER_H

#include "array_layout.h"
#include "formats.h"

#define NPY_MAGIC "\x93NUMPY"

/** The values are NumPy's letters. */
typedef enum {
    ITEM_BOOL = 'b',
    ITEM_SIGNED = 'i',
    ITEM_UNSIGNED = 'u',
    ITEM_REAL = 'f',
    ITEM_BYTES = 'S',
    ITEM_UTF32 = 'U'
} item_kind;

typedef struct {
    size_t size; /**< In bytes. */
    item_kind kind;
    bool big_endian;
} item_type;

typedef struct {
    item_type item;
    uint64_t rows; /**< 0 if rows are prefixed: then only the file's end tells. */
    row_axes axes;
    size_t dim;
    bool column_major;
    /** Each row starts with its length, as an int32. That of the first row has been read. */
    bool prefixed;
} array_header;

static inline bool item_is_text(item_type item)
{
    return item.kind == ITEM_BYTES || item.kind == ITEM_UTF32;
}

/** An unsigned integer of up to 8 bytes. */
static inline uint64_t load_bits(const unsigned char *bytes, size_t size, bool big_endian)
{
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        bits |= (uint64_t)bytes[i] << 8 * (big_endian ? size - 1 - i : i);
    return bits;
}

bool starts_like_idx(span head);

/** Refuses sizes past the limits, before anything is allocated for them. */
bool array_header_read(input_file *file, array_header *header);

/** The same for npy alone, leaving `dim` and the limits to array_header_read. */
bool npy_header_read(byte_stream *stream, array_header *header);

#endif
