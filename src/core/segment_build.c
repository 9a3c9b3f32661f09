#include "segment.h"

#include "duplicates.h"
#include "grid.h"
#include "grouping.h"
#include "ordering.h"
#include "ties.h"

#include <stdlib.h>

/* In a shallow tree the standard order is nearly the best one, and needs no heap. */
enum { MOST_LEAVES_DEPTH_FIRST = 256, ROW_BITS = 24 };

typedef struct {
    const segment_request *request;
    segment_builder *scratch;
    segment_header *header;
    uint64_t *by_id; /* Each record's id, with its number in the low ROW_BITS. */
    cakd_rows rows;  /* In that order. */
    duplicate_list distinct;
    partition cells;
    segment_view view;
} segment_draft;

static size_t low_bits(uint64_t key)
{
    return key & ((1U << ROW_BITS) - 1);
}

static const row_record *record_of(const segment_draft *draft, size_t row)
{
    return record_at(draft->request->records, low_bits(draft->by_id[row]));
}

static void sort_keys(uint64_t *keys, size_t count)
{
    size_t in_order = 1;
    while (in_order < count && keys[in_order - 1] < keys[in_order])
        in_order++;
    if (in_order < count)
        qsort(keys, count, sizeof *keys, by_whole_value);
}

static bool gather_rows(segment_draft *draft, cakd_error *error)
{
    record_array records = draft->request->records;
    cakd_rows rows = {NULL, CAKD_UINT8, records.count, records.dim};
    for (size_t i = 0; i < records.count; i++) {
        draft->by_id[i] = record_at(records, i)->id << ROW_BITS | i;
        cakd_rows one = {record_at(records, i) + 1, records.type, 1, records.dim};
        if (rows.type < records.type)
            rows.type = (cakd_type)max_size(rows.type, storage_type(one));
    }
    sort_keys(draft->by_id, records.count);
    char *values = buffer_reserve(&draft->scratch->values, rows.count, row_bytes(rows), error);
    for (size_t row = 0; values && row < rows.count; row++)
        convert_values(record_of(draft, row) + 1, records.type, rows.dim,
                       values + row * row_bytes(rows), rows.type);
    rows.values = values;
    draft->rows = rows;
    return ok(error);
}

/* Boyer and Moore's majority vote finds the commonest class wherever that has over half the rows.
 */
static void count_minority(const segment_draft *draft)
{
    segment_header *header = draft->header;
    for (size_t row = 0, lead = 0; row < header->rows; row++) {
        uint32_t class = record_of(draft, row)->class % COPY_FLAG;
        header->major_class = lead == 0 ? class : header->major_class;
        lead = class == header->major_class ? lead + 1 : lead - 1;
    }
    for (size_t row = 0; row < header->rows; row++) {
        header->minority_rows += record_of(draft, row)->class % COPY_FLAG != header->major_class;
        header->copies += record_of(draft, row)->class / COPY_FLAG;
    }
}

static bool has_minority_row(const segment_draft *draft, uint32_t row)
{
    uint32_t major = draft->header->major_class;
    while (record_of(draft, row)->class == major && draft->distinct.next[row])
        row = draft->distinct.next[row];
    return record_of(draft, row)->class != major;
}

/* The minority comes first, so a vote that the major class is expected to win needs only the first
 * few points. Spilled copies come last, since exact search needs none. Each run goes by cells. */
static bool sort_points(const segment_draft *draft, cakd_error *error)
{
    enum { MINORITY, MAJORITY, SPILLED, RUNS };
    segment_header *header = draft->header;
    size_t count = header->points;
    grid cells = grid_over(draft->scratch->coding.kernels, draft->rows);
    size_t groups = RUNS * cells.cells;
    size_t *ends = buffer_reserve(&draft->scratch->words, groups + count, sizeof *ends, error);
    if (!ends)
        return false;
    uint32_t *keys = (uint32_t *)(ends + groups);
    uint32_t *points = memcpy(keys + count, draft->distinct.firsts, count * sizeof *points);
    memset(ends, 0, groups * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        size_t run = MAJORITY;
        if (header->spills && record_of(draft, points[i])->class & COPY_FLAG)
            run = SPILLED;
        else if (header->minority_rows > 0 && has_minority_row(draft, points[i]))
            run = MINORITY;
        header->minority_points += run == MINORITY;
        header->own_points -= run == SPILLED;
        keys[i] = (uint32_t)(run * cells.cells + grid_cell(&cells, draft->rows, points[i]));
        ends[keys[i]]++;
    }
    counts_to_starts(ends, groups);
    for (size_t i = 0; i < count; i++)
        draft->distinct.firsts[ends[keys[i]]++] = points[i];
    return true;
}

