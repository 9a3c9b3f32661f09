/** A segment is some of the rows of one inverted list. It never changes, and holds no pointers, so
 *  the same bytes serve in memory, in a file and in a message.
 *
 *  Rows with equal values share a point, so duplicates cost one distance. A point's rows stand
 *  together, by ascending id. */
#ifndef CAKD_SEGMENT_H
#define CAKD_SEGMENT_H

#include "codec_training.h"
#include "tree.h"

/** The parts lie apart, so that a search reads only those that it needs. Some may be empty. */
typedef enum {
    PART_ROWS,    /**< Ids, classes and groups, and the tree. */
    PART_DELETED, /**< A bit a row. Removing rows replaces only this part. */
    PART_CODES,   /**< One part for each of CODEC_SLOTS. */
    PART_VECTORS = PART_CODES + CODEC_SLOTS, /**< The points, and then a checksum of each. */
    PART_SKETCHES,                           /**< If the main codec makes them. */
    SEGMENT_PARTS
} segment_part;

enum { MOST_SEGMENT_ROWS = 1 << 23 };

/** On a row's class: it belongs to another list, and was augmented or spilled into this one. */
#define COPY_FLAG 0x80000000U

/** Indexes store it as it is. */
typedef struct {
    uint32_t list;
    uint32_t rows;   /**< With copies and deleted rows. */
    uint32_t copies; /**< That are not deleted. */
    uint32_t deleted;
    uint32_t points;
    uint32_t own_points; /**< They come first. The others hold only spilled copies. */
    uint32_t spills;     /**< As in segment_format. */
    uint32_t nodes;      /**< 0 without a tree. A segment with a tree has no codes. */
    uint32_t boxes;
    uint8_t type; /**< The narrowest cakd_type that holds its points. */
    uint8_t grouped;
    uint8_t nearest_first; /**< Its tree is searched by priority. */
    uint8_t sealed;        /**< It is never merged with the segment after it. */
    uint32_t major_class;
    uint32_t minority_rows;    /**< At least as many as have another class. */
    uint32_t minority_points;  /**< Their points are among this many at the start. */
    float errors[CODEC_SLOTS]; /**< The largest of any code. */
    float largest_tail;
    float radius; /**< No code is farther from the centroid's, by l2. */
    float cost;   /**< The mean score of its own rows against the centroid. */
    cakd_tree_summary tree;
} segment_header;

/** What all of an index's segments share. */
typedef struct {
    size_t dim;
    distance_metric metric;
    codec codecs[CODEC_SLOTS];
    cakd_tree_options tree; /**< With no choice left open but the traversal. */
    uint64_t tie_key;
    uint64_t spills; /**< 1 if every row has a copy in a second list: see list_choice.h. */
} segment_format;

static inline size_t stored_rows(const segment_header *header)
{
    return header->rows - header->deleted;
}

/** Exact search needs no copies. */
static inline size_t coded_points(const segment_header *header, size_t codec_slot)
{
    return codec_slot == EXACT_CODEC ? header->own_points : header->points;
}

static inline size_t live_rows(const segment_header *header)
{
    return header->rows - header->copies - header->deleted;
}

size_t segment_part_bytes(const segment_format *format, const segment_header *header,
                          segment_part part);

/** Where a segment's arrays are. Those of a part that was not given are NULL. */
typedef struct {
    const segment_header *header;
    uint32_t number;
    const tree_node *nodes;
    const interval *boxes;
    const uint64_t *ids;
    const uint64_t *groups;
    const uint32_t *classes;
    const uint32_t *other_lists; /**< Where rows spill: the other list that has each. */
    /* These two are NULL where no rows share a point. */
    const uint32_t *starts;   /**< By point, and one more: its first row. */
    const uint32_t *shuffled; /**< The rows again, with each point's in the order of a vote. */
    const uint8_t *deleted;
    panel_set codes;
    cakd_rows vectors;
} segment_view;

/** Points the view, which has its header, at one part. */
void segment_view_part(const segment_format *format, segment_view *view, segment_part part,
                       const void *bytes);

static inline size_t point_start(const segment_view *view, size_t point)
{
    return view->starts ? view->starts[point] : point;
}

static inline bool row_is_deleted(const segment_view *view, size_t row)
{
    return view->deleted && view->deleted[row / 8] >> row % 8 & 1;
}

/** So that one vector can be read and checked by itself. */
uint32_t vector_checksum(const void *values, size_t bytes, size_t point);

/** What is wrong with a header, or with its PART_ROWS, that could lead a search astray; or NULL. */
const char *segment_header_fault(const segment_header *header, size_t classes);
const char *segment_rows_fault(const segment_format *format, const segment_header *header,
                               const void *rows, size_t classes, size_t lists, uint64_t end_id);

/* ---- Building ---- */

/** A row on its way into a segment or out of one. Its values follow it. */
typedef struct {
    uint64_t id;
    uint64_t group;
    uint32_t class; /**< With COPY_FLAG. */
    uint32_t place; /**< Its list or its segment, for whoever moves it. */
    uint64_t other_list;
} row_record;

/** Records one after another, all with values of one type. */
typedef struct {
    char *bytes;
    size_t count;
    cakd_type type;
    size_t dim;
} record_array;

static inline size_t record_bytes(record_array records)
{
    return sizeof(row_record) + round_up(records.dim * type_size(records.type), sizeof(uint64_t));
}

static inline row_record *record_at(record_array records, size_t number)
{
    return (row_record *)(records.bytes + number * record_bytes(records));
}

/** Gives room for one part of the segment being built, zeroed; or NULL on failure. */
typedef void *part_room_fn(void *context, segment_part part, size_t bytes, cakd_error *error);

typedef struct {
    const segment_format *format;
    record_array records;         /**< In any order. */
    const coded_vector *centroid; /**< May be NULL. */
    part_room_fn *take_room;
    void *context;
} segment_request;

/** One thread's scratch for building. */
typedef struct {
    coder coding;
    arena memory;
    buffer order;
    buffer values;
    buffer words;
    buffer codes;
} segment_builder;

/** Call segment_builder_free even on failure. */
bool segment_builder_create(segment_builder *scratch, const kernel_table *kernels, size_t dim,
                            cakd_error *error);

/** `header` comes with its list, `grouped` and `sealed`, and gets the rest. */
bool segment_build(const segment_request *request, segment_builder *scratch, segment_header *header,
                   cakd_error *error);
void segment_builder_free(segment_builder *scratch);

#endif
