#include "index_check.h"

#include "rows.h"

#include <float.h>
#include <math.h>

static bool within(uint64_t value, uint64_t low, uint64_t high)
{
    return value >= low && value <= high;
}

static bool labels_are_sound(cakd_labels labels)
{
    if (labels.kind == CAKD_LABELS_NONE)
        return labels.count == 0;
    return within(labels.count, 1, CAKD_MAX_CLASSES) &&
           (labels.kind == CAKD_LABELS_TEXT ? within(labels.width, 1, CAKD_MAX_LABEL_BYTES)
                                            : labels.width == sizeof(int64_t));
}

static bool keys_are_sound(const index_header *header)
{
    cakd_labels one = header->keys;
    one.count = one.kind != CAKD_LABELS_NONE;
    return labels_are_sound(one) && header->first_key_id < CAKD_MAX_ROWS;
}

static bool transforms_are_sound(const index_header *header)
{
    transform_chain chain = header->transforms;
    bool scales = chain & TRANSFORMS_SCALE;
    bool offsets = chain & TRANSFORMS_OFFSET;
    bool encodes = chain & TRANSFORMS_ENCODE;
    if (offsets && (encodes || (!scales && (chain & TRANSFORMS_NORMALISE))))
        return false;
    return chain == transforms_for(&header->contents.options, encodes, offsets) &&
           (!scales || header->scaler.type != CAKD_UINT8);
}

const char *header_fault(const index_header *header)
{
    const directory *contents = &header->contents;
    const cakd_build_options *options = &contents->options;
    if (!within(contents->dim, 1, CAKD_MAX_DIM) || !within(contents->rows, 1, CAKD_MAX_ROWS) ||
        !within(contents->centroids.count, 1, CAKD_MAX_CLUSTERS) ||
        header->stored_rows < contents->rows ||
        !within(contents->piece_count, 1, header->stored_rows))
        return "its sizes are out of range";
    if (!labels_are_sound(header->labels) || !labels_are_sound(header->class_names))
        return "its labels are out of range";
    if (!labels_are_sound(header->feature_names) || !keys_are_sound(header))
        return "its column names or keys are out of range";
    if (options->k > CAKD_MAX_VOTERS || !(contents->border >= 0) ||
        (options->metric.kind == CAKD_LP && !(options->metric.p >= 1)) ||
        !transforms_are_sound(header))
        return "its settings are out of range";
    return NULL;
}

static bool all_finite(const void *values, cakd_type type, size_t count)
{
    /* One loop a type, and no early exit, so that they vectorise. */
    int faults = 0;
    for (size_t i = 0; type == CAKD_FLOAT32 && i < count; i++)
        faults |= !(fabsf(((const float *)values)[i]) <= FLT_MAX);
    for (size_t i = 0; type == CAKD_FLOAT64 && i < count; i++)
        faults |= !(fabs(((const double *)values)[i]) <= DBL_MAX);
    return !faults;
}

static bool cluster_is_sound(const index_header *header, const cluster_entry *cluster)
{
    size_t classes = header->labels.count;
    return cluster->pieces <= header->contents.piece_count - cluster->first_piece &&
           cluster->rows <= header->contents.rows &&
           within(cluster->k, classes > 0, CAKD_MAX_VOTERS) && cluster->radius >= 0;
}

const char *directory_fault(const index_header *header)
{
    const directory *contents = &header->contents;
    cakd_rows centroids = contents->centroids;
    uint64_t piece = 0;
    uint64_t rows = 0;
    uint64_t stored = 0;
    for (size_t number = 0; number < centroids.count; number++) {
        const cluster_entry *cluster = &contents->clusters[number];
        if (cluster->first_piece != piece || !cluster_is_sound(header, cluster))
            return "a cluster's entry is out of range";
        rows += cluster->rows;
        for (; piece < cluster->first_piece + cluster->pieces; piece++) {
            const piece_entry *entry = &contents->pieces[piece];
            if (entry->cluster != number || !within(entry->rows, 1, header->stored_rows - stored))
                return "a piece's entry is out of range";
            stored += entry->rows;
        }
    }
    if (piece != contents->piece_count || rows != contents->rows || stored != header->stored_rows)
        return "its clusters do not add up";
    if (!all_finite(centroids.values, centroids.type, centroids.count * centroids.dim))
        return "a centroid is not finite";
    const double *by_column[] = {contents->offsets, header->scaler.centres, header->scaler.factors};
    for (size_t i = 0; i < LENGTH(by_column); i++)
        if (by_column[i] && !all_finite(by_column[i], CAKD_FLOAT64, contents->dim))
            return "an offset or scale is not finite";
    return NULL;
}

const char *piece_fault(const index_header *header, size_t count, const piece_rows *rows)
{
    size_t classes = max_size(header->labels.count, 1);
    for (size_t row = 0; row < count; row++)
        if (rows->classes[row] >= classes || rows->copies[row] > 1 ||
            rows->ids[row] >= CAKD_MAX_ROWS || (row > 0 && rows->ids[row] <= rows->ids[row - 1]))
            return "a row's id or class is out of range";
    if (!all_finite(rows->values, header->contents.type, count * header->contents.dim))
        return "a row is not finite";
    return NULL;
}
