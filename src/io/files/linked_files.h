/** The other files that an HDF5 file takes data from. Not collective. */
#ifndef CAKD_LINKED_FILES_H
#define CAKD_LINKED_FILES_H

#include "failure.h"

#include <limits.h>
#include <stddef.h>

#define VIRTUAL_PREFIX_VARIABLE "HDF5_VDS_PREFIX"

/** Looks for `name` where HDF5 does when the file `referrer` mentions it. `prefix_variable` is the
 *  environment variable that lists further folders. */
bool linked_file_find(const char *referrer, const char *name, const char *prefix_variable,
                      char found[PATH_MAX]);

/** Spells out a virtual source's name, in which %b is a block's number and %% a percent sign.
 *  False if it is the same for every block. */
bool linked_name_of_block(const char *pattern, size_t block, char name[PATH_MAX]);

/** Whether `path` is `target` under any name, or reaches it through any chain of external links,
 *  virtual datasets and external storage. A file that cannot be read reaches nothing. */
bool file_reaches(const char *path, const char *target, cakd_error *error);

#endif
