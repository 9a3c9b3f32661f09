#include "query_stream.h"

#include "encoder_use.h"
#include "encoding.h"
#include "output_check.h"
#include "row_checks.h"
#include "rows.h"

bool check_width(const cakd_index *index, const char *noun, const source *files, uint64_t rows,
                 size_t dim, cakd_error *error)
{
    if (index->encoder)
        return check_encoder_input(index->encoder, files, rows, dim, error);
    size_t wanted = index_directory(index->shards)->dim;
    if (rows == 0 || dim == wanted)
        return true;
    return FAIL(error, "%s: the %s have %zu features, but the index has %zu%s", rows_name(files),
                noun, dim, wanted, transpose_advice(files, wanted));
}

static size_t query_dim(const cakd_index *index)
{
    return index->encoder ? image_values(index->encoder->trained.model.network.input)
                          : index_directory(index->shards)->dim;
}

static bool encode(const cakd_index *index, cakd_metric metric, uint64_t first, cakd_rows *queries,
                   buffer *codes, cakd_error *error)
{
    const trained_encoder *encoder = &index->encoder->trained;
    cakd_rows raw = *queries;
    *queries = codes_view(encoder, NULL, raw.count);
    queries->values = buffer_reserve(codes, raw.count, row_bytes(*queries), error);
    return encode_rows(&index->context->ranks, encoder, metric, raw, first, codes->data, error);
}

static bool subtract_offsets(const team *ranks, const double *offsets, cakd_rows *queries,
                             buffer *room, cakd_error *error)
{
    size_t count = queries->count * queries->dim;
    double *values = buffer_reserve(room, count, sizeof *values, error);
    for (size_t i = 0; values && i < count; i++)
        values[i] = value_at(queries->values, queries->type, i) - offsets[i % queries->dim];
    *queries = (cakd_rows){values, CAKD_FLOAT64, queries->count, queries->dim};
    return team_agree(ranks, error);
}

bool admit_rows(const cakd_index *index, const source *files, uint64_t first, cakd_rows *queries,
                query_room *room, cakd_error *error)
{
    const team *ranks = &index->context->ranks;
    const directory *contents = index_directory(index->shards);
    const column_scaler *scaler = &index->extras.scaler;
    cakd_metric metric = metric_before_scaling(&contents->options);
    return check_values(ranks, *queries, raw_metric(index->encoder, metric), files, first, error) &&
           (!index->encoder || encode(index, metric, first, queries, &room->unscaled, error)) &&
           (files || !contents->offsets ||
            subtract_offsets(ranks, contents->offsets, queries, &room->unscaled, error)) &&
           (!scaler->centres || scale_rows(ranks, scaler, contents->options.metric, first, queries,
                                           &room->scaled, error));
}

void query_room_free(query_room *room)
{
    buffer_free(&room->unscaled);
    buffer_free(&room->scaled);
}

bool accept_queries(const cakd_index *index, cakd_rows *queries, query_room *room,
                    cakd_error *error)
{
    const team *ranks = &index->context->ranks;
    if (check_rows_in_memory(*queries, error))
        check_width(index, "queries", NULL, queries->count, queries->dim, error);
    cakd_type type = (cakd_type)team_max(ranks, queries->count ? queries->type : CAKD_UINT8);
    if (queries->count > 0 && queries->type != type)
        REFUSE_CALL(error, "the queries must have the same type on every rank");
    queries->type = type;
    queries->dim = query_dim(index);
    uint64_t first = queries->count;
    team_sum_before(ranks, &first, 1);
    return team_agree(ranks, error) && admit_rows(index, NULL, first, queries, room, error);
}

void report_work(const team *ranks, uint64_t queries, uint64_t own_work, cakd_report *report)
{
    uint64_t work = team_sum(ranks, own_work);
    if (report) {
        report->rows = queries;
        report->distances_per_query = (double)work / (double)max_size(queries, 1);
    }
}

static const team *ranks_of(const query_stream *stream)
{
    return &stream->index->context->ranks;
}

static bool from_files(const query_stream *stream)
{
    return stream->files.parts != NULL;
}

/* The index reports on the slab in hand, and the user wants to know about them all. */
static void relay_progress(void *user, const char *stage, uint64_t done, uint64_t total)
{
    const query_stream *stream = user;
    if (stream->slabs_done > 0) {
        done += (stream->slabs_done - 1) * total;
        total *= stream->slabs;
    }
    if (stream->progress)
        stream->progress(stream->progress_user, stage, done, total);
}

bool stream_open(cakd_index *index, const cakd_files *files, api_call *call, query_stream *stream)
{
    const directory *contents = index_directory(index->shards);
    cakd_error *error = &call->error;
    team *ranks = &index->context->ranks;
    *stream = (query_stream){.index = index,
                             .call = call,
                             .progress = ranks->progress,
                             .progress_user = ranks->progress_user,
                             .rows = {.type = contents->type, .dim = contents->dim}};
    ranks->progress = relay_progress;
    ranks->progress_user = stream;
    if (!team_agree(ranks_of(stream), error))
        return false;
    if (!files) {
        stream->first = index_first_id(index->shards);
        stream->total = contents->rows;
    } else if (source_open(ranks_of(stream), files, SOURCE_QUERIES, &stream->files, error) &&
               source_match_columns(ranks, &stream->files,
                                    (named_columns){index->extras.feature_names.view, "the index"},
                                    error)) {
        const source_shape *whole = &stream->files.whole;
        check_width(index, "queries", &stream->files, whole->rows, whole->dim, error);
        stream->first = stream->files.first;
        stream->total = stream->files.count;
        stream->files.offsets = contents->offsets;
        stream->rows.type = contents->offsets ? CAKD_FLOAT64 : whole->type;
        stream->rows.dim = query_dim(index);
    }
    call_lap(call, &call->seconds.read);
    return ok(error);
}

