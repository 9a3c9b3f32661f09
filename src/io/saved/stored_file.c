#include "stored_file.h"

#include "choices.h"
#include "hdf5_attributes.h"

#include <stdio.h>
#include <string.h>

#define ATTRIBUTES_NAME "/attributes"

/* Both are padded with zeros. A value is 8 bytes, or the name of a choice. */
typedef struct {
    char name[32];
    char value[32];
} packed_attribute;

static const char *kind_name(cakd_file_kind kind)
{
    return choice_names(CAKD_CHOICE_FILE_KIND)[kind];
}

bool stored_open(stored_file *file, const char *path, cakd_file_kind kind, cakd_error *error)
{
    *file = (stored_file){.scope = {.path = path, .error = error}, .kind = kind};
    cakd_file_kind found = CAKD_FILE_INDEX;
    if (!container_open(path, &file->sections, error))
        return false;
    file->version = file->sections.header.version;
    file->in_hdf5 = !file->sections.file;
    if (file->in_hdf5 && (!scope_open(&file->scope, path, error) ||
                          !file_mark_read(&file->scope, &found, &file->version)))
        return false;
    const char *article = found == CAKD_FILE_INDEX || found == CAKD_FILE_ENCODER ? "an" : "a";
    return found == kind ||
           FAIL(error, "%s: this is %s %s file, not an %s, which cakd %s makes", path, article,
                kind_name(found), kind_name(kind), kind == CAKD_FILE_INDEX ? "build" : "train");
}

void stored_close(stored_file *file)
{
    if (file->in_hdf5)
        scope_end(&file->scope);
    container_close(&file->sections);
}

array_layout stored_pack_attributes(const attribute *attributes, size_t count, arena *memory,
                                    cakd_error *error)
{
    packed_attribute *packed = arena_take(memory, count, sizeof *packed, error);
    for (size_t i = 0; packed && i < count; i++) {
        snprintf(packed[i].name, sizeof packed->name, "%s", attributes[i].name);
        if (attributes[i].kind == ATTRIBUTE_CHOICE)
            snprintf(packed[i].value, sizeof packed->value, "%s", attribute_choice(&attributes[i]));
        else
            memcpy(packed[i].value, attributes[i].value, sizeof(uint64_t));
    }
    return (array_layout){ATTRIBUTES_NAME, ELEMENT_UINT8, count, sizeof *packed, packed};
}

static bool unpack_attribute(const packed_attribute *packed, size_t count, const attribute *wanted)
{
    const packed_attribute *end = packed + count;
    while (packed < end && strncmp(packed->name, wanted->name, sizeof packed->name) != 0)
        packed++;
    if (packed == end)
        return wanted->optional;
    if (packed->value[sizeof packed->value - 1])
        return false;
    if (wanted->kind != ATTRIBUTE_CHOICE)
        return memcpy(wanted->value, packed->value, sizeof(uint64_t));
    return (*(int *)wanted->value = choice_find(wanted->names, packed->value)) >= 0;
}

bool stored_read_attributes(stored_file *file, const attribute *attributes, size_t count)
{
    if (file->in_hdf5)
        return attributes_read(&file->scope, attributes, count);
    const section *found = container_find(&file->sections, ATTRIBUTES_NAME);
    array_layout layout = {ATTRIBUTES_NAME, ELEMENT_UINT8,
                           found ? found->address.bytes / sizeof(packed_attribute) : 0,
                           sizeof(packed_attribute), NULL};
    arena memory = {0};
    stored_read_array(file, &layout, &memory);
    for (size_t i = 0; i < count && ok(file->scope.error); i++)
        if (!unpack_attribute(layout.contents, layout.rows, &attributes[i]))
            stored_refuse_if(file, "an attribute is missing or has an unknown value");
    arena_free(&memory);
    return ok(file->scope.error);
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

static void *read_section(const stored_file *file, const array_layout *layout, arena *memory)
{
    const section *found = container_find(&file->sections, layout->name);
    size_t each = layout_row_bytes(layout);
    if (!found || found->address.bytes % each != 0 || found->address.bytes / each != layout->rows) {
        stored_refuse_if(file, "a section is missing or has the wrong size");
        return NULL;
    }
    void *values = arena_take(memory, layout->rows, each, file->scope.error);
    if (values)
        block_file_load(file->sections.file, found->address, values, file->scope.error);
    return values;
}

void *stored_read_array(stored_file *file, array_layout *layout, arena *memory)
{
    hdf5_scope *scope = &file->scope;
    hdf5_array array;
    void *values = NULL;
    if (!layout->name)
        values = arena_take(memory, layout->rows, layout_row_bytes(layout), scope->error);
    else if (!file->in_hdf5)
        values = read_section(file, layout, memory);
    else if (stored_open_array(file, layout, &array) &&
             (values = arena_take(memory, layout->rows, layout_row_bytes(layout), scope->error)))
        array_read(scope, &array, 0, 0, layout->rows,
                   element_hdf5_type(scope, layout->element, layout->columns), values);
    layout->contents = values;
    return values;
}
