/** From the command line to a request. */
#ifndef CAKD_ARGUMENTS_H
#define CAKD_ARGUMENTS_H

#include "command.h"

/** Every command, and then NULL. */
extern const command *const commands[];

/** `cakd` by itself. */
extern const command no_command;

/** Every rank parses, and only the one that `speaks` prints --help. If the option parser has
 *  printed its own complaint, the message is left empty. `asked` points into `argv`. */
cakd_status arguments_parse(int argc, char **argv, bool speaks, request *asked, cakd_error *error);

#endif
