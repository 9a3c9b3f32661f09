#include "query.h"

size_t batch_query_bytes(const codec *coding, size_t k)
{
    return sizeof(query_state) +
           coded_words(coding->code, coding->settings.axes) * sizeof(uint32_t) +
           candidate_room(k) * sizeof(candidate) + selection_room(k) * sizeof(neighbor);
}

/* The old contents are not wanted, and growing must not copy them. */
static void *reserve_afresh(buffer *room, size_t count, size_t size, cakd_error *error)
{
    if (count * size > room->capacity)
        buffer_free(room);
    return buffer_reserve(room, count, size, error);
}

bool batch_reserve(query_batch *batch, const codec *coding, size_t k, size_t count,
                   cakd_error *error)
{
    size_t words = coded_words(coding->code, coding->settings.axes);
    batch->queries = reserve_afresh(&batch->states, count, sizeof(query_state), error);
    reserve_afresh(&batch->words, count * words, sizeof(uint32_t), error);
    reserve_afresh(&batch->candidates, count * candidate_room(k), sizeof(candidate), error);
    reserve_afresh(&batch->neighbors, count * selection_room(k), sizeof(neighbor), error);
    batch->count = ok(error) ? count : 0;
    return ok(error);
}

void batch_free(query_batch *batch)
{
    buffer_free(&batch->states);
    buffer_free(&batch->words);
    buffer_free(&batch->candidates);
    buffer_free(&batch->neighbors);
    buffer_free(&batch->main_codes);
}

static void encode_for_bounds(const codec *coding, const coder *scratch, const void *const *values,
                              cakd_type type, size_t count, coded_vector *const *coded)
{
    codec_encode(coding, scratch, values, type, count, coded);
    for (size_t i = 0; i < count; i++)
        coded[i]->tail_weight = 2 * coded[i]->tail;
}

void batch_start_tile(const query_batch *batch, const scan_rules *rules, const codec *coding,
                      const coder *scratch, size_t first, size_t count, const void *const *values,
                      const uint64_t *own)
{
    size_t k = rules->k;
    size_t wanted = rules->wanted ? rules->wanted : k;
    size_t words = coded_words(coding->code, coding->settings.axes);
    coded_vector *coded[TILE] = {0};
    for (size_t i = 0, number = first; i < count; i++, number++) {
        query_state *query = &batch->queries[number];
        query->code.words = (uint32_t *)batch->words.data + number * words;
        query->limit = query->reach = INFINITY;
        query->estimates = query->may_repeat = false;
        query->candidate_count = 0;
        query->next_tightening = (uint32_t)(2 * wanted + 8);
        query->candidates = (candidate *)batch->candidates.data + number * candidate_room(k);
        query->main_code = &query->code;
        query->values = values[i];
        query->own = own ? own[i] : 0;
        query->verdict = NO_CLASS;
        query->least_lead = 1;
        query->found =
            selection_start((neighbor *)batch->neighbors.data + number * selection_room(k), wanted);
        coded[i] = &query->code;
    }
    encode_for_bounds(coding, scratch, values, rules->type, count, coded);
}

bool batch_add_main_codes(query_batch *batch, const scan_rules *rules, const codec *coding,
                          const coder *scratch, size_t first, size_t count,
                          const void *const *values, cakd_error *error)
{
    size_t head = round_up(sizeof(coded_vector), 64);
    size_t bytes = head + coded_words(coding->code, coding->settings.axes) * sizeof(uint32_t);
    char *room = buffer_reserve(&batch->main_codes, batch->count, bytes, error);
    coded_vector *coded[TILE] = {0};
    for (size_t i = 0; room && i < count; i++) {
        char *own = room + (first + i) * bytes;
        batch->queries[first + i].main_code = coded[i] = (coded_vector *)own;
        coded[i]->words = (uint32_t *)(own + head);
    }
    if (room)
        encode_for_bounds(coding, scratch, values, rules->type, count, coded);
    return room != NULL;
}

bool estimates_are_blind(const query_state *query, const scan_rules *rules, const codec *coding,
                         float row_tail)
{
    float guess = 2 * (1 - coding->settings.cosine) * query->code.tail *
                  min_float(query->code.tail, row_tail);
    float least = 2 * guess / (1 + coding->settings.guessed);
    float blurred = sketch_noise(query->code.norm, coding->settings.axes) / MOST_SKETCH_NOISE;
    if (coding->sketches)
        least = max_float(least, guess + blurred * blurred);
    size_t below = 0;
    for (size_t i = 0; i < query->candidate_count; i++)
        below += query->candidates[i].bounds.low < least;
    for (size_t i = 0; i < query->found.count; i++)
        below += (float)(query->found.items[i].distance * coding->score_unit) < least;
    return below >= query_wants(query, rules);
}

void query_stop_estimating(query_state *query, const scan_rules *rules)
{
    query->found = selection_start(query->found.items, query_wants(query, rules));
    query->estimates = false;
    query->limit = query->reach = INFINITY;
    query->code.tail_weight = 2 * query->code.tail;
}
