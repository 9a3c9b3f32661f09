/* Choosing the codec and the centroids, and giving each row its list. Unless the method is a
 * published one, both come from samples whose sizes do not depend on the memory. */
#include "build.h"

#include "assignment.h"
#include "checkpoint.h"
#include "footprint.h"
#include "kmeans.h"
#include "list_choice.h"
#include "meter.h"
#include "method.h"
#include "seriation.h"

enum { PROJECTED_A_TASK = 256, FEWEST_LISTS_TO_SPILL = 256 };

static row_sample draw(const communicator *ranks, const dataset *data, size_t rows, uint64_t seed,
                       size_t purpose)
{
    return sample_some(sample_all(ranks, data->rows), rows,
                       random_bits(random_stream(seed, RANDOM_KMEANS_SAMPLE), ~purpose));
}

typedef struct {
    const communicator *ranks;
    const codec *coding; /* NULL to copy the values as they are. */
    const row_sample *drawn;
    const slab_cursor *at;
    size_t first_item;
    cakd_rows to;
} sampling;

static void copy_items(void *context, size_t first, size_t end, size_t thread, cakd_error *error)
{
    (void)thread;
    const sampling *work = context;
    cakd_rows from = work->at->slab;
    arena memory = {0};
    coder scratch;
    char *room = work->coding ? arena_take(&memory, end - first, row_bytes(from), error)
                              : (char *)row_at(work->to, work->first_item + first);
    for (size_t i = first; room && i < end; i++)
        memcpy(room + (i - first) * row_bytes(from),
               row_at(from, sample_place(work->drawn, work->first_item + i) - work->at->first),
               row_bytes(from));
    if (work->coding &&
        coder_create(&scratch, kernels_for(work->ranks->isa), from.dim, &memory, error))
        codec_project(work->coding, &scratch, (cakd_rows){room, from.type, end - first, from.dim},
                      (float *)row_at(work->to, work->first_item + first));
    arena_free(&memory);
}

/* Copies this rank's part of a sample, projected if there is a codec. */
static bool copy_sample(const communicator *ranks, const dataset *data, const row_sample *drawn,
                        const codec *coding, dataset *sample, cakd_error *error)
{
    *sample = (dataset){.rows = {NULL, data->rows.type, drawn->count, data->rows.dim}};
    if (coding)
        sample->rows = (cakd_rows){NULL, CAKD_FLOAT32, drawn->count, coding->settings.axes};
    sample->rows.values = arena_take(&sample->memory, drawn->count, row_bytes(sample->rows), error);
    uint64_t *ids = arena_take(&sample->memory, drawn->count, sizeof *ids, error);
    sample->ids = ids;
    slab_cursor at = slabs_of(ranks, data);
    sampling work = {ranks, coding, drawn, &at, 0, sample->rows};
    for (size_t end = 0; next_slab(&at, error); work.first_item = end) {
        for (; end < drawn->count && sample_place(drawn, end) < at.first + at.slab.count; end++)
            ids[end] = data->ids[sample_place(drawn, end)];
        run_spans(ranks->threads, end - work.first_item, PROJECTED_A_TASK, copy_items, &work,
                  error);
    }
    return comm_agree(ranks, error);
}

static bool train_codecs(const communicator *ranks, const dataset *data, bool may_project,
                         manifest *contents, cakd_error *error)
{
    size_t dim = data->rows.dim;
    row_sample drawn = draw(ranks, data, codec_sample_rows(dim), contents->options.seed, 0);
    codec_request request = {
        data->rows,  drawn.all_rows,          metric_for(contents->options.metric, dim),
        may_project, kernels_for(ranks->isa), ranks->threads};
    dataset own;
    buffer all = {0};
    contents->format.dim = dim;
    meter_stage(ranks, CAKD_PHASE_SEEDING);
    if (copy_sample(ranks, data, &drawn, NULL, &own, error) &&
        comm_gather(ranks, own.rows.values, own.rows.count, row_bytes(own.rows), &all,
                    &request.sample.count, error)) {
        request.sample.values = all.data;
        dataset_free(&own);
        codec_train(&request, contents->format.codecs, &contents->memory, error);
    }
    dataset_free(&own);
    buffer_free(&all);
    return comm_agree(ranks, error);
}

