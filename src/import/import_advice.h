/** For a file that was given to another command, when it needed importing first. */
#ifndef CAKD_IMPORT_ADVICE_H
#define CAKD_IMPORT_ADVICE_H

#include "failure.h"

#include <cakd/types.h>

/** If `path` is in a format that can be imported, replaces the message with one that ends in the
 *  command to run. `files` has the options that the user gave. */
void import_advise(const char *path, const cakd_files *files, cakd_error *error);

#endif
