/** The methods, as switches on one pipeline. */
#ifndef CAKD_METHOD_H
#define CAKD_METHOD_H

#include <cakd/types.h>

typedef struct {
    bool
        published; /**< One probe, k-means on all rows, and distances counted through real trees. */
    bool adaptive_k;
    bool augmented;
    bool flat;
} method_traits;

static inline method_traits traits_of(cakd_method method)
{
    static const method_traits traits[CAKD_METHOD_COUNT] = {
        [CAKD_CAKD_PLUS] = {.published = true, .adaptive_k = true, .augmented = true},
        [CAKD_CAKD] = {.published = true, .adaptive_k = true},
        [CAKD_CKD_PLUS] = {.published = true, .augmented = true},
        [CAKD_CKD] = {.published = true},
        [CAKD_CKNN_PLUS] = {.published = true, .augmented = true, .flat = true},
    };
    return traits[method];
}

#endif
