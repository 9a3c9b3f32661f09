#include "footprint.h"

#include "filter.h"
#include "method.h"

/* In bytes. */
enum {
    PROGRAM = 32 << 20, /* With MPI and HDF5 loaded. */
    /* An id, a class and a cluster, and k-means' distance to that. */
    BESIDE_INPUT_ROW = 32,
    /* A tag, and the tag that it came with. */
    BESIDE_STORED_ROW = 16,
    /* Augmenting lists each row's neighbours, and then sends them. */
    WISH = 32
};

/* Rows with copies, for each row; docs/method.md gives the range. */
#define AUGMENTED 1.6

static double stored_bytes(const team *ranks, cakd_rows rows, cakd_metric metric)
{
    norm_kind norm = metric.kind == CAKD_L1 || metric.kind == CAKD_LINF ? NORM_SUM : NORM_SQUARES;
    return (double)(row_bytes(rows) + BESIDE_STORED_ROW +
                    filter_bytes_a_row(rows, norm, kernels_for(ranks->isa)));
}

/* Each thread's batch and messages fill up to two slabs. Centroids are held stored, packed, and
 * twice as sums. */
static double fixed_bytes(const team *ranks, double shared, double clusters, size_t dim)
{
    double buffers = min_real(2 * (double)(ranks->slab_bytes * ranks->threads), shared / 4);
    return PROGRAM + buffers + clusters * (28 * (double)dim + 256);
}

footprint footprint_of_build(const team *ranks, const build_input *input,
                             const cakd_build_options *options)
{
    method_traits traits = traits_of(options->method);
    double groups = input->grouped ? sizeof(uint64_t) : 0;
    double loaded = (double)row_bytes(input->stored) + BESIDE_INPUT_ROW + groups;
    double stored = stored_bytes(ranks, input->stored, options->metric) + groups;
    bool transformed = row_bytes(input->stored) != row_bytes(input->given);
    double given = (double)row_bytes(input->given);
    double a_row = max_real(stored, loaded + (transformed && !input->borrowed ? given : 0));
    /* The published methods keep the input beside a draft of the index. */
    if (traits.published && input->labelled) {
        double wishes = traits.augmented ? WISH * (double)(options->k ? options->k : 8) : 0;
        a_row = max_real(loaded + stored + wishes, traits.augmented ? AUGMENTED * stored : 0);
    }
    double rows = (double)input->given.count;
    double shared = rows * (a_row + (input->borrowed ? given : 0));
    double clusters = options->cluster_rule == CAKD_CLUSTERS_GIVEN
                          ? min_real((double)options->clusters, rows)
                          : sqrt(rows);
    return (footprint){shared, fixed_bytes(ranks, shared, clusters, input->stored.dim)};
}

footprint footprint_of_index(const team *ranks, const directory *contents)
{
    double rows = 0;
    for (size_t piece = 0; piece < contents->piece_count; piece++)
        rows += (double)contents->pieces[piece].rows;
    cakd_rows shape = {NULL, contents->type, 0, contents->dim};
    double shared = rows * stored_bytes(ranks, shape, contents->options.metric);
    return (footprint){
        shared, fixed_bytes(ranks, shared, (double)contents->centroids.count, contents->dim)};
}

void footprint_compare(const team *ranks, footprint need, cakd_estimate *estimate)
{
    enum { SHARED, FIXED, LACK_OF_MEMORY, FIGURES };
    double most[FIGURES] = {need.shared, need.fixed, -(double)ranks->memory_bytes};
    team_reduce_reals(ranks, TEAM_MAX, most, FIGURES);
    double available = -most[LACK_OF_MEMORY];
    size_t idle = ranks->placement.dedicated_coordinator;
    double workers = (double)max_size(ranks->size - idle, 1);
    estimate->shared_bytes = (uint64_t)most[SHARED];
    estimate->fixed_bytes = (uint64_t)most[FIXED];
    estimate->rank_bytes = (uint64_t)(most[FIXED] + most[SHARED] / workers);
    estimate->available_bytes = (uint64_t)available;
    estimate->fits = estimate->rank_bytes <= estimate->available_bytes;
    estimate->ranks_needed = available > most[FIXED]
                                 ? (uint64_t)ceil(most[SHARED] / (available - most[FIXED])) + idle
                                 : 0;
}

bool footprint_check(const team *ranks, footprint need, const char *work, cakd_error *error)
{
    cakd_estimate found;
    footprint_compare(ranks, need, &found);
    double needed = (double)found.rank_bytes / 1e6;
    double available = (double)found.available_bytes / 1e6;
    if (found.fits)
        return ok(error);
    if (found.ranks_needed == 0)
        return FAIL(
            error,
            "%s needs about %.0f MB of memory a rank, but each has %.0f MB; more ranks would "
            "still need over %.0f MB each, so give each more memory or fewer threads",
            work, needed, available, (double)found.fixed_bytes / 1e6);
    return FAIL(error,
                "%s needs about %.0f MB of memory a rank, but each has %.0f MB; it needs at least "
                "%zu ranks with that much each, such as on more nodes",
                work, needed, available, (size_t)found.ranks_needed);
}
