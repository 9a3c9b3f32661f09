/** The HDF5 library as a whole. */
#ifndef CAKD_HDF5_LIBRARY_H
#define CAKD_HDF5_LIBRARY_H

#include <stddef.h>

void hdf5_version(char *text, size_t size);

/** Stops HDF5 from printing, for the rest of the process. */
void hdf5_silence(void);

#endif
