/** Keeping the k nearest of the rows offered, in time linear in their number. */
#ifndef CAKD_SELECTION_H
#define CAKD_SELECTION_H

#include "kernels.h"
#include "memory.h"

#include <stdint.h>

/** A row's id, flags and class in one word, which orders as the id does. */
typedef uint64_t row_tag;

enum {
    TAG_CLASS_MASK = (1 << 20) - 1,
    TAG_UNSURE = 1 << 20,   /**< Of a centroid: its class does not settle a vote in its cluster. */
    TAG_MIXED = 1 << 21,    /**< In a tree: the point stands for rows of more than one class. */
    TAG_HAS_TWIN = 1 << 22, /**< In a tree: a row with a higher id has the same values. */
    TAG_COPY = 1 << 23,     /**< Brought from another cluster by augmentation. */
    TAG_ID_SHIFT = 24
};

static inline row_tag tag_of(uint64_t id, uint32_t class, bool copy)
{
    return id << TAG_ID_SHIFT | (copy ? TAG_COPY : 0) | class;
}

static inline uint64_t tag_id(row_tag tag)
{
    return tag >> TAG_ID_SHIFT;
}

static inline uint32_t tag_class(row_tag tag)
{
    return (uint32_t)(tag & TAG_CLASS_MASK);
}

typedef struct {
    double distance;
    row_tag tag;
} neighbor;

static inline bool nearer(neighbor a, neighbor b)
{
    /* Distances are not negative, so their bits order as they do. That allows one comparison. */
    union {
        double distance;
        uint64_t bits;
    } first = {a.distance}, second = {b.distance};
    /* The analyser cannot bound a count that grows by a comparison, and imagines unset rows. */
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
    return first.bits < second.bits + (a.tag < b.tag);
}

/** A small selection stays sorted. A large one collects, and sorts when its room is full: a sorted
 *  list would cost k squared, and a heap mispredicts. */
enum { SMALL_K = 16 };

typedef struct {
    neighbor *items; /**< Room for selection_room(k). */
    neighbor bound;  /**< Only nearer rows can still enter. */
    uint32_t k;
    uint32_t count;
    bool unsorted;
} selection;

/** Rows that can be added at once, and the fewest that are quicker ranked than inserted. */
enum { MOST_ARRIVALS = 24, FEWEST_RANKED = 3 };

/** Scratch for sorting. Starts with only its kernels. */
typedef struct {
    const kernel_table *kernels;
    buffer spare;
    buffer buckets;
    /* For ranking a small selection with its arrivals. */
    int64_t keys[SMALL_K + MOST_ARRIVALS];
    int64_t ties[SMALL_K + MOST_ARRIVALS];
    int64_t ranks[SMALL_K + MOST_ARRIVALS];
} sorter;

/** Makes room for selections of up to `k`. */
bool sorter_reserve(sorter *scratch, size_t k, cakd_error *error);
void sorter_free(sorter *scratch);

static inline size_t selection_room(size_t k)
{
    return k <= SMALL_K ? k : 2 * k;
}

static inline selection selection_start(neighbor *items, size_t k)
{
    return (selection){items, {__builtin_inf(), UINT64_MAX}, (uint32_t)k, 0, false};
}

void selection_sort(selection *found, sorter *scratch);

/** Leaves at most k items, sorted and within the bound, and the bound at the kth if there is one.
 */
static inline void selection_settle(selection *found, sorter *scratch)
{
    if (found->unsorted)
        selection_sort(found, scratch);
    while (found->count > 0 && nearer(found->bound, found->items[found->count - 1]))
        found->count--;
}

/** Shuts out rows beyond `distance`. */
static inline void selection_narrow(selection *found, double distance)
{
    if (distance < found->bound.distance)
        found->bound = (neighbor){distance, UINT64_MAX};
}

/** `row` must be nearer than the bound. */
static inline void selection_add(selection *found, neighbor row, sorter *scratch)
{
    neighbor *items = found->items;
    uint32_t k = found->k;
    if (k > SMALL_K) {
        items[found->count++] = row;
        found->unsorted = true;
        if (found->count == selection_room(k))
            selection_sort(found, scratch);
        return;
    }
    /* No branch depends on where the row belongs. */
    uint32_t last = found->count < k ? found->count++ : k - 1;
    uint32_t place = last;
    for (uint32_t slot = last; slot > 0; slot--) {
        bool moves = nearer(row, items[slot - 1]);
        items[slot] = items[slot - moves];
        place -= moves;
    }
    items[place] = row;
    if (found->count == k && nearer(items[k - 1], found->bound))
        found->bound = items[k - 1];
}

/** Sorts a small selection together with `count` more rows. */
void selection_rank(selection *found, const neighbor *rows, size_t count, sorter *scratch);

/** Adds up to MOST_ARRIVALS rows, in any order, that are all nearer than the bound. */
static inline void selection_add_all(selection *found, const neighbor *rows, size_t count,
                                     sorter *scratch)
{
    if (found->k <= SMALL_K && count >= FEWEST_RANKED) {
        selection_rank(found, rows, count, scratch);
        return;
    }
    selection held = *found; /* A copy, which stores of items cannot alias. */
    for (size_t i = 0; i < count; i++)
        if (nearer(rows[i], held.bound))
            selection_add(&held, rows[i], scratch);
    *found = held;
}

/** Offers at most k sorted rows. */
void selection_merge(selection *found, const neighbor *rows, size_t count, sorter *scratch);

#endif
