#include "source.h"

#include "codes_file.h"
#include "label_array.h"
#include "rows.h"
#include "source_inspect.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the memory that wide strings take on their way to becoming numbers. */
enum { LABELS_AT_ONCE = 1 << 18 };

/* Reads `run` from its open file, into `target` from position `done` on. */
typedef bool run_reader(hdf5_scope *scope, const source *input, source_run run, size_t done,
                        void *target);

/* Files are open only while they are read, so there may be any number of them. */
static bool read_runs(const source *input, uint64_t first, size_t count, run_reader *read,
                      void *target, cakd_error *error)
{
    for (size_t done = 0; done < count && ok(error);) {
        source_run run = source_run_at(input, first + done, count - done);
        hdf5_scope scope;
        if (scope_open(&scope, input->files.paths[run.part], error))
            read(&scope, input, run, done, target);
        scope_end(&scope);
        done += run.count;
    }
    return ok(error);
}

/* `rows.values` holds one feature after another; `to` gets one row after another. */
static void transpose(cakd_rows rows, char *to)
{
    enum { ROWS_IN_CACHE = 64 };
    const char *from = rows.values;
    size_t size = type_size(rows.type);
    for (size_t block = 0; block < rows.count; block += ROWS_IN_CACHE)
        for (size_t column = 0; column < rows.dim; column++)
            for (size_t row = block; row < min_size(block + ROWS_IN_CACHE, rows.count); row++)
                memcpy(to + (row * rows.dim + column) * size,
                       from + (column * rows.count + row) * size, size);
}

/* long double holds any 64-bit integer, so nothing is rounded before the offset is gone. */
static bool read_less_offsets(hdf5_scope *scope, const hdf5_array *features, int axis,
                              source_run run, const source *input, const uint32_t *places,
                              double *values)
{
    size_t dim = input->whole.dim;
    long double *exact = allocate(run.count * dim, sizeof *exact, scope->error);
    if (exact && array_read(scope, features, axis, run.first, run.count, H5T_NATIVE_LDOUBLE, exact))
        for (size_t row = 0; row < run.count; row++)
            for (size_t column = 0; column < dim; column++) {
                size_t place = places ? places[column] : column;
                values[row * dim + column] =
                    (double)(exact[axis == 0 ? row * dim + place : place * run.count + row] -
                             input->offsets[column]);
            }
    free(exact);
    return ok(scope->error);
}

static bool reorder(char *values, cakd_rows shape, const uint32_t *places, cakd_error *error)
{
    size_t size = type_size(shape.type);
    char *stored = allocate(shape.dim, size, error);
    for (size_t row = 0; stored && row < shape.count; row++) {
        memcpy(stored, values, row_bytes(shape));
        for (size_t column = 0; column < shape.dim; column++, values += size)
            memcpy(values, stored + places[column] * size, size);
    }
    free(stored);
    return ok(error);
}

static bool read_as_stored(hdf5_scope *scope, const hdf5_array *features, int axis, source_run run,
                           cakd_rows rows, char *values)
{
    hid_t type = element_hdf5_type(scope, (element_type)rows.type, 0);
    if (axis == 0)
        return array_read(scope, features, axis, run.first, run.count, type, values);

    void *columns = allocate(run.count, row_bytes(rows), scope->error);
    rows.values = columns;
    if (columns && array_read(scope, features, axis, run.first, run.count, type, columns))
        transpose(rows, values);
    free(columns);
    return ok(scope->error);
}

static bool read_features(hdf5_scope *scope, const source *input, source_run run, size_t done,
                          void *target)
{
    hdf5_array features;
    if (!array_open(scope, source_features_name(input, &input->parts[run.part]), &features))
        return false;
    cakd_rows rows = {NULL, input->whole.type, run.count, input->whole.dim};
    int axis = source_row_axis(input, &features);
    if (array_values_across(&features, axis) != rows.dim)
        return FAIL(scope->error, "%s: the file changed while it was being read", scope->path);
    uint32_t *places = source_column_places(input, run.part, scope->error);
    char *values = (char *)target + done * row_bytes(rows);
    if (input->offsets)
        read_less_offsets(scope, &features, axis, run, input, places,
                          (double *)target + done * rows.dim);
    else if (read_as_stored(scope, &features, axis, run, rows, values) && places)
        reorder(values, rows, places, scope->error);
    free(places);
    return ok(scope->error);
}

