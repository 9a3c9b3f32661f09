#include "engine.h"

#include "footprint.h"
#include "method.h"
#include "threads.h"
#include "tree_choice.h"

#include <stdlib.h>
#include <string.h>

bool index_reserve_lanes(knn_index *index, size_t count, cakd_error *error)
{
    if (count <= index->lane_count)
        return true;
    lane *lanes = allocate(count, sizeof *lanes, error);
    if (!lanes)
        return false;
    for (size_t i = 0; i < count; i++)
        lanes[i] = i < index->lane_count ? index->lanes[i] : (lane){0};
    free(index->lanes);
    index->lanes = lanes;
    while (index->lane_count < count && lane_create(&lanes[index->lane_count], &index->contents,
                                                    kernels_for(index->ranks->isa), error))
        index->lane_count++;
    return ok(error);
}

uint64_t index_take_work(knn_index *index)
{
    uint64_t work = 0;
    for (lane *own = index->lanes; own < index->lanes + index->lane_count; own++) {
        work += own->scratch.work;
        own->scratch.work = 0;
    }
    return work;
}

knn_index *index_create(const team *ranks, directory *contents, const cakd_tree_options *options,
                        cakd_error *error)
{
    knn_index *index = allocate(1, sizeof *index, error);
    if (index)
        *index = (knn_index){.ranks = ranks, .contents = *contents, .tree_options = *options};
    else
        arena_free(&contents->memory);
    *contents = (directory){0};
    if (index && index_reserve_lanes(index, ranks->threads, error) &&
        TAKE(&index->contents.memory, index->rank_sums, ranks->size + SPARE_SUMS, error) &&
        router_create(&index->routing, &index->contents, options, &index->lanes->scratch, error))
        shard_create(&index->owned, ranks, &index->contents, error);
    return index;
}

bool index_plant(knn_index *index, size_t piece, const tree_input *rows, size_t thread,
                 cakd_error *error)
{
    lane *own = &index->lanes[thread];
    size_t slot = index->owned.slots[piece];
    tree_build_fitted(&index->owned.trees[slot], rows, &index->routing.rule, index->tree_options,
                      &own->scratch, &own->planted, error);
    arena_free(&index->owned.tree_memory[slot]);
    index->owned.tree_memory[slot] = arena_detach(&own->planted);
    return ok(error);
}

/* Boyer and Moore's majority vote finds the commonest class wherever that has over half the rows.
 */
static class_mix mix_of(const tree *piece)
{
    class_mix mix = {0};
    for (size_t entry = 0, lead = 0; entry < piece->rows; entry++) {
        mix.class = lead == 0 ? tag_class(piece->tags[entry]) : mix.class;
        lead = tag_class(piece->tags[entry]) == mix.class ? lead + 1 : lead - 1;
    }
    for (size_t entry = 0; entry < piece->rows; entry++)
        mix.strays += tag_class(piece->tags[entry]) != mix.class;
    return mix;
}

bool index_finish(knn_index *index, cakd_error *error)
{
    const directory *contents = &index->contents;
    arena memory = {0};
    class_mix *mixes = arena_take(&memory, contents->piece_count, sizeof *mixes, error);
    if (team_agree(index->ranks, error)) {
        for (size_t i = 0; i < index->owned.piece_count; i++)
            mixes[index->owned.pieces[i]] = mix_of(&index->owned.trees[i]);
        team_reduce(index->ranks, TEAM_SUM, (uint64_t *)mixes, 2 * contents->piece_count);
        for (size_t piece = 0; piece < contents->piece_count; piece++) {
            size_t cluster = contents->pieces[piece].cluster;
            class_mix *whole = &index->routing.mixes[cluster];
            whole->class = mixes[contents->clusters[cluster].first_piece].class;
            whole->strays += mixes[piece].class == whole->class ? mixes[piece].strays
                                                                : contents->pieces[piece].rows;
        }
    }
    arena_free(&memory);
    return ok(error);
}

static bool piece_rows_take(arena *memory, const directory *contents, size_t count,
                            piece_rows *rows, cakd_error *error)
{
    rows->values = arena_take(memory, count, contents->dim * type_size(contents->type), error);
    TAKE(memory, rows->ids, count, error);
    TAKE(memory, rows->classes, count, error);
    TAKE(memory, rows->copies, count, error);
    return ok(error);
}

/* Owned pieces that have been read, and wait for their trees. */
typedef struct {
    knn_index *index;
    size_t first_slot;
    size_t count;
    piece_rows *pieces;
    arena memory;
} intake;

