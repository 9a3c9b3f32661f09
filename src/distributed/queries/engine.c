/* Cutting a call's queries into batches, and taking each through its rounds. */
#include "engine.h"

#include "checkpoint.h"
#include "meter.h"
#include "threads.h"

#include <stdlib.h>

enum {
    /* More queries than this add little to how often a segment is reused. */
    BATCH_A_SEGMENT = 16,
    LARGE_BATCH_A_SEGMENT = 32,
    LARGE_INDEX_BYTES = 96 << 20,
    SMALLEST_BATCH = 1024,
    /* Every round waits for its busiest rank, and more queries even that out. */
    SMALLEST_SHARED_BATCH = 4096,
    LARGEST_BATCH_BYTES = 256 << 20,
    FEWEST_FOR_A_THREAD = 32, /* Fewer would not repay waking it. */
    TURNS_APART = 8, /* Where threads need no messages, they meet after this many batches. */
    QUERIES_AHEAD = 3,
    PREFETCHED_BYTES = 2048,
    REPLICA_SLABS = 4
};

searcher *searcher_create(const knn_index *index, const communicator *ranks, cakd_error *error)
{
    arena memory = {0};
    searcher *made = arena_take(&memory, 1, sizeof *made, error);
    if (!made)
        return NULL;
    *made = (searcher){.index = index, .ranks = ranks, .memory = memory};
    TAKE(&made->memory, made->replicas, index->table.count, error);
    TAKE(&made->memory, made->messages, 2 * ranks->size, error);
    TAKE(&made->memory, made->sends, 2 * ranks->size, error);
    TAKE(&made->memory, made->workers, ranks->threads, error);
    for (size_t i = 0; ok(error) && i < ranks->threads; i++) {
        workspace *worker = &made->workers[i];
        TAKE(&made->memory, worker->outgoing, ranks->size, error);
        scanner_create(&worker->scan, index->quantiser.kernels, index->contents.format.dim, error);
        router_create(&worker->routing, index, &worker->scan, &worker->batch, error);
    }
    if (ok(error))
        return made;
    searcher_free(made);
    return NULL;
}

void searcher_free(searcher *own)
{
    if (!own)
        return;
    for (size_t i = 0; own->workers && i < own->ranks->threads; i++) {
        workspace *worker = &own->workers[i];
        for (size_t rank = 0; worker->outgoing && rank < own->ranks->size; rank++)
            buffer_free(&worker->outgoing[rank].room);
        scanner_free(&worker->scan);
        router_free(&worker->routing);
        batch_free(&worker->batch);
        batch_free(&worker->remote);
        buffer_free(&worker->converted);
        buffer_free(&worker->local.room);
    }
    for (size_t i = 0; own->messages && i < 2 * own->ranks->size; i++)
        buffer_free(&own->messages[i].room);
    buffer_free(&own->incoming);
    buffer_free(&own->replies);
    buffer_free(&own->requests);
    arena memory = own->memory;
    arena_free(&memory);
}

void searcher_take_work(searcher *own, work_counts *total)
{
    for (workspace *worker = own->workers; worker < own->workers + own->ranks->threads; worker++) {
        total->distances += worker->scan.work;
        total->efforts.widened += worker->routing.counts.widened;
        total->efforts.exact += worker->routing.counts.exact;
        worker->scan.work = 0;
        worker->routing.counts = (effort_counts){0};
    }
}

bool engine_begin(searcher *own, job *task, cakd_type type, cakd_error *error)
{
    const manifest *contents = &own->index->contents;
    bool calibrated = task->policy == &CALIBRATED;
    bool projects = contents->format.codecs[MAIN_CODEC].projection;
    bool proves = !calibrated || task->efforts[0].rescoring == 0;
    size_t wanted = task->rules.wanted = task->rules.k;
    for (size_t bin = 0; calibrated && projects && bin < NOVELTY_BINS; bin++)
        task->rules.k = max_size(task->rules.k, rescored_rows(task->efforts[bin], wanted));
    task->rules.type = type;
    if (!task->own_voting)
        task->rules.voting = manifest_voting(contents, &contents->options);
    task->rules.codec_slot =
        proves && contents->format.codecs[EXACT_CODEC].settings.axes > 0 ? EXACT_CODEC : MAIN_CODEC;
    task->rules.with_spills =
        contents->format.spills && !proves && task->efforts[0].effort < INFINITY;
    for (size_t i = 0; i < own->ranks->threads; i++)
        scanner_begin(&own->workers[i].scan, &own->index->source, &task->rules, error);
    return ok(error);
}

