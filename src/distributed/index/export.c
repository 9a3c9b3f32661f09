/* Getting rows back out of an index. */
#include "index.h"

#include "ordering.h"

#include <stdlib.h>

row_record *records_extend(record_list *list, size_t more, cakd_error *error)
{
    record_array *records = &list->records;
    records->bytes =
        buffer_reserve(&list->room, records->count + more, record_bytes(*records), error);
    return records->bytes ? record_at(*records, records->count) : NULL;
}

void records_free(record_list *list)
{
    buffer_free(&list->room);
    vector_room_free(&list->vectors);
    for (size_t part = 0; part < SEGMENT_PARTS; part++)
        buffer_free(&list->parts[part]);
}

static const unsigned ROW_PARTS = PART_BIT(PART_ROWS) | PART_BIT(PART_DELETED);

typedef struct {
    row_filter *wanted;
    const void *context;
    bool with_copies;
} row_choice;

static inline bool passes(const segment_view *view, size_t row, row_choice choice)
{
    return (choice.with_copies || !(view->classes[row] & COPY_FLAG)) &&
           !row_is_deleted(view, row) &&
           (!choice.wanted || choice.wanted(choice.context, view->ids[row], view->classes[row]));
}

static bool export_chosen(const knn_index *index, size_t segment, row_choice choice,
                          record_list *list, cakd_error *error)
{
    segment_view view;
    if (!source_view(&index->source, segment, ROW_PARTS, list->parts, &view, error))
        return false;
    size_t count = 0;
    size_t first_point = 0;
    for (size_t row = 0; row < view.header->rows; row++) {
        count += passes(&view, row, choice);
        first_point += count == 0 && !view.starts;
    }
    record_array *records = &list->records;
    cakd_rows vectors = {resident_part(&index->source, segment, PART_VECTORS), view.header->type, 0,
                         records->dim};
    if (count == 0 || !records_extend(list, count, error))
        return ok(error);
    for (size_t point = first_point, end = records->count + count; records->count < end; point++)
        for (size_t row = point_start(&view, point); row < point_start(&view, point + 1); row++) {
            if (!passes(&view, row, choice))
                continue;
            const void *values =
                vectors.values ? row_at(vectors, point)
                               : index->source.fetch_vector(index, segment, point, count,
                                                            &list->vectors, &vectors.values, error);
            if (!values)
                return false;
            row_record *record = record_at(*records, records->count++);
            *record =
                (row_record){view.ids[row], view.groups ? view.groups[row] : 0, view.classes[row],
                             view.header->list, view.other_lists ? view.other_lists[row] : 0};
            convert_values(values, vectors.type, records->dim, record + 1, records->type);
        }
    return true;
}

bool index_export_segment(const knn_index *index, size_t segment, row_filter *wanted,
                          const void *context, record_list *list, cakd_error *error)
{
    return export_chosen(index, segment, (row_choice){wanted, context, false}, list, error);
}

bool index_export_stored(const knn_index *index, size_t segment, record_list *list,
                         cakd_error *error)
{
    return export_chosen(index, segment, (row_choice){.with_copies = true}, list, error);
}

static record_list records_for(const knn_index *index)
{
    return (record_list){
        .records = {.type = working_type(index->type), .dim = index->contents.format.dim}};
}

/* A data set with room for `count` rows of the index, but for their values. */
static bool start_dataset(const knn_index *index, size_t count, dataset *made, cakd_error *error)
{
    const manifest *contents = &index->contents;
    *made = (dataset){.rows = {NULL, working_type(index->type), count, contents->format.dim},
                      .class_count = contents->class_count};
    made->ids = arena_take(&made->memory, count, sizeof *made->ids, error);
    if (contents->class_count > 0)
        made->classes = arena_take(&made->memory, count, sizeof *made->classes, error);
    if (contents->grouped)
        made->groups = arena_take(&made->memory, count, sizeof *made->groups, error);
    return ok(error);
}

static void annotate(const dataset *made, size_t row, row_record from)
{
    ((uint64_t *)made->ids)[row] = from.id;
    if (made->classes)
        ((uint32_t *)made->classes)[row] = from.class;
    if (made->groups)
        ((uint64_t *)made->groups)[row] = from.group;
}

static bool dataset_of_records(const knn_index *index, record_array records, dataset *made,
                               cakd_error *error)
{
    if (!start_dataset(index, records.count, made, error))
        return false;
    size_t bytes = row_bytes(made->rows);
    char *values = arena_take(&made->memory, records.count, bytes, error);
    made->rows.values = values;
    for (size_t row = 0; values && row < records.count; row++) {
        annotate(made, row, *record_at(records, row));
        memcpy(values + row * bytes, record_at(records, row) + 1, bytes);
    }
    return ok(error);
}

static bool is_in_run(const void *run, uint64_t id, uint32_t class)
{
    (void)class;
    return id - ((const uint64_t *)run)[0] < ((const uint64_t *)run)[1];
}

