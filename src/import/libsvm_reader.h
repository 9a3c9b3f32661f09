/** LIBSVM text: on each line a label, and then index:value for each feature that is not 0. */
#ifndef CAKD_LIBSVM_READER_H
#define CAKD_LIBSVM_READER_H

#include "import_job.h"
#include "text_reader.h"

bool looks_like_libsvm(text_reader preview);

bool libsvm_read(import_job *job, text_reader *text);

#endif
