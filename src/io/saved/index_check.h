/** Whether what an index file holds makes sense. Checksums catch accidents; these checks keep a
 *  file that another program wrote from leading to a stray read. Each returns what is wrong, or
 *  NULL. */
#ifndef CAKD_INDEX_CHECK_H
#define CAKD_INDEX_CHECK_H

#include "index_format.h"

const char *header_fault(const index_header *header);
const char *directory_fault(const index_header *header);
const char *piece_fault(const index_header *header, size_t count, const piece_rows *rows);

#endif
