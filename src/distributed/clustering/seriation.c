/* Halves the rows again and again along their principal axis. */
#include "seriation.h"

#include "numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POWER_ITERATIONS = 4, PARTIALS = 16 };

typedef struct {
    float position;
    uint32_t row;
} placed_row;

static int by_position(const void *left, const void *right)
{
    const placed_row *a = left;
    const placed_row *b = right;
    return a->position < b->position || (a->position == b->position && a->row < b->row) ? -1 : 1;
}

/* Sets the rows' positions along the axis, from their mean and with a largest size of 1. */
static void place_along(cakd_rows rows, const float *axis, placed_row *placed, size_t count)
{
    float mean = 0;
    for (size_t i = 0; i < count; i++) {
        const float *values = row_at(rows, placed[i].row);
        float partials[PARTIALS] = {0};
        for (size_t j = 0; j + PARTIALS <= rows.dim; j += PARTIALS)
            for (size_t lane = 0; lane < PARTIALS; lane++)
                partials[lane] += axis[j + lane] * values[j + lane];
        placed[i].position = 0;
        for (size_t lane = 0; lane < PARTIALS; lane++)
            placed[i].position += partials[lane];
        mean += placed[i].position / (float)count;
    }
    float largest = 1e-30F;
    for (size_t i = 0; i < count; i++)
        largest = max_float(largest, fabsf(placed[i].position -= mean));
    for (size_t i = 0; i < count; i++)
        placed[i].position /= largest;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void halve(cakd_rows rows, float *axis, placed_row *placed, size_t count)
{
    if (count <= 2)
        return;
    memcpy(axis, row_at(rows, placed->row), row_bytes(rows));
    for (size_t round = 0; round < POWER_ITERATIONS; round++) {
        place_along(rows, axis, placed, count);
        memset(axis, 0, row_bytes(rows));
        for (size_t i = 0; i < count; i++) {
            const float *values = row_at(rows, placed[i].row);
            float weight = placed[i].position;
            for (size_t j = 0; j < rows.dim; j++)
                axis[j] += weight * values[j];
        }
    }
    qsort(placed, count, sizeof *placed, by_position);
    halve(rows, axis, placed, count / 2);
    halve(rows, axis, placed + count / 2, count - count / 2);
}

bool seriate(cakd_rows centroids, cakd_error *error)
{
    arena memory = {0};
    cakd_rows given = centroids;
    given.values = arena_copy(&memory, given.values, given.count, row_bytes(given), error);
    placed_row *placed = arena_take(&memory, given.count, sizeof *placed, error);
    float *axis = arena_take(&memory, given.dim, sizeof *axis, error);
    if (ok(error)) {
        for (uint32_t row = 0; row < given.count; row++)
            placed[row].row = row;
        halve(given, axis, placed, given.count);
        for (size_t i = 0; i < given.count; i++)
            memcpy((void *)row_at(centroids, i), row_at(given, placed[i].row), row_bytes(given));
    }
    arena_free(&memory);
    return ok(error);
}
