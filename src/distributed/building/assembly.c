/* Turning rows that know their lists into an index. Rows go a slab at a time to the ranks that own
 * their segments, and wait there in memory or in a scratch file until all have come. */
#include "build.h"

#include "checkpoint.h"
#include "grouping.h"
#include "meter.h"
#include "threads.h"

enum { ROWS_A_TASK = 1024, SEGMENTS_A_THREAD = 32, LONG_ROW_BYTES = 128 };

typedef struct {
    const communicator *ranks;
    manifest contents;
    block_cache *cache;
    segment_table planned; /* With only each header's list and rows, and the owners. */
    uint64_t *sizes;       /* By list, like the next two. */
    uint64_t *next;
    size_t *first_segments;
    size_t first_owned;
    segment_table own;

    record_array staged; /* This rank's rows, by segment. Without bytes if they are in `file`. */
    cakd_rows lent;      /* If it has values, a staged record holds only its row's position here. */
    block_file *file;
    size_t *ends; /* By own segment, of the rows that have come. */
    arena staging;
    arena memory;
} assembly;

void count_places(const communicator *ranks, const uint32_t *homes, size_t count, size_t lists,
                  uint64_t *next, uint64_t *sizes)
{
    for (size_t row = 0; row < count; row++)
        next[homes[row]]++;
    memcpy(sizes, next, lists * sizeof *next);
    comm_reduce(ranks, COMM_SUM, sizes, lists);
    comm_sum_before(ranks, next, lists);
}

bool count_classes(const communicator *ranks, const dataset *data, manifest *contents,
                   cakd_error *error)
{
    arena memory = {0};
    uint64_t *counts = arena_take(&memory, contents->class_count, sizeof *counts, error);
    if (comm_agree(ranks, error)) {
        for (size_t row = 0; data->classes && row < data->rows.count; row++)
            counts[data->classes[row] % COPY_FLAG] += data->classes[row] < COPY_FLAG;
        comm_reduce(ranks, COMM_SUM, counts, contents->class_count);
        for (size_t class = 0; class < contents->class_count; class ++)
            contents->classes[class].rows += counts[class];
    }
    arena_free(&memory);
    return ok(error);
}

static bool start_manifest(assembly *work, const dataset *data, const manifest *clustered,
                           cakd_error *error)
{
    manifest *contents = &work->contents;
    manifest_copy(clustered, data->class_count, contents, error);
    enum { BEFORE_FIRST, END };
    uint64_t ids[2] = {0};
    uint64_t rows = 0;
    for (size_t row = 0; row < data->rows.count; row++) {
        ids[BEFORE_FIRST] = max_size(ids[BEFORE_FIRST], ~data->ids[row]);
        ids[END] = max_size(ids[END], data->ids[row] + 1);
        rows += !data->classes || data->classes[row] < COPY_FLAG;
    }
    comm_reduce(work->ranks, COMM_MAX, ids, LENGTH(ids));
    contents->first_id = ~ids[BEFORE_FIRST];
    contents->end_id = ids[END];
    contents->grouped = data->groups != NULL;
    contents->clustered_rows = comm_sum(work->ranks, rows);
    return count_classes(work->ranks, data, contents, error);
}

static bool plan_segments(assembly *work, const uint32_t *homes, size_t rows, cakd_error *error)
{
    size_t lists = work->contents.centroids.count;
    size_t most = most_segment_rows(&work->contents);
    TAKE(&work->memory, work->sizes, lists, error);
    TAKE(&work->memory, work->next, lists, error);
    TAKE(&work->memory, work->first_segments, lists + 1, error);
    if (!comm_agree(work->ranks, error))
        return false;
    count_places(work->ranks, homes, rows, lists, work->next, work->sizes);
    for (size_t list = 0; list < lists; list++)
        work->first_segments[list + 1] =
            work->first_segments[list] + max_size(divide_up(work->sizes[list], most), 1);
    if (!table_create(&work->planned, work->first_segments[lists], error))
        return false;
    for (uint32_t list = 0; list < lists; list++) {
        size_t parts = work->first_segments[list + 1] - work->first_segments[list];
        for (size_t i = 0; i < parts; i++)
            work->planned.headers[work->first_segments[list] + i] =
                (segment_header){.list = list,
                                 .rows = (uint32_t)(share_start(work->sizes[list], parts, i + 1) -
                                                    share_start(work->sizes[list], parts, i)),
                                 .grouped = (uint8_t)work->contents.grouped,
                                 .sealed = i + 1 < parts};
    }
    table_place(&work->planned, work->ranks);
    return true;
}

