/** The one description of the index file's sections, which writing and reading both follow. */
#ifndef CAKD_INDEX_FORMAT_H
#define CAKD_INDEX_FORMAT_H

#include "index_file.h"
#include "stored_file.h"

typedef struct {
    segment_header header;
    block_address parts[SEGMENT_PARTS];
} segment_entry;

typedef struct {
    column_chunk chunk;
    block_address address;
} chunk_entry;

/** All that a file says about an index, besides its blocks and its encoder. */
typedef struct {
    manifest contents;
    transform_chain transforms;
    int shrink;     /**< contents.options.tree.shrink, in the size of a choice. */
    uint64_t links; /**< A bit for each link_kind that the chain has. */
    cakd_labels labels;
    cakd_labels class_names;
    cakd_labels feature_names;
    cakd_label_kind key_kind;
    const codec_settings *codecs; /**< Those of `contents`, side by side. */
    size_t segment_count;
    size_t entry_bytes; /**< Of a segment_entry, which in version 3 ends before the sketches. */
    const void *segments;
    size_t chunk_count;
    const chunk_entry *key_chunks;
    size_t target_chunk_count;
    const chunk_entry *target_chunks;
} index_schema;

enum { INDEX_ATTRIBUTES = 53, INDEX_ARRAYS = 20 };

/** Binds the attributes to `schema`. */
void index_attributes(index_schema *schema, attribute attributes[INDEX_ATTRIBUTES]);

/** An array, and the pointer in a schema that leads to it. */
typedef struct {
    array_layout layout;
    void *pointer;
} bound_array;

/** Each array's shape follows from the attributes and the arrays before it. */
void index_arrays(index_schema *schema, bound_array arrays[INDEX_ARRAYS]);

/* ---- For reading any version. Checksums catch accidents; these checks keep a file that another
 * program wrote from leading to a stray read. ---- */

/** Completes a schema whose attributes have been read, and refuses one that makes no sense. */
bool schema_check_settings(const stored_file *file, index_schema *schema);

/** Checks the labels, names and transforms once they are read, and copies them into `index`.
 *  `encoder` has been read if the schema has one. */
bool schema_adopt(const stored_file *file, const index_schema *schema, trained_encoder *encoder,
                  whole_index *index);

/** Collective. Reads an index of version 1 or 2 whole, and builds its segments. */
bool index_convert(const communicator *ranks, stored_file *file, whole_index *index,
                   trained_encoder *encoder);

static inline bool within(uint64_t value, uint64_t low, uint64_t high)
{
    return value >= low && value <= high;
}

/** Accepts NULL. */
bool all_finite(const void *values, cakd_type type, size_t count);

#endif