static void plant_read_piece(void *context, size_t item, size_t thread, cakd_error *error)
{
    const intake *read = context;
    const directory *contents = &read->index->contents;
    size_t piece = read->index->owned.pieces[read->first_slot + item];
    const piece_rows *stored = &read->pieces[item];
    cakd_rows rows = {stored->values, contents->type, contents->pieces[piece].rows, contents->dim};
    row_tag *tags = stored->ids;
    for (size_t row = 0; row < rows.count; row++)
        tags[row] = tag_of(stored->ids[row], stored->classes[row], stored->copies[row]);
    index_plant(read->index, piece, &(tree_input){rows, tags, NULL}, thread, error);
}

/* Only one thread may read, so it reads a few pieces for each before they all plant. */
static void load_pieces(knn_index *index, piece_reader *read, void *source, cakd_error *error)
{
    enum { PIECES_A_THREAD = 8 };
    const directory *contents = &index->contents;
    const shard *owned = &index->owned;
    size_t threads = index->ranks->threads;
    size_t most = threads == 1 ? 1 : PIECES_A_THREAD * threads;
    intake some = {.index = index};
    for (; some.first_slot < owned->piece_count && ok(error); some.first_slot += some.count) {
        some.count = min_size(most, owned->piece_count - some.first_slot);
        TAKE(&some.memory, some.pieces, some.count, error);
        for (size_t i = 0; i < some.count && ok(error); i++) {
            size_t piece = owned->pieces[some.first_slot + i];
            if (piece_rows_take(&some.memory, contents, contents->pieces[piece].rows,
                                &some.pieces[i], error))
                read(source, piece, &some.pieces[i], error);
        }
        run_tasks(threads, some.count, plant_read_piece, &some, error);
        arena_free(&some.memory);
        team_report(index->ranks, "loading", some.first_slot + some.count, owned->piece_count);
    }
}

bool index_open(const team *ranks, directory *contents, size_t key_bytes, piece_reader *read,
                void *source, knn_index **opened, cakd_error *error)
{
    cakd_tree_options options = contents->options.tree;
    footprint_check(ranks, footprint_of_index(ranks, contents, key_bytes), "the index", error);
    knn_index *index = index_create(ranks, contents, &options, error);
    if (ok(error))
        load_pieces(index, read, source, error);
    *opened = team_agree(ranks, error) && index_finish(index, error) ? index : NULL;
    if (!*opened)
        index_free(index);
    return ok(error);
}

void index_free(knn_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < index->lane_count; i++)
        lane_free(&index->lanes[i]);
    free(index->lanes);
    shard_free(&index->owned);
    router_free(&index->routing);

    arena_free(&index->contents.memory);
    free(index);
}

const directory *index_directory(const knn_index *index)
{
    return &index->contents;
}

size_t largest_k(const directory *contents)
{
    size_t k = contents->clusters[0].k;
    bool varies = traits_of(contents->options.method).adaptive_k;
    for (size_t cluster = 1; varies && cluster < contents->centroids.count; cluster++)
        k = max_size(k, contents->clusters[cluster].k);
    return k;
}

bool index_owns(const knn_index *index, size_t piece)
{
    return index->owned.owners[piece] == index->ranks->rank;
}

/* In order of piece, so that the rounding does not depend on who owns what. */
static cakd_tree_summary summarise_trees(const knn_index *index)
{
    enum { RUN = 512 };
    _Static_assert(sizeof(cakd_tree_summary) % sizeof(uint64_t) == 0, "it is reduced in words");
    cakd_tree_summary total = {0};
    for (size_t first = 0; first < index->contents.piece_count; first += RUN) {
        size_t count = min_size(RUN, index->contents.piece_count - first);
        /* All ranks but the owner give zeros, so the sum is the owner's bits. */
        cakd_tree_summary parts[RUN] = {{0}};
        for (size_t i = 0; i < count; i++)
            if (index_owns(index, first + i))
                parts[i] = index->owned.trees[index->owned.slots[first + i]].summary;
        team_reduce(index->ranks, TEAM_SUM, (uint64_t *)parts,
                    count * sizeof *parts / sizeof(uint64_t));
        for (size_t i = 0; i < count; i++)
            tree_summary_add(&total, &parts[i]);
    }
    return total;
}

void index_summarise(const knn_index *index, cakd_index_summary *summary)
{
    const directory *contents = &index->contents;
    *summary = (cakd_index_summary){
        .options = contents->options,
        .type = contents->type,
        .dim = contents->dim,
        .rows = contents->rows,
        .classes = contents->class_count,
        .clusters = contents->centroids.count,
        .pieces = contents->piece_count,
        .k = contents->clusters[0].k,
        .border = contents->border,
        .inertia = contents->inertia,
        .trees = summarise_trees(index),
    };
    for (size_t piece = 0; piece < contents->piece_count; piece++)
        summary->stored_rows += contents->pieces[piece].rows;
    for (size_t cluster = 0; cluster < summary->clusters; cluster++) {
        summary->mean_k += (double)contents->clusters[cluster].k;
        summary->k = contents->clusters[cluster].k == summary->k ? summary->k : 0;
    }
    summary->mean_k /= (double)summary->clusters;
}
