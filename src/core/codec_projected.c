/* The leading principal axes in small bytes, and the length of the rest. */
#include "principal_axes.h"

enum { FEWEST_AXES = 64, AXIS_STEP = 32 };

/* What the tails add to an estimate may vary by this share of a neighbour's distance. */
#define MOST_TAIL_NOISE 0.03

/* The axes have no norms, so a score against one is -2 times the dot product. */
static void score_axes(const codec *coding, const coder *scratch, const void *const *values,
                       cakd_type type, size_t count, coded_vector *whole)
{
    size_t dim = coding->origin.dim;
    size_t axes = coding->settings.axes;
    coded_vector bare[TILE];
    score_tile tile = {.count = count, .scores = scratch->projected, .stride = axes};
    for (size_t i = 0; i < count; i++) {
        whole[i].words = scratch->words + i * coded_words(CODE_SHORTS, dim);
        centre_and_quantise(coding, scratch, CODE_SHORTS, values[i], type, &whole[i]);
        bare[i] = (coded_vector){.words = whole[i].words, .step = whole[i].step};
        tile.queries[i] = &bare[i];
    }
    panel_set set = panels_view(CODE_SHORTS, dim, axes, coding->projection);
    scratch->kernels->score(&set, NORM_SQUARES, 0, axes / PANEL_ROWS, &tile);
}

/* Multiplies a projected vector by `factor`, into `centred`. Returns its squared length. */
static float scale_projected(const codec *coding, const coder *scratch, const void *values,
                             float factor)
{
    static const float origin[MOST_AXES];
    centring scaling = {.dim = coding->settings.axes, .centre = origin, .unit = factor};
    return scratch->kernels->centre(&scaling, values, CAKD_FLOAT32, scratch->centred);
}

static void encode_projections(const codec *coding, const coder *scratch, const void *const *values,
                               cakd_type type, size_t count, coded_vector *const *coded)
{
    size_t axes = coding->settings.axes;
    float skew = coding->settings.skew + 0x1p-16F;
    coded_vector whole[TILE];
    score_axes(coding, scratch, values, type, count, whole);
    for (size_t i = 0; i < count; i++) {
        coded_vector *head = coded[i];
        float squares = scale_projected(coding, scratch, scratch->projected + i * axes, -0.5F);
        scratch->kernels->quantise(coding->code, scratch->centred, axes, squares, head);
        /* The tail is known only as a difference. Scores add its least length, and take off its
         * greatest. That also counts the rounding, so that calibration sees it. */
        float tail = whole[i].norm - squares;
        float doubt = 2.1F * skew * whole[i].norm;
        head->outside = max_float(tail - doubt, 0);
        head->norm += head->outside;
        head->tail = sqrtf(max_float(tail, 0) + doubt + head->error * head->error);
        head->error = 1.001F * head->error + whole[i].error + skew * sqrtf(whole[i].norm);
    }
}

void codec_project(const codec *coding, const coder *scratch, cakd_rows rows, float *projected)
{
    size_t axes = coding->settings.axes;
    for (size_t first = 0; first < rows.count; first += TILE) {
        size_t count = min_size(TILE, rows.count - first);
        const void *values[TILE];
        for (size_t i = 0; i < count; i++)
            values[i] = row_at(rows, first + i);
        score_axes(coding, scratch, values, rows.type, count, (coded_vector[TILE]){{0}});
        for (size_t i = 0; i < count * axes; i++)
            projected[first * axes + i] = -0.5F * scratch->projected[i];
    }
}

static void encode_projected_point(const codec *coding, const coder *scratch, cakd_rows point,
                                   coded_vector *coded)
{
    scratch->kernels->quantise(coding->code, scratch->centred, point.dim,
                               scale_projected(coding, scratch, point.values, 1), coded);
}

/* How much the tails beyond `axes` blur the partners' distances, once their usual cosine is known,
 * which it sets, with its share. `projected` has each trial row and then its partner, on `all`
 * axes. */
