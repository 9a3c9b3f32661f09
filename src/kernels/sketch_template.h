/* Cutting a panel of small bytes down to four bits a value. Each lane works on its own row. */
#ifndef CAKD_SKETCH_TEMPLATE_H
#define CAKD_SKETCH_TEMPLATE_H

#include "code_template.h"

/* The best for 16 even levels and normal values, in standard deviations (Max, 1960). */
#define LEVEL_SPACING 0.335F

INLINE ints byte_of(words rows, size_t byte)
{
    return (ints)(rows >> 8 * byte & UINT8_MAX) + INT8_MIN;
}

INLINE floats as_floats(ints whole)
{
    return __builtin_convertvector(whole, floats);
}

INLINE floats roots(floats squares)
{
    for (size_t lane = 0; lane < LANES; lane++)
        squares[lane] = sqrtf(squares[lane]);
    return squares;
}

/* `from` and `to` are the first words of LANES rows, whose terms are at `slot`. */
INLINE void sketch_rows(const panel_set *codes, const panel_set *sketches, size_t slot,
                        const uint32_t *from, uint32_t *to)
{
    floats squares = {0};
    for (size_t word = 0; word < codes->words; word++) {
        UNROLLED
        for (size_t byte = 0; byte < 4; byte++) {
            floats value = as_floats(byte_of(load_words(from + word * PANEL_ROWS), byte));
            squares += value * value;
        }
    }
    floats scale = 1 / (LEVEL_SPACING * roots((squares + 1) / (float)(4 * codes->words)));
    floats product = {0};
    floats level_squares = {0};
    for (size_t word = 0; word < sketches->words; word++) {
        words packed = {0};
        for (size_t half = 0; half < 2; half++) {
            words rows = load_words(from + (2 * word + half) * PANEL_ROWS);
            UNROLLED
            for (size_t byte = 0; byte < 4; byte++) {
                floats value = as_floats(byte_of(rows, byte));
                floats rounded = smaller(larger(value * scale + MIDDLE_LEVEL, all_floats(0)),
                                         all_floats(2 * MIDDLE_LEVEL)) +
                                 ROUNDER;
                floats level = rounded - ROUNDER - MIDDLE_LEVEL;
                packed |= ((words)rounded - (words)all_floats(ROUNDER)) << (8 * byte + 4 * half);
                product += level * value;
                level_squares += level * level;
            }
        }
        store_floats(to + word * PANEL_ROWS, (floats)packed);
    }
    floats stretch = squares / larger(product, all_floats(0.5F));
    floats steps = load_floats(codes->steps + slot);
    floats moved = roots(larger(stretch * stretch * level_squares - squares, all_floats(0)));
    store_floats((float *)sketches->steps + slot, steps * stretch);
    store_floats((float *)sketches->errors + slot,
                 steps * moved + load_floats(codes->errors + slot));
    store_floats((float *)sketches->norms + slot, load_floats(codes->norms + slot));
    store_floats((float *)sketches->tails + slot, load_floats(codes->tails + slot));
}

static void sketch(const panel_set *codes, size_t panels, const panel_set *sketches)
{
    for (size_t panel = 0; panel < panels; panel++)
        for (size_t row = 0; row < PANEL_ROWS; row += LANES)
            sketch_rows(codes, sketches, panel * PANEL_ROWS + row,
                        codes->panels + panel * codes->words * PANEL_ROWS + row,
                        (uint32_t *)sketches->panels + panel * sketches->words * PANEL_ROWS + row);
}

#endif
