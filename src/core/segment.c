/* The layout of a segment's parts, and what a sound one looks like. */
#include "segment.h"

#include <xxhash.h>

enum { NODES, BOXES, IDS, GROUPS, CLASSES, OTHER_LISTS, STARTS, SHUFFLED, ROW_ARRAYS };

/* Fills `starts` with where each array of PART_ROWS begins, and then the end. */
static void lay_out_rows(size_t dim, const segment_header *header, size_t starts[ROW_ARRAYS + 1])
{
    size_t rows = header->rows;
    bool shared = header->points < rows;
    const size_t sizes[ROW_ARRAYS] = {[NODES] = header->nodes * sizeof(tree_node),
                                      [BOXES] = header->boxes * dim * sizeof(interval),
                                      [IDS] = rows * sizeof(uint64_t),
                                      [GROUPS] = header->grouped ? rows * sizeof(uint64_t) : 0,
                                      [CLASSES] = rows * sizeof(uint32_t),
                                      [OTHER_LISTS] = header->spills ? rows * sizeof(uint32_t) : 0,
                                      [STARTS] =
                                          shared ? (header->points + 1) * sizeof(uint32_t) : 0,
                                      [SHUFFLED] = shared ? rows * sizeof(uint32_t) : 0};
    starts[0] = 0;
    for (size_t array = 0; array < ROW_ARRAYS; array++)
        starts[array + 1] = starts[array] + sizes[array];
}

size_t segment_part_bytes(const segment_format *format, const segment_header *header,
                          segment_part part)
{
    if (part == PART_ROWS) {
        size_t starts[ROW_ARRAYS + 1];
        lay_out_rows(format->dim, header, starts);
        return starts[ROW_ARRAYS];
    }
    if (part == PART_DELETED)
        return header->deleted ? divide_up(header->rows, 8) : 0;
    if (part == PART_VECTORS)
        return header->points * (format->dim * type_size(header->type) + sizeof(uint32_t));
    const codec *coding = &format->codecs[part == PART_SKETCHES ? MAIN_CODEC : part - PART_CODES];
    size_t axes = coding->settings.axes;
    if (part == PART_SKETCHES)
        return coding->sketches && header->nodes == 0
                   ? panels_bytes(CODE_NIBBLES, axes, header->points)
                   : 0;
    return axes > 0 && header->nodes == 0
               ? panels_bytes(coding->code, axes, coded_points(header, part - PART_CODES))
               : 0;
}

static void view_rows(size_t dim, segment_view *view, const char *bytes)
{
    size_t starts[ROW_ARRAYS + 1];
    const void *arrays[ROW_ARRAYS];
    lay_out_rows(dim, view->header, starts);
    for (size_t array = 0; array < ROW_ARRAYS; array++)
        arrays[array] = starts[array] < starts[array + 1] ? bytes + starts[array] : NULL;
    view->nodes = arrays[NODES];
    view->boxes = arrays[BOXES];
    view->ids = arrays[IDS];
    view->groups = arrays[GROUPS];
    view->classes = arrays[CLASSES];
    view->other_lists = arrays[OTHER_LISTS];
    view->starts = arrays[STARTS];
    view->shuffled = arrays[SHUFFLED];
}

void segment_view_part(const segment_format *format, segment_view *view, segment_part part,
                       const void *bytes)
{
    const segment_header *header = view->header;
    if (part == PART_ROWS)
        view_rows(format->dim, view, bytes);
    else if (part == PART_DELETED)
        view->deleted = header->deleted ? bytes : NULL;
    else if (part == PART_VECTORS)
        view->vectors = (cakd_rows){bytes, header->type, header->points, format->dim};
    else if (part == PART_SKETCHES)
        view->codes = panels_view(CODE_NIBBLES, format->codecs[MAIN_CODEC].settings.axes,
                                  header->points, bytes);
    else
        view->codes = codec_panels(&format->codecs[part - PART_CODES],
                                   coded_points(header, part - PART_CODES), bytes);
}

uint32_t vector_checksum(const void *values, size_t bytes, size_t point)
{
    return (uint32_t)XXH3_64bits(values, bytes) + (uint32_t)point;
}

const char *segment_header_fault(const segment_header *header, size_t classes)
{
    bool sound = header->rows <= MOST_SEGMENT_ROWS && header->points <= header->rows &&
                 (header->points > 0 || header->rows == 0) &&
                 (uint64_t)header->copies + header->deleted <= header->rows &&
                 header->nodes <= 3 * header->points && header->boxes <= header->nodes &&
                 header->type <= CAKD_FLOAT64 && header->major_class < max_size(classes, 1) &&
                 header->minority_points <= header->own_points &&
                 header->own_points <= header->points &&
                 (header->spills || header->own_points == header->points);
    return sound ? NULL : "a segment's sizes are out of range";
}

/* Children come after their parent, and leaves cover the points in order, so a walk must end. */
static bool tree_is_sound(const segment_view *view, size_t dim)
{
    const segment_header *header = view->header;
    size_t covered = 0;
    size_t pending[256];
    size_t depth = 0;
    for (size_t number = 0; number < header->nodes; number++) {
        const tree_node *node = &view->nodes[number];
        bool last = number + 1 == header->nodes;
        if (node->kind == NODE_LEAF) {
            if (node->first != covered || (depth == 0 ? !last : pending[--depth] != number + 1))
                return false;
            covered += node->points;
        } else if (node->kind == NODE_CUT && node->axis < dim && depth < LENGTH(pending) && !last) {
            pending[depth++] = node->first;
        } else if (node->kind != NODE_SHRINK || node->first >= header->boxes || last) {
            return false;
        }
        if (depth > 0 && pending[depth - 1] >= header->nodes)
            return false;
    }
    return header->nodes == 0 || (covered == header->points && depth == 0);
}

const char *segment_rows_fault(const segment_format *format, const segment_header *header,
                               const void *rows, size_t classes, size_t lists, uint64_t end_id)
{
    segment_view view = {.header = header};
    view_rows(format->dim, &view, rows);
    size_t copies = 0;
    int faults =
        view.starts && (view.starts[0] != 0 || view.starts[header->points] != header->rows);
    for (size_t row = 0; row < header->rows; row++) {
        copies += view.classes[row] / COPY_FLAG;
        faults |=
            (view.ids[row] >= end_id) | (view.classes[row] % COPY_FLAG >= max_size(classes, 1));
    }
    for (size_t row = 0; view.other_lists && row < header->rows; row++)
        faults |= view.other_lists[row] >= lists;
    for (size_t point = 0; view.starts && point < header->points; point++)
        faults |= view.starts[point] >= view.starts[point + 1];
    for (size_t row = 0; view.shuffled && row < header->rows; row++)
        faults |= view.shuffled[row] >= header->rows;
    if (faults || copies < header->copies || copies > header->copies + header->deleted)
        return "a row's id or class is out of range";
    return tree_is_sound(&view, format->dim) ? NULL : "a tree is malformed";
}
