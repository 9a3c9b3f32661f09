#include "rehoming.h"

#include "assignment.h"
#include "build.h"
#include "meter.h"
#include "method.h"
#include "random.h"

#include <stdlib.h>
#include <string.h>

/* In shares: a cluster is always split past the first, and may be past the second. */
#define OUTGROWN 2.0
#define LARGE 1.25

/* Distances are rounded, so the triangle inequality gives way by this much. */
#define ROUNDING 1e-9

#define HOMELESS UINT32_MAX

/* Rows are gathered for each thread this many bytes at a time, which stay in its cache. */
enum { SLAB_BYTES = 1 << 20 };

/* Room for `count` clusters in the type that centroids of these rows have. */
static bool map_create(const roster *list, size_t count, cluster_map *map, cakd_error *error)
{
    *map = (cluster_map){0};
    clustering *clusters = &map->clusters;
    clusters->centroids =
        (cakd_rows){NULL, list->shape.type == CAKD_FLOAT64 ? CAKD_FLOAT64 : CAKD_FLOAT32, count,
                    list->shape.dim};
    clusters->centroids.values =
        arena_take(&clusters->memory, count, row_bytes(clusters->centroids), error);
    TAKE(&clusters->memory, clusters->sizes, count, error);
    TAKE(&clusters->memory, clusters->radii, count, error);
    TAKE(&clusters->memory, map->origins, count, error);
    TAKE(&clusters->memory, map->traded, count, error);
    return ok(error);
}

static void put_centroids(cluster_map *map, size_t first, cakd_rows centroids)
{
    cakd_rows all = map->clusters.centroids;
    convert_values(centroids.values, centroids.type, centroids.count * centroids.dim,
                   (void *)row_at(all, first), all.type);
}

/* Rows, and their squared distances to their homes. */
typedef struct {
    roster *list;
    size_t first; /* The rows before it are left alone. */
    double *costs;
    size_t *picks; /* Like `costs`, they count from `first`. */
    size_t picked;
    scanner *scratch;
} survey;

static bool survey_create(roster *list, size_t first, scanner *scratch, arena *memory, survey *rows,
                          cakd_error *error)
{
    *rows = (survey){.list = list, .first = first, .scratch = scratch};
    TAKE(memory, rows->costs, list->count - first, error);
    TAKE(memory, rows->picks, list->count - first, error);
    return ok(error);
}

static void pick_homeless(survey *rows)
{
    rows->picked = 0;
    for (size_t i = 0; i < rows->list->count - rows->first; i++)
        if (rows->list->rows[rows->first + i].home == HOMELESS)
            rows->picks[rows->picked++] = i;
}

static void settle_row(listed_row *row, uint32_t home, uint64_t *traded)
{
    if (home == row->home)
        return;
    if (!row->moved)
        traded[home] = traded[row->home == HOMELESS ? home : row->home] = 1;
    row->home = home;
    row->moved = true;
}

/* Moves each picked row to the nearest centroid from number `lowest` on, unless its home is as
 * near. If `lowest` is 0, the rows need have no homes. */
static bool offer_centroids(survey *rows, cluster_map *map, size_t lowest, cakd_error *error)
{
    if (rows->picked == 0 || !ok(error))
        return ok(error);
    const roster *list = rows->list;
    listed_row *listed = list->rows + rows->first;
    cakd_rows slab = list->shape;
    size_t most =
        min_size(divide_up(SLAB_BYTES * list->ranks->threads, row_bytes(slab)), rows->picked);
    crew workers;
    centroid_finder finder = {0};
    if (crew_create(&workers, list->ranks, rows->scratch, slab.dim, error))
        finder_for_added(&finder, map->clusters.centroids, lowest, rows->scratch, error);
    char *values = arena_take(&finder.memory, most, row_bytes(slab), error);
    slab.values = values;
    assignment found;
    TAKE(&finder.memory, found.homes, most, error);
    TAKE(&finder.memory, found.costs, most, error);
    for (size_t done = 0; done < rows->picked && ok(error); done += slab.count) {
        slab.count = min_size(most, rows->picked - done);
        const size_t *picks = rows->picks + done;
        for (size_t i = 0; i < slab.count; i++) {
            roster_copy_row(list, &listed[picks[i]], values + i * row_bytes(slab));
            found.homes[i] = listed[picks[i]].home;
            found.costs[i] = rows->costs[picks[i]];
        }
        row_sample all = sample_alone(slab);
        assign_sample(&workers, &finder, &all, found, &(steady_sum){0}, error);
        for (size_t i = 0; ok(error) && i < slab.count; i++) {
            settle_row(&listed[picks[i]], found.homes[i], map->traded);
            rows->costs[picks[i]] = found.costs[i];
        }
    }
    arena_free(&finder.memory);
    crew_free(&workers);
    return ok(error);
}