static double tail_noise(const codec_trial *run, codec *coding, const float *projected, size_t axes)
{
    cakd_rows rows = run->request->sample;
    size_t all = coding->settings.axes;
    double cosines[TRIAL_ROWS] = {0};
    double weights[TRIAL_ROWS];
    for (size_t i = 0; i < run->count; i++) {
        const float *heads[2] = {projected + 2 * i * all, projected + (2 * i + 1) * all};
        double squares = run->squares[i] * coding->score_unit;
        double between = squares;
        double tails[2];
        for (size_t side = 0; side < 2; side++)
            tails[side] = run->scratch.kernels->centre(
                &coding->origin, row_at(rows, side ? run->partners[i] : run->rows[i]), rows.type,
                run->scratch.centred);
        for (size_t axis = 0; axis < axes; axis++) {
            between -= (heads[0][axis] - heads[1][axis]) * (heads[0][axis] - heads[1][axis]);
            for (size_t side = 0; side < 2; side++)
                tails[side] -= heads[side][axis] * heads[side][axis];
        }
        double product = 2 * sqrt(max_real(tails[0], 1e-12) * max_real(tails[1], 1e-12));
        cosines[i] = (tails[0] + tails[1] - between) / product;
        weights[i] = product / (squares * run->shrinkage * run->shrinkage);
    }
    double usual = median_of(memcpy((double[TRIAL_ROWS]){0}, cosines, sizeof cosines), run->count);
    coding->settings.cosine = (float)min_real(max_real(usual, 0), 0.9);
    double shares[TRIAL_ROWS];
    for (size_t i = 0; i < run->count; i++) {
        shares[i] = weights[i] * (1 - coding->settings.cosine);
        weights[i] *= fabs(cosines[i] - usual);
    }
    coding->settings.guessed = (float)min_real(median_of(shares, run->count), 1);
    return 1.5 * median_of(weights, run->count);
}

/* 0 if none will do. `coding` has all the axes that were found. */
static size_t choose_axes(codec_trial *run, codec *coding, cakd_error *error)
{
    cakd_rows rows = run->request->sample;
    size_t all = coding->settings.axes;
    float *projected = arena_take(&run->memory, 2 * run->count * all, sizeof *projected, error);
    for (size_t i = 0; projected && i < 2 * run->count; i++)
        codec_project(coding, &run->scratch,
                      rows_slice(rows, i % 2 ? run->partners[i / 2] : run->rows[i / 2], 1),
                      projected + i * all);
    for (size_t axes = FEWEST_AXES; projected && axes <= all; axes += AXIS_STEP)
        if (tail_noise(run, coding, projected, axes) <= MOST_TAIL_NOISE * (axes < all ? 1 : 2))
            return axes;
    return 0;
}

/* Among lifted rows, the gaps that matter are far smaller than the distances. */
static bool suits_sketches(const codec_trial *run, const codec *coding, size_t axes)
{
    cakd_rows rows = run->request->sample;
    double noises[TRIAL_ROWS];
    for (size_t i = 0; i < run->count; i++) {
        float squares = run->scratch.kernels->centre(&coding->origin, row_at(rows, run->rows[i]),
                                                     rows.type, run->scratch.centred);
        double gap = sqrt(run->squares[i] * coding->score_unit) * run->shrinkage;
        noises[i] = sketch_noise(squares, axes) / gap;
    }
    return median_of(noises, run->count) <= USUAL_SKETCH_NOISE && !coding->metric.traits->lifts;
}

static bool fit_projection(codec_trial *run, codec *coding, arena *memory, cakd_error *error)
{
    const codec_request *request = run->request;
    size_t dim = request->sample.dim;
    size_t most = min_size(MOST_AXES, dim / 2 / AXIS_STEP * AXIS_STEP);
    if (!request->may_project || request->metric.norm != NORM_SQUARES ||
        dim < NARROWEST_PROJECTED || request->rows < FEWEST_PROJECTED ||
        request->sample.count < 4 * most || run->count == 0)
        return false;
    float *axes = NULL;
    if (!codec_prepare(coding, request->metric, dim, memory, error) ||
        !(axes = find_principal_axes(request, &coding->origin, most, &run->memory, error)) ||
        !set_projection(coding, request->kernels, axes, most, &run->memory, error))
        return false;
    size_t kept = choose_axes(run, coding, error);
    coding->sketches = kept > 0 && suits_sketches(run, coding, kept);
    mix_axes(axes, kept, dim);
    return kept > 0 && set_projection(coding, request->kernels, axes, kept, memory, error);
}

const codec_traits PROJECTED_CODEC = {CODE_SMALL_BYTES, fit_projection, encode_projections,
                                      encode_projected_point};
