/** The scanner serves a batch of probes in two stages. Scanning scores each probed segment for all
 *  its queries at once, and keeps as candidates the rows whose bounds leave them a chance.
 *  Refinement then measures those, the most promising first. */
#ifndef CAKD_SCANNER_H
#define CAKD_SCANNER_H

#include "query.h"
#include "segment.h"
#include "ties.h"

#include <stdatomic.h>

/** For vectors that are not in memory. Starts as {0}. */
typedef struct {
    buffer values;
    buffer checksums;      /**< Of all points of the part that was last read from. */
    uint64_t checksums_of; /**< That part's own checksum. */
} vector_room;

static inline void vector_room_free(vector_room *room)
{
    buffer_free(&room->values);
    buffer_free(&room->checksums);
}

/** Where a scanner gets segments. Threads use it at the same time. */
typedef struct {
    const segment_format *format;
    const segment_header *headers;
    size_t segments;
    size_t classes;
    /** By segment, then part: its bytes if they stay in memory, and otherwise NULL. */
    const void *_Atomic *resident;
    /** Gets a part that is not there yet, perhaps into `room`. NULL on failure. */
    const void *(*fetch)(const void *store, size_t segment, segment_part part, buffer *room,
                         cakd_error *error);
    /** The same for one point's vector. It may get the whole part, if `wanted` vectors are worth
     *  that, and then sets `*whole` to it. */
    const void *(*fetch_vector)(const void *store, size_t segment, size_t point, size_t wanted,
                                vector_room *room, const void **whole, cakd_error *error);
    const void *store;
    bool streams;    /**< Not all vectors can stay in memory. */
    uint64_t points; /**< In the segments that this rank scans; 0 if unknown. */
} segment_source;

static inline const void *resident_part(const segment_source *source, size_t segment,
                                        segment_part part)
{
    return atomic_load_explicit(&source->resident[segment * SEGMENT_PARTS + part],
                                memory_order_acquire);
}

#define PART_BIT(part) (1U << (part))

/** Views the `parts` of a segment. Those that cannot stay in memory go into `rooms`, by part. */
bool source_view(const segment_source *source, size_t segment, unsigned parts, buffer *rooms,
                 segment_view *view, cakd_error *error);

/** Which of a segment's points to scan. The last two score their sketches, for estimates. */
typedef enum {
    OWN_POINTS,
    MINORITY_POINTS,
    ALL_POINTS,
    OWN_SKETCHES,
    ALL_SKETCHES,
    EXTENTS
} probe_extent;

static inline bool takes_all_points(probe_extent extent)
{
    return extent == ALL_POINTS || extent == ALL_SKETCHES;
}

static inline size_t extent_points(const segment_header *header, probe_extent extent)
{
    return extent == MINORITY_POINTS  ? header->minority_points
           : takes_all_points(extent) ? header->points
                                      : header->own_points;
}

/** One query is to scan one segment. */
typedef struct {
    uint32_t query;
    uint32_t target; /**< The segment times EXTENTS, plus the extent. */
} probe;

static inline size_t probe_segment(probe one)
{
    return one.target / EXTENTS;
}

/** Starts as {0}. */
typedef struct {
    buffer room;
    size_t count;
} probe_plan;

static inline probe *plan_probes(const probe_plan *plan)
{
    return plan->room.data;
}

/** Room for `more` probes past the end; the caller then raises `count`. NULL on failure. */
static inline probe *plan_extend(probe_plan *plan, size_t more, cakd_error *error)
{
    if (!buffer_reserve(&plan->room, plan->count + more, sizeof(probe), error))
        return NULL;
    return plan_probes(plan) + plan->count;
}

/** Points scored at once: a tile's scores then stay in the first-level cache. */
enum { SCAN_POINTS = 1024 };

/** One thread's scratch. */
typedef struct {
    const kernel_table *kernels;
    const segment_source *source;
    scan_rules rules;
    const codec *coding;    /**< The one that the rules name. */
    uint64_t work;          /**< Pairs of a query and a point that were scored or measured. */
    bool takes_copies;      /**< In the segment being scanned. */
    float filter_balance;   /**< What prefiltering has saved lately, less what it has cost. */
    byte_range upcoming[2]; /**< Not yet prefetched, of this probe's sketches and the next's. */
    coder coding_scratch;
    sorter sorting;
    float *scores;
    uint32_t *picks;
    double *measured; /**< By pick. */
    double *wide;     /**< Room for one padded row. */
    class_tally *tallies;
    buffer tally_room;
    buffer tags;
    buffer unfiltered;
    buffer met;
    buffer slots;
    buffer bounds;
    buffer order;
    buffer pending;
    buffer sorted;
    buffer wanted;
    buffer distances;
    buffer frontier;
    buffer parts[SEGMENT_PARTS];
    vector_room vectors;
    arena memory;
} scanner;