/* Collective. Sets the sizes, radii and inertia to those of the surveyed rows. */
static void tally(const survey *rows, clustering *clusters)
{
    const roster *list = rows->list;
    size_t count = clusters->centroids.count;
    steady_sum inertia = {0};
    for (size_t i = 0; i < list->count - rows->first; i++) {
        steady_add(&inertia, rows->costs[i]);
        uint32_t home = list->rows[rows->first + i].home;
        clusters->sizes[home]++;
        clusters->radii[home] = max_real(clusters->radii[home], rows->costs[i]);
    }
    team_reduce(list->ranks, TEAM_SUM, clusters->sizes, count);
    team_reduce_reals(list->ranks, TEAM_MAX, clusters->radii, count);
    for (size_t cluster = 0; cluster < count; cluster++)
        clusters->radii[cluster] = sqrt(clusters->radii[cluster]);
    clusters->inertia = steady_total(list->ranks, inertia);
}

bool route_added_rows(knn_index *old, roster *list, cluster_map *map, cakd_error *error)
{
    const directory *contents = &old->contents;
    size_t first = list->count;
    while (first > 0 && list->rows[first - 1].moved)
        list->rows[--first].home = HOMELESS;
    arena memory = {0};
    survey rows;
    if (survey_create(list, first, &old->lanes->scratch, &memory, &rows, error) &&
        map_create(list, contents->centroids.count, map, error)) {
        put_centroids(map, 0, contents->centroids);
        pick_homeless(&rows);
        offer_centroids(&rows, map, 0, error);
    }
    if (team_agree(list->ranks, error)) {
        clustering *clusters = &map->clusters;
        tally(&rows, clusters);
        clusters->inertia += contents->inertia;
        map->kept = contents->centroids.count;
        for (uint32_t cluster = 0; cluster < map->kept; cluster++) {
            const cluster_entry *entry = &contents->clusters[cluster];
            map->origins[cluster] = cluster;
            clusters->sizes[cluster] += entry->rows;
            clusters->radii[cluster] = max_real(clusters->radii[cluster], entry->radius);
        }
    }
    arena_free(&memory);
    return ok(error);
}

/* Measures each row that has a home, and picks it unless the triangle inequality keeps it there.
 * `rivals` has each home's nearest new centroid. */
static void pick_contested(survey *rows, const cluster_map *map, const neighbor *rivals)
{
    const roster *list = rows->list;
    cakd_rows centroids = map->clusters.centroids;
    scanner *scratch = rows->scratch;
    uint32_t widened = HOMELESS;
    rows->picked = 0;
    for (size_t i = 0; i < list->count; i++) {
        const listed_row *row = &list->rows[i];
        if (row->home == HOMELESS)
            continue;
        if (row->home != widened)
            scratch->kernels->widen(row_at(centroids, row->home), centroids.type, centroids.dim,
                                    scratch->wide);
        widened = row->home;
        cakd_rows one = {row->values, (cakd_type)row->type, 1, centroids.dim};
        scratch->kernels->measure(NORM_SQUARES, scratch->wide, &one, &(uint32_t){0}, 1,
                                  &rows->costs[i]);
        if (rivals[row->home].distance <= 4 * rows->costs[i] * (1 + ROUNDING))
            rows->picks[rows->picked++] = i;
    }
    scratch->widened = NULL;
}