typedef struct {
    searcher *own;
    query_call call;
    size_t batch_size;
    size_t workers; /* That have queries. */
    size_t batches; /* A multiple of `workers`. */
    size_t done;
} schedule;

/* Only the calling thread marks the meter. */
static void mark(const schedule *run, const workspace *worker, cakd_phase phase)
{
    if (worker == run->own->workers)
        meter_step(run->own->ranks, phase);
}

void engine_start_batch(workspace *worker, const query_call *call, size_t first, size_t count,
                        cakd_error *error)
{
    cakd_rows queries = rows_slice(call->queries, first, count);
    cakd_type type = call->task.rules.type;
    worker->first = first;
    if (queries.type != type &&
        buffer_reserve(&worker->converted, queries.count, queries.dim * type_size(type), error)) {
        convert_values(queries.values, queries.type, queries.count * queries.dim,
                       worker->converted.data, type);
        queries = (cakd_rows){worker->converted.data, type, queries.count, queries.dim};
    }
    route_first_round(&worker->routing, &call->task, queries, call->own ? call->own + first : NULL,
                      error);
}

static void start_batch(const schedule *run, workspace *worker, size_t batch, cakd_error *error)
{
    size_t total = run->call.queries.count;
    size_t first = share_start(total, run->batches, min_size(batch, run->batches));
    size_t end = share_start(total, run->batches, min_size(batch + 1, run->batches));
    mark(run, worker, CAKD_PHASE_ROUTING);
    engine_start_batch(worker, &run->call, first, end - first, error);
}

static inline void prefetch_candidates(const query_state *query)
{
    for (size_t byte = 0;
         byte < min_size(query->candidate_count * sizeof(candidate), PREFETCHED_BYTES); byte += 64)
        __builtin_prefetch((const char *)query->candidates + byte);
}

static inline void try_to_decide(workspace *worker, size_t number)
{
    scanner *scan = &worker->scan;
    query_state *query = &worker->batch.queries[number];
    const route *way = &worker->routing.routes[number];
    if (query->verdict != NO_CLASS || query->candidate_count == 0)
        return;
    if (query->candidate_count > query->found.k || query->may_repeat)
        tighten(scan, query);
    if (scan->rules.collect->decide && !way->remote && way->then != THEN_BOUNDS)
        query->verdict = scan->rules.collect->decide(&scan->rules, query, scan->tallies);
}

/* Gives each waiting query a verdict or its measured rows. */
static void conclude(const schedule *run, workspace *worker, cakd_error *error)
{
    scanner *scan = &worker->scan;
    const router *routing = &worker->routing;
    query_state *queries = worker->batch.queries;
    size_t total = worker->batch.count;
    /* Rows that are kept by their estimates are not measured yet. */
    bool estimates = scan->rules.k > scan->rules.wanted;
    size_t step = estimates ? REFINED_IN_CACHE : refined_at_once(scan, total);
    mark(run, worker, CAKD_PHASE_SEARCH);
    for (size_t i = 0; i < routing->waiting_count && ok(error);) {
        size_t first = routing->waiting[i];
        for (; i < routing->waiting_count && routing->waiting[i] < first + step; i++) {
            if (i + QUERIES_AHEAD < routing->waiting_count)
                prefetch_candidates(&queries[routing->waiting[i + QUERIES_AHEAD]]);
            try_to_decide(worker, routing->waiting[i]);
        }
        refine(scan, queries + first, routing->waiting[i - 1] + 1 - first, error);
    }
}

