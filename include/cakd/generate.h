/** Seeded, labelled, overlapping clusters of any size. The rules in cakd.h hold here too. */
#ifndef CAKD_GENERATE_H
#define CAKD_GENERATE_H

#include <cakd/cakd.h>
#include <cakd/generate_types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/** Collective. Writes a data file of `count` rows, from row `first` of the endless sequence that
 *  `options` describe. Its bytes do not depend on ranks or threads. `options` may be NULL. */
cakd_status cakd_data_generate(cakd_context *context, const cakd_generate_options *options,
                               uint64_t first, uint64_t count, const char *path,
                               cakd_report *report, cakd_error *error);

/** The same options, with each default filled in. */
cakd_generate_options cakd_generate_options_resolve(cakd_generate_options options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