bool index_fetch_rows(const knn_index *index, uint64_t first, uint64_t count, dataset *rows,
                      cakd_error *error)
{
    const communicator *ranks = index->ranks;
    record_list list = records_for(index);
    exchange_buffer received = {0};
    *rows = (dataset){0};
    for (size_t segment = index->first_owned; segment < index->end_owned && ok(error); segment++)
        index_export_segment(index, segment, is_in_run, (uint64_t[]){first, count}, &list, error);
    record_array records = list.records;
    uint32_t *targets = allocate(records.count, sizeof *targets, error);
    for (size_t i = 0; targets && i < records.count; i++)
        targets[i] = (uint32_t)share_of(count, ranks->size, record_at(records, i)->id - first);
    bool arrived = comm_deliver(ranks, records.bytes, targets, records.count, record_bytes(records),
                                &received, error);
    records_free(&list);
    if (arrived) {
        records.bytes = received.items.data;
        records.count = received.starts[ranks->size];
        /* A record starts with its id. */
        qsort(records.bytes, records.count, record_bytes(records), by_whole_value);
        dataset_of_records(index, records, rows, error);
    }
    free(targets);
    exchange_buffer_free(&received);
    return comm_agree(ranks, error);
}

typedef struct {
    const knn_index *index;
    row_filter *wanted;
    const void *context;
    const size_t *counts; /* By own segment, of the rows that pass. */
} row_reader;

static bool read_owned(const dataset *data, size_t first, size_t count, void *values,
                       cakd_error *error)
{
    const row_reader *from = data->reader;
    const knn_index *index = from->index;
    record_list list = records_for(index);
    size_t bytes = row_bytes(data->rows);
    for (size_t i = 0, start = 0; start < first + count && ok(error); start += from->counts[i++]) {
        size_t end = start + from->counts[i];
        list.records.count = 0;
        if (end > max_size(start, first) &&
            index_export_segment(index, index->first_owned + i, from->wanted, from->context, &list,
                                 error))
            for (size_t row = max_size(start, first); row < min_size(end, first + count); row++)
                memcpy((char *)values + (row - first) * bytes,
                       record_at(list.records, row - start) + 1, bytes);
    }
    records_free(&list);
    return ok(error);
}

/* Counts the rows that pass. Once they are counted, `rows` has room for them, and gets all but
 * their values. */
static size_t list_owned(const row_reader *from, size_t *counts, const dataset *rows,
                         cakd_error *error)
{
    const knn_index *index = from->index;
    record_list scratch = {0};
    size_t total = 0;
    for (size_t i = 0; i < index->end_owned - index->first_owned && ok(error); i++) {
        size_t segment = index->first_owned + i;
        size_t before = total;
        segment_view view;
        if (!rows && !from->wanted)
            total += live_rows(&index->table.headers[segment]);
        else if (source_view(&index->source, segment, ROW_PARTS, scratch.parts, &view, error))
            for (size_t row = 0; row < view.header->rows; row++) {
                if (!passes(&view, row, (row_choice){from->wanted, from->context, false}))
                    continue;
                if (rows)
                    annotate(rows, total,
                             (row_record){view.ids[row], view.groups ? view.groups[row] : 0,
                                          .class = view.classes[row]});
                total++;
            }
        counts[i] = total - before;
    }
    records_free(&scratch);
    return total;
}

bool index_stream_chosen(const knn_index *index, row_filter *wanted, const void *context,
                         size_t context_bytes, dataset *rows, cakd_error *error)
{
    arena passing = {0};
    size_t owned = index->end_owned - index->first_owned;
    size_t *counts = arena_take(&passing, owned, sizeof *counts, error);
    row_reader from = {index, wanted, context, NULL};
    start_dataset(index, list_owned(&from, counts, NULL, error), rows, error);
    list_owned(&from, counts, rows, error);
    from.counts = arena_copy(&rows->memory, counts, owned, sizeof *counts, error);
    if (context_bytes > 0)
        from.context = arena_copy(&rows->memory, context, 1, context_bytes, error);
    rows->reader = arena_copy(&rows->memory, &from, 1, sizeof from, error);
    rows->read = read_owned;
    arena_free(&passing);
    return comm_agree(index->ranks, error);
}

bool index_stream_rows(const knn_index *index, dataset *rows, cakd_error *error)
{
    return index_stream_chosen(index, NULL, NULL, 0, rows, error);
}

bool index_select_rows(const knn_index *index, row_filter *wanted, const void *context,
                       dataset *chosen, cakd_error *error)
{
    if (!index_stream_chosen(index, wanted, context, 0, chosen, error))
        return false;
    void *values = arena_take(&chosen->memory, chosen->rows.count, row_bytes(chosen->rows), error);
    read_owned(chosen, 0, chosen->rows.count, values, error);
    chosen->rows.values = values;
    chosen->read = NULL;
    return comm_agree(index->ranks, error);
}
