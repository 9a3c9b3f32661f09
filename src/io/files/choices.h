/** The names of enumerations' values. Files store these names, so one is never changed. */
#ifndef CAKD_CHOICES_H
#define CAKD_CHOICES_H

#include <cakd/types.h>

/** Indexed by value, and ended by NULL. */
const char *const *choice_names(cakd_choice choice);

/** The position of `name` in such a list, or -1. */
int choice_find(const char *const *names, const char *name);

#endif
