/** Listing the valid names in a message. */
#ifndef CAKD_NAME_LIST_H
#define CAKD_NAME_LIST_H

#include <stdio.h>
#include <string.h>

/** Adds `name` to the string `list`, after a comma, as far as `room` bytes allow. */
static inline void append_name(char *list, size_t room, const char *name)
{
    size_t used = strlen(list);
    snprintf(list + used, room - used, "%s%s", used ? ", " : "", name);
}

#endif
