/** Word that any rank can send to all others, while groups of them are busy with different work. */
#ifndef CAKD_TEAM_ALARM_H
#define CAKD_TEAM_ALARM_H

#include "team.h"

typedef struct team_alarm team_alarm;

/** Collective. `cause` tells whether this rank has a reason of its own. NULL on failure. */
team_alarm *alarm_open(const team *ranks, cakd_stop_fn *cause, void *user, cakd_error *error);

/** Not collective. Whether this rank has cause, or has heard that another has. Once true, always
 *  true. Word travels through rank 0, and only during these calls. */
bool alarm_rings(team_alarm *alarm);

/** Collective. Waits for all ranks, and passes word on meanwhile. */
void alarm_wait_for_all(team_alarm *alarm);

/** Collective. Accepts NULL. */
void alarm_close(team_alarm *alarm);

#endif
