/* Charges a node for fresh memory at a fixed rate. The kernel's own time is no guide here: on a
 * virtual machine a first touch may wait for the host, which takes up to twenty times as long, at
 * random. libcakd advises the kernel on every large allocation, and the linker sends that here. */
#include <smpi/smpi.h>
#include <sys/mman.h>

#define BYTES_CLEARED_A_SECOND 10e9

enum { PAGE_BYTES = 4096 };

int real_madvise(void *start, size_t bytes, int advice) __asm__("__real_madvise");
int charged_madvise(void *start, size_t bytes, int advice) __asm__("__wrap_madvise");

int charged_madvise(void *start, size_t bytes, int advice)
{
    if (advice == MADV_DONTNEED)
        return real_madvise(start, bytes, advice);
    smpi_bench_end();
    int status = real_madvise(start, bytes, advice);
    for (size_t at = 0; at < bytes; at += PAGE_BYTES)
        ((volatile char *)start)[at] = 0;
    smpi_execute((double)bytes / BYTES_CLEARED_A_SECOND);
    smpi_bench_begin();
    return status;
}
