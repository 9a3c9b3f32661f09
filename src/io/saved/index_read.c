#include "encoder_format.h"
#include "index_format.h"
#include "method.h"
#include "pretrained_format.h"

enum { OPENING_TRIES = 4 };

static bool read_schema(stored_file *file, index_schema *schema, arena *memory)
{
    attribute attributes[INDEX_ATTRIBUTES];
    index_attributes(schema, attributes);
    if (!stored_read_attributes(file, attributes, INDEX_ATTRIBUTES) ||
        !schema_check_settings(file, schema))
        return false;
    bound_array arrays[INDEX_ARRAYS];
    for (size_t i = 0; i < INDEX_ARRAYS && ok(file->scope.error); i++) {
        index_arrays(schema, arrays);
        const void *values =
            arrays[i].layout.name ? stored_read_array(file, &arrays[i].layout, memory) : NULL;
        memcpy(arrays[i].pointer, (const void *)&values, sizeof values);
    }
    return ok(file->scope.error);
}

static bool codec_is_sound(const manifest *contents, const codec *coding)
{
    codec_settings settings = coding->settings;
    size_t dim = contents->format.dim;
    bool squares = metric_for(contents->options.metric, dim).norm == NORM_SQUARES;
    bool fits = settings.kind == CODEC_PROJECTED
                    ? within(settings.axes, PANEL_ROWS, min_size(dim, MOST_AXES)) &&
                          settings.axes % PANEL_ROWS == 0 && !settings.whole &&
                          !traits_of(contents->options.method).published
                    : settings.axes == dim;
    return settings.kind < CODEC_KINDS && fits && (squares || settings.kind == CODEC_FLOATS) &&
           settings.unit > 0 && settings.unit < INFINITY &&
           all_finite(coding->centre, CAKD_FLOAT64, dim);
}

static const char *manifest_fault(const manifest *contents)
{
    const codec *codecs = contents->format.codecs;
    if (!codec_is_sound(contents, &codecs[MAIN_CODEC]) ||
        contents->centroids.dim != codecs[MAIN_CODEC].settings.axes ||
        codecs[MAIN_CODEC].sketches > (codecs[MAIN_CODEC].settings.kind == CODEC_PROJECTED) ||
        (contents->format.spills &&
         (codecs[MAIN_CODEC].settings.kind != CODEC_PROJECTED || contents->centroids.count < 2)) ||
        (codecs[EXACT_CODEC].settings.axes > 0 && !codec_is_sound(contents, &codecs[EXACT_CODEC])))
        return "a codec is out of range";
    for (size_t list = 0; list < contents->centroids.count; list++)
        if (!within(contents->lists[list].k, contents->class_count > 0, CAKD_MAX_VOTERS) ||
            (!traits_of(contents->options.method).adaptive_k &&
             contents->lists[list].k != contents->lists[0].k))
            return "a list's k is out of range";
    record_array rare = contents->rare_rows;
    for (size_t i = 0; i < rare.count; i++)
        if (record_at(rare, i)->place >= contents->centroids.count ||
            !all_finite(record_at(rare, i) + 1, rare.type, rare.dim))
            return "a rare row is out of range";
    return NULL;
}

/* NULL for an empty block, or on failure. */
static block *locate_block(const stored_file *file, block_cache *cache, block_address address,
                           size_t bytes, bool vectors)
{
    if (address.bytes != bytes || !container_holds(&file->sections, address))
        stored_refuse_if(file, "a block has the wrong size or place");
    cakd_error *error = file->scope.error;
    return bytes > 0 && ok(error)
               ? block_create(cache, file->sections.file, address, vectors, error)
               : NULL;
}

static bool read_segments(const stored_file *file, const index_schema *schema,
                          const manifest *contents, block_cache *cache, segment_table *table)
{
    uint64_t rows = 0;
    size_t lists = 0;
    table_create(table, schema->segment_count, file->scope.error);
    for (size_t i = 0; i < table->count; i++) {
        segment_entry entry = {0};
        memcpy(&entry, (const char *)schema->segments + i * schema->entry_bytes,
               schema->entry_bytes);
        const segment_header *header = &entry.header;
        if (!stored_refuse_if(file, segment_header_fault(header, contents->class_count)))
            return false;
        if (header->rows > 0 && header->spills != contents->format.spills)
            return stored_refuse_if(file, "a segment's sizes are out of range");
        if (header->list != lists && header->list + (size_t)1 != lists)
            return stored_refuse_if(file, "its segments are out of order");
        lists = header->list + (size_t)1;
        rows += live_rows(header);
        table->headers[i] = *header;
        for (size_t part = 0; part < SEGMENT_PARTS; part++)
            table_blocks(table, i)[part] =
                locate_block(file, cache, entry.parts[part],
                             segment_part_bytes(&contents->format, header, (segment_part)part),
                             part == PART_VECTORS);
    }
    return (lists == contents->centroids.count &&
            within(rows, 1, contents->end_id - contents->first_id)) ||
           stored_refuse_if(file, "its segments do not add up");
}

/* False if the chunks do not cover the index's ids, or a width is not from `least` to `most`. */
static bool read_column(const communicator *ranks, const stored_file *file,
                        const manifest *contents, const chunk_entry *entries, size_t least,
                        size_t most, block_cache *cache, id_column *column)
{
    uint64_t end = column->count ? entries[0].chunk.first_id : 0;
    bool sound = end <= contents->first_id;
    for (size_t i = 0; sound && i < column->count; i++) {
        column_chunk chunk = column->chunks[i] = entries[i].chunk;
        sound = chunk.first_id == end && within(chunk.count, 1, CAKD_MAX_ROWS) &&
                within(chunk.width, least, most);
        end += chunk.count;
        column->blocks[i] =
            locate_block(file, cache, entries[i].address, chunk.count * chunk.width, true);
        column->owners[i] = (uint32_t)share_of(column->count, ranks->size, i);
        column->width = max_size(column->width, chunk.width);
    }
    return sound && (column->count == 0 || end == contents->end_id);
}

