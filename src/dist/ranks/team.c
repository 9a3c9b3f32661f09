#include "team_mpi.h"

#include "meter.h"
#include "numbers.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SLAB_BYTES = 64 << 20 };

struct team_channel {
    MPI_Comm comm;
    /* Room for an exchange, taken once so that no rank can fail inside one. */
    uint64_t *outgoing_counts;
    uint64_t *incoming_counts;
    MPI_Request *requests;
    arena memory;
};

/* Takes over `comm`. */
static bool team_open(MPI_Comm comm, team *ranks, cakd_error *error)
{
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    ranks->rank = (size_t)rank;
    ranks->size = (size_t)size;

    struct team_channel channel = {.comm = comm};
    TAKE(&channel.memory, channel.outgoing_counts, ranks->size, error);
    TAKE(&channel.memory, channel.incoming_counts, ranks->size, error);
    channel.requests = arena_take(&channel.memory, 2 * ranks->size, sizeof(MPI_Request), error);
    struct team_channel *kept = arena_take(&channel.memory, 1, sizeof channel, error);
    ranks->channel = &channel;
    if (!team_agree(ranks, error)) {
        team_free(ranks);
        return false;
    }
    *kept = channel;
    ranks->channel = kept;
    return true;
}

bool team_create(MPI_Comm comm, team *ranks, cakd_error *error)
{
    *ranks = (team){.slab_bytes = DEFAULT_SLAB_BYTES};
    isa_choose(&ranks->isa, error);
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Comm_dup(comm, &own);
    team_share_node(own, ranks);
    return team_open(own, ranks, error);
}

MPI_Comm team_communicator(const team *ranks)
{
    return ranks->channel->comm;
}

bool team_split(const team *whole, size_t group, team *part, cakd_error *error)
{
    *part = *whole;
    if (whole->rank != 0)
        part->progress = NULL;
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Comm_split(whole->channel->comm, (int)group, (int)whole->rank, &own);
    team_open(own, part, error);
    if (team_agree(whole, error))
        return true;
    team_free(part);
    return false;
}

void team_free(team *ranks)
{
    if (!ranks->channel)
        return;
    MPI_Comm_free(&ranks->channel->comm);
    arena memory = ranks->channel->memory;
    arena_free(&memory);
    ranks->channel = NULL;
}

void team_share_error(const team *ranks, cakd_error *error)
{
    uint64_t first_failure = ok(error) ? ranks->size : ranks->rank;
    team_reduce(ranks, TEAM_MIN, &first_failure, 1);
    if (first_failure < ranks->size)
        team_broadcast(ranks, first_failure, error, sizeof *error);
}

/* Both types that get reduced are eight bytes wide. */
static void reduce(const team *ranks, team_operation operation, MPI_Datatype type, void *values,
                   size_t count)
{
    MPI_Op op = operation == TEAM_SUM ? MPI_SUM : operation == TEAM_MIN ? MPI_MIN : MPI_MAX;
    /* A lone rank's one-query call would spend much of its time here. */
    if (ranks->size == 1)
        return;
    size_t slab = divide_up(ranks->slab_bytes, sizeof(uint64_t));
    meter_wait_begin(ranks);
    for (size_t done = 0; done < count; done += slab)
        MPI_Allreduce(MPI_IN_PLACE, (uint64_t *)values + done, (int)min_size(slab, count - done),
                      type, op, ranks->channel->comm);
    meter_wait_end(ranks, count * sizeof(uint64_t));
}

void team_reduce(const team *ranks, team_operation operation, uint64_t *values, size_t count)
{
    reduce(ranks, operation, MPI_UINT64_T, values, count);
}

void team_reduce_reals(const team *ranks, team_operation operation, double *values, size_t count)
{
    reduce(ranks, operation, MPI_DOUBLE, values, count);
}

