#include "column_names.h"

#include "random.h"

#include <stdlib.h>

uint64_t column_names_hash(cakd_labels names)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < names.count; i++)
        hash = random_bits(hash, label_key(names, i)) | 1;
    return hash;
}

/* Fills `places` with the place in `among` of each of `sought`. Returns the first of those that has
 * none, or their number. */
static size_t find_all(cakd_labels sought, named_columns among, uint32_t *places, cakd_error *error)
{
    cakd_labels names = among.names;
    label_dictionary known = {0};
    dictionary_add(&known, names, places, error);
    for (size_t i = 0; i < names.count && ok(error); i++)
        if (places[i] != i)
            FAIL(error,
                 "%s has two columns named \"%.*s\", so columns cannot be matched by name; "
                 "--no-names takes them by position",
                 among.owner, (int)names.width, label_at(names, i));
    size_t found = 0;
    if (ok(error))
        dictionary_find(&known, sought, places);
    while (ok(error) && found < sought.count && places[found] < names.count)
        found++;
    dictionary_free(&known);
    return found;
}

uint32_t *column_places(named_columns given, named_columns wanted, cakd_error *error)
{
    cakd_labels has = given.names;
    cakd_labels needs = wanted.names;
    uint32_t *places = allocate(has.count + needs.count, sizeof *places, error);
    if (!places)
        return NULL;
    size_t extra = find_all(has, wanted, places, error);
    size_t missing = find_all(needs, given, places, error);
    if (ok(error) && missing < needs.count)
        FAIL(error,
             "%s: its %zu columns lack \"%.*s\", one of the %zu of %s; if only the names differ, "
             "--no-names takes columns by position",
             given.owner, has.count, (int)needs.width, label_at(needs, missing), needs.count,
             wanted.owner);
    if (ok(error) && extra < has.count)
        FAIL(error,
             "%s: its %zu columns include \"%.*s\", which is not among the %zu of %s; cakd import "
             "--drop leaves a column out",
             given.owner, has.count, (int)has.width, label_at(has, extra), needs.count,
             wanted.owner);
    if (ok(error))
        return places;
    free(places);
    return NULL;
}
