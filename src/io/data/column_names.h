/** Matching columns by their names. Names are text, and a list of none has count 0. */
#ifndef CAKD_COLUMN_NAMES_H
#define CAKD_COLUMN_NAMES_H

#include "labels.h"

#define FEATURE_NAMES_NAME "/feature_names"

/** A list without its values; of no names if `width` is 0. */
static inline cakd_labels column_names_shape(size_t count, size_t width)
{
    return width > 0 ? (cakd_labels){NULL, CAKD_LABELS_TEXT, count, width} : (cakd_labels){0};
}

/** Equal for equal lists, whatever their padding; 0 for none. */
uint64_t column_names_hash(cakd_labels names);

/** Names, and what messages call the thing that has them. */
typedef struct {
    cakd_labels names;
    const char *owner;
} named_columns;

/** Where each wanted column is among the given ones, to be given to free(). NULL on failure:
 *  a column that only one side has, or a name used twice, is refused by name. */
uint32_t *column_places(named_columns given, named_columns wanted, cakd_error *error);

#endif
