/** Whether a build fits in memory. */
#ifndef CAKD_ESTIMATE_H
#define CAKD_ESTIMATE_H

#include "handles.h"

/** Collective. Refuses a build that would not fit, after reading only a few rows. */
bool check_build_fits(const cakd_data *data, const cakd_build_options *options, cakd_error *error);

#endif
