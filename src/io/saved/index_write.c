/* Every rank works out the same places for all blocks, and writes its own. Rank 0 writes the
 * sections and the header. */
#include "encoder_format.h"
#include "index_format.h"
#include "pretrained_format.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Small blocks are gathered into writes of this many bytes. */
enum { RUN_BYTES = 1 << 20, MOST_SECTIONS = 1 + INDEX_ARRAYS + ENCODER_ARRAYS + PRETRAINED_ARRAYS };

typedef struct {
    const block *stored;
    uint64_t offset;
} placed_block;

typedef struct {
    const communicator *ranks;
    const container *base; /* What is appended to; NULL for a new file. */
    uint64_t end;
    uint64_t live_bytes;
    placed_block *blocks; /* That this rank has to write. */
    size_t block_count;
    section sections[MOST_SECTIONS];
    const void *contents[MOST_SECTIONS]; /* NULL for a section that the file has already. */
    size_t section_count;
    container_header header;
    arena memory;
} file_plan;

static block_address place_block(file_plan *plan, const block *stored, size_t owner)
{
    if (!stored)
        return (block_address){0};
    block_address address = stored->address;
    plan->live_bytes += address.bytes;
    if (plan->base && stored->file == plan->base->file)
        return address;
    address.offset = plan->end;
    plan->end += address.bytes;
    if (owner == plan->ranks->rank)
        plan->blocks[plan->block_count++] = (placed_block){stored, address.offset};
    return address;
}

static const chunk_entry *place_column(file_plan *plan, const id_column *column, cakd_error *error)
{
    chunk_entry *chunks = arena_take(&plan->memory, column->count, sizeof *chunks, error);
    for (size_t i = 0; ok(error) && i < column->count; i++)
        chunks[i] = (chunk_entry){column->chunks[i],
                                  place_block(plan, column->blocks[i], column->owners[i])};
    return chunks;
}

/* Like parts lie together, so a search that needs only codes reads long runs. */
static void place_blocks(file_plan *plan, const whole_index *index, index_schema *schema,
                         cakd_error *error)
{
    const segment_table *table = &index->lists->table;
    segment_entry *segments = arena_take(&plan->memory, table->count, sizeof *segments, error);
    TAKE(&plan->memory, plan->blocks,
         table->count * SEGMENT_PARTS + index->keys.count + index->targets.count, error);
    for (size_t part = 0; ok(error) && part < SEGMENT_PARTS; part++)
        for (size_t i = 0; i < table->count; i++) {
            segments[i].header = table->headers[i];
            segments[i].parts[part] =
                place_block(plan, table_blocks(table, i)[part], table->owners[i]);
        }
    schema->segments = segments;
    schema->key_chunks = place_column(plan, &index->keys, error);
    schema->target_chunks = place_column(plan, &index->targets, error);
}

static void place_section(file_plan *plan, array_layout array)
{
    if (!array.name)
        return;
    size_t bytes = array.rows * layout_row_bytes(&array);
    section *next = &plan->sections[plan->section_count];
    snprintf(next->name, sizeof next->name, "%s", array.name);
    next->address = (block_address){plan->end, bytes, block_checksum(array.contents, bytes)};
    const section *old = plan->base ? container_find(plan->base, array.name) : NULL;
    bool unchanged =
        old && old->address.bytes == bytes && old->address.checksum == next->address.checksum;
    next->address = unchanged ? old->address : next->address;
    plan->contents[plan->section_count++] = unchanged ? NULL : array.contents;
    plan->end += unchanged ? 0 : bytes;
    plan->live_bytes += bytes;
}

static index_schema schema_of(const whole_index *index)
{
    const transform_chain *chain = &index->transforms;
    return (index_schema){.contents = index->lists->contents,
                          .transforms = *chain,
                          .shrink = index->lists->contents.options.tree.shrink,
                          .links = chain_links(chain),
                          .labels = index->dictionary.labels.view,
                          .class_names = index->dictionary.names.view,
                          .feature_names = index->feature_names.view,
                          .key_kind = index->key_kind,
                          .segment_count = index->lists->table.count,
                          .entry_bytes = sizeof(segment_entry),
                          .chunk_count = index->keys.count,
                          .target_chunk_count = index->targets.count};
}