static bool run_kmeans(const communicator *ranks, const dataset *rows,
                       const cakd_build_options *options, size_t clusters, clustering *found,
                       cakd_error *error)
{
    bool published = traits_of(options->method).published;
    kmeans_options wanted = {clusters, options->init, published, options->seed, !published};
    scanner scratch;
    scanner_create(&scratch, kernels_for(ranks->isa), rows->rows.dim, error);
    if (comm_agree(ranks, error) && options->cluster_rule == CAKD_CLUSTERS_ELBOW)
        find_elbow(ranks, rows, options->seed, &scratch, &wanted.clusters, error);
    if (ok(error))
        kmeans(ranks, rows, &wanted, &scratch, found, error);
    scanner_free(&scratch);
    return ok(error);
}

/* A second list for each row nearly doubles an index. It repays that where the centroids explain
 * less than half of most rows, so that a query's neighbours are spread over many lists. */
static bool should_spill(const communicator *ranks, const cakd_build_options *options,
                         cakd_rows projected, cakd_rows centroids)
{
    static const float origin[MOST_AXES];
    const kernel_table *kernels = kernels_for(ranks->isa);
    cakd_rows centre = {origin, CAKD_FLOAT32, 1, projected.dim};
    double explained = 0;
    for (size_t i = 0; i < centroids.count; i++)
        explained += norm_between(NORM_SQUARES, kernels, centre, rows_slice(centroids, i, 1)) /
                     (double)centroids.count;
    uint64_t beyond = 0;
    for (size_t i = 0; i < projected.count; i++)
        beyond += norm_between(NORM_SQUARES, kernels, centre, rows_slice(projected, i, 1)) >
                  2 * explained;
    return 2 * comm_sum(ranks, beyond) > comm_sum(ranks, projected.count) &&
           centroids.count >= FEWEST_LISTS_TO_SPILL && options->method == CAKD_AUTO &&
           resolve_tree(options->tree).leaf_size == CAKD_LEAF_FLAT;
}

static bool cluster_sample(const communicator *ranks, const dataset *data, manifest *contents,
                           cakd_rows all, clustering *found, cakd_error *error)
{
    const cakd_build_options *options = &contents->options;
    const codec *coding = &contents->format.codecs[MAIN_CODEC];
    size_t clusters = clusters_for(options, all, data->class_count);
    size_t bytes = coding->projection ? coding->settings.axes * sizeof(float) : row_bytes(all);
    size_t shares =
        max_size(options->cluster_rule == CAKD_CLUSTERS_ELBOW ? 2 * clusters : clusters, 64);
    size_t rows = min_size(max_size(SAMPLE_BYTES / bytes, FEWEST_A_CENTROID * shares),
                           MOST_A_CENTROID * shares);
    row_sample drawn = draw(ranks, data, rows, options->seed, 1);
    dataset sample = dataset_borrow(data);
    if ((rows >= all.count && !coding->projection && !data->read) ||
        copy_sample(ranks, data, &drawn, coding->projection ? coding : NULL, &sample, error))
        run_kmeans(ranks, &sample, options, clusters, found, error);
    if (coding->projection && ok(error))
        seriate(found->centroids, error);
    if (coding->projection && comm_agree(ranks, error))
        contents->format.spills = should_spill(ranks, options, sample.rows, found->centroids);
    dataset_free(&sample);
    return ok(error);
}

/* Keeps the order of the rest, so that ties between centroids fall as they did. */
static void drop_empty_lists(partitioning *lists, size_t rows, uint64_t *sizes, const double *slack)
{
    cakd_rows centroids = lists->contents.centroids;
    size_t kept = 0;
    for (size_t list = 0; list < centroids.count; list++) {
        bool empty = sizes[list] == 0;
        sizes[list] = kept;
        if (empty)
            continue;
        memmove((void *)row_at(centroids, kept), row_at(centroids, list), row_bytes(centroids));
        lists->contents.lists[kept++].slack = (float)slack[list];
    }
    lists->contents.centroids.count = kept;
    for (size_t row = 0; kept < centroids.count && row < rows; row++)
        lists->homes[row] = (uint32_t)sizes[lists->homes[row]];
}

