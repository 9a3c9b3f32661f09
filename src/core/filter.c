#include "filter.h"

#include "grid.h"

#include <string.h>

enum {
    /* Past this width, squared differences of bytes can overflow int32. */
    WIDEST_BYTES = 33000,
    /* Below this width, scaling a query to int16 costs more than the faster products save. */
    NARROWEST_SHORTS = 8,
    /* And below this one, the wider margin of a grid of bytes does. */
    NARROWEST_GRID = 48
};

static double precision_of(panel_code code, size_t dim)
{
    if (code == CODE_BYTES)
        return 0x1p-22;
    double of_floats = (double)(dim + 16) * 0x1p-23;
    /* Rounding moves each coordinate by half a step at most, in both vectors. */
    double of_shorts = 1.02 * sqrt((double)dim) / SHORT_LENGTH;
    return code == CODE_SHORTS ? of_floats + of_shorts : of_floats;
}

/* A median of medians over nine rows. A mean would follow an outlier away from all the others, and
 * the filter's error grows with the distance from its centre. */
static void choose_centre(double *centre, cakd_rows rows)
{
    for (size_t axis = 0; axis < rows.dim; axis++) {
        double values[9];
        for (size_t i = 0; i < 9; i++)
            values[i] = value_at(row_at(rows, i * rows.count / 9), rows.type, axis);
        double medians[3] = {median_of_three(values), median_of_three(values + 3),
                             median_of_three(values + 6)};
        centre[axis] = median_of_three(medians);
    }
}

static size_t values_a_word(panel_code code)
{
    return code == CODE_BYTES ? 4 : code == CODE_SHORTS ? 2 : 1;
}

/* Images and other sparse data have many axes on which a whole cluster is zero, or constant. */
static void list_live_words(panel_set *set, cakd_rows rows, const kernel_table *kernels,
                            uint8_t *centre, uint8_t *differing)
{
    size_t bytes = row_bytes(rows);
    if (set->centre)
        convert_values(set->wide_centre, CAKD_FLOAT64, rows.dim, centre, rows.type);
    kernels->mark_differences(&rows, centre, differing);
    size_t word_bytes = values_a_word(set->code) * type_size(rows.type);
    for (uint32_t word = 0; word < set->words; word++) {
        bool live = set->code == CODE_SUM || set->code == CODE_LARGEST;
        for (size_t i = word * word_bytes; i < min_size(bytes, (word + 1) * word_bytes); i++)
            live |= differing[i] != 0;
        set->live_words[set->live_count] = word;
        set->live_count += live;
    }
    set->live_count = max_size(set->live_count, 1);
}

/* The code that rows get unless they fit a grid of bytes. */
static panel_code plain_code(cakd_rows rows, norm_kind norm, const kernel_table *kernels)
{
    if (norm != NORM_SQUARES)
        return norm == NORM_SUM ? CODE_SUM : CODE_LARGEST;
    if (rows.type == CAKD_UINT8 && rows.dim <= WIDEST_BYTES)
        return CODE_BYTES;
    return rows.dim >= NARROWEST_SHORTS && kernels->quickest != CODE_FLOATS ? CODE_SHORTS
                                                                            : CODE_FLOATS;
}

size_t filter_bytes_a_row(cakd_rows rows, norm_kind norm, const kernel_table *kernels)
{
    size_t words = divide_up(rows.dim, values_a_word(plain_code(rows, norm, kernels)));
    return words * sizeof(uint32_t) + sizeof(panel_terms) / PANEL_ROWS;
}

/* Sets the code, and the centre and scale that go with it. */
static void choose_code(panel_set *set, cakd_rows rows, norm_kind norm, const kernel_table *kernels,
                        arena *memory, cakd_error *error)
{
    set->code = plain_code(rows, norm, kernels);
    if (set->code == CODE_BYTES || !TAKE(memory, set->centre, padded_dim(rows.dim), error) ||
        !TAKE(memory, set->wide_centre, rows.dim, error))
        return;
    if (norm == NORM_SQUARES && kernels->quickest == CODE_BYTES && rows.dim >= NARROWEST_GRID &&
        rows.dim <= WIDEST_BYTES && fit_grid(rows, kernels, set->wide_centre, &set->scale, error))
        set->code = CODE_BYTES;
    else
        choose_centre(set->wide_centre, rows);
    convert_values(set->wide_centre, CAKD_FLOAT64, rows.dim, set->centre, CAKD_FLOAT32);
}

bool filter_create(filter *packed, cakd_rows rows, norm_kind norm, size_t panels,
                   const kernel_table *kernels, arena *memory, cakd_error *error)
{
    panel_set set = {.dim = rows.dim, .scale = 1, .wide = rows.type == CAKD_FLOAT64};
    choose_code(&set, rows, norm, kernels, memory, error);
    set.words = divide_up(rows.dim, values_a_word(set.code));
    arena scratch = {0};
    uint8_t *two_rows = arena_take(&scratch, 2, row_bytes(rows), error);
    if (TAKE(memory, set.live_words, set.words, error) && ok(error))
        list_live_words(&set, rows, kernels, two_rows, two_rows + row_bytes(rows));
    arena_free(&scratch);
    TAKE(memory, set.panels, panels * set.live_count * PANEL_ROWS, error);
    TAKE(memory, set.terms, panels, error);
    double per_unit = (double)set.scale * set.scale;
    *packed = (filter){.set = set,
                       .precision = precision_of(set.code, rows.dim),
                       .unit = 1 / per_unit,
                       .per_unit = per_unit,
                       .least_shift = 1e-4 * sqrt((double)rows.dim)};
    return ok(error);
}

void filter_fill(filter *packed, const kernel_table *kernels, cakd_rows rows, size_t first,
                 uint32_t *scratch)
{
    const panel_set *set = &packed->set;
    coded_vector coded[PANEL_ROWS];
    for (size_t done = 0; done < rows.count; done += PANEL_ROWS) {
        size_t count = min_size(PANEL_ROWS, rows.count - done);
        for (size_t lane = 0; lane < count; lane++) {
            coded_vector *row = &coded[lane];
            *row = (coded_vector){.words = scratch + lane * coded_words(rows.dim)};
            kernels->code(set, row_at(rows, done + lane), rows.type, row);
            packed->overflows |= !(row->norm < LARGEST_NORM);
            packed->row_shift =
                max_real(packed->row_shift, 1.01 * sqrtf(row->clipped + row->rounded));
        }
        for (size_t lane = count; lane < PANEL_ROWS; lane++)
            coded[lane] = coded[0];
        kernels->pack(set, first + done / PANEL_ROWS, coded, count);
    }
}
