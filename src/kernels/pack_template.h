/* Laying coded rows side by side in a panel. */
#ifndef CAKD_PACK_TEMPLATE_H
#define CAKD_PACK_TEMPLATE_H

#include "code_template.h"

/* Each round moves one bit of an element's position from its row to its column. */
INLINE void transpose(words square[LANES])
{
    UNROLLED
    for (size_t round = 1; round < LANES; round *= 2) {
        words mixed[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = interleave(square[i], square[i + LANES / 2], 0);
            mixed[2 * i + 1] = interleave(square[i], square[i + LANES / 2], 1);
        }
        memcpy(square, mixed, sizeof mixed);
    }
}

/* Writes the live words of LANES rows down `columns`, and returns each row's sum of bytes. */
INLINE words pack_words(const panel_set *set, const coded_vector *rows, uint32_t *columns)
{
    /* Rows are the unsigned side of a product of bytes. */
    uint32_t flip = set->code == CODE_BYTES ? BYTE_SIGNS : 0;
    words sums = {0};
    for (const uint32_t *live = set->live_words, *end = live + set->live_count; live < end;) {
        size_t first = *live - *live % LANES;
        words square[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            square[lane] = load_words(rows[lane].words + first);
        transpose(square);
        for (; live < end && *live < first + LANES; live++, columns += PANEL_ROWS) {
            words across = square[*live - first] ^ flip;
            store_floats(columns, (floats)across);
            sums =
                dot_shorts(sums, byte_half(across, 0) + byte_half(across, 1), all_words(0x10001));
        }
    }
    return sums;
}

static void pack(const panel_set *set, size_t panel, const coded_vector *rows, size_t count)
{
    panel_terms *terms = &set->terms[panel];
    for (size_t first = 0; first < PANEL_ROWS; first += LANES) {
        words sums = pack_words(set, rows + first,
                                set->panels + panel * set->live_count * PANEL_ROWS + first);
        for (size_t lane = first; lane < first + LANES; lane++) {
            terms->floor[lane] = lane < count ? 0 : INFINITY;
            terms->unit[lane] = rows[lane].unit;
            if (set->code == CODE_BYTES)
                terms->norm.whole[lane] = rows[lane].whole_norm - 256 * sums[lane - first];
            else
                terms->norm.real[lane] = rows[lane].norm;
        }
    }
}

#endif