static void plan_later_round(const schedule *run, workspace *worker, cakd_error *error)
{
    router *routing = &worker->routing;
    if (routing->undecided && routing->waiting_done == routing->waiting_count) {
        conclude(run, worker, error);
        if (ok(error))
            route_list_waiting(routing);
    }
    mark(run, worker, CAKD_PHASE_ROUTING);
    route_later_round(routing, run->own->ranks->slab_bytes / (4 * sizeof(probe)) + 1, error);
    mark(run, worker, CAKD_PHASE_SEARCH);
}

static void answer(const schedule *run, workspace *worker, cakd_error *error)
{
    conclude(run, worker, error);
    query_state *queries = worker->batch.queries;
    estimate_ending ending = run->call.task.ending;
    if (ok(error) && ending != END_ESTIMATED)
        rescore(&worker->scan, queries, worker->batch.count, error);
    mark(run, worker, CAKD_PHASE_ANSWERING);
    for (size_t i = 0; worker->scan.coding->projection && ending != END_MEASURED &&
                       i < worker->batch.count && ok(error);
         i++) {
        prefetch_found_ahead(&queries[i], queries + worker->batch.count);
        for (size_t j = 0; ending == END_ESTIMATED && j < queries[i].found.count; j++)
            queries[i].found.items[j].exact = queries[i].found.items[j].distance;
        keep_nearest(&worker->scan, &queries[i]);
    }
    if (ok(error))
        run->call.take(run->call.context, worker->first, worker->batch.queries, worker->batch.count,
                       worker);
}

static void answer_alone(void *context, size_t item, size_t thread, cakd_error *error)
{
    const schedule *run = context;
    workspace *worker = &run->own->workers[thread];
    router *routing = &worker->routing;
    start_batch(run, worker, run->done + item, error);
    mark(run, worker, CAKD_PHASE_SEARCH);
    if (!ok(error) || !scan_probes(&worker->scan, worker->batch.queries, &routing->homes, error) ||
        !scan_probes(&worker->scan, worker->batch.queries, &routing->others, error))
        return;
    while (ok(error) && route_goes_on(routing)) {
        plan_later_round(run, worker, error);
        scan_probes(&worker->scan, worker->batch.queries, &routing->others, error);
        if (thread == 0)
            keep_going(run->own->ranks, error);
    }
    answer(run, worker, error);
}

/* With no messages to wait for, each thread takes a batch from start to finish. */
static bool take_turns_alone(schedule *run, cakd_error *error)
{
    size_t turns = TURNS_APART * run->workers;
    run_tasks(min_size(run->workers, run->own->ranks->threads),
              min_size(turns, run->batches - run->done), answer_alone, run, error);
    run->done = min_size(run->done + turns, run->batches);
    return comm_agree(run->own->ranks, error);
}

typedef enum { START, PLAN, ANSWER } step_kind;

typedef struct {
    const schedule *run;
    step_kind kind;
} step;

static void take_step(void *context, size_t item, size_t thread, cakd_error *error)
{
    (void)thread;
    const schedule *run = ((const step *)context)->run;
    workspace *worker = &run->own->workers[item];
    switch (((const step *)context)->kind) {
    case START:
        start_batch(run, worker, item < run->workers ? run->done + item : run->batches, error);
        break;
    case PLAN:
        plan_later_round(run, worker, error);
        break;
    default:
        answer(run, worker, error);
    }
}

static bool on_each_worker(const schedule *run, step_kind kind, cakd_error *error)
{
    size_t threads = run->own->ranks->threads;
    return run_tasks(threads, threads, take_step, &(step){run, kind}, error);
}

/* The threads take each step side by side, and the calling one sends for them all. */
static bool take_turn_together(schedule *run, cakd_error *error)
{
    searcher *own = run->own;
    bool more = false;
    on_each_worker(run, START, error);
    run->done += run->workers;
    if (!exchange_probes(own, true, run->batch_size, &more, error) ||
        !exchange_probes(own, false, run->batch_size, &more, error))
        return false;
    do {
        on_each_worker(run, PLAN, error);
        more = false;
        for (size_t i = 0; i < own->ranks->threads; i++)
            more |= route_goes_on(&own->workers[i].routing);
    } while (exchange_probes(own, false, run->batch_size, &more, error) && more);
    on_each_worker(run, ANSWER, error);
    return comm_agree(own->ranks, error);
}

