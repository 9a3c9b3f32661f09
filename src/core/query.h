/** The state of queries while they are answered, and the rules that they are answered by. */
#ifndef CAKD_QUERY_H
#define CAKD_QUERY_H

#include "codec.h"
#include "vote.h"

/** A row that may be among a query's nearest, and has not been measured. */
typedef struct {
    score_bounds bounds; /**< On its distance, in the units of scores. */
    row_tag tag;
    uint32_t segment;
    uint32_t point;
} candidate;

/** What a scan reads for each probe comes first, in one cache line. */
typedef struct {
    _Alignas(64) coded_vector code;
    float limit;     /**< The kth distance is at most this, in the units of scores. */
    float reach;     /**< The same as a length in the metric's norm. */
    bool estimates;  /**< Rows are ranked by their scores, and `found.k` of them are rescored. */
    bool may_repeat; /**< It has met rows since it was last tightened. */
    uint32_t candidate_count;
    uint32_t next_tightening; /**< The count at which `limit` is worked out again. */

    candidate *candidates;
    const coded_vector *main_code; /**< `code`, unless that is in EXACT_CODEC. */
    const void *values;
    uint64_t own;     /**< Its id or group, for leaving rows out. */
    uint32_t verdict; /**< The class that wins, if that is known without measuring; or NO_CLASS. */
    uint32_t
        least_lead; /**< A verdict needs its class to have this many votes more than any other. */
    selection found;
} query_state;

typedef enum { LEAVE_NONE, LEAVE_IDS, LEAVE_GROUP } leave_kind;

/** Which rows a query passes over. */
typedef struct {
    leave_kind kind;
    uint64_t window;    /**< LEAVE_IDS: how far from the query's own id; 0 for that row alone. */
    double closer_than; /**< Also every row at less than this distance. */
} leave_rule;

typedef struct scan_rules scan_rules;

/** What is wanted of the k nearest rows. */
typedef struct {
    bool shuffles_ties; /**< Tags hold shuffled ids: see ties.h. */
    /** The verdict, if the candidates alone settle it; or NO_CLASS. NULL if rows are wanted. */
    uint32_t (*decide)(const scan_rules *rules, const query_state *query, class_tally *tallies);
} collector;

extern const collector NEAREST_ROWS, VOTERS, WINNING_CLASS;

struct scan_rules {
    const collector *collect;
    size_t k;       /**< No query's is larger. */
    size_t wanted;  /**< If not 0, the k that was asked for, while `k` has room for rescoring. */
    cakd_type type; /**< Of the queries. */
    size_t codec_slot;
    vote_rule voting;
    leave_rule leave;
    bool with_copies;       /**< Every probe takes them. */
    bool with_spills;       /**< Some probes take spilled copies, so a row may come twice. */
    bool names_other_lists; /**< See `neighbor`. */
    double eps; /**< Trees skip cells that cannot bring a distance down by a factor of 1 + eps. */
};

/** Queries with the room that they need. Starts as {0}, and is reused. */
typedef struct {
    query_state *queries;
    size_t count;
    buffer states;
    buffer words;
    buffer candidates;
    buffer neighbors;
    buffer main_codes;
} query_batch;

static inline size_t candidate_room(size_t k)
{
    return 3 * k + 64;
}

/** The memory that one query takes. */
size_t batch_query_bytes(const codec *coding, size_t k);

bool batch_reserve(query_batch *batch, const codec *coding, size_t k, size_t count,
                   cakd_error *error);
void batch_free(query_batch *batch);

/** Starts and codes `count` queries from `first`, at most TILE. `own` may be NULL. */
void batch_start_tile(const query_batch *batch, const scan_rules *rules, const codec *coding,
                      const coder *scratch, size_t first, size_t count, const void *const *values,
                      const uint64_t *own);

/** Codes the same tile in the main codec too, where the scan has another. */
bool batch_add_main_codes(query_batch *batch, const scan_rules *rules, const codec *coding,
                          const coder *scratch, size_t first, size_t count,
                          const void *const *values, cakd_error *error);

/** Has a query keep the `count` rows with the lowest estimates. Call it before any scan. One too
 * far out to be coded has no estimates to trust. */
static inline void query_estimate(query_state *query, const codec *coding, size_t count)
{
    if (!coding->projection || query->code.error == INFINITY)
        return;
    query->estimates = true;
    query->found.k = (uint32_t)count;
    query->next_tightening = (uint32_t)(2 * count + 8);
    query->code.tail_weight = 2 * coding->settings.cosine * query->code.tail;
}

/** Whether its k lowest estimates are mostly guessed, where those of usual queries are not. Its
 *  neighbours then differ along axes that the codes leave out, or by less than sketches can tell.
 *  `row_tail` is the longest of the rows near it. */
bool estimates_are_blind(const query_state *query, const scan_rules *rules, const codec *coding,
                         float row_tail);

/** Forgets its estimates, so that it can start again on proven bounds. */
void query_stop_estimating(query_state *query, const scan_rules *rules);

/** How many rows the query ends with. */
static inline size_t query_wants(const query_state *query, const scan_rules *rules)
{
    return query->estimates && rules->wanted ? rules->wanted : query->found.k;
}

/** For a pass over a large batch, whose rows have left the cache. `end` is the end of the batch. */
static inline void prefetch_found_ahead(const query_state *query, const query_state *end)
{
    enum { QUERIES_AHEAD = 2, MOST_ROWS = 256 };
    if (end - query <= QUERIES_AHEAD)
        return;
    const selection *found = &query[QUERIES_AHEAD].found;
    for (size_t i = 0; i < min_size(found->count, MOST_ROWS); i += 64 / sizeof(neighbor))
        __builtin_prefetch(&found->items[i]);
}

/** Lowers the query's limit. */
static inline void query_narrow(query_state *query, const codec *coding, float limit)
{
    if (limit < query->limit) {
        query->limit = limit;
        query->reach = score_root(coding, limit * (float)coding->metric.stretch) * OUTWARD;
    }
}

/** The same, to the bound of the rows that it has found. */
static inline void query_narrow_to_found(query_state *query, const codec *coding)
{
    double bound = query->found.bound.distance * coding->score_unit;
    query_narrow(query, coding, (float)bound * OUTWARD + FLT_MIN);
}

#endif
