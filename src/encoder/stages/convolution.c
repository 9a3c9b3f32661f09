/* Convolution as matrix products over a chunk of tiles at a time, so that nothing large leaves the
 * cache. Each tile's window is spread into rows of the left matrices, in one of two ways:
 *
 * - Winograd's: one row in each of span^2 planes, for a quarter to a third of the multiplications.
 * - Direct: one plane, with a row for each output pixel's patch. This serves other filter sizes,
 *   and inputs with so few channels that the transforms would cost more than they save.
 *
 * On the way back the batch is cut into parts, each with a gradient of its own, and those are added
 * in order. The cut does not depend on the number of threads, so neither do the bits. */
#include "tiling.h"

#include <string.h>

enum {
    WINOGRAD_MIN_CHANNELS = 16,
    DIRECT_TILE_HEIGHT = 2,
    DIRECT_TILE_MAX_WIDTH = 64,
    /* Filters that outgrow the second cache are read once a chunk, so their chunks are longer. */
    CACHED_FILTER_FLOATS = 1 << 16,
    SHORT_CHUNK_ROWS = 24,
    LONG_CHUNK_ROWS = 96,
    FEWEST_PART_ROWS = 4,
    MOST_PARTS = 32,
    FILTER_SLICE = 256 /* Floats of each plane that are summed and transformed while in cache. */
};

/** One matrix for each plane. */
typedef struct {
    float *values;
    size_t step;
} plane_stack;

/** One thread's. */
typedef struct {
    plane_stack left;    /**< Chunk rows x depth. */
    plane_stack results; /**< Chunk rows x units. */
    float *window;
    float *pixels; /**< One output tile, outside Winograd's domain. */
} chunk_room;

typedef struct {
    plane_stack filters;
    float *biases;
} part_gradient;

typedef struct {
    tiling tiles;
    size_t span; /**< 0 for the direct way. */
    size_t planes, depth, units;
    size_t tile_rows, chunk_tiles, tile_winners;
    plane_stack filters; /**< depth x units; packed for inference. */
    chunk_room *rooms;
    part_gradient *parts;
    uint8_t *winners;
} convolution_work;

static plane_stack take_planes(const convolution_work *work, size_t floats, arena *memory,
                               cakd_error *error)
{
    /* An odd number of cache lines, so that a tile's cells fall in different cache sets. */
    plane_stack stack = {.step = round_up(floats, 2 * (size_t)OPS_MAX_LANES) + OPS_MAX_LANES};
    TAKE(memory, stack.values, work->planes * stack.step, error);
    return stack;
}

static float *plane_at(plane_stack stack, size_t plane)
{
    return stack.values + plane * stack.step;
}

static cell_grid across_planes(const convolution_work *work, plane_stack stack, size_t offset)
{
    return (cell_grid){stack.values + offset, work->span * stack.step, stack.step};
}

static cell_grid square_of(float *values, size_t side, size_t channels)
{
    return (cell_grid){values, side * channels, channels};
}

static void transform(const stage *self, const pipeline *line, winograd_part part, bool backward,
                      cell_grid from, cell_grid to)
{
    const convolution_work *work = self->work;
    size_t channels = part == WINOGRAD_INPUT ? work->depth : work->units;
    line->ops->transform(
        &(winograd_transform){part, backward, self->layer->window, channels, from, to});
}

/* From filter value `first` on. */
static cell_grid filter_grid(const stage *self, float *weights, size_t first)
{
    return square_of(weights + first, self->layer->window,
                     self->layer->in.channels * self->layer->units);
}

static void transform_filter_run(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    (void)thread;
    const stage *self = pass->self;
    const convolution_work *work = self->work;
    pass->line->ops->transform(&(winograd_transform){
        WINOGRAD_FILTER, false, self->layer->window, end - first,
        filter_grid(self, self->parameters, first), across_planes(work, work->filters, first)});
}

static void transform_filters(const stage *self, const pipeline *line)
{
    const convolution_work *work = self->work;
    if (work->span)
        pass_share((stage_pass){.self = self, .line = line}, work->depth * work->units,
                   OPS_MAX_LANES, 2 * work->planes, transform_filter_run);
}

/* A power of two. Past two, each part must have the work to repay a gradient of its own. */
static size_t count_parts(const convolution_work *work, size_t rows)
{
    size_t most = min_size(rows / FEWEST_PART_ROWS,
                           rows * work->tiles.per_row * work->tile_rows / LONG_CHUNK_ROWS);
    size_t parts = min_size(rows, 2);
    while (parts > 1 && 2 * parts <= min_size(most, MOST_PARTS))
        parts *= 2;
    return parts;
}

