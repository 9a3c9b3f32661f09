/** Classes that are probably one class typed in two ways, as Setosa and setosa. */
#ifndef CAKD_LOOKALIKES_H
#define CAKD_LOOKALIKES_H

#include "labels.h"

/** Refuses two of the distinct `classes` that differ only in case, in how an accent or a letter is
 *  encoded, or in a final period. `name` is their file's. */
bool check_lookalikes(const char *name, cakd_labels classes, cakd_error *error);

#endif
