/** Reading from an index's calibration how hard a job must search. Nothing here is collective. */
#ifndef CAKD_EFFORTS_H
#define CAKD_EFFORTS_H

#include "router.h"

/** Where estimates are trusted, the shares of the misses that go to the lists and to rescoring.
 * They often miss the same rows. */
#define LIST_SHARE 0.85
#define RESCORING_SHARE 0.25

/** The share of neighbours that is missed at a level of the table. */
static inline double miss_at(size_t level)
{
    return (level % 2 ? 1 : M_SQRT1_2) / (double)((uint64_t)1 << (level + 1) / 2);
}

/** What misses no more than these two shares of k neighbours, in a table that is measured. */
search_effort effort_for_misses(const manifest *contents, size_t k, size_t bin, double by_lists,
                                double by_rescoring);

/** Makes a job miss no more than this share of its k neighbours. It is exact where the
 *  calibration cannot show that. */
void aim_at_recall(const manifest *contents, double miss, job *task);

/** Where lists lie well apart, a sample needs no effort at all. This much then costs little. */
#define LEAST_EFFORT 0.3F

/** The share of its neighbours that auto's vote may miss, unless the classes show
 *  that it needs fewer or more. */
double vote_miss(const manifest *contents);

/** Gives a job auto's effort, raised as far as its own k needs. */
void aim_at_vote(const manifest *contents, job *task);

#endif
