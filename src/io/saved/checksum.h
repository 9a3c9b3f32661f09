/** The checksum of a file's header and whole arrays, as docs/formats.md defines it. */
#ifndef CAKD_CHECKSUM_H
#define CAKD_CHECKSUM_H

#include "array_layout.h"
#include "attribute.h"

/** Every array that has a name must have its contents. */
uint64_t checksum_of(uint64_t seed, const attribute *attributes, size_t attribute_count,
                     const array_layout *arrays, size_t array_count);

#endif
