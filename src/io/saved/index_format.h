/** The one description of the index file, which writing and reading both follow. */
#ifndef CAKD_INDEX_FORMAT_H
#define CAKD_INDEX_FORMAT_H

#include "array_layout.h"
#include "attribute.h"
#include "column_scaler.h"
#include "index.h"

/** The chain of input transforms, with one bit a link. Offsets or encoding come first, then
 * scaling, then normalising. Offsets change angles, unless scaling follows. */
typedef enum {
    TRANSFORMS_NONE = 0,
    TRANSFORMS_NORMALISE = 1,
    TRANSFORMS_ENCODE = 2,
    TRANSFORMS_OFFSET = 4,
    TRANSFORMS_SCALE = 8
} transform_chain;

/** The root attributes, from which every dataset's shape follows. */
typedef struct {
    directory contents;
    int tree; /**< contents.options.tree.shrink, in the size of a choice. */
    transform_chain transforms;
    uint64_t stored_rows;
    cakd_labels labels;
    cakd_labels class_names;
    column_scaler scaler; /**< Borrowed. */
    cakd_labels feature_names;
    cakd_labels keys; /**< Only their kind and width. */
    uint64_t first_key_id;
    uint64_t key_checksum;
    uint64_t version;
    uint64_t checksum;
    uint64_t encoder_checksum; /**< Among the encoder's own attributes; 0 without an encoder. */
} index_header;

enum { HEADER_ATTRIBUTES = 43 };

/** Binds the attributes to `header`, and returns how many of them its version has. The checksum
 *  comes first. */
size_t header_attributes(index_header *header, attribute attributes[HEADER_ATTRIBUTES]);

transform_chain transforms_for(const cakd_build_options *options, bool encodes, bool offsets);

typedef enum {
    /* The directory, which every rank reads whole. */
    CENTROIDS,
    LABELS,
    CLASS_NAMES,
    OFFSETS,
    SCALE_CENTRES,
    SCALE_FACTORS,
    FEATURE_NAMES,
    CLUSTER_ROWS,
    CLUSTER_FIRST_PIECE,
    CLUSTER_PIECES,
    CLUSTER_K,
    CLUSTER_RADIUS,
    PIECE_CLUSTER,
    PIECE_ROWS,
    PIECE_DEMAND,
    DIRECTORY_ARRAYS,
    /* The pieces, one after another. */
    ROW_VALUES = DIRECTORY_ARRAYS,
    ROW_IDS,
    ROW_CLASSES,
    ROW_COPIES,
    PIECE_CHECKSUM,
    /* By id. */
    ROW_KEYS,
    INDEX_ARRAYS
} index_array;

/** The directory's columns come without contents. */
void index_layout(const index_header *header, array_layout arrays[INDEX_ARRAYS]);

/** Where `entry` of a column from CLUSTER_ROWS to PIECE_DEMAND is in memory. Each is 8 bytes. */
void *directory_cell(const directory *contents, index_array column, size_t entry);

/** The member of `rows` for an array from ROW_VALUES to ROW_COPIES. */
void *piece_array(const piece_rows *rows, index_array array);

/** Of the encoder, the attributes and the directory's arrays, which must all have their contents.
 */
uint64_t directory_checksum(index_header *header, const array_layout *arrays);

/** Also depends on the directory and the piece's number, so no piece passes in another place. */
uint64_t piece_checksum(const index_header *header, const array_layout *arrays, size_t piece,
                        size_t count, const piece_rows *rows);

#endif
