/** Putting centroids in an order in which near ones stand together. A batch goes through the lists
 *  in order, so a query's state is then still in the cache when its next list comes. */
#ifndef CAKD_SERIATION_H
#define CAKD_SERIATION_H

#include "memory.h"
#include "rows.h"

/** Reorders float32 rows in place. Not collective: the result depends only on the rows. */
bool seriate(cakd_rows centroids, cakd_error *error);

#endif
