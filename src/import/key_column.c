#include "key_column.h"

#include "number_text.h"
#include "numbers.h"

#include <math.h>

enum { BLOCK_BYTES = 64 << 10 };

/* On the spool, a block is its size and then its keys. A key is its length, then its value unless
 * the column has had a word by then, then its text. */
typedef uint16_t key_length;

/* Keys of mixed lengths would make the processor guess wrong in every memcpy and every loop over
 * them, so short ones move as one of these. */
typedef signed char short_key __attribute__((vector_size(KEY_PADDING)));

/* With `filler` in the bytes past its end. */
static short_key load_short(span key, signed char filler)
{
    const short_key positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    short_key inside = positions < (signed char)key.length;
    short_key bytes;
    memcpy(&bytes, key.text, sizeof bytes);
    return (bytes & inside) | (filler & ~inside);
}

/* May also zero up to KEY_PADDING bytes after it. */
static void copy_key(char *to, span key)
{
    if (key.length > sizeof(short_key)) {
        memcpy(to, key.text, key.length);
        return;
    }
    short_key bytes = load_short(key, 0);
    memcpy(to, &bytes, sizeof bytes);
}

static bool is_short_ascii(span key)
{
    if (key.length > sizeof(short_key))
        return false;
    short_key others = load_short(key, ' ') <= 0;
    uint64_t halves[2];
    memcpy(halves, &others, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

const char *key_fault(span key)
{
    if (key.length == 0)
        return "is missing";
    if (key.length > CAKD_MAX_LABEL_BYTES)
        return "is longer than the limit of 1024 bytes";
    if (is_short_ascii(key) || span_is_text(key))
        return NULL;
    return memchr(key.text, 0, key.length)
               ? "holds a NUL byte"
               : "is not UTF-8; name the file's encoding, as in --encoding windows-1252";
}

/* Codes such as 007, -05 and 12e4 are words, though they look like numbers. */
static bool read_whole(const key_column *keys, span key, int64_t *value)
{
    size_t sign = key.text[0] == '-' || (key.text[0] == '+' && keys->plus_is_sign);
    char padded[48 + NUMBER_PADDING] = "";
    if (key.length >= sizeof padded - NUMBER_PADDING || (key.text[0] == '+' && !sign) ||
        (key.length > sign + 1 && key.text[sign] == '0' && is_digit(key.text[sign + 1])))
        return false;
    copy_key(padded, key);
    number read;
    if (number_scan(padded, (number_style){keys->mark, true}, &read) != padded + key.length ||
        (!read.long_integer && fabs(read.value) > 0x1p53))
        return false;
    for (size_t i = 1; i < key.length; i++)
        if (padded[i] > '9' && is_digit(padded[i + 1]))
            return false;
    *value = read.long_integer ? read.long_integer : (int64_t)read.value;
    return (double)*value == read.value;
}

static bool write_pending(key_column *keys)
{
    size_t bytes = keys->pending_bytes;
    keys->pending_bytes = 0;
    return bytes == 0 || (spool_write(&keys->kept, &bytes, sizeof bytes, keys->error) &&
                          spool_write(&keys->kept, keys->pending.data, bytes, keys->error));
}

bool keys_add(key_column *keys, span key, uint64_t line)
{
    int64_t value = 0;
    /* After one real word, the column is text whatever follows. */
    if (keys->words > keys->gaps || !read_whole(keys, key, &value)) {
        if (keys->words++ == 0)
            memcpy(keys->first_word, key.text, key.length);
        if (is_missing(key) && keys->gaps++ == 0)
            keys->first_gap_line = line;
    }
    size_t value_bytes = keys->words == 0 ? sizeof value : 0;
    size_t bytes = sizeof(key_length) + value_bytes + key.length;
    if ((keys->pending_bytes + bytes > BLOCK_BYTES && !write_pending(keys)) ||
        (!keys->pending.data &&
         !buffer_reserve(&keys->pending, BLOCK_BYTES + KEY_PADDING, 1, keys->error)))
        return false;
    char *to = (char *)keys->pending.data + keys->pending_bytes;
    to = mempcpy(to, &(key_length){(key_length)key.length}, sizeof(key_length));
    memcpy(to, &value, sizeof value);
    copy_key(to + value_bytes, key);
    keys->valued += value_bytes > 0;
    keys->pending_bytes += bytes;
    keys->longest = max_size(keys->longest, key.length);
    keys->count++;
    return true;
}

cakd_labels keys_shape(const key_column *keys)
{
    if (!keys->wanted)
        return (cakd_labels){0};
    if (keys->as_text || keys->words > 0)
        return (cakd_labels){NULL, CAKD_LABELS_TEXT, keys->count, max_size(keys->longest, 1)};
    return (cakd_labels){NULL, CAKD_LABELS_INT64, keys->count, sizeof(int64_t)};
}

bool keys_rewind(key_column *keys)
{
    if (keys->count_read == 0)
        write_pending(keys);
    keys->pending_bytes = keys->read_bytes = keys->count_read = 0;
    return spool_seek(&keys->kept, 0, keys->error);
}

static bool read_block(key_column *keys)
{
    keys->read_bytes = 0;
    return spool_read(&keys->kept, &keys->pending_bytes, sizeof keys->pending_bytes, keys->error) &&
           spool_read(&keys->kept, keys->pending.data, keys->pending_bytes, keys->error);
}

bool keys_next(key_column *keys, label_list *list)
{
    cakd_labels shape = keys_shape(keys);
    size_t count = min_size(shape.count - keys->count_read, BLOCK_BYTES / max_size(shape.width, 1));
    char *to =
        count ? label_list_reset(list, shape.kind, count + KEY_PADDING, shape.width, keys->error)
              : NULL;
    list->view.count = to ? count : 0;
    for (size_t i = 0; to && i < count; i++, to += shape.width) {
        if (keys->read_bytes == keys->pending_bytes && !read_block(keys))
            return false;
        const char *from = (const char *)keys->pending.data + keys->read_bytes;
        key_length length = 0;
        memcpy(&length, from, sizeof length);
        size_t before_text =
            sizeof length + (keys->count_read + i < keys->valued ? sizeof(int64_t) : 0);
        if (shape.kind == CAKD_LABELS_TEXT)
            copy_key(to, (span){from + before_text, length});
        else
            memcpy(to, from + sizeof length, sizeof(int64_t));
        keys->read_bytes += before_text + length;
    }
    keys->count_read += count;
    return to && ok(keys->error);
}

void keys_free(key_column *keys)
{
    spool_free(&keys->kept);
    buffer_free(&keys->pending);
}