/* Fills the front of `to`, which may be `from`, with the clusters that `stays` marks. The others'
 * rows become homeless. Order is kept, so that ties between centroids fall as they did. */
static size_t keep_clusters(const cluster_map *from, const uint64_t *stays, roster *list,
                            cluster_map *to, uint32_t *renumbered)
{
    cakd_rows centroids = from->clusters.centroids;
    size_t old_ones = from->kept;
    uint32_t count = 0;
    to->kept = 0;
    for (size_t cluster = 0; cluster < centroids.count; cluster++) {
        renumbered[cluster] = stays[cluster] ? count : HOMELESS;
        if (!stays[cluster])
            continue;
        memmove((void *)row_at(to->clusters.centroids, count), row_at(centroids, cluster),
                row_bytes(centroids));
        to->origins[count] = from->origins[cluster];
        to->traded[count++] = from->traded[cluster];
        to->kept += cluster < old_ones;
    }
    for (size_t row = 0; row < list->count; row++)
        list->rows[row].home = renumbered[list->rows[row].home];
    return count;
}

static void drop_empty_clusters(roster *list, cluster_map *map, uint32_t *renumbered)
{
    clustering *clusters = &map->clusters;
    size_t count = keep_clusters(map, clusters->sizes, list, map, renumbered);
    for (size_t cluster = 0; cluster < clusters->centroids.count; cluster++)
        if (renumbered[cluster] != HOMELESS) {
            clusters->sizes[renumbered[cluster]] = clusters->sizes[cluster];
            clusters->radii[renumbered[cluster]] = clusters->radii[cluster];
        }
    clusters->centroids.count = count;
}

/* Puts the `fresh` centroids in place of those that `stays` does not mark. Rows that keep their
 * centroid have already passed over the other old ones, so they try only the fresh. */
static bool replace_clusters(knn_index *old, const uint64_t *stays, cakd_rows fresh, roster *list,
                             cluster_map *map, cakd_error *error)
{
    size_t most = map->clusters.centroids.count + fresh.count;
    arena memory = {0};
    uint32_t *renumbered = arena_take(&memory, most, sizeof *renumbered, error);
    neighbor *nearest = arena_take(&memory, most, sizeof *nearest, error);
    cluster_map next = {0};
    survey rows;
    if (survey_create(list, 0, &old->lanes->scratch, &memory, &rows, error) &&
        map_create(list, most, &next, error)) {
        size_t kept = keep_clusters(map, stays, list, &next, renumbered);
        put_centroids(&next, kept, fresh);
        next.clusters.centroids.count = kept + fresh.count;
        assign_rows(fresh, old->contents.centroids, nearest, &old->lanes->scratch, error);
        for (size_t i = 0; i < fresh.count; i++)
            next.origins[kept + i] = (uint32_t)tag_id(nearest[i].tag);
        if (assign_rows(rows_slice(next.clusters.centroids, 0, kept), fresh, nearest,
                        &old->lanes->scratch, error))
            pick_contested(&rows, &next, nearest);
        offer_centroids(&rows, &next, kept, error);
        pick_homeless(&rows);
        offer_centroids(&rows, &next, 0, error);
    }
    if (team_agree(list->ranks, error)) {
        tally(&rows, &next.clusters);
        team_reduce(list->ranks, TEAM_MAX, next.traded, next.clusters.centroids.count);
        drop_empty_clusters(list, &next, renumbered);
    }
    arena_free(&map->clusters.memory);
    *map = next;
    arena_free(&memory);
    return ok(error);
}

static size_t clusters_wanted(const directory *contents, uint64_t rows)
{
    if (contents->options.cluster_rule == CAKD_CLUSTERS_GIVEN)
        return min_size(contents->options.clusters, rows);
    if (contents->options.cluster_rule == CAKD_CLUSTERS_ELBOW)
        return contents->centroids.count;
    return (size_t)lround(sqrt((double)rows));
}

