#include "stored_file.h"

#include "choices.h"
#include "hdf5_attributes.h"

static const char *kind_name(cakd_file_kind kind)
{
    return choice_names(CAKD_CHOICE_FILE_KIND)[kind];
}

bool stored_open(stored_file *file, const char *path, cakd_file_kind kind, cakd_error *error)
{
    file->kind = kind;
    cakd_file_kind found = CAKD_FILE_DATA;
    if (!scope_open(&file->scope, path, error) ||
        !file_mark_read(&file->scope, &found, &file->version))
        return false;
    const char *article = found == CAKD_FILE_INDEX || found == CAKD_FILE_ENCODER ? "an" : "a";
    return found == kind ||
           FAIL(error, "%s: this is %s %s file, not an %s, which cakd %s makes", path, article,
                kind_name(found), kind_name(kind), kind == CAKD_FILE_INDEX ? "build" : "train");
}

bool stored_refuse_if(const stored_file *file, const char *fault)
{
    return !fault || FAIL(file->scope.error, "%s: the %s is damaged: %s", file->scope.path,
                          kind_name(file->kind), fault);
}

bool stored_open_array(stored_file *file, const array_layout *layout, hdf5_array *array)
{
    hdf5_scope *scope = &file->scope;
    hsize_t file_bytes = 0;
    if (!array_exists(scope, layout->name))
        return stored_refuse_if(file, "a dataset is missing");
    if (!array_open(scope, layout->name, array) ||
        !scope_check(scope, H5Fget_filesize(scope->file, &file_bytes)))
        return false;
    bool fits = array->axes == layout_axes(layout) && array->shape[0] == layout->rows &&
                (array->axes == 1 || array->shape[1] == layout->columns) &&
                layout->rows <= file_bytes / layout_row_bytes(layout);
    return fits || stored_refuse_if(file, "a dataset has the wrong shape");
}

void *stored_read_array(stored_file *file, array_layout *layout, arena *memory)
{
    hdf5_scope *scope = &file->scope;
    hdf5_array array;
    if (layout->name && !stored_open_array(file, layout, &array))
        return NULL;
    void *values = arena_take(memory, layout->rows, layout_row_bytes(layout), scope->error);
    if (values && layout->name)
        array_read(scope, &array, 0, 0, layout->rows,
                   element_hdf5_type(scope, layout->element, layout->columns), values);
    layout->contents = values;
    return values;
}