static bool make_room(assembly *work, const dataset *data, cakd_error *error)
{
    index_cache_spare(
        work->cache, work->ranks,
        (cakd_rows){NULL, data->rows.type, work->contents.clustered_rows, data->rows.dim});
    size_t owned = 0;
    for (size_t segment = 0; segment < work->planned.count; segment++) {
        work->first_owned += work->planned.owners[segment] < work->ranks->rank;
        owned += work->planned.owners[segment] == work->ranks->rank;
    }
    if (!table_create(&work->own, owned, error) || !TAKE(&work->memory, work->ends, owned, error))
        return false;
    work->staged = (record_array){.type = data->rows.type, .dim = data->rows.dim};
    /* A caller's rows stay where they are, so a lone rank need not copy them twice. */
    if (work->ranks->size == 1 && !data->read && !data->memory.newest &&
        row_bytes(data->rows) > LONG_ROW_BYTES) {
        work->lent = data->rows;
        work->staged = (record_array){.type = CAKD_UINT8, .dim = sizeof(size_t)};
    }
    for (size_t i = 0; i < owned; i++) {
        work->own.headers[i] = work->planned.headers[work->first_owned + i];
        work->ends[i] = work->staged.count;
        work->staged.count += work->own.headers[i].rows;
    }
    size_t bytes = work->staged.count * record_bytes(work->staged);
    /* Small pages are taken only as they fill, while the rows' own go back. */
    bool large = bytes > 4 * work->ranks->slab_bytes && data->memory.newest && !data->read;
    /* The estimate of memory counts each row once, so copies take only the room that is left. */
    bool spills = work->contents.format.spills;
    if (spills && !data->read)
        work->cache->budget -=
            min_size(work->cache->budget, data->rows.count * row_bytes(data->rows));
    if ((data->read || spills) && !work->lent.values && 2 * bytes > block_cache_room(work->cache))
        work->file = scratch_file_create(work->ranks->scratch_folder, error);
    else
        work->staged.bytes =
            (large ? arena_take_sparse : arena_take)(&work->staging, 1, bytes, error);
    return ok(error);
}

/* Records on their way from one array to their places in another. */
typedef struct {
    const dataset *data;
    const slab_cursor *at;
    const uint32_t *homes;
    uint64_t spills;
    const uint32_t
        *segments; /* By item: each row of the slab is one, and so is its spilled copy. */
    record_array from;
    record_array to;
    const size_t *places;
    bool by_position; /* See `lent`. */
} record_move;

static size_t row_of(const record_move *move, size_t item)
{
    return move->at->first + (item >> move->spills);
}

static uint32_t list_of(const record_move *move, size_t item)
{
    return move->homes[(item & move->spills) * move->data->rows.count + row_of(move, item)];
}

static void pack_rows(void *context, size_t first, size_t end, size_t thread, cakd_error *error)
{
    (void)thread, (void)error;
    const record_move *move = context;
    const dataset *data = move->data;
    for (size_t i = first; i < end; i++) {
        size_t row = row_of(move, i);
        row_record *record = record_at(move->to, move->places[i]);
        *record = (row_record){data->ids[row], data->groups ? data->groups[row] : 0,
                               (data->classes ? data->classes[row] : 0) |
                                   (i & move->spills ? COPY_FLAG : 0),
                               move->segments[i], list_of(move, i ^ move->spills)};
        if (move->by_position)
            memcpy(record + 1, &row, sizeof row);
        else
            memcpy(record + 1, row_at(move->at->slab, row - move->at->first),
                   row_bytes(data->rows));
    }
}

