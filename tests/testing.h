/** cmocka, with the headers that it needs first. */
#ifndef CAKD_TESTING_H
#define CAKD_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka 2 deprecates the only name that cmocka 1 has. */
#ifdef assert_int_in_range
#undef assert_in_range
#define assert_in_range assert_int_in_range
#endif

/** Starts a test case that uses no fixture. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