static bool order_points(segment_draft *draft, cakd_error *error)
{
    segment_header *header = draft->header;
    cakd_tree_options tree = draft->request->format->tree;
    size_t points = header->points;
    if (points <= tree.leaf_size) {
        header->tree = (cakd_tree_summary){points > 0, 0, 0, points, points, (double)points, 1, 1};
        return sort_points(draft, error);
    }
    partition_points(draft->rows, draft->distinct.firsts, points, &tree, &draft->cells, error);
    header->tree = draft->cells.summary;
    header->nodes = (uint32_t)draft->cells.node_count;
    header->boxes = (uint32_t)(draft->cells.box_values / draft->rows.dim);
    header->minority_points = header->minority_rows > 0 ? header->points : 0;
    header->nearest_first = (uint8_t)(tree.traversal == CAKD_TRAVERSAL_AUTO
                                          ? header->rows / tree.leaf_size > MOST_LEAVES_DEPTH_FIRST
                                          : tree.traversal == CAKD_TRAVERSAL_PRIORITY);
    return ok(error);
}

static bool take_part(segment_draft *draft, segment_part part, cakd_error *error)
{
    const segment_request *request = draft->request;
    size_t bytes = segment_part_bytes(request->format, draft->header, part);
    void *room = request->take_room(request->context, part, bytes, error);
    if (room)
        segment_view_part(request->format, &draft->view, part, room);
    return room != NULL;
}

/* The view's arrays are const for readers. Here they are being made. */
static void write_rows(const segment_draft *draft)
{
    const segment_view *view = &draft->view;
    size_t bytes = row_bytes(draft->rows);
    char *checksums = (char *)row_at(view->vectors, view->vectors.count);
    for (uint32_t point = 0, stored = 0; point < draft->header->points; point++) {
        uint32_t row = draft->distinct.firsts[point];
        void *vector =
            memcpy((void *)row_at(view->vectors, point), row_at(draft->rows, row), bytes);
        memcpy(checksums + point * sizeof(uint32_t),
               &(uint32_t){vector_checksum(vector, bytes, point)}, sizeof(uint32_t));
        do {
            const row_record *record = record_of(draft, row);
            ((uint64_t *)view->ids)[stored] = record->id;
            if (view->groups)
                ((uint64_t *)view->groups)[stored] = record->group;
            if (view->other_lists)
                ((uint32_t *)view->other_lists)[stored] = (uint32_t)record->other_list;
            ((uint32_t *)view->classes)[stored++] = record->class;
        } while ((row = draft->distinct.next[row]));
        if (view->starts)
            ((uint32_t *)view->starts)[point + 1] = stored;
    }
    if (view->nodes) {
        memcpy((void *)view->nodes, draft->cells.nodes.data,
               draft->header->nodes * sizeof(tree_node));
        memcpy((void *)view->boxes, draft->cells.boxes.data,
               draft->cells.box_values * sizeof(interval));
    }
}

static void shuffle_duplicates(const segment_draft *draft)
{
    const segment_view *view = &draft->view;
    uint64_t *keys = draft->by_id;
    for (size_t row = 0; row < draft->header->rows; row++)
        keys[row] = shuffle_id(draft->request->format->tie_key, view->ids[row]) << ROW_BITS | row;
    for (size_t point = 0; point < draft->header->points; point++)
        sort_keys(keys + view->starts[point], view->starts[point + 1] - view->starts[point]);
    for (size_t row = 0; row < draft->header->rows; row++)
        ((uint32_t *)view->shuffled)[row] = (uint32_t)low_bits(keys[row]);
}

