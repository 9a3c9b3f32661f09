#include "index.h"

#include "footprint.h"
#include "method.h"

#include <stdlib.h>

enum {
    /* The paper has one tree a cluster, so its methods cut only clusters far beyond the usual size.
     */
    SEGMENT_ROWS = 4096,
    PUBLISHED_SEGMENT_ROWS = 65536,
    /* Reading one vector by itself takes about as long as reading this many bytes in a run. */
    READ_IN_BYTES = 4096
};

size_t most_segment_rows(const manifest *contents)
{
    size_t most =
        traits_of(contents->options.method).published ? PUBLISHED_SEGMENT_ROWS : SEGMENT_ROWS;
    return max_size(most, (size_t)(4 * sqrt((double)contents->clustered_rows)));
}

block_cache *index_cache_create(const communicator *ranks, cakd_error *error)
{
    size_t needed = working_bytes(ranks);
    return block_cache_create(ranks->memory_bytes - min_size(needed, ranks->memory_bytes),
                              ranks->scratch_folder, error);
}

void index_cache_spare(block_cache *cache, const communicator *ranks, cakd_rows all)
{
    size_t needed = working_bytes(ranks) + tuning_bytes(all) / ranks->size;
    cache->budget = ranks->memory_bytes - min_size(needed, ranks->memory_bytes);
}

static void count_load(const knn_index *index, double start)
{
    atomic_fetch_add((_Atomic uint64_t *)&index->load_nanoseconds,
                     (uint64_t)(1e9 * (comm_clock() - start)));
}

static const void *fetch(const void *store, size_t segment, segment_part part, buffer *room,
                         cakd_error *error)
{
    const knn_index *index = store;
    const manifest *contents = &index->contents;
    block *wanted = table_blocks(&index->table, segment)[part];
    double start = comm_clock();
    const void *bytes = block_get(wanted, room, error);
    const char *fault =
        bytes && part == PART_ROWS && wanted->file
            ? segment_rows_fault(&contents->format, &index->table.headers[segment], bytes,
                                 contents->class_count, contents->centroids.count, contents->end_id)
            : NULL;
    if (fault)
        FAIL(error, "%s: the index is damaged: %s", wanted->file->name, fault);
    else if (bytes && bytes == wanted->data)
        atomic_store(&index->source.resident[segment * SEGMENT_PARTS + part], bytes);
    count_load(index, start);
    return ok(error) ? bytes : NULL;
}

/* Vectors are read a segment at a time, so one read of the checksums serves them all. */
static const uint32_t *checksums_of(const block *vectors, size_t points, vector_room *room,
                                    cakd_error *error)
{
    block_address address = vectors->address;
    size_t bytes = points * sizeof(uint32_t);
    if (room->checksums.data && room->checksums_of == address.checksum)
        return room->checksums.data;
    room->checksums_of = address.checksum;
    if (!buffer_reserve(&room->checksums, 1, bytes, error) ||
        !block_file_read(vectors->file, address.offset + address.bytes - bytes, bytes,
                         room->checksums.data, error))
        buffer_free(&room->checksums);
    return room->checksums.data;
}

static const void *fetch_vector(const void *store, size_t segment, size_t point, size_t wanted,
                                vector_room *room, const void **whole, cakd_error *error)
{
    const knn_index *index = store;
    const segment_header *header = &index->table.headers[segment];
    const block *vectors = table_blocks(&index->table, segment)[PART_VECTORS];
    size_t bytes = index->contents.format.dim * type_size(header->type);
    if (vectors->data || wanted * (bytes + READ_IN_BYTES) >= vectors->address.bytes ||
        block_would_stay(vectors)) {
        *whole = fetch(store, segment, PART_VECTORS, &room->values, error);
        return *whole ? (const char *)*whole + point * bytes : NULL;
    }
    double start = comm_clock();
    void *values = buffer_reserve(&room->values, 1, bytes, error);
    const uint32_t *checksums = checksums_of(vectors, header->points, room, error);
    if (ok(error) &&
        block_file_read(vectors->file, vectors->address.offset + point * bytes, bytes, values,
                        error) &&
        checksums[point] != vector_checksum(values, bytes, point))
        FAIL(error, "%s: the index is damaged: a row fails its checksum", vectors->file->name);
    count_load(index, start);
    return ok(error) ? values : NULL;
}