size_t team_find_lowest(const team *ranks, double *value)
{
    struct {
        double value;
        int rank;
    } lowest = {*value, (int)ranks->rank};
    meter_wait_begin(ranks);
    MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_DOUBLE_INT, MPI_MINLOC, ranks->channel->comm);
    meter_wait_end(ranks, sizeof lowest);
    *value = lowest.value;
    return (size_t)lowest.rank;
}

uint64_t team_sum(const team *ranks, uint64_t value)
{
    team_reduce(ranks, TEAM_SUM, &value, 1);
    return value;
}

uint64_t team_max(const team *ranks, uint64_t value)
{
    team_reduce(ranks, TEAM_MAX, &value, 1);
    return value;
}

void team_sum_before(const team *ranks, uint64_t *values, size_t count)
{
    size_t slab = divide_up(ranks->slab_bytes, sizeof *values);
    meter_wait_begin(ranks);
    for (size_t done = 0; ranks->size > 1 && done < count; done += slab)
        MPI_Exscan(MPI_IN_PLACE, values + done, (int)min_size(slab, count - done), MPI_UINT64_T,
                   MPI_SUM, ranks->channel->comm);
    meter_wait_end(ranks, count * sizeof *values);
    if (ranks->rank == 0 && count > 0)
        memset(values, 0, count * sizeof *values);
}

void team_broadcast(const team *ranks, size_t root, void *data, size_t bytes)
{
    meter_wait_begin(ranks);
    for (size_t done = 0; done < bytes; done += ranks->slab_bytes)
        MPI_Bcast((char *)data + done, (int)min_size(ranks->slab_bytes, bytes - done), MPI_BYTE,
                  (int)root, ranks->channel->comm);
    meter_wait_end(ranks, ranks->rank == root ? bytes : 0);
}

/* Gathers the bytes of the joined array from `first` up to one slab on. */
static void gather_slab(const team *ranks, const uint64_t *lengths, char *all, size_t first,
                        int *counts)
{
    int *offsets = counts + ranks->size;
    size_t last = first + ranks->slab_bytes;
    size_t start = 0;
    for (size_t rank = 0; rank < ranks->size; rank++) {
        size_t from = min_size(max_size(start, first), last);
        start += lengths[rank];
        offsets[rank] = (int)(from - first);
        counts[rank] = (int)(min_size(max_size(start, first), last) - from);
    }
    meter_wait_begin(ranks);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all + first, counts, offsets, MPI_BYTE,
                   ranks->channel->comm);
    meter_wait_end(ranks, (size_t)counts[ranks->rank]);
}

bool team_gather(const team *ranks, const void *items, size_t count, size_t size, buffer *all,
                 size_t *total, cakd_error *error)
{
    uint64_t *lengths = ranks->channel->incoming_counts;
    uint64_t length = count * size;
    meter_wait_begin(ranks);
    MPI_Allgather(&length, 1, MPI_UINT64_T, lengths, 1, MPI_UINT64_T, ranks->channel->comm);
    meter_wait_end(ranks, sizeof length);
    size_t own_start = 0;
    size_t bytes = 0;
    for (size_t rank = 0; rank < ranks->size; rank++) {
        own_start = rank == ranks->rank ? bytes : own_start;
        bytes += lengths[rank];
    }
    *total = bytes / size;
    buffer_reserve(all, *total, size, error);
    int *counts = allocate(2 * ranks->size, sizeof *counts, error);
    if (team_agree(ranks, error)) {
        if (length > 0)
            memcpy((char *)all->data + own_start, items, length);
        for (size_t first = 0; first < bytes; first += ranks->slab_bytes)
            gather_slab(ranks, lengths, all->data, first, counts);
    }
    free(counts);
    return ok(error);
}

bool mail_prepare(const team *ranks, mail *post, const size_t *counts, size_t size,
                  cakd_error *error)
{
    if (!post->starts)
        post->starts = allocate(ranks->size + 1, sizeof *post->starts, error);
    if (!post->starts)
        return FAIL(error, "out of memory");
    post->starts[0] = 0;
    for (size_t rank = 0; rank < ranks->size; rank++)
        post->starts[rank + 1] = post->starts[rank] + counts[rank];
    size_t count = post->starts[ranks->size];
    if (count * size > post->items.capacity) {
        /* The old items need no copying, and the next batch may be a little larger. */
        buffer_free(&post->items);
        count += count / 8;
    }
    return buffer_reserve(&post->items, count, size, error) != NULL;
}

