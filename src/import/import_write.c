#include "import_run.h"

typedef struct {
    import_job *job;
    rows_taker *take;
    void *user;
    size_t value_bytes;
    const char *values; /* What is left of the block in hand. */
    size_t values_left;
} delivery;

static void deliver_dense(const delivery *to)
{
    import_job *job = to->job;
    size_t count = 0;
    uint64_t first = 0;
    for (const void *values; (values = values_next_block(&job->values, &count));) {
        to->take(to->user, DATA_FEATURES, first, count / job->shape.dim, values);
        first += count / job->shape.dim;
    }
}

static void fill_sparse_row(delivery *from, uint32_t *indices, char *row)
{
    import_job *job = from->job;
    uint32_t count = 0;
    if (!spool_read(&job->columns, &count, sizeof count, job->error) || count == 0 ||
        !spool_read(&job->columns, indices, count * sizeof *indices, job->error))
        return;
    if (from->values_left == 0)
        from->values = values_next_block(&job->values, &from->values_left);
    for (size_t i = 0; from->values && i < count; i++, from->values += from->value_bytes)
        memcpy(row + (indices[i] - !job->shape.zero_based) * from->value_bytes, from->values,
               from->value_bytes);
    from->values_left -= count;
}

static void deliver_sparse(delivery *to)
{
    enum { SLAB_BYTES = 256 << 10 };
    import_job *job = to->job;
    size_t row_bytes = job->shape.dim * to->value_bytes;
    size_t slab_rows = min_size(divide_up(SLAB_BYTES, row_bytes), job->shape.rows);
    arena memory = {0};
    char *slab = arena_take(&memory, slab_rows, row_bytes, job->error);
    uint32_t *indices = arena_take(&memory, job->shape.dim, sizeof *indices, job->error);
    spool_seek(&job->columns, 0, job->error);
    for (uint64_t first = 0; first < job->shape.rows && ok(job->error); first += slab_rows) {
        size_t count = min_size(slab_rows, job->shape.rows - first);
        memset(slab, 0, count * row_bytes);
        for (size_t row = 0; row < count; row++)
            fill_sparse_row(to, indices, slab + row * row_bytes);
        to->take(to->user, DATA_FEATURES, first, count, slab);
    }
    arena_free(&memory);
}

bool import_deliver(import_job *job, rows_taker *take, void *user)
{
    array_layout one_value = column_layout(NULL, job->shape.element, 1);
    delivery to = {job, take, user, layout_row_bytes(&one_value), NULL, 0};
    if (job->sparse)
        deliver_sparse(&to);
    else
        deliver_dense(&to);
    label_list list = {0};
    for (size_t key = 0; key < KEY_COUNT && keys_rewind(&job->keys[key]); key++)
        for (uint64_t first = 0; keys_next(&job->keys[key], &list); first += list.view.count)
            take(user, DATA_KEYS + key, first, list.view.count, list.view.values);
    label_list_free(&list);
    return ok(job->error);
}

typedef struct {
    const import_job *job;
    const output_file *output;
} destination;

static void write_rows(void *user, size_t array, uint64_t first, size_t count, const void *values)
{
    const destination *to = user;
    output_write(to->output, array, first, count, values, to->job->error);
    if (array == DATA_FEATURES)
        team_report(to->job->ranks, "writing", first + count, to->job->shape.rows);
}

bool import_write(import_job *job, output_file *output)
{
    if (!ok(job->error) ||
        !data_file_create(job->ranks, job->output, &job->shape, output, job->error))
        return false;
    import_deliver(job, write_rows, &(destination){job, output});
    return output_finish(job->ranks, output, job->error);
}