static void survey_table(knn_index *index)
{
    const segment_table *table = &index->table;
    size_t own_vectors = 0;
    size_t own_others = 0;
    for (size_t segment = 0; segment < table->count; segment++) {
        size_t owner = table->owners[segment];
        index->first_owned += owner < index->ranks->rank;
        index->end_owned += owner <= index->ranks->rank;
        index->rows += live_rows(&table->headers[segment]);
        index->type = (cakd_type)max_size(index->type, table->headers[segment].type);
        for (size_t part = 0; part < SEGMENT_PARTS; part++) {
            const block *stored = table_blocks(table, segment)[part];
            size_t bytes = stored ? stored->address.bytes : 0;
            index->bytes += bytes;
            *(part == PART_VECTORS ? &own_vectors : &own_others) +=
                owner == index->ranks->rank ? bytes : 0;
        }
    }
    index->source.points = divide_up(index->rows, index->ranks->size);
    index->cache->reserved = own_others;
    index->source.streams = own_vectors + own_others > index->cache->budget;
}

knn_index *index_create(const communicator *ranks, manifest *contents, segment_table *table,
                        block_cache *cache, cakd_error *error)
{
    knn_index *index = ok(error) ? allocate(1, sizeof *index, error) : NULL;
    if (index) {
        *index =
            (knn_index){.ranks = ranks, .contents = *contents, .table = *table, .cache = cache};
        cache->users++;
        index->source =
            (segment_source){&index->contents.format, table->headers, table->count,
                             contents->class_count,   .fetch = fetch, .fetch_vector = fetch_vector,
                             .store = index};
        index->source.resident =
            arena_take(&index->memory, table->count * SEGMENT_PARTS, sizeof(void *), error);
        survey_table(index);
        if (quantiser_create(&index->quantiser, &index->contents, kernels_for(ranks->isa),
                             &index->memory, error))
            quantiser_survey(&index->quantiser, &index->contents, table->headers, table->count,
                             &index->memory, error);
    } else {
        arena_free(&contents->memory);
        table_free(table);
    }
    *contents = (manifest){0};
    *table = (segment_table){0};
    if (comm_agree(ranks, error))
        return index;
    index_free(index);
    return NULL;
}

void index_free(knn_index *index)
{
    if (!index)
        return;
    table_free(&index->table);
    block_cache_release(index->cache);
    arena_free(&index->contents.memory);
    arena_free(&index->memory);
    free(index);
}

/* For a usual query, which lies one spread from its centroid. */
static double border_of(const manifest *contents)
{
    if (traits_of(contents->options.method).published && contents->class_count > 0)
        return 1;
    bool calibrated = contents->options.method == CAKD_AUTO && contents->lists[0].k > 0 &&
                      contents->calibration->measured;
    return calibrated ? sqrt(1.0 + contents->calibration->vote[0].effort) : INFINITY;
}

void index_summarise(const knn_index *index, cakd_index_summary *summary)
{
    const manifest *contents = &index->contents;
    const codec *coding = &contents->format.codecs[MAIN_CODEC];
    *summary =
        (cakd_index_summary){.options = contents->options,
                             .type = index->type,
                             .dim = manifest_width(contents),
                             .rows = index->rows,
                             .classes = contents->class_count,
                             .clusters = contents->centroids.count,
                             .pieces = index->table.count,
                             .k = contents->lists[0].k,
                             .border = border_of(contents),
                             .axes = min_size(coding->settings.axes, manifest_width(contents)),
                             .calibrated = contents->calibration->measured,
                             .lacks_groups = contents->keeps_k};
    double unit = coding->settings.unit;
    for (size_t segment = 0; segment < index->table.count; segment++) {
        const segment_header *header = &index->table.headers[segment];
        summary->stored_rows += stored_rows(header);
        summary->inertia += header->cost * (double)live_rows(header) / (unit * unit);
        tree_summary_add(&summary->trees, &header->tree);
    }
    for (size_t list = 0; list < summary->clusters; list++) {
        summary->mean_k += contents->lists[list].k;
        summary->k = contents->lists[list].k == summary->k ? summary->k : 0;
    }
    summary->mean_k /= (double)summary->clusters;
}