static bool read_columns(const communicator *ranks, const stored_file *file,
                         const index_schema *schema, block_cache *cache, whole_index *index)
{
    const manifest *contents = &schema->contents;
    bool text = schema->key_kind == CAKD_LABELS_TEXT;
    column_create(&index->keys, schema->chunk_count, file->scope.error);
    if ((schema->chunk_count > 0) != (schema->key_kind != CAKD_LABELS_NONE) ||
        !read_column(ranks, file, contents, schema->key_chunks, text ? 1 : sizeof(int64_t),
                     text ? CAKD_MAX_LABEL_BYTES : sizeof(int64_t), cache, &index->keys))
        return stored_refuse_if(file, "its keys are out of range");
    if (schema->target_chunk_count == 0)
        return ok(file->scope.error);
    size_t width = schema->target_chunks[0].chunk.width;
    column_create(&index->targets, schema->target_chunk_count, file->scope.error);
    return (width % sizeof(double) == 0 && within(width / sizeof(double), 1, CAKD_MAX_TARGETS) &&
            contents->lists[0].k > 0 && !traits_of(contents->options.method).published &&
            !contents->options.class_weights &&
            read_column(ranks, file, contents, schema->target_chunks, width, width, cache,
                        &index->targets)) ||
           stored_refuse_if(file, "its targets are out of range");
}

static void read_manifest(const communicator *ranks, stored_file *file, whole_index *index,
                          trained_encoder *encoder)
{
    cakd_error *error = file->scope.error;
    index_schema schema = {.entry_bytes = file->version == 3
                                              ? offsetof(segment_entry, parts[PART_SKETCHES])
                                              : sizeof(segment_entry)};
    arena memory = {0};
    manifest contents = {0};
    segment_table table = {0};
    block_cache *cache = index_cache_create(ranks, error);
    if (cache && read_schema(file, &schema, &memory) &&
        stored_refuse_if(file, manifest_fault(&schema.contents)) &&
        (!(schema.links >> LINK_ENCODE & 1) ||
         encoder_read(file, ranks->isa, encoder, &(uint64_t){0})) &&
        (!(schema.links >> LINK_PRETRAINED & 1) ||
         (schema.transforms.pretrained = pretrained_read(file))) &&
        schema_adopt(file, &schema, encoder, index) &&
        manifest_copy(&schema.contents, schema.contents.class_count, &contents, error) &&
        read_segments(file, &schema, &contents, cache, &table) &&
        read_columns(ranks, file, &schema, cache, index))
        table_place(&table, ranks);
    arena_free(&memory);
    index->lists = index_create(ranks, &contents, &table, cache, error);
    block_cache_release(cache);
    index->origin = file->sections;
    file->sections = (container){0};
}

/* Each rank opens the file by itself, and another job may commit a change in between. */
static bool open_together(const communicator *ranks, const char *path, stored_file *file,
                          cakd_error *error)
{
    for (size_t tries = 1;; tries++) {
        stored_open(file, path, CAKD_FILE_INDEX, error);
        uint64_t state = file->sections.header.checksum;
        if (!comm_agree(ranks, error) || !comm_max(ranks, comm_max(ranks, state) != state))
            return ok(error);
        if (tries == OPENING_TRIES)
            return FAIL_IO(error, "%s: the ranks see different versions of the index; run again",
                           path);
        stored_close(file);
    }
}

bool index_file_read(const communicator *ranks, const char *path, whole_index *index,
                     trained_encoder *encoder, cakd_error *error)
{
    stored_file file;
    if (open_together(ranks, path, &file, error) && file.in_hdf5)
        index_convert(ranks, &file, index, encoder);
    else if (ok(error))
        read_manifest(ranks, &file, index, encoder);
    stored_close(&file);
    return comm_agree(ranks, error);
}

bool index_file_verify(const communicator *ranks, const whole_index *index, cakd_error *error)
{
    const knn_index *lists = index->lists;
    buffer room = {0};
    for (size_t i = lists->first_owned * SEGMENT_PARTS;
         i < lists->end_owned * SEGMENT_PARTS && ok(error); i++) {
        const block *stored = lists->table.blocks[i];
        if (i % SEGMENT_PARTS == PART_ROWS && stored)
            lists->source.fetch(lists, i / SEGMENT_PARTS, PART_ROWS, &room, error);
        else if (stored)
            block_peek(stored, &room, error);
    }
    const id_column *columns[] = {&index->keys, &index->targets};
    for (size_t column = 0; column < LENGTH(columns); column++)
        for (size_t i = 0; i < columns[column]->count && ok(error); i++)
            if (columns[column]->owners[i] == ranks->rank)
                block_peek(columns[column]->blocks[i], &room, error);
    buffer_free(&room);
    return comm_agree(ranks, error);
}

void whole_index_free(whole_index *index)
{
    index_free(index->lists);
    dictionary_free(&index->dictionary);
    pretrained_release(index->transforms.pretrained);
    arena_free(&index->transforms.memory);
    label_list_free(&index->feature_names);
    column_free(&index->keys);
    column_free(&index->targets);
    container_close(&index->origin);
}
