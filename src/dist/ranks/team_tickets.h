/** A counter that the ranks of a team draw from, each whenever it likes. */
#ifndef CAKD_TEAM_TICKETS_H
#define CAKD_TEAM_TICKETS_H

#include "team.h"

typedef struct ticket_counter ticket_counter;

/** Collective. The counter starts at 0. NULL on every rank if any has failed. */
ticket_counter *tickets_open(const team *ranks, cakd_error *error);

/** Not collective. Adds `count`, and returns what the counter held before. On a network without
 *  remote memory access it waits for rank 0 to call MPI, so that rank should often draw 0. */
uint64_t tickets_draw(ticket_counter *counter, uint64_t count);

/** Collective. Accepts NULL. */
void tickets_close(ticket_counter *counter);

#endif
