/* Going through a plan's probes, so that each segment is read once, and ahead of its use. */
#include "scanner.h"

#include "grouping.h"

/* How far into a segment's panels the prefetching has got when their scan starts. */
enum { LEAD_BYTES = 6144 };

/* The probes of one target. Each visit waits until the next is known. */
typedef struct {
    size_t target;
    const uint32_t *which;
    size_t count;
    const char *lead; /* The end of what is prefetched before it starts; or NULL. */
} visit;

/* One segment's sketches are too short for the processor to learn their order in time. */
static byte_range sketches_of(const scanner *scan, visit *next)
{
    const segment_header *header = &scan->source->headers[next->target / EXTENTS];
    probe_extent extent = (probe_extent)(next->target % EXTENTS);
    const void *block = resident_part(scan->source, next->target / EXTENTS, PART_SKETCHES);
    if (extent < OWN_SKETCHES || !block)
        return (byte_range){(const char *)scan->scores, (const char *)scan->scores};
    panel_set set = panels_view(CODE_NIBBLES, scan->coding->settings.axes, header->points, block);
    size_t bytes = padded_dim(extent_points(header, extent)) * set.words * sizeof *set.panels;
    next->lead = (const char *)set.panels + min_size(bytes, LEAD_BYTES);
    return (byte_range){(const char *)set.tails, (const char *)set.panels + bytes};
}

/* Makes the visit that is `waiting`, and leaves `next` in its place. Either may have no probes. */
static inline void advance(scanner *scan, query_state *queries, visit *waiting, visit next,
                           cakd_error *error)
{
    byte_range *upcoming = scan->upcoming;
    if (scan->coding->sketches) {
        upcoming[0] = upcoming[1];
        for (; waiting->lead && upcoming->start < waiting->lead; upcoming->start += 64)
            __builtin_prefetch(upcoming->start);
        upcoming[1] = sketches_of(scan, &next);
    }
    if (waiting->count > 0 && ok(error))
        scan_target(scan, waiting->target, queries, waiting->which, waiting->count, error);
    *waiting = next;
}

static void visit_in_turn(scanner *scan, query_state *queries, const probe_plan *plan,
                          visit *waiting, cakd_error *error)
{
    const segment_source *source = scan->source;
    const probe *probes = plan_probes(plan);
    for (size_t i = 0; i < plan->count && ok(error); i++) {
        size_t later = probe_segment(probes[min_size(i + 2, plan->count - 1)]);
        __builtin_prefetch(&source->headers[later]);
        __builtin_prefetch((const void *)&source->resident[later * SEGMENT_PARTS]);
        advance(scan, queries, waiting, (visit){probes[i].target, &probes[i].query, 1, NULL},
                error);
    }
}

static void visit_by_target(scanner *scan, query_state *queries, const probe_plan *plan,
                            visit *waiting, cakd_error *error)
{
    const probe *probes = plan_probes(plan);
    size_t targets = EXTENTS * scan->source->segments;
    size_t *ends = buffer_reserve(&scan->order, targets + plan->count / 2 + 1, sizeof *ends, error);
    if (!ends)
        return;
    uint32_t *which = (uint32_t *)(ends + targets);
    memset(ends, 0, targets * sizeof *ends);
    for (size_t i = 0; i < plan->count; i++)
        ends[probes[i].target]++;
    counts_to_starts(ends, targets);
    for (size_t i = 0; i < plan->count; i++)
        which[ends[probes[i].target]++] = probes[i].query;
    for (size_t target = 0; target < targets && ok(error); target++) {
        size_t first = group_start(ends, target);
        if (ends[target] > first)
            advance(scan, queries, waiting,
                    (visit){target, which + first, ends[target] - first, NULL}, error);
    }
}

bool scan_probes(scanner *scan, query_state *queries, const probe_plan *plan, cakd_error *error)
{
    /* So few probes seldom share a segment, and sorting them would cost more than making them. */
    enum { SEGMENTS_A_PROBE = 4 };
    if (plan->count == 0)
        return ok(error);
    const probe *probes = plan_probes(plan);
    visit waiting = {0};
    if (plan->count * SEGMENTS_A_PROBE <= scan->source->segments ||
        probes[0].query == probes[plan->count - 1].query)
        visit_in_turn(scan, queries, plan, &waiting, error);
    else
        visit_by_target(scan, queries, plan, &waiting, error);
    advance(scan, queries, &waiting, (visit){0}, error);
    return ok(error);
}