static void move_records(void *context, size_t first, size_t end, size_t thread, cakd_error *error)
{
    (void)thread, (void)error;
    const record_move *move = context;
    for (size_t i = first; i < end; i++)
        memcpy(record_at(move->to, move->places[i]), record_at(move->from, i),
               record_bytes(move->to));
}

typedef struct {
    size_t *counts; /* By rank, and then by own segment. */
    buffer segments;
    buffer places;
    buffer sorted;
    exchange_buffer outgoing;
    exchange_buffer incoming;
} shipment;

/* Sorts the arrivals by segment, so that each takes one write. */
static void spool_records(assembly *work, shipment *cargo, record_array arrived, size_t *places,
                          cakd_error *error)
{
    size_t *ends = memset(cargo->counts, 0, work->own.count * sizeof *ends);
    for (size_t i = 0; i < arrived.count; i++)
        ends[record_at(arrived, i)->place - work->first_owned]++;
    counts_to_starts(ends, work->own.count);
    for (size_t i = 0; i < arrived.count; i++)
        places[i] = ends[record_at(arrived, i)->place - work->first_owned]++;
    size_t bytes = record_bytes(arrived);
    record_move move = {.from = arrived, .to = arrived, .places = places};
    move.to.bytes = buffer_reserve(&cargo->sorted, arrived.count, bytes, error);
    run_spans(work->ranks->threads, arrived.count, ROWS_A_TASK, move_records, &move, error);
    for (size_t i = 0; i < work->own.count && ok(error); i++) {
        size_t count = ends[i] - group_start(ends, i);
        block_file_write(work->file, work->ends[i] * bytes, count * bytes,
                         record_at(move.to, group_start(ends, i)), error);
        work->ends[i] += count;
    }
}

static void take_in(assembly *work, shipment *cargo, const exchange_buffer *received,
                    cakd_error *error)
{
    record_array arrived = work->staged;
    arrived.bytes = received->items.data;
    arrived.count = received->starts[work->ranks->size];
    size_t *places = buffer_reserve(&cargo->places, arrived.count, sizeof *places, error);
    if (places && work->file) {
        spool_records(work, cargo, arrived, places, error);
        return;
    }
    for (size_t i = 0; places && i < arrived.count; i++)
        places[i] = work->ends[record_at(arrived, i)->place - work->first_owned]++;
    run_spans(work->ranks->threads, arrived.count, ROWS_A_TASK, move_records,
              &(record_move){.from = arrived, .to = work->staged, .places = places}, error);
}

static bool ship_slab(assembly *work, shipment *cargo, const slab_cursor *at, const uint32_t *homes,
                      cakd_error *error)
{
    const communicator *ranks = work->ranks;
    uint64_t spills = work->contents.format.spills;
    size_t count = at->slab.count << spills;
    uint32_t *segments = buffer_reserve(&cargo->segments, count, sizeof *segments, error);
    size_t *places = buffer_reserve(&cargo->places, count, sizeof *places, error);
    record_move move = {at->data,
                        at,
                        homes,
                        spills,
                        segments,
                        .to = work->staged,
                        .places = places,
                        .by_position = work->lent.values != NULL};
    memset(cargo->counts, 0, ranks->size * sizeof *cargo->counts);
    for (size_t i = 0; ok(error) && i < count; i++) {
        size_t list = list_of(&move, i);
        size_t parts = work->first_segments[list + 1] - work->first_segments[list];
        size_t part = parts > 1 ? share_of(work->sizes[list], parts, work->next[list]++) : 0;
        segments[i] = (uint32_t)(work->first_segments[list] + part);
        places[i] = cargo->counts[work->planned.owners[segments[i]]]++;
    }
    if (exchange_buffer_prepare(ranks, &cargo->outgoing, cargo->counts, record_bytes(work->staged),
                                error)) {
        move.to.bytes = cargo->outgoing.items.data;
        for (size_t i = 0; ok(error) && i < count; i++)
            places[i] += cargo->outgoing.starts[work->planned.owners[segments[i]]];
        run_spans(ranks->threads, count, ROWS_A_TASK, pack_rows, &move, error);
    }
    if (ranks->size == 1 ? !ok(error)
                         : !comm_exchange(ranks, &cargo->outgoing, record_bytes(work->staged),
                                          &cargo->incoming, error))
        return false;
    take_in(work, cargo, ranks->size == 1 ? &cargo->outgoing : &cargo->incoming, error);
    return true;
}