/* Slabs are equally large, since the index answers a small batch more slowly. */
static void take_slab_room(query_stream *stream, size_t k, size_t label_bytes)
{
    const team *ranks = ranks_of(stream);
    cakd_error *error = &stream->call->error;
    size_t answer_bytes = k * (sizeof(int64_t) + sizeof(float)) + label_bytes;
    if (stream->index->encoder)
        answer_bytes += row_bytes(codes_view(&stream->index->encoder->trained, NULL, 0));
    const column_scaler *scaler = &stream->index->extras.scaler;
    if (scaler->centres)
        answer_bytes += index_directory(stream->index->shards)->dim * type_size(scaler->type);
    size_t most = divide_up(ranks->slab_bytes, max_size(row_bytes(stream->rows), answer_bytes));
    uint64_t share = divide_up(stream->total, ranks->size);
    stream->slabs = divide_up(share, most);
    stream->capacity = divide_up(share, max_size(stream->slabs, 1));

    stream->values = arena_take(&stream->memory, stream->capacity, row_bytes(stream->rows), error);
    stream->rows.values = stream->values;
    stream->found.k = k;
    TAKE(&stream->memory, stream->found.ids, stream->capacity * k, error);
    TAKE(&stream->memory, stream->found.distances, stream->capacity * k, error);
    if (!from_files(stream))
        TAKE(&stream->memory, stream->own_ids, stream->capacity, error);
}

static void create_output(query_stream *stream, result_shape shape, const char *path)
{
    const cakd_files *files = &stream->files.files;
    const char *index_path = stream->index->path;
    cakd_error *error = &stream->call->error;
    output_file *output = &stream->index->context->output;
    if (ranks_of(stream)->rank == 0) {
        output_check_distinct(path, files->paths, files->path_count, error);
        output_check_distinct(path, &index_path, index_path ? 1 : 0, error);
    }
    if (result_create(ranks_of(stream), path, shape, output, error))
        stream->output = output;
}

bool stream_start(query_stream *stream, size_t k, const label_dictionary *dictionary,
                  const char *output)
{
    api_call *call = stream->call;
    if (output) {
        create_output(stream, (result_shape){stream->total, stream->first, k, dictionary}, output);
        call_lap(call, &call->seconds.write);
    }
    take_slab_room(stream, k, dictionary ? dictionary->labels.view.width : 0);
    bool everywhere = team_agree(ranks_of(stream), &call->error);
    call_lap(call, &call->seconds.read);
    return everywhere;
}

/* Each round's rows are cut among the ranks in order, so the first bad row is the first found. */
static void read_slab(query_stream *stream)
{
    const team *ranks = ranks_of(stream);
    uint64_t round_start = share_start(stream->total, stream->slabs, stream->slabs_done);
    uint64_t round_rows =
        share_start(stream->total, stream->slabs, stream->slabs_done + 1) - round_start;
    uint64_t start = share_start(round_rows, ranks->size, ranks->rank);
    stream->first_row = stream->first + round_start + start;
    stream->rows.count = share_start(round_rows, ranks->size, ranks->rank + 1) - start;
    cakd_error *error = &stream->call->error;
    if (from_files(stream)) {
        source_read_rows(&stream->files, stream->first_row, stream->rows.count, stream->values,
                         error);
        return;
    }
    index_fetch_rows(stream->index->shards, stream->first + round_start, round_rows, stream->values,
                     error);
    for (size_t i = 0; i < stream->rows.count; i++)
        stream->own_ids[i] = stream->first_row + i;
}

bool stream_next(query_stream *stream)
{
    api_call *call = stream->call;
    bool everywhere = team_agree(ranks_of(stream), &call->error);
    if (stream->slabs_done > 0)
        call_lap(call, stream->output ? &call->seconds.write : &call->seconds.read);
    if (!everywhere || stream->slabs_done == stream->slabs)
        return false;
    read_slab(stream);
    stream->slabs_done++;
    return true;
}

bool stream_check(query_stream *stream)
{
    api_call *call = stream->call;
    bool everywhere = team_agree(ranks_of(stream), &call->error);
    call_lap(call, &call->seconds.read);
    stream->queries = stream->rows;
    if (!everywhere || !from_files(stream))
        return everywhere;
    return admit_rows(stream->index, &stream->files, stream->first_row, &stream->queries,
                      &stream->room, &call->error);
}

void stream_write_neighbors(query_stream *stream)
{
    call_lap(stream->call, &stream->call->seconds.compute);
    if (stream->output && stream->found.k > 0 && stream->rows.count > 0)
        result_write_neighbors(stream->output, stream->first_row - stream->first,
                               stream->rows.count, &stream->found, &stream->call->error);
}

bool stream_close(query_stream *stream)
{
    api_call *call = stream->call;
    if (stream->output) {
        output_finish(ranks_of(stream), stream->output, &call->error);
        call_lap(call, &call->seconds.write);
    }
    stream->index->context->ranks.progress = stream->progress;
    stream->index->context->ranks.progress_user = stream->progress_user;
    source_close(&stream->files);
    query_room_free(&stream->room);
    arena_free(&stream->memory);
    return team_agree(ranks_of(stream), &call->error);
}
