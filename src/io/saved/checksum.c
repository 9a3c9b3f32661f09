#include "checksum.h"

#include <string.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checksums cover little-endian bytes");

uint64_t checksum_of(uint64_t seed, const attribute *attributes, size_t attribute_count,
                     const array_layout *arrays, size_t array_count)
{
    uint64_t sum = seed;
    for (const attribute *next = attributes; next < attributes + attribute_count; next++) {
        const char *name = next->kind == ATTRIBUTE_CHOICE ? attribute_choice(next) : NULL;
        sum = name ? XXH3_64bits_withSeed(name, strlen(name), sum)
                   : XXH3_64bits_withSeed(next->value, sizeof(uint64_t), sum);
    }
    for (const array_layout *array = arrays; array < arrays + array_count; array++)
        if (array->name)
            sum = XXH3_64bits_withSeed(array->contents, array->rows * layout_row_bytes(array), sum);
    return sum;
}