bool source_read_rows(const source *input, uint64_t first, size_t count, void *values,
                      cakd_error *error)
{
    return read_runs(input, first, count, read_features, values, error);
}

const double *source_choose_offsets(const source *input, arena *memory, cakd_error *error)
{
    if (!input->whole.long_integers)
        return NULL;
    size_t dim = input->whole.dim;
    double *rows = arena_take(memory, 3 * dim, sizeof *rows, error);
    for (size_t i = 0; i < 3 && ok(error); i++)
        source_read_rows(input, input->first + i * (input->count - 1) / 2, 1, rows + i * dim,
                         error);
    bool needed = false;
    for (size_t column = 0; column < dim && ok(error); column++) {
        /* A median, so that one outlying value cannot take the offset away from the rest. */
        double typical =
            median_of_three((double[]){rows[column], rows[dim + column], rows[2 * dim + column]});
        rows[column] = fabs(typical) >= 0x1p52 ? typical : 0;
        needed |= rows[column] != 0;
    }
    return needed ? rows : NULL;
}

/* Exactly one of `growing`, `fixed`, `kept`, `widest` and `groups` is set. */
typedef struct {
    const char *name;
    cakd_label_kind kind;
    label_dictionary *growing;
    const label_dictionary *fixed;
    uint32_t *classes;
    label_list *kept;
    size_t *widest;
    uint64_t *groups;
} label_target;

/* One file's int64 labels may follow another's uint64. */
static bool adopt_kind(hdf5_scope *scope, cakd_label_kind kind, uint64_t first, cakd_labels *labels)
{
    for (size_t i = 0; labels->kind != kind && i < labels->count; i++)
        if (labels->kind == CAKD_LABELS_TEXT || !label_fits_either_sign(*labels, i))
            return FAIL(scope->error,
                        "%s: row %" PRIu64 " of %s does not fit the other files' unsigned values",
                        scope->path, first + i, scope->place);
    labels->kind = kind;
    return true;
}

static void store_labels(const label_target *target, cakd_labels labels, size_t at,
                         cakd_error *error)
{
    if (target->growing)
        dictionary_add(target->growing, labels, target->classes ? target->classes + at : NULL,
                       error);
    else if (target->fixed)
        dictionary_find(target->fixed, labels, target->classes + at);
    else if (target->widest)
        *target->widest = max_size(*target->widest, labels.width);
    else if (target->kept)
        label_list_append(target->kept, labels, error);
    else
        for (size_t i = 0; i < labels.count; i++)
            target->groups[at + i] = label_key(labels, i);
}

static bool read_labels(hdf5_scope *scope, const source *input, source_run run, size_t done,
                        void *target)
{
    (void)input;
    const label_target *wanted = target;
    label_array stored;
    label_list list = {0};
    label_array_open(scope, wanted->name, &stored);
    for (size_t at = 0; at < run.count && ok(scope->error); at += LABELS_AT_ONCE)
        if (label_array_read(scope, &stored, run.first + at,
                             min_size(LABELS_AT_ONCE, run.count - at), &list) &&
            adopt_kind(scope, wanted->kind, run.first + at, &list.view))
            store_labels(wanted, list.view, done + at, scope->error);
    label_list_free(&list);
    return ok(scope->error);
}

bool source_learn_classes(const source *input, uint64_t first, size_t count,
                          label_dictionary *dictionary, uint32_t *classes, cakd_error *error)
{
    label_target target = {source_labels_name(input), input->whole.labels, .growing = dictionary,
                           .classes = classes};
    return read_runs(input, first, count, read_labels, &target, error);
}

