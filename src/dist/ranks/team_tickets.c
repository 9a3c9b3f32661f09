#include "team_tickets.h"

#include "team_mpi.h"

#include <stdlib.h>

struct ticket_counter {
    MPI_Win window; /* On rank 0's count. A lone rank has none, as not every MPI gives it one. */
    uint64_t lone_count;
};

ticket_counter *tickets_open(const team *ranks, cakd_error *error)
{
    ticket_counter *counter = allocate(1, sizeof *counter, error);
    if (!team_agree(ranks, error)) {
        free(counter);
        return NULL;
    }
    *counter = (ticket_counter){.window = MPI_WIN_NULL};
    if (ranks->size == 1)
        return counter;
    uint64_t *count = NULL;
    MPI_Win_allocate(sizeof *count, sizeof *count, MPI_INFO_NULL, team_communicator(ranks), &count,
                     &counter->window);
    *count = 0;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, counter->window);
    MPI_Win_sync(counter->window);
    MPI_Barrier(team_communicator(ranks));
    return counter;
}

uint64_t tickets_draw(ticket_counter *counter, uint64_t count)
{
    uint64_t before = counter->lone_count;
    if (counter->window == MPI_WIN_NULL) {
        counter->lone_count += count;
    } else {
        MPI_Fetch_and_op(&count, &before, MPI_UINT64_T, 0, 0, MPI_SUM, counter->window);
        MPI_Win_flush(0, counter->window);
    }
    return before;
}

void tickets_close(ticket_counter *counter)
{
    if (counter && counter->window != MPI_WIN_NULL) {
        MPI_Win_unlock_all(counter->window);
        MPI_Win_free(&counter->window);
    }
    free(counter);
}
