/** What the two targets for `cakd import` share. */
#ifndef CAKD_FUZZ_IMPORT_H
#define CAKD_FUZZ_IMPORT_H

#include "fuzz.h"

#include <cakd/import_types.h>

/** The first bytes of an input choose the options; an ASCII 0 in each chooses the defaults. */
enum { CHOICE_BYTES = 3 };

/** Puts the bytes in file number 0 or 1, in memory, and returns its path. */
const char *fuzz_file(size_t which, const uint8_t *data, size_t size);

/** Imports all but the writing of HDF5, and checks that every row arrives once, and is finite. */
void fuzz_import(const char *path, const cakd_import_options *options);

#endif
