/** An index across ranks. Each has the manifest and every segment's header. A segment's blocks are
 *  with its owner, or in the index's file, where any rank can read them.
 *
 *  Queries leave an index as it is, and a change makes a new one that shares the unchanged blocks.
 */
#ifndef CAKD_INDEX_H
#define CAKD_INDEX_H

#include "block.h"
#include "coarse_quantiser.h"
#include "dataset.h"
#include "scanner.h"

/** Segments in order of list. Starts as {0}. */
typedef struct {
    size_t count;
    segment_header *headers;
    block **blocks; /**< By segment, then part; NULL for an empty part. */
    /** By segment. They ascend, so each rank has one run, and change only between two lists or
     * after a sealed segment. */
    uint32_t *owners;
    arena memory;
} segment_table;

bool table_create(segment_table *table, size_t count, cakd_error *error);
void table_free(segment_table *table);

static inline block **table_blocks(const segment_table *table, size_t segment)
{
    return table->blocks + segment * SEGMENT_PARTS;
}

/** Builds one segment of a table, whose header is as segment_build wants it. */
bool table_build_segment(const segment_table *table, size_t segment, segment_request request,
                         block_cache *cache, segment_builder *scratch, cakd_error *error);

/** Collective. Joins each rank's `own` run into `whole`. `origins`, by own segment, may name one of
 *  `old` whose blocks it shares, or be NO_SEGMENT; both may be NULL. */
bool table_join(const communicator *ranks, const segment_table *own, const uint32_t *origins,
                const segment_table *old, const segment_format *format, block_cache *cache,
                segment_table *whole, cakd_error *error);

#define NO_SEGMENT UINT32_MAX

typedef struct {
    const communicator *ranks;
    manifest contents;
    segment_table table;
    size_t first_owned; /**< This rank's run of the table. */
    size_t end_owned;
    uint64_t rows;  /**< Without copies and deleted ones. */
    uint64_t bytes; /**< Of all blocks. */
    cakd_type type; /**< Holds every row. */
    coarse_quantiser quantiser;
    segment_source source;
    block_cache *cache;
    _Atomic uint64_t load_nanoseconds; /**< That threads have spent reading blocks. */
    arena memory;
} knn_index;

/** Not collective. A cache that leaves this rank enough memory for its work. */
block_cache *index_cache_create(const communicator *ranks, cakd_error *error);

/** Not collective. Makes it leave room for building and tuning an index of `all` rows too. */
void index_cache_spare(block_cache *cache, const communicator *ranks, cakd_rows all);

/** Collective. Takes over `contents` and `table` and zeroes them, even on failure. `ranks` must
 *  outlive the index. NULL on failure. */
knn_index *index_create(const communicator *ranks, manifest *contents, segment_table *table,
                        block_cache *cache, cakd_error *error);

/** Not collective. Accepts NULL. */
void index_free(knn_index *index);

/** Not collective. */
void index_summarise(const knn_index *index, cakd_index_summary *summary);

/** A list with more rows is cut into segments. */
size_t most_segment_rows(const manifest *contents);

/* ---- Placement ---- */

/** Not collective. Sets the owners, from the headers' lists and rows. */
void table_place(segment_table *table, const communicator *ranks);

/** Collective. Lets every rank read the marked segments, by sending those that are in no file. */
bool index_replicate(const knn_index *index, const uint8_t *marks, cakd_error *error);

/* ---- Getting rows back out ---- */

typedef bool row_filter(const void *context, uint64_t id, uint32_t class);

/** Records that grow, and the scratch for reading them. Starts as {0} but for the records' type
 *  and width. */
typedef struct {
    record_array records;
    buffer room;
    buffer parts[SEGMENT_PARTS];
    vector_room vectors;
} record_list;

/** Room for `more` records past the end; the caller then raises the count. NULL on failure. */
row_record *records_extend(record_list *list, size_t more, cakd_error *error);
void records_free(record_list *list);

/** Not collective. Appends the rows of a segment that pass `wanted`, which may be NULL, but no copy
 *  or deleted row. A record's place is its list. */
bool index_export_segment(const knn_index *index, size_t segment, row_filter *wanted,
                          const void *context, record_list *list, cakd_error *error);

/** Not collective. The same for all that it stores, copies included. */
bool index_export_stored(const knn_index *index, size_t segment, record_list *list,
                         cakd_error *error);

/** Collective. Each rank gets the rows of its own segments that pass, in no order of id. */
bool index_select_rows(const knn_index *index, row_filter *wanted, const void *context,
                       dataset *chosen, cakd_error *error);

/** Collective. Cuts the `count` ids from `first` among the ranks as share_start does, and gives
 * each the rows that have its ids, in order. */
bool index_fetch_rows(const knn_index *index, uint64_t first, uint64_t count, dataset *rows,
                      cakd_error *error);

/** Collective. All rows of this rank's segments, which are read only when a slab is asked for. */
bool index_stream_rows(const knn_index *index, dataset *rows, cakd_error *error);

/** The same for those that pass. It keeps a copy of `context`, unless `context_bytes` is 0. */
bool index_stream_chosen(const knn_index *index, row_filter *wanted, const void *context,
                         size_t context_bytes, dataset *rows, cakd_error *error);

#endif
