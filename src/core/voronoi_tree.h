/** Finding a row's nearest centroid in very few dimensions. Space is halved into boxes until only a
 *  few centroids can be nearest anywhere in each, as in the filtering of Kanungo et al. (2002). */
#ifndef CAKD_VORONOI_TREE_H
#define CAKD_VORONOI_TREE_H

#include "shortlists.h"

enum { WIDEST_VORONOI = 3 };

/** In the space of codes. Axes that the rows lack are 0. */
typedef struct {
    float low[WIDEST_VORONOI];
    float high[WIDEST_VORONOI];
} voronoi_box;

typedef struct {
    const codec *coding;
    voronoi_box whole;
    const struct voronoi_node *nodes; /**< NULL if there is no tree. */
    const struct voronoi_leaf *leaves;
} voronoi_tree;

/** Under cosine, a row of zeros has a score that no point of the space explains. */
static inline bool voronoi_tree_suits(const codec *coding)
{
    return coding->code == CODE_FLOATS && coding->settings.axes <= WIDEST_VORONOI &&
           !coding->metric.traits->unit_rows;
}

/** The result lives as long as `memory`. */
bool voronoi_tree_create(voronoi_tree *made, const codec *coding, const coded_vector *centroids,
                         size_t count, arena *memory, cakd_error *error);

/** A match is proven if scoring all centroids must give the same. */
void voronoi_tree_search(const voronoi_tree *tree, const void *const *values, cakd_type type,
                         size_t count, shortlist_match *matches);

#endif