static bool shuffle_rows(assembly *work, const dataset *data, const uint32_t *homes,
                         cakd_error *error)
{
    const communicator *ranks = work->ranks;
    shipment cargo = {
        .counts = arena_take(&work->memory, ranks->size + work->own.count, sizeof(size_t), error)};
    slab_cursor at = slabs_of(ranks, data);
    /* Slabs that stay in the cache are the quickest, but writes to a file should be long. */
    at.most = divide_up(at.most, comm_max(ranks, work->file != NULL) ? 2 : 16);
    at.most = divide_up(at.most, 1 + work->contents.format.spills);
    size_t slabs = comm_max(ranks, divide_up(data->rows.count, at.most));
    bool going = comm_agree(ranks, error);
    for (size_t slab = 0; going && slab < slabs; slab++) {
        next_slab(&at, error);
        going = ship_slab(work, &cargo, &at, homes, error);
        arena_discard(&data->memory, data->rows.values, at.first * row_bytes(data->rows));
        comm_report(ranks, "sending rows", slab + 1, slabs);
    }
    buffer_free(&at.room);
    buffer_free(&cargo.segments);
    buffer_free(&cargo.places);
    buffer_free(&cargo.sorted);
    exchange_buffer_free(&cargo.outgoing);
    exchange_buffer_free(&cargo.incoming);
    return comm_agree(ranks, error);
}

typedef struct {
    const assembly *work;
    coarse_quantiser centroids;
    segment_builder *builders; /* By thread, like `rooms`. */
    buffer *rooms;
    size_t done;
} building;

static record_array with_values(cakd_rows lent, record_array staged, buffer *room,
                                cakd_error *error)
{
    record_array whole = {NULL, staged.count, lent.type, lent.dim};
    whole.bytes = buffer_reserve(room, whole.count, record_bytes(whole), error);
    for (size_t i = 0; whole.bytes && i < whole.count; i++) {
        const row_record *record = record_at(staged, i);
        *record_at(whole, i) = *record;
        memcpy(record_at(whole, i) + 1, row_at(lent, *(const size_t *)(record + 1)),
               row_bytes(lent));
    }
    return whole;
}

static void build_segment(void *context, size_t item, size_t thread, cakd_error *error)
{
    const building *state = context;
    const assembly *work = state->work;
    size_t segment = state->done + item;
    record_array records = work->staged;
    records.count = work->own.headers[segment].rows;
    size_t bytes = record_bytes(records);
    size_t start = (work->ends[segment] - records.count) * bytes;
    records.bytes = work->file ? buffer_reserve(&state->rooms[thread], records.count, bytes, error)
                               : records.bytes + start;
    if (!ok(error) || (work->file && !block_file_read(work->file, start, records.count * bytes,
                                                      records.bytes, error)))
        return;
    if (work->lent.values)
        records = with_values(work->lent, records, &state->rooms[thread], error);
    if (!ok(error))
        return;
    segment_request request = {&work->contents.format, records,
                               &state->centroids.centroids[work->own.headers[segment].list], NULL,
                               NULL};
    table_build_segment(&work->own, segment, request, work->cache, &state->builders[thread], error);
}

