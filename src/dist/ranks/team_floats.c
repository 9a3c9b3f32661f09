#include "team_floats.h"

#include "meter.h"
#include "numbers.h"
#include "team_mpi.h"

static size_t slab_floats(const team *ranks)
{
    return divide_up(ranks->slab_bytes, sizeof(float));
}

void team_sum_floats(const team *ranks, float *values, size_t count)
{
    size_t slab = slab_floats(ranks);
    meter_wait_begin(ranks);
    for (size_t done = 0; done < count; done += slab)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)min_size(slab, count - done), MPI_FLOAT,
                      MPI_SUM, team_communicator(ranks));
    meter_wait_end(ranks, count * sizeof *values);
}

/* What is left to send to one rank, or to take from it. */
typedef struct {
    size_t peer;
    size_t start;
    size_t count;
} transfer;

static transfer transfer_with(const size_t *counts, size_t peer)
{
    transfer whole = {peer, 0, counts[peer]};
    for (size_t rank = 0; rank < peer; rank++)
        whole.start += counts[rank];
    return whole;
}

static int partner(transfer slab)
{
    return slab.count > 0 ? (int)slab.peer : MPI_PROC_NULL;
}

static transfer take_slab(const team *ranks, transfer *left)
{
    transfer slab = {left->peer, left->start, min_size(left->count, slab_floats(ranks))};
    left->start += slab.count;
    left->count -= slab.count;
    return slab;
}

void team_swap_floats(const team *ranks, const float *out, const size_t *out_counts, float *in,
                      const size_t *in_counts)
{
    for (size_t shift = 0; shift < ranks->size; shift++) {
        transfer unsent = transfer_with(out_counts, (ranks->rank + shift) % ranks->size);
        transfer awaited =
            transfer_with(in_counts, (ranks->rank + ranks->size - shift) % ranks->size);
        while (unsent.count > 0 || awaited.count > 0) {
            transfer going = take_slab(ranks, &unsent);
            transfer coming = take_slab(ranks, &awaited);
            meter_wait_begin(ranks);
            MPI_Sendrecv(out + going.start, (int)going.count, MPI_FLOAT, partner(going), 0,
                         in + coming.start, (int)coming.count, MPI_FLOAT, partner(coming), 0,
                         team_communicator(ranks), MPI_STATUS_IGNORE);
            meter_wait_end(ranks, shift > 0 ? going.count * sizeof *out : 0);
        }
    }
}
