#include "result_csv.h"

#include "csv_fields.h"

#include <inttypes.h>
#include <locale.h>

/* Starts a field. The prefix must be plain text. */
static void put_label(FILE *stream, const char *prefix, cakd_labels shape, const void *values,
                      size_t position)
{
    shape.values = values;
    fputc(',', stream);
    if (shape.kind == CAKD_LABELS_INT64) {
        fprintf(stream, "%s%" PRId64, prefix, (int64_t)label_key(shape, position));
    } else if (shape.kind == CAKD_LABELS_UINT64) {
        fprintf(stream, "%s%" PRIu64, prefix, label_key(shape, position));
    } else {
        char text[CAKD_MAX_LABEL_BYTES + 32];
        snprintf(text, sizeof text, "%s%.*s", prefix, (int)shape.width, label_at(shape, position));
        write_csv_text(stream, text);
    }
}

static void put_header(FILE *stream, const result_shape *shape)
{
    fputs("row", stream);
    if (shape->query_keys.kind)
        fputs(",id", stream);
    if (shape->predicted.kind)
        fputs(",predicted", stream);
    for (size_t i = 0; i < shape->classes.count; i++)
        put_label(stream, "probability_", shape->classes, shape->classes.values, i);
    for (size_t i = 1; i <= shape->k; i++)
        fprintf(stream, ",neighbor_%zu", i);
    for (size_t i = 1; i <= shape->k; i++)
        fprintf(stream, ",distance_%zu", i);
    fputc('\n', stream);
}

/* Where there are too few neighbours, the fields are empty. */
static void put_neighbors(FILE *stream, const result_shape *shape, const result_slab *slab,
                          size_t query)
{
    const int64_t *ids = slab->found.ids;
    size_t first = query * shape->k;
    for (size_t i = first; i < first + shape->k; i++)
        if (ids[i] < 0)
            fputc(',', stream);
        else if (shape->neighbor_keys.kind)
            put_label(stream, "", shape->neighbor_keys, slab->neighbor_keys, i);
        else
            fprintf(stream, ",%" PRId64, ids[i]);
    for (size_t i = first; i < first + shape->k; i++)
        if (ids[i] < 0)
            fputc(',', stream);
        else
            fprintf(stream, ",%.9g", (double)slab->found.distances[i]);
}

static void put_line(FILE *stream, const result_shape *shape, const result_slab *slab, size_t query)
{
    fprintf(stream, "%" PRIu64, slab->first_row + query);
    if (shape->query_keys.kind)
        put_label(stream, "", shape->query_keys, slab->query_keys, query);
    if (shape->predicted.kind)
        put_label(stream, "", shape->predicted, slab->predicted, query);
    for (size_t i = 0; i < shape->classes.count; i++) {
        double share = slab->probabilities[query * shape->classes.count + i];
        fputs(share == 0 ? ",0" : ",", stream); /* Most are 0, and formatting is slow. */
        if (share != 0)
            write_exact_number(stream, share);
    }
    put_neighbors(stream, shape, slab, query);
    fputc('\n', stream);
}

csv_lines result_csv_lines(const result_shape *shape, const result_slab *slab, cakd_error *error)
{
    csv_lines lines = {0};
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    FILE *stream = plain ? open_memstream(&lines.text, &lines.bytes) : NULL;
    bool whole = stream != NULL;
    if (stream) {
        locale_t callers = uselocale(plain);
        if (!slab)
            put_header(stream, shape);
        for (size_t query = 0; slab && query < slab->count; query++)
            put_line(stream, shape, slab, query);
        uselocale(callers);
        whole = !ferror(stream);
        whole &= fclose(stream) == 0 && lines.text;
    }
    if (plain)
        freelocale(plain);
    if (!whole)
        FAIL(error, "out of memory while writing CSV; use more nodes");
    return lines;
}
