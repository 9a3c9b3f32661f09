#include "team_alarm.h"

#include "team_mpi.h"

#include <stdlib.h>

#define SECONDS_BETWEEN_PROBES 0.1

/* No other exchange on a team's communicator has this tag. */
enum { ALARM_TAG = 32767 };

struct team_alarm {
    const team *ranks;
    cakd_stop_fn *cause;
    void *user;
    bool ringing; /* This rank has then told rank 0 or, being that, all others. */
    size_t received;
    double next_probe;
    MPI_Request *sends; /* In the same allocation. */
};

static size_t listeners(const team *ranks)
{
    return ranks->rank == 0 ? ranks->size - 1 : 1;
}

team_alarm *alarm_open(const team *ranks, cakd_stop_fn *cause, void *user, cakd_error *error)
{
    team_alarm *alarm = allocate(1, sizeof *alarm + listeners(ranks) * sizeof(MPI_Request), error);
    if (!team_agree(ranks, error)) {
        free(alarm);
        return NULL;
    }
    *alarm = (team_alarm){
        .ranks = ranks, .cause = cause, .user = user, .sends = (MPI_Request *)(alarm + 1)};
    return alarm;
}

static void receive_word(team_alarm *alarm)
{
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, ALARM_TAG, team_communicator(alarm->ranks),
             MPI_STATUS_IGNORE);
    alarm->received++;
}

static bool hears_word(team_alarm *alarm)
{
    double now = team_clock();
    if (alarm->ranks->size == 1 || now < alarm->next_probe)
        return false;
    alarm->next_probe = now + SECONDS_BETWEEN_PROBES;
    int arrived = 0;
    /* The first probe may only move a message into view. */
    for (int probe = 0; probe < 2 && !arrived; probe++)
        MPI_Iprobe(MPI_ANY_SOURCE, ALARM_TAG, team_communicator(alarm->ranks), &arrived,
                   MPI_STATUS_IGNORE);
    if (arrived)
        receive_word(alarm);
    return arrived;
}

bool alarm_rings(team_alarm *alarm)
{
    const team *ranks = alarm->ranks;
    if (alarm->ringing || !alarm->cause || !(alarm->cause(alarm->user) || hears_word(alarm)))
        return alarm->ringing;
    for (size_t i = 0; i < listeners(ranks); i++)
        MPI_Isend(NULL, 0, MPI_BYTE, ranks->rank == 0 ? (int)i + 1 : 0, ALARM_TAG,
                  team_communicator(ranks), &alarm->sends[i]);
    return alarm->ringing = true;
}

void alarm_wait_for_all(team_alarm *alarm)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(team_communicator(alarm->ranks), &barrier);
    for (int done = 0; !done; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE))
        alarm_rings(alarm);
}

void alarm_close(team_alarm *alarm)
{
    if (!alarm)
        return;
    const team *ranks = alarm->ranks;
    /* Words sent to rank 0, and to each other rank. None may be left for the next alarm. */
    uint64_t sent[2] = {0, 0};
    sent[ranks->rank == 0] = alarm->ringing;
    team_reduce(ranks, TEAM_SUM, sent, 2);
    while (alarm->received < sent[ranks->rank != 0])
        receive_word(alarm);
    if (alarm->ringing)
        MPI_Waitall((int)listeners(ranks), alarm->sends, MPI_STATUSES_IGNORE);
    free(alarm);
}
