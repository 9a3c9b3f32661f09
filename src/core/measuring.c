/* Measuring many rows against their queries, which mostly means waiting for memory or the file. */
#include "scanner.h"

#include "grouping.h"

enum { PREFETCH_BYTES = 8192, MOST_ROWS_AHEAD = 16, RECENT_POINTS = 512 };

static const wanted_row *sort_by_segment(scanner *scan, size_t count, cakd_error *error)
{
    size_t segments = scan->source->segments;
    const wanted_row *pending = scan->wanted.data;
    wanted_row *sorted = buffer_reserve(&scan->sorted, count + segments, sizeof *sorted, error);
    if (!sorted)
        return NULL;
    size_t *ends = memset(sorted + count, 0, segments * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[pending[i].segment]++;
    counts_to_starts(ends, segments);
    for (size_t i = 0; i < count; i++)
        sorted[ends[pending[i].segment]++] = pending[i];
    return sorted;
}

static inline cakd_rows vector_in(const segment_source *source, const void *vectors,
                                  const wanted_row *row)
{
    cakd_rows one = {vectors, source->headers[row->segment].type, 1, source->format->dim};
    one.values = row_at(one, row->point);
    return one;
}

static inline void prefetch_run(const char *bytes, size_t count)
{
    for (size_t line = 0; line < min_size(count, PREFETCH_BYTES) + 63; line += 64)
        __builtin_prefetch(bytes + line);
}

/* Fetches vectors and queries ahead of their use. */
typedef struct {
    size_t done;
    bool by_segment;
    uint32_t segments[RECENT_POINTS]; /* By point: in which one it was last fetched, plus 1. */
} prefetcher;

static inline void prefetch_wanted(const scanner *scan, prefetcher *ahead,
                                   const query_state *queries, const wanted_row *rows, size_t end)
{
    const segment_source *source = scan->source;
    for (; ahead->done < end; ahead->done++) {
        const wanted_row *row = &rows[ahead->done];
        if (ahead->by_segment && ahead->done > 0 && row->query != row[-1].query)
            prefetch_run(queries[row->query].values,
                         source->format->dim * type_size(scan->rules.type));
        if (ahead->by_segment && row->point < RECENT_POINTS) {
            if (ahead->segments[row->point] == row->segment + 1)
                continue;
            ahead->segments[row->point] = row->segment + 1;
        }
        const void *vectors = resident_part(source, row->segment, PART_VECTORS);
        if (vectors) {
            cakd_rows one = vector_in(source, vectors, row);
            prefetch_run(one.values, row_bytes(one));
        }
    }
}

/* The vectors that are not in memory, of the segment that was last read whole. */
typedef struct {
    const void *whole;
    size_t segment;
    size_t run_end; /* Of the pending rows in that segment. */
} vector_reader;

static cakd_rows read_vector(scanner *scan, vector_reader *reader, const wanted_row *pending,
                             size_t at, size_t count, cakd_error *error)
{
    const segment_source *source = scan->source;
    const wanted_row *row = &pending[at];
    if (reader->whole && reader->segment == row->segment)
        return vector_in(source, reader->whole, row);
    reader->run_end = max_size(reader->run_end, at);
    while (reader->run_end < count && pending[reader->run_end].segment == row->segment)
        reader->run_end++;
    reader->segment = row->segment;
    reader->whole = NULL;
    const void *values =
        source->fetch_vector(source->store, row->segment, row->point, reader->run_end - at,
                             &scan->vectors, &reader->whole, error);
    return (cakd_rows){values, source->headers[row->segment].type, 1, source->format->dim};
}

/* Fetching a long row at one go would leave the processor idle, and then the memory. So the kernel
 * fetches one row while it measures another. It stops at the first row that it cannot take, and
 * returns how many it has measured. */
static size_t measure_long_rows(scanner *scan, const query_state *queries, const wanted_row *rows,
                                size_t count)
{
    const segment_source *source = scan->source;
    const distance_metric *metric = &source->format->metric;
    const metric_traits *traits = metric->traits;
    size_t dim = source->format->dim;
    if (dim < LONG_ROW || scan->rules.type != CAKD_FLOAT32 || metric->norm != NORM_SQUARES ||
        (traits->measure && !traits->is_distance))
        return 0;
    size_t ahead = divide_up(PREFETCH_BYTES, dim * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        const wanted_row *later = &rows[min_size(i + ahead, count - 1)];
        const void *vectors = resident_part(source, rows[i].segment, PART_VECTORS);
        const void *later_vectors = resident_part(source, later->segment, PART_VECTORS);
        cakd_type type = source->headers[rows[i].segment].type;
        if (!vectors || !later_vectors || (type != CAKD_FLOAT32 && type != CAKD_FLOAT16))
            return i;
        cakd_rows query = {queries[rows[i].query].values, CAKD_FLOAT32, 1, dim};
        cakd_rows row = vector_in(source, vectors, &rows[i]);
        double distance =
            scan->kernels->measure_ahead(query.values, &row, queries[later->query].values,
                                         vector_in(source, later_vectors, later).values);
        if (!(distance <= DBL_MAX))
            return i;
        ((double *)scan->distances.data)[rows[i].slot] =
            traits->measure && !traits->is_distance(distance)
                ? metric_measure(metric, scan->kernels, query, row)
                : distance;
    }
    return count;
}

bool measure_wanted(scanner *scan, const query_state *queries, size_t count, bool by_segment,
                    cakd_error *error)
{
    const segment_source *source = scan->source;
    const wanted_row *rows =
        by_segment && count > 0 ? sort_by_segment(scan, count, error) : scan->wanted.data;
    double *distances = scan->distances.data;
    size_t dim = source->format->dim;
    size_t ahead = min_size(PREFETCH_BYTES / 2 / (dim * sizeof(float)) + 2, MOST_ROWS_AHEAD);
    vector_reader reader = {0};
    prefetcher fetching;
    fetching.done = rows ? measure_long_rows(scan, queries, rows, count) : 0;
    if ((fetching.by_segment = by_segment))
        memset(fetching.segments, 0, sizeof fetching.segments);
    for (size_t i = fetching.done; rows && i < count; i++) {
        const void *vectors = resident_part(source, rows[i].segment, PART_VECTORS);
        prefetch_wanted(scan, &fetching, queries, rows, min_size(i + 1 + ahead, count));
        cakd_rows row = vectors ? vector_in(source, vectors, &rows[i])
                                : read_vector(scan, &reader, rows, i, count, error);
        if (!row.values)
            return false;
        cakd_rows query = {queries[rows[i].query].values, scan->rules.type, 1, dim};
        if (!((distances[rows[i].slot] =
                   metric_measure(&source->format->metric, scan->kernels, query, row)) <= DBL_MAX))
            return FAIL(error, "the index is damaged: a row is not finite");
    }
    return ok(error);
}
