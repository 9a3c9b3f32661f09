/** What index and encoder files share: their mark, their arrays' shapes and their checksums. */
#ifndef CAKD_STORED_FILE_H
#define CAKD_STORED_FILE_H

#include "attribute.h"
#include "hdf5_array.h"

typedef struct {
    hdf5_scope scope;
    cakd_file_kind kind; /**< An index or an encoder. */
    uint64_t version;
} stored_file;

/** Refuses a file of another kind. scope_end must follow, even after failure. */
bool stored_open(stored_file *file, const char *path, cakd_file_kind kind, cakd_error *error);

/** True if `fault` is NULL. Otherwise refuses the file as damaged in that way. */
bool stored_refuse_if(const stored_file *file, const char *fault);

/** Refuses a dataset that is missing, differs from `layout` or is larger than the file, so a false
 *  header cannot make its reader allocate much. */
bool stored_open_array(stored_file *file, const array_layout *layout, hdf5_array *array);

/** Opens and reads a dataset, points `layout->contents` at it, and returns it. */
void *stored_read_array(stored_file *file, array_layout *layout, arena *memory);

#endif