/* Each batch reads the segments once more. Where that is from the file, it is as large as it can
 * be. Where it is from memory and not the cache, it takes some of the room that the index leaves.
 */
static size_t batch_size(const schedule *run, bool alone, bool streams, uint64_t budget)
{
    const knn_index *index = run->own->index;
    const communicator *ranks = run->own->ranks;
    const scan_rules *rules = &run->call.task.rules;
    const codec *coding = &index->contents.format.codecs[rules->codec_slot];
    size_t query_bytes =
        batch_query_bytes(coding, rules->k) + sizeof(route) + 8 * (size_t)TILE * sizeof(probe);
    bool large = index->bytes / ranks->size > LARGE_INDEX_BYTES;
    size_t spare =
        large && budget > index->bytes ? (budget - index->bytes) / (4 * run->workers) : 0;
    size_t most = max_size(ranks->slab_bytes, min_size(spare, LARGEST_BATCH_BYTES)) / query_bytes;
    size_t segments = index->table.count / (alone ? 1 : ranks->size);
    size_t enough = max_size(alone ? SMALLEST_BATCH : SMALLEST_SHARED_BATCH,
                             (large ? LARGE_BATCH_A_SEGMENT : BATCH_A_SEGMENT) * segments);
    return max_size(streams ? most : min_size(most, enough), 1);
}

bool engine_run_routed(searcher *own, query_call call, cakd_error *error)
{
    enum { TYPE, QUERIES, STREAMS, LACK_OF_THREADS, LACK_OF_MEMORY, FIGURES };
    const communicator *ranks = own->ranks;
    const knn_index *index = own->index;
    /* Between bytes, distances are taken in integers or not at all. */
    bool narrows =
        index->type == CAKD_UINT8 && (call.task.rules.k > SMALL_K || call.queries.dim > 64);
    uint64_t most[FIGURES] = {
        narrows ? narrowest_type(call.queries) : working_type(call.queries.type),
        call.queries.count, index->source.streams, ~ranks->threads, ~index->cache->budget};
    comm_reduce(ranks, COMM_MAX, most, FIGURES);
    engine_begin(own, &call.task, (cakd_type)most[TYPE], error);
    schedule run = {own, call,
                    .workers =
                        min_size(~most[LACK_OF_THREADS], most[QUERIES] / FEWEST_FOR_A_THREAD + 1)};
    bool may_replicate = ranks->size > 1 && ranks->placement.routing != CAKD_ROUTING_COORDINATOR &&
                         !ranks->placement.dedicated_coordinator;
    if (!comm_agree(ranks, error) ||
        (may_replicate &&
         !choose_replicas(own, &call, most[QUERIES],
                          min_size(REPLICA_SLABS * ranks->slab_bytes, ~most[LACK_OF_MEMORY] / 4),
                          error)))
        return false;
    bool alone = ranks->size == 1 || own->replica_bytes == index->bytes;
    run.batch_size = batch_size(&run, alone, most[STREAMS], ~most[LACK_OF_MEMORY]);
    run.batches = round_up(divide_up(most[QUERIES], run.batch_size), run.workers);
    while (run.done < run.batches) {
        meter_skip_steps(ranks, ranks->size == 1 && call.queries.count < FEWEST_FOR_A_THREAD);
        bool answered = (alone ? take_turns_alone : take_turn_together)(&run, error);
        meter_step(ranks, CAKD_PHASE_OTHER);
        meter_skip_steps(ranks, false);
        if (!answered || ((ranks->journal || ranks->should_stop) && !safe_point(ranks, error)))
            return false;
        if (call.task.stage)
            comm_report(ranks, call.task.stage, run.done, run.batches);
    }
    return true;
}
