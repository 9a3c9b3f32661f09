/** Vector types of LANES 32-bit words, for kernels that are written once and compiled for each
 *  instruction set. Define LANES first. */
#ifndef CAKD_VECTORS_H
#define CAKD_VECTORS_H

#include <stdint.h>

/* Sizes that are constants at the call become unrolled loops over registers. */
#define INLINE static inline __attribute__((always_inline))
#if defined(CAKD_SANITIZE)
/* With a check on every access, unrolled kernels take minutes to compile. */
#define UNROLLED
#elif defined(__clang__)
/* Given a count, clang unrolls before it inlines, and the tiles end up in memory. */
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));

#endif