static void plan(const stage *self, convolution_work *work)
{
    const network_layer *layer = self->layer;
    work->units = layer->units;
    work->span = layer->in.channels >= WINOGRAD_MIN_CHANNELS ? winograd_span(layer->window) : 0;
    if (work->span) {
        size_t side = work->span - layer->window + 1;
        work->tiles = tiling_plan(self, side, side);
        work->planes = work->span * work->span;
        work->depth = layer->in.channels;
        work->tile_rows = 1;
    } else {
        size_t width = min_size(self->out.width * self->pool, DIRECT_TILE_MAX_WIDTH);
        work->tiles = tiling_plan(self, DIRECT_TILE_HEIGHT, width);
        work->planes = 1;
        work->depth = layer->weights / layer->units;
        work->tile_rows = DIRECT_TILE_HEIGHT * width;
    }
    bool cached = work->planes * work->depth * work->units <= CACHED_FILTER_FLOATS;
    work->chunk_tiles = divide_up(cached ? SHORT_CHUNK_ROWS : LONG_CHUNK_ROWS, work->tile_rows);
    work->tile_winners = work->tiles.tile_height / self->pool * work->tiles.tile_width /
                         self->pool * winner_bytes(work->units);
}

static void pack_filters(const stage *self, pipeline *line, cakd_error *error)
{
    convolution_work *work = self->work;
    arena until_packed = {0};
    if (work->span)
        work->filters = take_planes(work, work->depth * work->units, &until_packed, error);
    plane_stack packed =
        take_planes(work, matrix_packed_floats(work->depth, work->units), &line->memory, error);
    if (ok(error))
        transform_filters(self, line);
    for (size_t plane = 0; ok(error) && plane < work->planes; plane++)
        line->ops->pack(matrix_by_rows(plane_at(work->filters, plane), work->units), work->depth,
                        work->units, plane_at(packed, plane));
    work->filters = packed;
    arena_free(&until_packed);
}

static void prepare_training(convolution_work *work, pipeline *line, cakd_error *error)
{
    arena *memory = &line->memory;
    size_t filter_floats = work->depth * work->units;
    if (work->span)
        work->filters = take_planes(work, filter_floats, memory, error);
    size_t parts = count_parts(work, line->most_rows);
    TAKE(memory, work->parts, parts, error);
    for (size_t part = 0; ok(error) && part < parts; part++) {
        work->parts[part].filters = take_planes(work, filter_floats, memory, error);
        TAKE(memory, work->parts[part].biases, work->units, error);
    }
    TAKE(memory, work->winners, line->most_rows * work->tiles.per_row * work->tile_winners, error);
}

static void prepare(stage *self, pipeline *line, cakd_error *error)
{
    arena *memory = &line->memory;
    convolution_work *work = NULL;
    if (!TAKE(memory, work, 1, error))
        return;
    self->work = work;
    plan(self, work);
    size_t chunk_rows = work->chunk_tiles * work->tile_rows;
    TAKE(memory, work->rooms, line->threads, error);
    for (size_t thread = 0; ok(error) && thread < line->threads; thread++) {
        chunk_room *room = &work->rooms[thread];
        room->left = take_planes(work, chunk_rows * work->depth, memory, error);
        room->results = take_planes(work, chunk_rows * work->units, memory, error);
        TAKE(memory, room->window, image_values(work->tiles.window) + OPS_MAX_LANES, error);
        TAKE(memory, room->pixels, work->planes * work->units, error);
    }
    work->filters = (plane_stack){self->parameters, 0};
    if (line->trains)
        prepare_training(work, line, error);
    else if (self->twin)
        work->filters = ((const convolution_work *)self->twin->work)->filters;
    else
        pack_filters(self, line, error);
}

/* Fills place `slot` of the chunk's left matrices. */
static void spread_input(const stage *self, const pipeline *line, const chunk_room *room,
                         tile_place at, size_t slot)
{
    const convolution_work *work = self->work;
    const tiling *tiles = &work->tiles;
    size_t offset = slot * work->tile_rows * work->depth;
    if (work->span) {
        transform(self, line, WINOGRAD_INPUT, false,
                  tiling_view(tiles, at, self->input, room->window),
                  across_planes(work, room->left, offset));
        return;
    }
    tiling_read(tiles, at, self->input, room->window);
    line->ops->unfold(&(unfolding){tiles->tile_height, tiles->tile_width, tiles->in.channels,
                                   self->layer->window, room->window, room->left.values + offset});
}

