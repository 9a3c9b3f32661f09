#include "scheduler.h"

#include "checkpoint.h"
#include "numbers.h"

#include <stdlib.h>

/* Sends each row to every crew, in order and evenly over the crew's ranks. */
static bool copy_to_crews(const team *ranks, const dataset *data, size_t crews, dataset *copy,
                          cakd_error *error)
{
    size_t count = data->rows.count;
    uint64_t total = team_sum(ranks, count);
    uint64_t before = count;
    team_sum_before(ranks, &before, 1);
    delivery *deliveries = allocate(crews * count, sizeof *deliveries, error);
    if (team_agree(ranks, error)) {
        for (size_t group = 0; group < crews; group++) {
            size_t first = share_start(ranks->size, crews, group);
            size_t members = share_start(ranks->size, crews, group + 1) - first;
            for (size_t row = 0; row < count; row++)
                deliveries[group * count + row] =
                    (delivery){row, first + share_of(total, members, before + row)};
        }
        dataset_send(ranks, data, deliveries, crews * count, copy, error);
    }
    free(deliveries);
    return ok(error);
}

void crew_check_in(const crew *workers)
{
    if (workers->everyone->rank != 0)
        return;
    const schedule *work = workers->work;
    /* Each crew holds one ticket that it has not finished with. */
    uint64_t drawn = tickets_draw(workers->tickets, 0);
    uint64_t finished = drawn - min_size(drawn, work->crews);
    team_report(workers->everyone, work->stage, min_size(finished, work->tasks), work->tasks);
}

static void take_tasks(const crew *workers, cakd_error *error)
{
    const schedule *work = workers->work;
    bool leads = workers->ranks.rank == 0;
    do {
        uint64_t ticket = leads ? tickets_draw(workers->tickets, 1) : 0;
        team_broadcast(&workers->ranks, 0, &ticket, sizeof ticket);
        if (ticket >= work->tasks)
            return;
        crew_check_in(workers);
        work->run(work->context, workers, ticket, error);
    } while (safe_point(&workers->ranks, error));
    /* Using up the tickets stops the other crews. */
    if (leads)
        tickets_draw(workers->tickets, work->tasks);
}

bool schedule_run(const team *ranks, const dataset *data, const schedule *work, cakd_error *error)
{
    if (work->tasks == 0)
        return team_agree(ranks, error);
    crew workers = {.everyone = ranks, .work = work, .tickets = tickets_open(ranks, error)};
    if (workers.tickets && copy_to_crews(ranks, data, work->crews, &workers.data, error) &&
        team_split(ranks, share_of(ranks->size, work->crews, ranks->rank), &workers.ranks, error)) {
        workers.ranks.progress = NULL; /* A task's own stages would hide the count of tasks. */
        take_tasks(&workers, error);
        groups_agree(ranks, error);
    }
    tickets_close(workers.tickets);
    team_free(&workers.ranks);
    dataset_free(&workers.data);
    return team_agree(ranks, error);
}
