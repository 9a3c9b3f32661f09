/* Under the inner product, a row must be made into a query, even one of the index's own. An
 * answer's `exact` distances then become those that users see. */
#include "engine.h"

#include "threads.h"

#include <stdlib.h>

enum { QUERIES_A_TASK = 512 };

typedef struct {
    query_call call;
    const distance_metric *metric;
    cakd_rows queries; /* Lifted. */
    product_map *maps; /* By query. */
} lifted_call;

static void lift_span(void *context, size_t first, size_t end, size_t thread, cakd_error *error)
{
    (void)thread;
    const lifted_call *lifted = context;
    cakd_rows given = lifted->call.queries;
    double *wide = allocate(given.dim, sizeof *wide, error);
    for (size_t row = first; wide && row < end; row++) {
        convert_values(row_at(given, row), given.type, given.dim, wide, CAKD_FLOAT64);
        lifted->maps[row] = lift_query(lifted->metric, wide, given.dim);
        convert_values(wide, CAKD_FLOAT64, given.dim, (void *)row_at(lifted->queries, row),
                       lifted->queries.type);
    }
    free(wide);
}

static void take_products(void *context, size_t first, const query_state *answers, size_t count,
                          workspace *scratch)
{
    const lifted_call *lifted = context;
    for (size_t i = 0; i < count; i++) {
        product_map map = lifted->maps[first + i];
        for (size_t j = 0; j < answers[i].found.count; j++)
            answers[i].found.items[j].exact =
                (answers[i].found.items[j].exact - map.offset) * map.factor;
    }
    lifted->call.take(lifted->call.context, first, answers, count, scratch);
}

bool engine_run(searcher *own, query_call call, cakd_error *error)
{
    const distance_metric *metric = &own->index->contents.format.metric;
    if (metric->traits->lifts == 0)
        return engine_run_as_given(own, call, error);
    arena memory = {0};
    size_t count = call.queries.count;
    lifted_call lifted = {call, metric, call.queries,
                          arena_take(&memory, count, sizeof(product_map), error)};
    lifted.queries.type = (cakd_type)max_size(call.queries.type, CAKD_FLOAT32);
    lifted.queries.values = arena_take(&memory, count, row_bytes(lifted.queries), error);
    run_spans(own->ranks->threads, count, QUERIES_A_TASK, lift_span, &lifted, error);
    call.queries = lifted.queries;
    call.take = take_products;
    call.context = &lifted;
    if (comm_agree(own->ranks, error))
        engine_run_as_given(own, call, error);
    arena_free(&memory);
    return ok(error);
}
