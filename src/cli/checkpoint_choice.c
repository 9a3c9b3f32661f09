#include "checkpoint_choice.h"

#include "process.h"
#include "text.h"

#include <limits.h>

static bool was_warned(void *user)
{
    (void)user;
    return process_was_warned();
}

static void print_warning(void *user, const char *message)
{
    (void)user;
    fputs("cakd: ", stderr);
    text_print(stderr, message);
    fputc('\n', stderr);
}

cakd_status run_with_checkpoint(cakd_context *context, const request *asked, json_t *result,
                                cakd_error *error)
{
    const command *chosen = asked->command;
    if (!(chosen->bit & RESUMING))
        return chosen->run(context, asked, result, error);
    char usual[PATH_MAX + 16];
    snprintf(usual, sizeof usual, "%s%scheckpoint", asked->output ? asked->output : "cakd-eval",
             chosen->bit == STUDY ? "/" : ".");
    cakd_checkpoint_options options = {.folder = asked->checkpoint ? asked->checkpoint : usual,
                                       .shared = !asked->checkpoint && !asked->output,
                                       .seconds = asked->checkpoint_seconds,
                                       .should_stop = was_warned,
                                       .warn = print_warning};
    if (cakd_checkpoint_enable(context, &options, error) == CAKD_OK &&
        chosen->run(context, asked, result, error) == CAKD_OK)
        cakd_checkpoint_remove(context);
    return error->status;
}