/* A few at a time, so that the rows' memory goes back as the segments take theirs. */
static bool build_segments(assembly *work, cakd_error *error)
{
    const communicator *ranks = work->ranks;
    const kernel_table *kernels = kernels_for(ranks->isa);
    building state = {.work = work};
    TAKE(&work->memory, state.builders, ranks->threads, error);
    TAKE(&work->memory, state.rooms, ranks->threads, error);
    quantiser_create(&state.centroids, &work->contents, kernels, &work->memory, error);
    for (size_t thread = 0; ok(error) && thread < ranks->threads; thread++)
        segment_builder_create(&state.builders[thread], kernels, work->contents.format.dim, error);
    /* A row takes about this much besides its vector. */
    const codec *coding = work->contents.format.codecs;
    size_t panel = panels_bytes(coding->code, coding->settings.axes, PANEL_ROWS) +
                   coding->sketches * panels_bytes(CODE_NIBBLES, coding->settings.axes, PANEL_ROWS);
    work->cache->reserved = work->staged.count * (panel / PANEL_ROWS + 16);
    while (state.done < work->own.count && keep_going(ranks, error)) {
        size_t count = min_size(SEGMENTS_A_THREAD * ranks->threads, work->own.count - state.done);
        run_tasks(ranks->threads, count, build_segment, &state, error);
        state.done += count;
        arena_discard(&work->staging, work->staged.bytes,
                      work->ends[state.done - 1] * record_bytes(work->staged));
        comm_report(ranks, "building lists", state.done, work->own.count);
    }
    for (size_t thread = 0; state.builders && state.rooms && thread < ranks->threads; thread++) {
        segment_builder_free(&state.builders[thread]);
        buffer_free(&state.rooms[thread]);
    }
    return ok(error);
}

knn_index *assemble_index(const communicator *ranks, dataset *data, const partitioning *lists,
                          const build_request *request, cakd_error *error)
{
    assembly work = {.ranks = ranks,
                     .cache = request->cache ? request->cache : index_cache_create(ranks, error)};
    manifest clustered = lists->contents;
    clustered.options = request->options;
    segment_table whole = {0};
    meter_stage(ranks, CAKD_PHASE_SHUFFLE);
    if (start_manifest(&work, data, &clustered, error) &&
        plan_segments(&work, lists->homes, data->rows.count << work.contents.format.spills, error))
        make_room(&work, data, error);
    bool shipped = comm_agree(ranks, error) && shuffle_rows(&work, data, lists->homes, error);
    dataset_free(data);
    meter_stage(ranks, CAKD_PHASE_TREES);
    if (shipped)
        build_segments(&work, error);
    block_file_release(work.file);
    arena_free(&work.staging);
    table_join(ranks, &work.own, NULL, NULL, &work.contents.format, work.cache, &whole, error);
    table_free(&work.own);
    table_free(&work.planned);
    arena_free(&work.memory);
    knn_index *built = index_create(ranks, &work.contents, &whole, work.cache, error);
    if (built)
        index_fitness(built, &built->contents.clustered_load, &built->contents.clustered_cost);
    if (!request->cache)
        block_cache_release(work.cache);
    meter_stage(ranks, CAKD_PHASE_OTHER);
    return built;
}

void index_fitness(const knn_index *index, double *load, double *cost)
{
    double rows = (double)max_size(index->rows, 1);
    *load = *cost = 0;
    for (size_t list = 0; list < index->quantiser.count; list++)
        *load += (double)index->quantiser.lists[list].rows * index->quantiser.lists[list].rows /
                 rows / sqrt(rows);
    for (size_t segment = 0; segment < index->table.count; segment++)
        *cost += index->table.headers[segment].cost *
                 (double)live_rows(&index->table.headers[segment]) / rows;
}