/* `homes` may be NULL. */
static bool assign_lists(const communicator *ranks, const dataset *data, cakd_rows centroids,
                         const uint32_t *homes, partitioning *lists, cakd_error *error)
{
    manifest *contents = &lists->contents;
    size_t rows = data->rows.count;
    size_t places = rows << contents->format.spills;
    arena memory = {0};
    coarse_quantiser quantiser;
    contents->centroids = centroids;
    contents->centroids.values = arena_copy(&contents->memory, centroids.values, centroids.count,
                                            row_bytes(centroids), error);
    TAKE(&contents->memory, contents->lists, centroids.count, error);
    double *slack = arena_take(&memory, centroids.count, sizeof *slack, error);
    uint64_t *sizes = arena_take(&memory, centroids.count, sizeof *sizes, error);
    if (TAKE(&contents->memory, lists->homes, places, error) && homes)
        memcpy(lists->homes, homes, rows * sizeof *homes);
    if (ok(error) &&
        quantiser_create(&quantiser, contents, kernels_for(ranks->isa), &memory, error))
        quantiser_add_level(&quantiser, &memory, error);
    meter_stage(ranks, CAKD_PHASE_ASSIGNMENT);
    bool given = comm_max(ranks, homes != NULL);
    for (slab_cursor at = slabs_of(ranks, data); next_slab(&at, error); keep_going(ranks, error)) {
        uint32_t *chosen = lists->homes + at.first;
        if (given)
            raise_slack(&quantiser, ranks->threads, at.slab, chosen, slack, error);
        else
            choose_lists(&quantiser, ranks->threads, at.slab, chosen,
                         places > rows ? chosen + rows : NULL, error);
        comm_report(ranks, "assigning", at.first + at.slab.count, rows);
    }
    if (comm_agree(ranks, error)) {
        for (size_t i = 0; i < places; i++)
            sizes[lists->homes[i]]++;
        comm_reduce(ranks, COMM_SUM, sizes, centroids.count);
        comm_reduce_reals(ranks, COMM_MAX, slack, centroids.count);
        drop_empty_lists(lists, places, sizes, slack);
    }
    arena_free(&memory);
    meter_stage(ranks, CAKD_PHASE_OTHER);
    return ok(error);
}

bool partition_rows(const communicator *ranks, const dataset *data,
                    const cakd_build_options *options, partitioning *lists, cakd_error *error)
{
    manifest *contents = &lists->contents;
    *lists = (partitioning){.contents.options = with_defaults(*options)};
    bool published = traits_of(options->method).published;
    cakd_rows all = {NULL, data->rows.type, comm_sum(ranks, data->rows.count), data->rows.dim};
    clustering found = {0};
    if (train_codecs(ranks, data, !published, contents, error) &&
        (published ? run_kmeans(ranks, data, &contents->options, clusters_for(options, all, 0),
                                &found, error)
                   : cluster_sample(ranks, data, contents, all, &found, error)))
        assign_lists(ranks, data, found.centroids, found.homes, lists, error);
    arena_free(&found.memory);
    return ok(error);
}

bool partition_around(const communicator *ranks, const dataset *data,
                      const cakd_build_options *options, cakd_rows centroids, const uint32_t *homes,
                      partitioning *lists, cakd_error *error)
{
    *lists = (partitioning){.contents.options = *options};
    arena memory = {0};
    scanner scratch = {0};
    if (!homes) {
        size_t rows = data->rows.count;
        neighbor *nearest = arena_take(&memory, rows, sizeof *nearest, error);
        uint32_t *found = arena_take(&memory, rows, sizeof *found, error);
        if (scanner_create(&scratch, kernels_for(ranks->isa), centroids.dim, error))
            assign_rows(data->rows, centroids, nearest, &scratch, error);
        for (size_t row = 0; ok(error) && row < rows; row++)
            found[row] = (uint32_t)tag_id(nearest[row].tag);
        homes = found;
    }
    if (train_codecs(ranks, data, false, &lists->contents, error))
        assign_lists(ranks, data, centroids, homes, lists, error);
    scanner_free(&scratch);
    arena_free(&memory);
    return ok(error);
}