/** Call scanner_free even on failure. */
bool scanner_create(scanner *scan, const kernel_table *kernels, size_t dim, cakd_error *error);
void scanner_free(scanner *scan);

/** Sets what the following calls work on. */
bool scanner_begin(scanner *scan, const segment_source *source, const scan_rules *rules,
                   cakd_error *error);

/** Starts and codes `count` queries of a batch from `first`, at most TILE. `own` may be NULL. */
bool scanner_start_tile(const scanner *scan, query_batch *batch, size_t first, size_t count,
                        const void *const *values, const uint64_t *own, cakd_error *error);

/** The first stage. It may be called several times for one batch. */
bool scan_probes(scanner *scan, query_state *queries, const probe_plan *plan, cakd_error *error);

/** Lowers a query's limit as far as its candidates prove, and drops those beyond it and any
 * repeats. */
void tighten(scanner *scan, query_state *query);

/** Of `rows` that are about to be merged, drops those that the query has found already. It keeps
 * the order of the others, and counts them. */
size_t drop_found(const scanner *scan, query_state *query, neighbor *rows, size_t count);

/** The second stage. Afterwards the queries have no candidates, and their selections are settled.
 *  It passes over those that have a verdict. */
bool refine(scanner *scan, query_state *queries, size_t count, cakd_error *error);

/** Measures the rows that queries have kept by their estimates, and have not measured yet. */
bool rescore(scanner *scan, query_state *queries, size_t count, cakd_error *error);

/** Then orders a query's rows by their distances, and keeps as many as are wanted. */
void keep_nearest(scanner *scan, query_state *query);

/** Enough that the waits for their rows overlap, and few enough to stay in the cache. */
enum { REFINED_IN_CACHE = 32 };

/** How many of `count` queries are best refined together. */
size_t refined_at_once(const scanner *scan, size_t count);

/* ---- For its own files, and for trees ---- */

static inline row_tag tag_for(const scanner *scan, const segment_view *segment, size_t row)
{
    uint64_t id = segment->ids[row];
    return tag_of(scan->rules.collect->shuffles_ties ? shuffle_id(scan->source->format->tie_key, id)
                                                     : id,
                  segment->classes[row] % COPY_FLAG);
}

/** Whether every point has a row that every query may have, whatever its distance. */
static inline bool all_points_count(const scanner *scan, const segment_header *header)
{
    return scan->rules.leave.kind == LEAVE_NONE && scan->rules.leave.closer_than == 0 &&
           header->deleted == 0 && (header->copies == 0 || scan->takes_copies);
}

/** Makes the probes of one target, for the queries that `which` lists. */
bool scan_target(scanner *scan, size_t target, query_state *queries, const uint32_t *which,
                 size_t count, cakd_error *error);

/** For EXACT_CODEC. Lists the ones among `*count` queries that the main codes leave a chance in
 *  a segment, and lowers the count. NULL on failure. */
const uint32_t *prefilter(scanner *scan, size_t segment, const query_state *queries,
                          const uint32_t *which, size_t *count, cakd_error *error);

bool repeats_reserve(scanner *scan, size_t k, cakd_error *error);

/** Spoils the bounds of each candidate that the query has twice, or has found already. */
void rule_out_repeats(const scanner *scan, query_state *query, float *lows, float *highs);

/** Lists the tags of the first k rows of a point that the query may have, and counts them. */
size_t list_point_rows(const scanner *scan, const segment_view *segment, const query_state *query,
                       size_t point, row_tag *tags);

/** Measures the scanner's picks, which count from point `first`, and offers their rows at once. */
void measure_picks(scanner *scan, const segment_view *segment, query_state *query, cakd_rows values,
                   size_t first, size_t count);

/** Offers a run of points to the query, whose values are in `wide`. */
void measure_points(scanner *scan, const segment_view *segment, query_state *query,
                    const double *wide, size_t first, size_t count);

/** A row to be measured against a query. Its distance goes to the scanner's `distances[slot]`. */
typedef struct {
    uint32_t segment;
    uint32_t point;
    uint32_t query;
    uint32_t slot;
} wanted_row;

/** From this width on, fetching a row takes longer than finding it. */
enum { LONG_ROW = 96 };

/** Measures the first `count` of the scanner's `wanted` rows. */
bool measure_wanted(scanner *scan, const query_state *queries, size_t count, bool by_segment,
                    cakd_error *error);

bool search_tree(scanner *scan, const segment_view *segment, query_state *query, cakd_error *error);

#endif