typedef struct {
    uint64_t rows;
    size_t cluster;
} sized_cluster;

static int largest_first(const void *left, const void *right)
{
    const sized_cluster *a = left;
    const sized_cluster *b = right;
    if (a->rows != b->rows)
        return a->rows > b->rows ? -1 : 1;
    return a->cluster < b->cluster ? -1 : 1;
}

/* Clears `stays` for the clusters to split, and returns how many to make of them. */
static size_t choose_splits(const directory *old, const clustering *clusters, bool thorough,
                            sized_cluster *order, uint64_t *stays)
{
    size_t count = clusters->centroids.count;
    uint64_t rows = 0;
    for (size_t cluster = 0; cluster < count; cluster++) {
        order[cluster] = (sized_cluster){clusters->sizes[cluster], cluster};
        rows += clusters->sizes[cluster];
        stays[cluster] = true;
    }
    qsort(order, count, sizeof *order, largest_first);
    size_t wanted = clusters_wanted(old, rows);
    double share = (double)rows / (double)wanted;
    size_t parts = 0;
    for (size_t i = 0, total = count; i < count && total < CAKD_MAX_CLUSTERS / 2; i++) {
        double shares = (double)order[i].rows / share;
        /* k-means leaves some clusters large, and duplicates cannot be parted. Waiting for a
         * cluster to pass a power of two keeps each small add from trying those again. */
        bool just_grown =
            __builtin_clzll(order[i].rows) < __builtin_clzll(old->clusters[order[i].cluster].rows);
        if (!(shares > OUTGROWN && just_grown) && !(thorough && shares > LARGE && total < wanted))
            continue;
        size_t own_parts = max_size((size_t)lround(shares), 2);
        stays[order[i].cluster] = false;
        parts += own_parts;
        total += own_parts - 1;
    }
    return parts;
}

static bool is_being_split(const void *stays, const listed_row *row)
{
    return !((const uint64_t *)stays)[row->home];
}

bool split_outgrown(knn_index *old, bool thorough, roster *list, cluster_map *map,
                    cakd_error *error)
{
    const cakd_build_options *options = &old->contents.options;
    size_t count = map->clusters.centroids.count;
    arena memory = {0};
    uint64_t *stays = arena_take(&memory, count, sizeof *stays, error);
    sized_cluster *order = arena_take(&memory, count, sizeof *order, error);
    kmeans_options wanted = {.init = options->init,
                             .thorough = traits_of(options->method).published,
                             .seed = random_bits(options->seed, list->end_id)};
    if (team_agree(list->ranks, error))
        wanted.clusters = choose_splits(&old->contents, &map->clusters, thorough, order, stays);
    dataset pool = {0};
    clustering parts = {0};
    /* One k-means over all of them lets neighbours trade rows, and keeps every rank busy. */
    if (wanted.clusters > 0 && roster_collect(list, is_being_split, stays, &pool, NULL, error))
        kmeans(list->ranks, &pool, &wanted, &old->lanes->scratch, &parts, error);
    dataset_free(&pool);
    if (wanted.clusters > 0 && ok(error))
        replace_clusters(old, stays, parts.centroids, list, map, error);
    arena_free(&parts.memory);
    arena_free(&memory);
    return ok(error);
}

bool cluster_afresh(knn_index *old, roster *list, cluster_map *map, cakd_error *error)
{
    cakd_build_options options = old->contents.options;
    /* Clustering is by l2 anyway, and unit rows must not be rounded a second time. */
    options.metric = (cakd_metric){.kind = CAKD_L2};
    dataset all = {0};
    clustering fresh = {0};
    if (roster_collect(list, NULL, NULL, &all, NULL, error))
        index_cluster(list->ranks, &all, &options, &fresh, error);
    dataset_free(&all);
    uint64_t *stays = NULL;
    TAKE(&fresh.memory, stays, map->clusters.centroids.count, error);
    if (team_agree(list->ranks, error))
        replace_clusters(old, stays, fresh.centroids, list, map, error);
    arena_free(&fresh.memory);
    return ok(error);
}
