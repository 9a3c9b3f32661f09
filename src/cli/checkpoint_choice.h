/** Where a command keeps its checkpoint, and what stops it. */
#ifndef CAKD_CHECKPOINT_CHOICE_H
#define CAKD_CHECKPOINT_CHOICE_H

#include "command.h"

/** Collective. Runs the command, with a checkpoint if it takes one, which success removes. */
cakd_status run_with_checkpoint(cakd_context *context, const request *asked, json_t *result,
                                cakd_error *error);

#endif
