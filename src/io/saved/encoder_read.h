/** Reading the encoder that an open encoder file or index holds. Not collective. */
#ifndef CAKD_ENCODER_READ_H
#define CAKD_ENCODER_READ_H

#include "encoder_trained.h"
#include "stored_file.h"

/** Leaves `encoder` ready to run, and gives the checksum that it has passed. */
bool encoder_read(stored_file *file, instruction_set isa, trained_encoder *encoder,
                  uint64_t *checksum);

#endif
