/** The hidden file that takes a path's place once it is whole. Nothing here is collective. */
#ifndef CAKD_TEMPORARY_H
#define CAKD_TEMPORARY_H

#include "failure.h"

#include <limits.h>
#include <sys/types.h>

/** A new name in the folder of `path`. */
bool temporary_name(const char *path, char temporary[PATH_MAX], cakd_error *error);

/** Creates the file for writing, and marks it as in use while it is open. As open() on failure. */
int temporary_open(const char *temporary, mode_t mode);

/** Removes the temporary files for `path` that killed jobs have left. */
void temporary_sweep(const char *path);

#endif
