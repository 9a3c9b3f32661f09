#include "eval_methods.h"

#include "choices.h"
#include "name_list.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool refuse_name(const char *text, cakd_error *error)
{
    char known[256] = "";
    for (const char *const *name = choice_names(CAKD_CHOICE_METHOD); *name; name++)
        append_name(known, sizeof known, *name);
    for (size_t i = 0; i < BASELINE_METHOD_COUNT; i++)
        if (BASELINE_METHODS[i].algorithm)
            append_name(known, sizeof known, BASELINE_METHODS[i].name);
    return REFUSE_CALL(error, "--method %s: choose from %s", text, known);
}

/* `listed` is NULL for a method that Table 7 lacks. */
static bool read_setting(const char *text, const char *digits, const baseline_method *listed,
                         size_t *value, cakd_error *error)
{
    if (!listed || !listed->parameter)
        return REFUSE_CALL(error, "--method %s: this method takes no setting", text);
    char *end = NULL;
    *value = strtoull(digits, &end, 10);
    return (isdigit((unsigned char)*digits) && !*end && *value >= 1 &&
            *value <= listed->largest_value) ||
           REFUSE_CALL(error, "--method %s: choose %s from 1 to %zu", text, listed->parameter,
                       listed->largest_value);
}

static bool read_method(const char *text, eval_method *method, cakd_error *error)
{
    const char *colon = strchrnul(text, ':');
    char name[16] = "";
    if ((size_t)(colon - text) < sizeof name)
        memcpy(name, text, (size_t)(colon - text));
    int own = choice_find(choice_names(CAKD_CHOICE_METHOD), name);
    const baseline_method *listed = baseline_named(name);
    if (own >= 0)
        *method = (eval_method){.own = (cakd_method)own};
    else if (listed)
        *method = (eval_method){.baseline = listed, .value = listed->usual_value};
    else
        return refuse_name(text, error);
    return !*colon || read_setting(text, colon + 1, listed, &method->value, error);
}

bool resolve_eval_methods(const cakd_eval_options *options, uint64_t rows,
                          eval_method methods[CAKD_MAX_EVAL_METHODS], cakd_error *error)
{
    for (size_t i = 0; i < options->method_count; i++)
        if (!options->method_names)
            methods[i] = (eval_method){.own = options->methods[i]};
        else if (!read_method(options->method_names[i], &methods[i], error))
            return false;
    if (!has_baseline(methods, options->method_count))
        return true;
    if (options->build.metric.kind != CAKD_L2)
        return REFUSE_CALL(error, "--metric: the baselines in --method take only l2");
    /* How many bytes a row takes is known only once the rows are read or encoded. */
    return baseline_check_size(rows - rows / options->folds, 1, error);
}
