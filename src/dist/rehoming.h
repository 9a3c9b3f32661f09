/** Giving added rows their clusters, and splitting clusters that have outgrown their share. After
 *  each call, every row's home is its nearest centroid, and the radii cover the rows. The calls are
 *  collective. */
#ifndef CAKD_REHOMING_H
#define CAKD_REHOMING_H

#include "kmeans.h"
#include "roster.h"

/** The clusters of a growing index. Starts as {0}. */
typedef struct {
    clustering clusters; /**< Without `homes`, which the roster has. */
    size_t kept;         /**< This many are the old index's, in their order; the rest are new. */
    uint32_t *origins;   /**< Each one's number in the old index, or the nearest one's there. */
    uint64_t *traded;    /**< Not 0 if rows of the old index have left or joined it. */
} cluster_map;

/** Whether a cluster has the same rows of the old index as before, and perhaps added ones. */
static inline bool has_same_old_rows(const cluster_map *map, size_t cluster)
{
    return cluster < map->kept && !map->traded[cluster];
}

static inline bool has_same_rows(const directory *old, const cluster_map *map, size_t cluster)
{
    return has_same_old_rows(map, cluster) &&
           map->clusters.sizes[cluster] == old->clusters[map->origins[cluster]].rows;
}

/** Starts from the old index's clusters, and sends each added row to the nearest. */
bool route_added_rows(knn_index *old, roster *list, cluster_map *map, cakd_error *error);

/** Splits those that have just grown far past their share. With `thorough`, also splits the largest
 *  until there are about as many as a build would make. */
bool split_outgrown(knn_index *old, bool thorough, roster *list, cluster_map *map,
                    cakd_error *error);

/** Replaces all clusters with those that a build would make. */
bool cluster_afresh(knn_index *old, roster *list, cluster_map *map, cakd_error *error);

#endif