/* Sets what the coarse quantiser needs to know of the codes. */
static void survey_codes(const segment_draft *draft, float *scores)
{
    const segment_view *view = &draft->view;
    const codec *coding = &draft->request->format->codecs[MAIN_CODEC];
    const coded_vector *centroid = draft->request->centroid;
    segment_header *header = draft->header;
    score_tile tile = {.queries = {centroid}, .count = 1, .scores = scores};
    draft->scratch->coding.kernels->score(&view->codes, NORM_SQUARES, 0,
                                          divide_up(header->points, PANEL_ROWS), &tile);
    double cost = 0;
    double farthest = 0;
    for (size_t point = 0; point < header->points; point++) {
        size_t own = 0;
        for (size_t row = point_start(view, point); row < point_start(view, point + 1); row++)
            own += !(view->classes[row] & COPY_FLAG);
        cost += (double)own * max_real(scores[point], 0);
        farthest = max_real(farthest, own > 0 ? scores[point] : 0);
    }
    header->cost = (float)(cost / (double)max_size(live_rows(header), 1));
    header->radius =
        sqrtf((float)farthest * (1 + 2 * coding->rounding) + score_noise(coding, centroid)) *
        OUTWARD;
}

static bool write_codes(segment_draft *draft, size_t slot, cakd_error *error)
{
    segment_builder *scratch = draft->scratch;
    segment_header *header = draft->header;
    const codec *coding = &draft->request->format->codecs[slot];
    size_t axes = coding->settings.axes;
    size_t words = coded_words(coding->code, axes);
    uint32_t *room = buffer_reserve(
        &scratch->words, PANEL_ROWS * words + padded_dim(header->points), sizeof *room, error);
    if (header->nodes == 0)
        take_part(draft, (segment_part)(PART_CODES + slot), error);
    else if (buffer_reserve(&scratch->codes, 1, panels_bytes(coding->code, axes, header->points),
                            error))
        draft->view.codes = codec_panels(coding, header->points, scratch->codes.data);
    if (!ok(error))
        return false;
    coded_vector coded[PANEL_ROWS];
    for (size_t i = 0; i < PANEL_ROWS; i++)
        coded[i].words = room + i * words;
    const panel_set *codes = &draft->view.codes;
    cakd_rows points = rows_slice(draft->view.vectors, 0, coded_points(header, slot));
    header->errors[slot] = codec_fill_panels(coding, &scratch->coding, points, coded, codes);
    for (size_t point = 0; codes->tails && point < header->points; point++)
        header->largest_tail = fmaxf(header->largest_tail, codes->tails[point]);
    if (slot == MAIN_CODEC && draft->request->centroid)
        survey_codes(draft, (float *)(room + PANEL_ROWS * words));
    panel_set full = *codes;
    if (coding->sketches && header->nodes == 0 && take_part(draft, PART_SKETCHES, error))
        scratch->coding.kernels->sketch(&full, divide_up(header->points, PANEL_ROWS), codes);
    return ok(error);
}

bool segment_build(const segment_request *request, segment_builder *scratch, segment_header *header,
                   cakd_error *error)
{
    size_t count = request->records.count;
    segment_draft draft = {request, scratch, header, .view.header = header};
    *header = (segment_header){.list = header->list,
                               .rows = (uint32_t)count,
                               .spills = (uint32_t)request->format->spills,
                               .grouped = header->grouped,
                               .sealed = header->sealed};
    draft.by_id = buffer_reserve(&scratch->order, 2 * count + duplicate_words(count),
                                 sizeof(uint32_t), error);
    if (count == 0 || !draft.by_id || !gather_rows(&draft, error))
        return ok(error);
    draft.distinct = find_duplicates(draft.rows, (uint32_t *)(draft.by_id + count));
    header->own_points = header->points = (uint32_t)draft.distinct.distinct;
    header->type = (uint8_t)draft.rows.type;
    count_minority(&draft);
    if (order_points(&draft, error) && take_part(&draft, PART_ROWS, error) &&
        take_part(&draft, PART_VECTORS, error)) {
        write_rows(&draft);
        if (draft.view.shuffled)
            shuffle_duplicates(&draft);
    }
    for (size_t slot = 0; slot < CODEC_SLOTS && ok(error); slot++)
        if (request->format->codecs[slot].settings.axes > 0 && coded_points(header, slot) > 0)
            write_codes(&draft, slot, error);
    partition_free(&draft.cells);
    return ok(error);
}

bool segment_builder_create(segment_builder *scratch, const kernel_table *kernels, size_t dim,
                            cakd_error *error)
{
    *scratch = (segment_builder){0};
    return coder_create(&scratch->coding, kernels, dim, &scratch->memory, error);
}

void segment_builder_free(segment_builder *scratch)
{
    arena_free(&scratch->memory);
    buffer_free(&scratch->order);
    buffer_free(&scratch->values);
    buffer_free(&scratch->words);
    buffer_free(&scratch->codes);
}