bool source_find_classes(const source *input, uint64_t first, size_t count,
                         const label_dictionary *dictionary, uint32_t *classes, cakd_error *error)
{
    label_target target = {source_labels_name(input), input->whole.labels, .fixed = dictionary,
                           .classes = classes};
    return read_runs(input, first, count, read_labels, &target, error);
}

bool source_read_groups(const source *input, uint64_t first, size_t count, uint64_t *groups,
                        cakd_error *error)
{
    label_target target = {input->files.groups, input->whole.groups, .groups = groups};
    return read_runs(input, first, count, read_labels, &target, error);
}

bool source_read_keys(const source *input, uint64_t first, size_t count, label_list *keys,
                      cakd_error *error)
{
    label_target target = {source_keys_name(input), input->whole.keys, .kept = keys};
    return read_runs(input, first, count, read_labels, &target, error);
}

cakd_labels source_key_shape(const team *ranks, const source *input, cakd_error *error)
{
    cakd_label_kind kind = input->whole.keys;
    if (kind != CAKD_LABELS_TEXT)
        return (cakd_labels){.kind = kind, .width = kind ? sizeof(int64_t) : 0};
    size_t widest = 1;
    uint64_t start = share_start(input->count, ranks->size, ranks->rank);
    label_target target = {source_keys_name(input), kind, .widest = &widest};
    cakd_error unfit = {0};
    read_runs(input, input->first + start,
              share_start(input->count, ranks->size, ranks->rank + 1) - start, read_labels, &target,
              input->files.keys ? error : &unfit);
    if (team_max(ranks, !ok(&unfit)))
        return (cakd_labels){0};
    return (cakd_labels){.kind = kind, .width = team_max(ranks, widest)};
}

bool source_fill_keys(const source *input, uint64_t first, size_t count, size_t width, void *keys,
                      cakd_error *error)
{
    label_list read = {0};
    if (source_read_keys(input, first, count, &read, error) && read.view.width > width)
        FAIL(error, "%s: the file changed while it was being read", input->files.paths[0]);
    if (ok(error))
        labels_copy(read.view, width, keys);
    label_list_free(&read);
    return ok(error);
}

static bool read_marks(hdf5_scope *scope, const source *input, source_run run, size_t done,
                       void *target)
{
    label_array marks;
    return !input->parts[run.part].marked ||
           (label_array_open(scope, MARKS_NAME, &marks) &&
            array_read(scope, &marks.array, marks.axis, run.first, run.count, H5T_NATIVE_UINT8,
                       (uint8_t *)target + done));
}

bool source_read_marks(const source *input, uint64_t first, size_t count, uint8_t *marks,
                       cakd_error *error)
{
    return read_runs(input, first, count, read_marks, marks, error);
}

typedef struct {
    size_t k;
    double *distances;
} truth_target;

static bool read_truth(hdf5_scope *scope, const source *input, source_run run, size_t done,
                       void *target)
{
    (void)input;
    const truth_target *wanted = target;
    hdf5_array truth;
    if (!array_open(scope, TRUE_DISTANCES_NAME, &truth))
        return false;
    hsize_t start[H5S_MAX_RANK] = {run.first, wanted->k - 1};
    hsize_t shape[H5S_MAX_RANK] = {run.count, 1};
    return array_read_block(scope, &truth, start, shape, H5T_NATIVE_DOUBLE,
                            wanted->distances + done);
}

bool source_read_true_distances(const source *input, uint64_t first, size_t count, size_t k,
                                double *distances, cakd_error *error)
{
    return read_runs(input, first, count, read_truth, &(truth_target){k, distances}, error);
}

bool source_read_class_names(const source *input, label_list *names, cakd_error *error)
{
    hdf5_scope scope;
    if (scope_open(&scope, input->files.paths[0], error))
        class_names_read(&scope, names);
    return scope_end(&scope);
}