void mail_free(mail *post)
{
    buffer_free(&post->items);
    free(post->starts);
    post->starts = NULL;
}

/* The slab of `rank`'s group that starts `done` bytes in. Returns its length. */
static int slab_of(const team *ranks, const mail *post, size_t size, size_t rank, size_t done,
                   char **start)
{
    size_t bytes = (post->starts[rank + 1] - post->starts[rank]) * size;
    if (bytes <= done)
        return 0;
    *start = (char *)post->items.data + post->starts[rank] * size + done;
    return (int)min_size(bytes - done, ranks->slab_bytes);
}

bool team_exchange(const team *ranks, const mail *outgoing, size_t size, mail *incoming,
                   cakd_error *error)
{
    struct team_channel *channel = ranks->channel;
    for (size_t rank = 0; rank < ranks->size; rank++)
        channel->outgoing_counts[rank] =
            ok(error) ? outgoing->starts[rank + 1] - outgoing->starts[rank] : 0;
    meter_wait_begin(ranks);
    MPI_Alltoall(channel->outgoing_counts, 1, MPI_UINT64_T, channel->incoming_counts, 1,
                 MPI_UINT64_T, channel->comm);
    meter_wait_end(ranks, (ranks->size - 1) * sizeof(uint64_t));
    mail_prepare(ranks, incoming, channel->incoming_counts, size, error);
    if (!team_agree(ranks, error))
        return false;

    for (size_t done = 0;; done += ranks->slab_bytes) {
        int posted = 0;
        size_t sent = 0;
        meter_wait_begin(ranks);
        for (size_t step = 0; step < ranks->size; step++) {
            /* Starting from its own rank, no rank is everyone's first target. */
            size_t peer = (ranks->rank + step) % ranks->size;
            char *start = NULL;
            int bytes = slab_of(ranks, incoming, size, peer, done, &start);
            if (bytes > 0)
                MPI_Irecv(start, bytes, MPI_BYTE, (int)peer, 0, channel->comm,
                          &channel->requests[posted++]);
            bytes = slab_of(ranks, outgoing, size, peer, done, &start);
            sent += step > 0 ? (size_t)bytes : 0;
            if (bytes > 0)
                MPI_Isend(start, bytes, MPI_BYTE, (int)peer, 0, channel->comm,
                          &channel->requests[posted++]);
        }
        if (posted == 0)
            return true;
        MPI_Waitall(posted, channel->requests, MPI_STATUSES_IGNORE);
        meter_wait_end(ranks, sent);
    }
}

bool team_deliver(const team *ranks, const void *items, const uint32_t *targets, size_t count,
                  size_t size, mail *incoming, cakd_error *error)
{
    size_t *filled = memset(ranks->channel->outgoing_counts, 0, ranks->size * sizeof *filled);
    mail outgoing = {0};
    for (size_t i = 0; ok(error) && i < count; i++)
        filled[targets[i]]++;
    if (mail_prepare(ranks, &outgoing, filled, size, error) && ok(error)) {
        memcpy(filled, outgoing.starts, ranks->size * sizeof *filled);
        for (size_t i = 0; i < count; i++)
            memcpy((char *)outgoing.items.data + filled[targets[i]]++ * size,
                   (const char *)items + i * size, size);
    }
    team_exchange(ranks, &outgoing, size, incoming, error);
    mail_free(&outgoing);
    return ok(error);
}

double team_clock(void)
{
    return MPI_Wtime();
}

void team_report(const team *ranks, const char *stage, uint64_t done, uint64_t total)
{
    if (ranks->rank == 0 && ranks->progress)
        ranks->progress(ranks->progress_user, stage, done, total);
}
