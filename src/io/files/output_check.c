#include "output_check.h"

#include "linked_files.h"
#include "temporary.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

void folder_of(const char *path, char folder[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    if (slash)
        snprintf(folder, PATH_MAX, "%.*s", slash == path ? 1 : (int)(slash - path), path);
    else
        snprintf(folder, PATH_MAX, ".");
}

static bool check_space(const char *path, const char *folder, double bytes, cakd_error *error)
{
    struct statvfs disk;
    /* Some network file systems report no size at all. */
    if (statvfs(folder, &disk) == 0 && disk.f_blocks > 0) {
        double available = (double)disk.f_bavail * (double)disk.f_frsize;
        if (bytes > available)
            return FAIL(error, "%s: the output needs %.1f MB, but the disk has space for %.1f MB",
                        path, bytes / 1e6, available / 1e6);
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > (double)limit.rlim_cur)
        return FAIL(error, "%s: the output needs %.1f MB, but ulimit -f allows %.1f MB", path,
                    bytes / 1e6, (double)limit.rlim_cur / 1e6);
    return true;
}

bool output_check_room(const char *path, double bytes, cakd_error *error)
{
    enum { METADATA_BYTES = 16 << 10 };
    if (!*path)
        return REFUSE_CALL(error, "the output's name is empty");
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return FAIL(error, "%s: %s", path, strerror(errno));
    /* Renaming would replace a device or a pipe, not write to it. */
    if (exists && !S_ISREG(status.st_mode))
        return FAIL(error, "%s: the output exists and is not a regular file", path);
    char folder[PATH_MAX];
    folder_of(path, folder);
    if (access(folder, W_OK | X_OK) != 0)
        return FAIL(error, "%s: cannot write in the folder %s: %s", path, folder, strerror(errno));
    temporary_sweep(path); /* What a killed run left may hold the very room that is needed. */
    return check_space(path, folder, bytes + METADATA_BYTES, error);
}

bool output_check_distinct(const char *path, const char *const *inputs, size_t count,
                           cakd_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (file_reaches(inputs[i], path, error))
            return REFUSE_CALL(
                error, "%s: the output would replace the input %s, or a file that it links to",
                path, inputs[i]);
    return ok(error);
}
