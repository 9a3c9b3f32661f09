#include "storage_check.h"

#include "linked_files.h"
#include "numbers.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* HDF5 follows a ring of virtual datasets until the stack overflows. */
enum { MAX_NESTING = 16 };

/* Without this, HDF5 fails at the first read, and blames a plugin folder. */
static bool check_filters(hdf5_scope *scope, const hdf5_array *array, hid_t creation)
{
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name - 1, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return FAIL(scope->error,
                        "%s: %s needs the HDF5 filter \"%s\" (number %d), which is not installed; "
                        "point HDF5_PLUGIN_PATH at its plugin, or save the data with gzip, as "
                        "h5py does with compression=\"gzip\"",
                        scope->path, array->name, name, filter);
    }
    return ok(scope->error);
}

static bool check_raw_files(hdf5_scope *scope, const hdf5_array *array, hid_t creation)
{
    uint64_t left = array_values_across(array, -1) * H5Tget_size(array->type);
    for (int part = 0; part < H5Pget_external_count(creation) && left > 0; part++) {
        char folder[PATH_MAX] = "";
        char name[PATH_MAX] = "";
        off_t start = 0;
        hsize_t room = 0;
        H5Pget_external(creation, (unsigned)part, sizeof name - 1, name, &start, &room);
        H5Pget_efile_prefix(scope_hold(scope, H5Dget_access_plist(array->dataset)), folder,
                            sizeof folder - 1);
        char path[2 * PATH_MAX];
        bool prefixed = folder[0] && name[0] != '/';
        snprintf(path, sizeof path, "%s%s%s", prefixed ? folder : "", prefixed ? "/" : "", name);

        uint64_t needed = min_size(left, room);
        struct stat status;
        bool exists = stat(path, &status) == 0;
        if (!exists || status.st_size < start || (uint64_t)(status.st_size - start) < needed)
            return FAIL(scope->error, "%s: %s takes rows from %s, which is %s", scope->path,
                        array->name, path, exists ? "cut short" : "missing");
        left -= needed;
    }
    return ok(scope->error);
}

/* Older HDF5s lock a source even though the file that names it was opened without locks. */
static bool opens_as_source(hdf5_scope *scope, const char *path)
{
    size_t mark = scope->held_count;
    hid_t inherited = scope_hold(scope, H5Fget_access_plist(scope->file));
    scope_hold(scope, H5Fopen(path, H5F_ACC_RDONLY, inherited));
    scope_release(scope, mark);
    return ok(scope->error);
}

static bool check_nested(hdf5_scope *scope, const hdf5_array *array, size_t depth);

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it.

/* A numbered run of sources has no stated length, so it `may_end` at one that is absent. False at
 * that end, and on failure. */
static bool check_source(hdf5_scope *scope, const char *path, const char *name, bool may_end,
                         size_t depth, hdf5_array *array)
{
    hdf5_scope source;
    bool found = scope_open(&source, path, scope->error) &&
                 (!may_end || array_exists(&source, name)) && array_open(&source, name, array) &&
                 check_nested(&source, array, depth + 1);
    return scope_end(&source) && found && opens_as_source(scope, path);
}

typedef struct {
    char file[PATH_MAX];
    char dataset[PATH_MAX];
} source_name;

/* Leaves the shape of the last source in `source`. */
static void check_mapping(hdf5_scope *scope, const hdf5_array *array, const source_name *pattern,
                          size_t depth, hdf5_array *source)
{
    char referrer[PATH_MAX] = "";
    H5Fget_name(array->dataset, referrer, sizeof referrer);
    for (size_t block = 0;; block++) {
        source_name name;
        bool files_run = linked_name_of_block(pattern->file, block, name.file);
        bool datasets_run = linked_name_of_block(pattern->dataset, block, name.dataset);
        bool is_own = strcmp(name.file, ".") == 0;
        char found[PATH_MAX];
        if (!is_own && !linked_file_find(referrer, name.file, VIRTUAL_PREFIX_VARIABLE, found)) {
            if (!files_run)
                FAIL(scope->error, "%s: %s takes rows from %s, which is missing", scope->path,
                     array->name, name.file);
            return;
        }
        if (!check_source(scope, is_own ? referrer : found, name.dataset, datasets_run, depth,
                          source) ||
            !(files_run || datasets_run))
            return;
    }
}

/* HDF5 would read on past the end of a source that has shrunk, into whatever follows it. */
static bool reaches_past(hid_t creation, size_t mapping, const hdf5_array *source)
{
    hsize_t first[H5S_MAX_RANK];
    hsize_t last[H5S_MAX_RANK] = {0};
    hid_t wanted = H5Pget_virtual_srcspace(creation, mapping);
    if (H5Sget_select_type(wanted) == H5S_SEL_HYPERSLABS)
        H5Sget_select_bounds(wanted, first, last);
    H5Sclose(wanted);
    for (int axis = 0; axis < source->axes; axis++)
        if (last[axis] > 0 && last[axis] != H5S_UNLIMITED && last[axis] >= source->shape[axis])
            return true;
    return false;
}

static bool check_virtual_sources(hdf5_scope *scope, const hdf5_array *array, hid_t creation,
                                  size_t depth)
{
    size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        H5Pget_virtual_count(creation, &count);
    if (count > 0 && depth == MAX_NESTING)
        return FAIL(scope->error,
                    "%s: the virtual dataset %s takes rows from itself, or lies over %d deep",
                    scope->path, array->name, MAX_NESTING);
    source_name last = {0};
    hdf5_array source = {0};
    for (size_t i = 0; i < count && ok(scope->error); i++) {
        source_name pattern = {0};
        H5Pget_virtual_filename(creation, i, pattern.file, PATH_MAX - 1);
        H5Pget_virtual_dsetname(creation, i, pattern.dataset, PATH_MAX - 1);
        /* A selection of rows is often thousands of mappings to one source. */
        if (memcmp(&pattern, &last, sizeof last) != 0)
            check_mapping(scope, array, &pattern, depth, &source);
        last = pattern;
        if (reaches_past(creation, i, &source))
            FAIL(scope->error, "%s: %s takes more from %s than its %s holds", scope->path,
                 array->name, pattern.file, pattern.dataset);
    }
    return ok(scope->error);
}

static bool check_nested(hdf5_scope *scope, const hdf5_array *array, size_t depth)
{
    hid_t creation = scope_hold(scope, H5Dget_create_plist(array->dataset));
    return check_filters(scope, array, creation) && check_raw_files(scope, array, creation) &&
           check_virtual_sources(scope, array, creation, depth);
}

// NOLINTEND(misc-no-recursion)

bool storage_check(hdf5_scope *scope, const hdf5_array *array)
{
    return check_nested(scope, array, 0);
}
