/** What --per-class adds to a result. */
#ifndef CAKD_CLASS_TABLES_H
#define CAKD_CLASS_TABLES_H

#include <cakd/cakd.h>
#include <jansson.h>

/** Adds `per_class` and `confusion` to `object`. Does nothing if `report` is NULL. */
void describe_classes(json_t *object, const cakd_class_report *report);

/** Prints those keys of `object`, if it has them, in no more than a few screens. */
void table_print_classes(const json_t *object);

#endif
