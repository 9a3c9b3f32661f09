#include "choices.h"
#include "query_stream.h"
#include "row_checks.h"
#include "scores.h"

#include <stdlib.h>

static bool check_labelled(const cakd_index *index, cakd_error *error)
{
    return cakd_index_labels(index).count > 0 ||
           FAIL(error, "%s was built without labels, so it can search but not classify",
                index->path ? index->path : "the index");
}

cakd_status cakd_index_classify(cakd_index *index, cakd_rows queries, void *predicted,
                                const cakd_neighbors *voters, cakd_report *report,
                                cakd_error *error)
{
    const team *ranks = &index->context->ranks;
    api_call call = call_begin();
    neighbor_table table = {0};
    if (voters)
        table = (neighbor_table){cakd_index_voters(index), voters->ids, voters->distances};
    check_labelled(index, &call.error);
    uint32_t *classes = allocate(queries.count, sizeof *classes, &call.error);
    uint64_t work = 0;
    query_room room = {0};
    if (accept_queries(index, &queries, &room, &call.error) &&
        index_classify(index->shards, queries, classes, voters ? &table : NULL, &work,
                       &call.error)) {
        labels_of_classes(cakd_index_labels(index), classes, queries.count, predicted);
        report_work(ranks, team_sum(ranks, queries.count), work, report);
    }
    free(classes);
    query_room_free(&room);
    call_lap(&call, &call.seconds.compute);
    return call_end(ranks, &call, report, error);
}

typedef struct {
    query_stream stream;
    bool scored;
    uint32_t *truth;
    uint32_t *classes;
    void *labels;
    class_tally tally;
    uint64_t work;
} classify_job;

static bool prepare_job(classify_job *job, const char *output, bool with_voters)
{
    query_stream *stream = &job->stream;
    cakd_error *error = &stream->call->error;
    const label_dictionary *dictionary = &stream->index->dictionary;
    cakd_labels known = dictionary->labels.view;
    cakd_label_kind given = stream->files.whole.labels;
    job->scored = given != CAKD_LABELS_NONE && stream->total > 0;
    if (job->scored && (given == CAKD_LABELS_TEXT) != (known.kind == CAKD_LABELS_TEXT))
        return FAIL(error, "%s: its labels are %s, but the index has %s; --no-labels ignores them",
                    rows_name(&stream->files), choice_names(CAKD_CHOICE_LABEL_KIND)[given],
                    choice_names(CAKD_CHOICE_LABEL_KIND)[known.kind]);
    if (!stream_start(stream, with_voters ? cakd_index_voters(stream->index) : 0, dictionary,
                      output))
        return false;
    TAKE(&stream->memory, job->truth, stream->capacity, error);
    TAKE(&stream->memory, job->classes, stream->capacity, error);
    job->labels = arena_take(&stream->memory, output ? stream->capacity : 0, known.width, error);
    class_tally_take(&stream->memory, known.count, &job->tally, error);
    return team_agree(&stream->index->context->ranks, error);
}

static void classify_slab(classify_job *job)
{
    query_stream *stream = &job->stream;
    cakd_index *index = stream->index;
    cakd_error *error = &stream->call->error;
    size_t count = stream->rows.count;
    if (job->scored)
        source_find_classes(&stream->files, stream->first_row, count, &index->dictionary,
                            job->truth, error);
    if (!stream_check(stream) ||
        !index_classify(index->shards, stream->queries, job->classes,
                        stream->found.k ? &stream->found : NULL, &job->work, error))
        return;
    stream_write_neighbors(stream);
    if (job->scored)
        class_tally_add(&job->tally, job->truth, job->classes, count);
    if (stream->output) {
        labels_of_classes(cakd_index_labels(index), job->classes, count, job->labels);
        result_write_labels(stream->output, stream->first_row - stream->first, count, job->labels,
                            error);
    }
}

cakd_status cakd_index_classify_files(cakd_index *index, const cakd_files *queries,
                                      const char *output, bool with_voters, cakd_report *report,
                                      cakd_error *error)
{
    const team *ranks = &index->context->ranks;
    api_call call = call_begin();
    classify_job job = {0};
    if (!queries)
        REFUSE_CALL(&call.error, "classifying needs queries");
    if (with_voters && !output)
        REFUSE_CALL(&call.error, "--neighbors needs an output file; add -o");
    check_labelled(index, &call.error);
    if (stream_open(index, queries, &call, &job.stream) && prepare_job(&job, output, with_voters))
        while (stream_next(&job.stream))
            classify_slab(&job);

    double f1 = 0;
    double accuracy = 0;
    if (ok(&call.error) && job.scored)
        class_tally_score(ranks, &job.tally, &f1, &accuracy);
    if (stream_close(&job.stream)) {
        report_work(ranks, job.stream.total, job.work, report);
        if (report) {
            report->has_score = job.scored;
            report->f1 = f1;
            report->accuracy = accuracy;
        }
    }
    return call_end(ranks, &call, report, error);
}
