/** The index file as a container: a header, blocks, and a table of named sections, which are blocks
 *  too. A change appends blocks and a new table, and then overwrites the header. That is less than
 *  a sector, so a crash leaves the old state or the new. docs/formats.md has the layout. */
#ifndef CAKD_CONTAINER_H
#define CAKD_CONTAINER_H

#include "block.h"

#define INDEX_SIGNATURE "CAKDINDX"

enum { FIRST_CONTAINER_VERSION = 3, INDEX_VERSION = 4, SECTION_NAME_BYTES = 40 };

typedef struct {
    char signature[8];
    uint64_t version;
    block_address table; /**< It ends the file, but for what a crashed change has left. */
    uint64_t checksum;   /**< Of the fields above. */
} container_header;

typedef struct {
    char name[SECTION_NAME_BYTES];
    block_address address;
} section;

/** Starts as {0}. */
typedef struct {
    block_file *file;
    container_header header;
    section *sections;
    size_t section_count;
} container;

container_header container_header_for(block_address table);

/** Leaves `opened->file` NULL, without failing, if the file does not start as an index does.
 *  container_close must follow, even after failure. */
bool container_open(const char *path, container *opened, cakd_error *error);
void container_close(container *opened);

static inline uint64_t container_end(const container *opened)
{
    return opened->header.table.offset + opened->header.table.bytes;
}

/** Whether a block lies within what the header commits. */
bool container_holds(const container *opened, block_address address);

/** NULL if there is no such section. */
const section *container_find(const container *opened, const char *name);

#endif
