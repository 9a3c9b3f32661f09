/** What the name of a column says about its use. */
#ifndef CAKD_COLUMN_WORDS_H
#define CAKD_COLUMN_WORDS_H

#include "span.h"

/** Whether `name` is one that people give to a column of labels. */
bool names_labels(span name);

/** The same for a column of row keys, such as id, user_id or PassengerId. */
bool names_ids(span name);

#endif