/* Adds each patch's gradient to the pixels that the patch came from. */
static void fold_patches(const stage *self, const pipeline *line, const chunk_room *room,
                         const float *patches)
{
    const convolution_work *work = self->work;
    cakd_shape window = work->tiles.window;
    size_t run = self->layer->window * window.channels;
    memset(room->window, 0, image_values(window) * sizeof(float));
    for (size_t y = 0; y < work->tiles.tile_height; y++)
        for (size_t x = 0; x < work->tiles.tile_width; x++)
            for (size_t down = 0; down < self->layer->window; down++, patches += run)
                line->ops->add(room->window + ((y + down) * window.width + x) * window.channels,
                               patches, run);
}

/* The transpose of spread_input. */
static void collect_input_gradient(const stage *self, const pipeline *line, const chunk_room *room,
                                   tile_place at, size_t slot, float *gradient)
{
    const convolution_work *work = self->work;
    size_t offset = slot * work->tile_rows * work->depth;
    if (work->span)
        transform(self, line, WINOGRAD_INPUT, true, across_planes(work, room->left, offset),
                  square_of(room->window, work->span, work->depth));
    else
        fold_patches(self, line, room, room->left.values + offset);
    tiling_add(&work->tiles, line->ops, at, room->window, gradient);
}

static activation tile_activation(const stage *self, const chunk_room *room, size_t tile,
                                  size_t slot, float *batch, float *bias)
{
    const convolution_work *work = self->work;
    tile_place at = tiling_place(&work->tiles, tile);
    size_t pool = self->pool;
    size_t pixel = (at.row * self->out.height + at.y / pool) * self->out.width + at.x / pool;
    return (activation){
        .height = at.height / pool,
        .width = at.width / pool,
        .channels = work->units,
        .pool = pool,
        .rectifies = self->layer->rectifies,
        .wide =
            work->span ? room->pixels : room->results.values + slot * work->tile_rows * work->units,
        .pooled = batch + pixel * work->units,
        .wide_step = work->tiles.tile_width * work->units,
        .pooled_step = self->out.width * work->units,
        .bias = bias,
        .winners = work->winners ? work->winners + tile * work->tile_winners : NULL};
}

static void collect_output(const stage *self, const pipeline *line, const chunk_room *room,
                           size_t tile, size_t slot)
{
    const convolution_work *work = self->work;
    activation job = tile_activation(self, room, tile, slot, self->output,
                                     self->parameters + self->layer->weights);
    if (work->span)
        transform(self, line, WINOGRAD_OUTPUT, false,
                  across_planes(work, room->results, slot * work->units),
                  square_of(job.wide, work->tiles.tile_width, work->units));
    line->ops->activate(&job);
}

/* The transpose of collect_output. */
static void spread_output_gradient(const stage *self, const pipeline *line, const chunk_room *room,
                                   size_t tile, size_t slot, float *gradient, float *bias_gradient)
{
    const convolution_work *work = self->work;
    const tiling *tiles = &work->tiles;
    activation job = tile_activation(self, room, tile, slot, gradient, bias_gradient);
    if (job.height * job.pool < tiles->tile_height || job.width * job.pool < tiles->tile_width)
        memset(job.wide, 0, tiles->tile_height * job.wide_step * sizeof(float));
    line->ops->activate_backward(&job);
    if (work->span)
        transform(self, line, WINOGRAD_OUTPUT, true,
                  square_of(job.wide, tiles->tile_width, work->units),
                  across_planes(work, room->results, slot * work->units));
}

/* Chunks of nearly equal length, since a short last one would read the filters for little. */
static size_t chunk_length(const convolution_work *work, size_t tiles_left)
{
    if (tiles_left >= 2 * work->chunk_tiles)
        return work->chunk_tiles;
    return tiles_left > work->chunk_tiles ? tiles_left / 2 : tiles_left;
}

static void forward_tiles(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    const stage *self = pass->self;
    const pipeline *line = pass->line;
    const convolution_work *work = self->work;
    const chunk_room *room = &work->rooms[thread];
    for (size_t count = 0; first < end; first += count) {
        count = chunk_length(work, end - first);
        for (size_t slot = 0; slot < count; slot++)
            spread_input(self, line, room, tiling_place(&work->tiles, first + slot), slot);
        for (size_t plane = 0; plane < work->planes; plane++) {
            const float *filters = plane_at(work->filters, plane);
            line->ops->multiply(&(matrix_product){
                count * work->tile_rows, work->depth, work->units,
                matrix_by_rows(plane_at(room->left, plane), work->depth),
                line->trains ? matrix_by_rows(filters, work->units) : matrix_packed(filters),
                plane_at(room->results, plane), work->units, false});
        }
        for (size_t slot = 0; slot < count; slot++)
            collect_output(self, line, room, first + slot, slot);
    }
}

