/** What kind of file a path names. Not collective. */
#ifndef CAKD_FILE_SUMMARY_H
#define CAKD_FILE_SUMMARY_H

#include "failure.h"

#include <cakd/types.h>

bool file_summarise(const char *path, cakd_file_summary *summary, cakd_error *error);

#endif
