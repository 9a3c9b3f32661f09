/* The cosine distance is half the squared distance between rows of unit length. */
#include "metric.h"

bool row_is_zero(cakd_rows row)
{
    size_t zeros = 0;
    while (zeros < row.dim && value_at(row.values, row.type, zeros) == 0)
        zeros++;
    return zeros == row.dim;
}

static bool is_distance(double squares)
{
    return squares != 0 && fabs(squares - 1) >= 1e-5;
}

/* A row of zeros counts as at right angles to every row, as in scikit-learn. */
static double measure(const distance_metric *metric, const kernel_table *kernels, cakd_rows query,
                      cakd_rows row)
{
    double squares = norm_between(metric->norm, kernels, query, row);
    return !is_distance(squares) && (row_is_zero(query) || row_is_zero(row)) ? 2 : squares;
}

const metric_traits COSINE_METRIC = {.norm = NORM_SQUARES,
                                     .unit_rows = true,
                                     .share = 0.5,
                                     .measure = measure,
                                     .is_distance = is_distance};

void normalise_rows(const kernel_table *kernels, cakd_rows rows, double *wide, void *unit_rows,
                    cakd_type type)
{
    for (size_t row = 0; row < rows.count; row++) {
        kernels->widen(row_at(rows, row), rows.type, rows.dim, wide);
        /* Only float64 values can be so small that their squares vanish. */
        if (rows.type == CAKD_FLOAT64) {
            double largest = 0;
            for (size_t i = 0; i < rows.dim; i++)
                largest = max_real(largest, fabs(wide[i]));
            for (size_t i = 0; largest < 0x1p-400 && i < rows.dim; i++)
                wide[i] *= 0x1p600;
        }
        double squares[PANEL_ROWS] = {0};
        for (size_t i = 0; i < rows.dim; i += PANEL_ROWS)
            for (size_t lane = 0; lane < PANEL_ROWS; lane++)
                squares[lane] += wide[i + lane] * wide[i + lane];
        double total = 0;
        for (size_t lane = 0; lane < PANEL_ROWS; lane++)
            total += squares[lane];
        double scale = total > 0 ? 1 / sqrt(total) : 0;
        for (size_t i = 0; i < rows.dim; i++)
            wide[i] *= scale;
        convert_values(wide, CAKD_FLOAT64, rows.dim,
                       (char *)unit_rows + row * rows.dim * type_size(type), type);
    }
}
