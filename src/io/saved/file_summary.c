#include "file_summary.h"

#include "anndata.h"
#include "container.h"
#include "hdf5_array.h"
#include "hdf5_attributes.h"
#include "pretrained.h"
#include "result_file.h"
#include "source.h"

#include <sys/stat.h>

static void summarise_result(hdf5_scope *scope, cakd_file_summary *summary)
{
    hdf5_array array;
    if (summary->kind == CAKD_FILE_PREDICTIONS && array_open(scope, PREDICTED_NAME, &array))
        summary->queries = array.shape[0];
    if (array_exists(scope, OFFSETS_NAME) && array_open(scope, OFFSETS_NAME, &array))
        summary->queries = array.shape[0] - 1;
    else if (array_exists(scope, NEIGHBORS_NAME) && array_open(scope, NEIGHBORS_NAME, &array)) {
        summary->queries = array.shape[0];
        summary->k = array_values_across(&array, 0);
    }
}

bool file_summarise(const char *path, cakd_file_summary *summary, cakd_error *error)
{
    *summary = (cakd_file_summary){0};
    struct stat status;
    if (names_images(path))
        return true;
    if (names_onnx_file(path) && stat(path, &status) == 0) {
        *summary = (cakd_file_summary){CAKD_FILE_ENCODER, .bytes = (uint64_t)status.st_size};
        return true;
    }
    container index;
    if (container_open(path, &index, error) && index.file)
        *summary = (cakd_file_summary){.kind = CAKD_FILE_INDEX,
                                       .bytes = container_end(&index),
                                       .format_version = index.header.version};
    container_close(&index);
    if (summary->kind == CAKD_FILE_INDEX || !ok(error))
        return ok(error);
    hdf5_scope scope;
    if (scope_open(&scope, path, error) &&
        file_mark_read(&scope, &summary->kind, &summary->format_version)) {
        hsize_t bytes = 0;
        scope_check(&scope, H5Fget_filesize(scope.file, &bytes));
        summary->bytes = bytes;
        arrays_describe(&scope, summary->datasets, sizeof summary->datasets);
        summary->lacks_x = is_anndata(&scope) && !array_exists(&scope, "/features") &&
                           H5Lexists(scope.file, ANNDATA_FEATURES, H5P_DEFAULT) == 0;
        if (summary->kind == CAKD_FILE_PREDICTIONS || summary->kind == CAKD_FILE_NEIGHBORS)
            summarise_result(&scope, summary);
    }
    return scope_end(&scope);
}
