/** How libcakd reports failure. */
#ifndef CAKD_ERROR_H
#define CAKD_ERROR_H

/** The values are also the command's exit statuses. */
typedef enum {
    CAKD_OK = 0,
    CAKD_FAILED = 1,   /**< Bad data, or a run that could not finish. */
    CAKD_BAD_CALL = 2, /**< A wrong argument or option. */
    CAKD_STOPPED = 75  /**< On request, with a checkpoint: the same call resumes. */
} cakd_status;

/** After a collective call, every rank holds the same status and message. */
typedef struct {
    cakd_status status;
    char message[1024];
} cakd_error;

#endif
