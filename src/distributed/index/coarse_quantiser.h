/** The coarse quantiser: an index's centroids, coded like its rows, and what is known of each list.
 *  Whatever the metric, it works by l2 between codes. Nothing here is collective. */
#ifndef CAKD_COARSE_QUANTISER_H
#define CAKD_COARSE_QUANTISER_H

#include "lone_segment.h"
#include "manifest.h"
#include "voronoi_tree.h"

typedef struct {
    uint32_t first_segment;
    uint32_t end_segment;
    uint32_t rows; /**< These three stop at UINT32_MAX. */
    uint32_t copies;
    uint32_t minority_rows; /**< With copies. */
    uint32_t major_class;
    float radius; /**< As in segment_header. */
    float error;
    float tail;
    float slack; /**< As in list_settings. */
} list_facts;

typedef struct {
    const codec *coding;
    const kernel_table *kernels;
    size_t count;
    size_t stride;    /**< Of a row of scores, one for each centroid. */
    cakd_rows points; /**< The centroids before coding. */
    coded_vector *centroids;
    panel_set codes;
    /* quantiser_add_level may make one of these two. */
    shortlists second_level;
    voronoi_tree boxes;

    /* quantiser_survey sets the rest. */
    list_facts *lists;
    list_facts widest; /**< The largest radius, error and slack. */
    /** By list: its rows' root mean score against the centroid, but at least that of a usual list.
     */
    float *spreads;
    float usual_spread;
    panel_set rare_codes; /**< Of the manifest's rare rows. */
    size_t rare_stride;
    const lone_segment *tree; /**< Over the centroids, for the published methods. */
} coarse_quantiser;

/** Needs only the manifest's codec and centroids. */
bool quantiser_create(coarse_quantiser *made, const manifest *contents, const kernel_table *kernels,
                      arena *memory, cakd_error *error);

/** Makes choose_lists quicker for many rows, where it can. The lists that they get are the
 * same. */
bool quantiser_add_level(coarse_quantiser *made, arena *memory, cakd_error *error);

bool quantiser_survey(coarse_quantiser *made, const manifest *contents,
                      const segment_header *headers, size_t segments, arena *memory,
                      cakd_error *error);

/** Again, after the manifest's rare rows have changed. */
bool quantiser_code_rare_rows(coarse_quantiser *made, const manifest *contents, arena *memory,
                              cakd_error *error);

/** Scores a tile against all centroids. */
static inline void quantiser_score(const coarse_quantiser *centroids, norm_kind norm,
                                   score_tile *tile)
{
    tile->stride = centroids->stride;
    centroids->kernels->score(&centroids->codes, norm, 0, centroids->stride / PANEL_ROWS, tile);
}

/** The first list with the lowest of one query's scores. */
static inline uint32_t quantiser_nearest(const coarse_quantiser *centroids, const float *scores,
                                         float lowest)
{
    uint32_t list = centroids->kernels->first(scores, centroids->stride / PANEL_ROWS, lowest);
    return list < centroids->count ? list : 0;
}

#endif