/* In pass_share's units, of one direction. */
static size_t tile_cost(const convolution_work *work)
{
    return work->planes * work->tile_rows *
           (work->depth * work->units / OPS_MAX_LANES + work->depth + work->units);
}

static void forward(const stage *self, const pipeline *line)
{
    const convolution_work *work = self->work;
    if (line->trains)
        transform_filters(self, line);
    pass_share((stage_pass){.self = self, .line = line}, line->rows * work->tiles.per_row, 1,
               tile_cost(work), forward_tiles);
}

/* Adds to the filters' gradient, then replaces the left matrices with their own gradient. */
static void multiply_backward(const stage *self, const pipeline *line, const chunk_room *room,
                              size_t rows, plane_stack gradient, bool is_first, bool wants_input)
{
    const convolution_work *work = self->work;
    for (size_t plane = 0; plane < work->planes; plane++) {
        float *left = plane_at(room->left, plane);
        matrix_view results = matrix_by_rows(plane_at(room->results, plane), work->units);
        line->ops->multiply(&(matrix_product){work->depth, rows, work->units,
                                              matrix_by_columns(left, work->depth), results,
                                              plane_at(gradient, plane), work->units, !is_first});
        if (wants_input)
            line->ops->multiply(
                &(matrix_product){rows, work->units, work->depth, results,
                                  matrix_by_columns(plane_at(work->filters, plane), work->units),
                                  left, work->depth, false});
    }
}

static void backward_part(const stage_pass *pass, size_t part, const chunk_room *room)
{
    const stage *self = pass->self;
    const pipeline *line = pass->line;
    const convolution_work *work = self->work;
    const part_gradient *gradient = &work->parts[part];
    size_t parts = count_parts(work, line->rows);
    size_t start = share_start(line->rows, parts, part) * work->tiles.per_row;
    size_t end = share_start(line->rows, parts, part + 1) * work->tiles.per_row;
    memset(gradient->biases, 0, work->units * sizeof(float));
    for (size_t first = start, count = 0; first < end; first += count) {
        count = chunk_length(work, end - first);
        /* Spreading the input again is cheaper than keeping it for the whole batch. */
        for (size_t slot = 0; slot < count; slot++) {
            spread_input(self, line, room, tiling_place(&work->tiles, first + slot), slot);
            spread_output_gradient(self, line, room, first + slot, slot, pass->from,
                                   gradient->biases);
        }
        multiply_backward(self, line, room, count * work->tile_rows, gradient->filters,
                          first == start, pass->to != NULL);
        for (size_t slot = 0; pass->to && slot < count; slot++)
            collect_input_gradient(self, line, room, tiling_place(&work->tiles, first + slot), slot,
                                   pass->to);
    }
}

static void backward_parts(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    const convolution_work *work = pass->self->work;
    for (size_t part = first; part < end; part++)
        backward_part(pass, part, &work->rooms[thread]);
}

static void join_filter_gradients(const stage_pass *pass, size_t first, size_t end, size_t thread)
{
    (void)thread;
    const stage *self = pass->self;
    const encoder_ops *ops = pass->line->ops;
    const convolution_work *work = self->work;
    size_t parts = count_parts(work, pass->line->rows);
    plane_stack sum = work->parts[0].filters;
    for (; first < end; first += FILTER_SLICE) {
        size_t count = min_size(FILTER_SLICE, end - first);
        for (size_t plane = 0; plane < work->planes; plane++)
            for (size_t part = 1; part < parts; part++)
                ops->add(plane_at(sum, plane) + first,
                         plane_at(work->parts[part].filters, plane) + first, count);
        if (work->span)
            ops->transform(&(winograd_transform){WINOGRAD_FILTER, true, self->layer->window, count,
                                                 across_planes(work, sum, first),
                                                 filter_grid(self, self->gradient, first)});
        else
            memcpy(self->gradient + first, sum.values + first, count * sizeof(float));
    }
}

static void backward(const stage *self, const pipeline *line, float *from, float *to)
{
    const convolution_work *work = self->work;
    size_t parts = count_parts(work, line->rows);
    if (parts == 0)
        return;
    stage_pass pass = {self, line, from, to};
    pass_share(pass, parts, 1, 2 * tile_cost(work) * work->tiles.per_row * line->rows / parts,
               backward_parts);
    pass_share(pass, work->depth * work->units, OPS_MAX_LANES, work->planes * (parts + 1),
               join_filter_gradients);
    for (size_t part = 0; part < parts; part++)
        line->ops->add(self->gradient + self->layer->weights, work->parts[part].biases,
                       work->units);
}

const stage_type convolution_stage = {.prepare = prepare, .forward = forward, .backward = backward};
