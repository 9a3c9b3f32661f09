/** What can be known about an output before the work. Not collective. */
#ifndef CAKD_OUTPUT_CHECK_H
#define CAKD_OUTPUT_CHECK_H

#include "failure.h"

#include <limits.h>
#include <stddef.h>

/** The folder that holds `path`, which is shorter than PATH_MAX. */
void folder_of(const char *path, char folder[PATH_MAX]);

/** Refuses a path that cannot take a file of `bytes`. They are a double, as they can pass 2^64. */
bool output_check_room(const char *path, double bytes, cakd_error *error);

/** Refuses a path that is one of `inputs`, under any name, or a file that one links to. */
bool output_check_distinct(const char *path, const char *const *inputs, size_t count,
                           cakd_error *error);

#endif
