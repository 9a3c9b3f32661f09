/** The rows of a binary file, a slab at a time and in row-major order, with items as stored. */
#ifndef CAKD_ARRAY_SLABS_H
#define CAKD_ARRAY_SLABS_H

#include "array_header.h"
#include "import_job.h"

typedef struct {
    byte_stream *stream;
    array_header header;
    uint64_t limit;
    uint64_t first; /**< The slab's first row. */
    size_t count;
    unsigned char *items;
    size_t capacity; /**< In rows. */
    spool whole;     /**< A column-major array, which must be read out of order. */
    arena memory;
    unsigned char *column;
} array_slabs;

/** Reads the header. slabs_close must follow, even after failure. */
bool slabs_open(array_slabs *slabs, const import_job *job, input_file *file);

/** False at the end, and after a failure. A file of the wrong length is one. */
bool slabs_next(array_slabs *slabs);

void slabs_close(array_slabs *slabs);

#endif
