/* NumPy's format: a magic string, a version, a length, and a Python dictionary of that length. */
#include "array_header.h"

enum { LONGEST_HEADER = 16 << 10, UTF32_BYTES = 4 };

/* The text after "'key':", which is empty if the key is not there. */
static span value_of(span dictionary, const char *key)
{
    const char *found = memmem(dictionary.text, dictionary.length, key, strlen(key));
    span rest = found ? span_between(found + strlen(key), span_end(dictionary)) : span_of("");
    if (!span_skip(&rest, "'"))
        span_skip(&rest, "\"");
    rest = span_trim(rest);
    return span_skip(&rest, ":") ? span_trim(rest) : span_of("");
}

/* Saturates. */
static bool take_integer(span *rest, uint64_t *value)
{
    const char *next = rest->text;
    for (*value = 0; next < span_end(*rest) && is_digit(*next); next++)
        *value = *value >= UINT64_MAX / 10 ? UINT64_MAX : *value * 10 + (uint64_t)(*next - '0');
    bool found = next > rest->text;
    *rest = span_trim(span_between(next, span_end(*rest)));
    return found;
}

static bool is_supported(item_type item)
{
    bool machine_size = item.size == 1 || item.size == 2 || item.size == 4 || item.size == 8;
    switch (item.kind) {
    case ITEM_BOOL:
        return item.size == 1;
    case ITEM_SIGNED:
    case ITEM_UNSIGNED:
        return machine_size;
    case ITEM_REAL:
        return machine_size && item.size > 1;
    case ITEM_BYTES:
    case ITEM_UTF32:
        return item.size >= 1 && item.size <= UTF32_BYTES * CAKD_MAX_LABEL_BYTES;
    default:
        return false;
    }
}

static bool read_type(const byte_stream *stream, span text, item_type *item)
{
    span rest = text;
    if (span_skip(&rest, "'") || span_skip(&rest, "\"")) {
        item->big_endian = span_skip(&rest, ">");
        if ((item->big_endian || span_skip(&rest, "<") || span_skip(&rest, "|")) && rest.length) {
            item->kind = (item_kind)*rest.text;
            rest = span_between(rest.text + 1, span_end(rest));
            uint64_t size = 0;
            take_integer(&rest, &size);
            item->size = min_size(size, UINT32_MAX) * (item->kind == ITEM_UTF32 ? UTF32_BYTES : 1);
        }
    }
    const char *comma = memchr(text.text, ',', text.length);
    return is_supported(*item) ||
           FAIL(stream->error,
                "%s: its type, %.*s, is not one of plain numbers or strings; convert the array "
                "with astype before saving it",
                stream->name, SHOWN(span_between(text.text, comma ? comma : span_end(text))));
}

static bool read_shape(span rest, array_header *header)
{
    if (!span_skip(&rest, "("))
        return false;
    for (size_t axis = 0;; axis++) {
        rest = span_trim(rest);
        if (span_skip(&rest, ")"))
            return axis > 0;
        if (axis > MAX_ROW_AXES ||
            !take_integer(&rest, axis == 0 ? &header->rows : &header->axes.sides[axis - 1]))
            return false;
        header->axes.count = axis;
        span_skip(&rest, "L"); /* As Python 2 wrote it. */
        if (!span_skip(&rest, ",") && !span_starts_with(rest, ")"))
            return false;
    }
}

bool npy_header_read(byte_stream *stream, array_header *header)
{
    unsigned char start[sizeof NPY_MAGIC + 1];
    if (!span_starts_with(byte_stream_head(stream), NPY_MAGIC))
        return FAIL(stream->error, "%s: this is not an npy file", stream->name);
    if (!byte_stream_require(stream, start, sizeof start, "its header"))
        return false;
    unsigned version = start[sizeof NPY_MAGIC - 1];
    if (version < 1 || version > 3)
        return FAIL(stream->error, "%s: its npy version is %u, and cakd reads 1 to 3", stream->name,
                    version);
    unsigned char length[sizeof(uint32_t)] = {0};
    char text[LONGEST_HEADER];
    if (!byte_stream_require(stream, length, version == 1 ? 2 : sizeof length, "its header"))
        return false;
    span dictionary = {text, load_bits(length, sizeof length, false)};
    if (dictionary.length > sizeof text)
        return FAIL(stream->error, "%s: its header claims %zu bytes, and the limit is %zu",
                    stream->name, dictionary.length, sizeof text);
    if (!byte_stream_require(stream, text, dictionary.length, "its header"))
        return false;
    span order = value_of(dictionary, "fortran_order");
    span type = value_of(dictionary, "descr");
    header->column_major = span_starts_with(order, "True");
    if (type.length == 0 || !(header->column_major || span_starts_with(order, "False")))
        return FAIL(stream->error, "%s: its npy header is damaged", stream->name);
    return read_type(stream, type, &header->item) &&
           (read_shape(value_of(dictionary, "shape"), header) ||
            FAIL(stream->error, "%s: its npy header needs a shape of 1 to %d axes", stream->name,
                 1 + MAX_ROW_AXES));
}