static bool plan_file(file_plan *plan, const whole_index *index, cakd_error *error)
{
    plan->end = plan->base ? container_end(plan->base) : sizeof plan->header;
    index_schema schema = schema_of(index);
    place_blocks(plan, index, &schema, error);
    codec_settings *codecs = arena_take(&plan->memory, CODEC_SLOTS, sizeof *codecs, error);
    attribute attributes[INDEX_ATTRIBUTES + ENCODER_ATTRIBUTES];
    index_attributes(&schema, attributes);
    encoder_header encoder = {0};
    if (index->transforms.encoder)
        encoder_describe(index->transforms.encoder, CAKD_FILE_INDEX, &encoder);
    memcpy(attributes + INDEX_ATTRIBUTES, encoder.attributes, sizeof encoder.attributes);
    array_layout settings = stored_pack_attributes(
        attributes, INDEX_ATTRIBUTES + encoder.attribute_count, &plan->memory, error);
    if (!comm_agree(plan->ranks, error))
        return false;
    for (size_t slot = 0; slot < CODEC_SLOTS; slot++)
        codecs[slot] = schema.contents.format.codecs[slot].settings;
    schema.codecs = codecs;
    bound_array arrays[INDEX_ARRAYS];
    index_arrays(&schema, arrays);
    place_section(plan, settings);
    for (size_t i = 0; i < INDEX_ARRAYS; i++) {
        memcpy((void *)&arrays[i].layout.contents, arrays[i].pointer, sizeof(void *));
        place_section(plan, arrays[i].layout);
    }
    for (size_t i = 0; i < ENCODER_ARRAYS; i++)
        place_section(plan, encoder.arrays[i]);
    array_layout pretrained[PRETRAINED_ARRAYS] = {0};
    if (index->transforms.pretrained)
        pretrained_describe(index->transforms.pretrained, pretrained);
    for (size_t i = 0; i < PRETRAINED_ARRAYS; i++)
        place_section(plan, pretrained[i]);
    size_t bytes = plan->section_count * sizeof(section);
    plan->header = container_header_for(
        (block_address){plan->end, bytes, block_checksum(plan->sections, bytes)});
    plan->end += bytes;
    return true;
}

static void write_blocks(const file_plan *plan, shared_file *file, cakd_error *error)
{
    buffer room = {0};
    buffer run = {0};
    size_t held = 0;
    for (size_t i = 0; i < plan->block_count && ok(error); i++) {
        placed_block next = plan->blocks[i];
        size_t bytes = next.stored->address.bytes;
        const void *values = block_peek(next.stored, &room, error);
        if (!values || !buffer_reserve(&run, 1, held + bytes, error))
            break;
        memcpy((char *)run.data + held, values, bytes);
        held += bytes;
        if (held >= RUN_BYTES || i + 1 == plan->block_count ||
            plan->blocks[i + 1].offset != next.offset + bytes) {
            shared_file_write(file, next.offset + bytes - held, run.data, held, error);
            held = 0;
        }
    }
    buffer_free(&room);
    buffer_free(&run);
}

static void write_body(const file_plan *plan, shared_file *file, cakd_error *error)
{
    write_blocks(plan, file, error);
    if (plan->ranks->rank != 0)
        return;
    for (size_t i = 0; i < plan->section_count; i++)
        if (plan->contents[i])
            shared_file_write(file, plan->sections[i].address.offset, plan->contents[i],
                              plan->sections[i].address.bytes, error);
    shared_file_write(file, plan->header.table.offset, plan->sections, plan->header.table.bytes,
                      error);
}

bool index_file_write(const communicator *ranks, const whole_index *index, const char *path,
                      output_file *output, cakd_error *error)
{
    file_plan plan = {.ranks = ranks};
    if (plan_file(&plan, index, error) &&
        output_create_plain(ranks, path, FILE_INDEX, (double)plan.end, output, error)) {
        if (ranks->rank == 0)
            shared_file_write(&output->file, 0, &plan.header, sizeof plan.header, error);
        write_body(&plan, &output->file, error);
        output_finish(ranks, output, error);
    }
    arena_free(&plan.memory);
    return ok(error);
}

/* The header goes last, and only once all that it leads to is on the disk. */
static void append(const file_plan *plan, const held_file *held, cakd_error *error)
{
    const communicator *ranks = plan->ranks;
    shared_file file;
    /* Only now is it known that every rank has opened the file that is held. */
    if (shared_file_open(ranks, held->path, held->path, &file, error) && ranks->rank == 0)
        held_check_unchanged(held, error);
    bool started = comm_agree(ranks, error);
    if (started)
        write_body(plan, &file, error);
    bool written = shared_file_close(ranks, &file, error);
    if (ranks->rank == 0 && started) {
        written = written && held_check_in_place(held, error);
        /* This also drops what a crashed change has left. */
        if (ftruncate(held->descriptor, (off_t)(written ? plan->end : container_end(plan->base))) !=
                0 ||
            (written && (pwrite(held->descriptor, &plan->header, sizeof plan->header, 0) < 0 ||
                         (fdatasync(held->descriptor) != 0 && errno != EINVAL))))
            FAIL_IO(error, "%s: writing failed: %s", held->path, strerror(errno));
    }
    comm_share_error(ranks, error);
}

bool index_file_update(const communicator *ranks, const whole_index *index, const held_file *held,
                       output_file *output, cakd_error *error)
{
    file_plan plan = {.ranks = ranks, .base = &index->origin};
    /* A change in place would also reach the file's other names, such as a backup's. */
    bool in_place =
        comm_max(ranks, held->locked && held->status.st_nlink == 1) && index->origin.file;
    if (in_place && plan_file(&plan, index, error) && plan.end <= 2 * plan.live_bytes) {
        append(&plan, held, error);
    } else if (ok(error)) {
        output->replaces = held;
        index_file_write(ranks, index, held->path, output, error);
        output->replaces = NULL;
    }
    arena_free(&plan.memory);
    return ok(error);
}
