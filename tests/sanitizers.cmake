# Read by CTest in a sanitized build, before it starts any test.

# A finding must not pass for the status 1 or 2 that a test expects, and running out of memory is
# a case under test. cmocka would hide the stack of a crash.
set(ENV{ASAN_OPTIONS} exitcode=99:allocator_may_return_null=1:handle_segv=2)
set(ENV{UBSAN_OPTIONS} exitcode=99:print_stacktrace=1)
set(ENV{LSAN_OPTIONS} "suppressions='${CMAKE_CURRENT_LIST_DIR}/leaks.supp':print_suppressions=0")
