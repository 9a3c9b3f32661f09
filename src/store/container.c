#include "container.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADER_TRIES = 8 };

static uint64_t header_checksum(const container_header *header)
{
    return block_checksum(header, offsetof(container_header, checksum));
}

container_header container_header_for(block_address table)
{
    container_header header = {.version = INDEX_VERSION, .table = table};
    memcpy(header.signature, INDEX_SIGNATURE, sizeof header.signature);
    header.checksum = header_checksum(&header);
    return header;
}

static bool refuse(const container *opened, const char *fault, cakd_error *error)
{
    return FAIL(error, "%s: the index is damaged: %s", opened->file->name, fault);
}

/* A read may overlap another job's write of the header, and see half of it. */
static bool read_header(container *opened, cakd_error *error)
{
    container_header *header = &opened->header;
    for (size_t i = 0; block_file_read(opened->file, 0, sizeof *header, header, error); i++) {
        if (header->checksum == header_checksum(header))
            break;
        if (i == HEADER_TRIES)
            return refuse(opened, "its header fails its checksum", error);
        usleep(100);
    }
    if (ok(error) && (header->version < FIRST_CONTAINER_VERSION || header->version > INDEX_VERSION))
        FAIL(error,
             "%s: its format is version %" PRIu64
             ", but this cakd reads up to version %d; use a newer cakd",
             opened->file->name, header->version, INDEX_VERSION);
    return ok(error);
}

bool container_holds(const container *opened, block_address address)
{
    uint64_t end = opened->header.table.offset;
    return address.offset <= end && address.bytes <= end - address.offset;
}

static bool read_table(container *opened, cakd_error *error)
{
    block_address table = opened->header.table;
    struct stat status;
    if (fstat(opened->file->descriptor, &status) || table.offset > (uint64_t)status.st_size ||
        table.bytes > (uint64_t)status.st_size - table.offset)
        return refuse(opened, "it is cut short", error);
    if (!(opened->sections = allocate(1, table.bytes, error)) ||
        !block_file_load(opened->file, table, opened->sections, error))
        return false;
    opened->section_count = table.bytes / sizeof(section);
    for (size_t i = 0; i < opened->section_count; i++)
        if (!container_holds(opened, opened->sections[i].address))
            return refuse(opened, "a section lies outside it", error);
    return true;
}

bool container_open(const char *path, container *opened, cakd_error *error)
{
    *opened = (container){0};
    char start[sizeof opened->header.signature];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return true;
    ssize_t got = pread(descriptor, start, sizeof start, 0);
    /* A folder or a pipe is merely no index. */
    if (got < 0 && errno != EISDIR && errno != ESPIPE)
        FAIL_IO(error, "%s: cannot read it: %s", path, strerror(errno));
    if (got != sizeof start || memcmp(start, INDEX_SIGNATURE, sizeof start) != 0) {
        close(descriptor);
        return ok(error);
    }
    opened->file = block_file_adopt(descriptor, path, error);
    return opened->file && read_header(opened, error) && read_table(opened, error);
}

void container_close(container *opened)
{
    block_file_release(opened->file);
    free(opened->sections);
    *opened = (container){0};
}

const section *container_find(const container *opened, const char *name)
{
    for (size_t i = 0; i < opened->section_count; i++)
        if (strncmp(opened->sections[i].name, name, SECTION_NAME_BYTES) == 0)
            return &opened->sections[i];
    return NULL;
}
