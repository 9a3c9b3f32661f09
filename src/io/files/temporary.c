#include "temporary.h"

#include "output_check.h"
#include "random.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

/* The output's own name might leave no room for more, so a hash stands for it. */
#define NAME_FORMAT(tag) ".cakd-%016" PRIx64 "-" tag ".partial"

static uint64_t hash_name(const char *path)
{
    const char *name = basename(path);
    return XXH3_64bits(name, strlen(name));
}

/* mkstemp would do, but that its files ignore the user's umask. */
bool temporary_name(const char *path, char temporary[PATH_MAX], cakd_error *error)
{
    char folder[PATH_MAX];
    folder_of(path, folder);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t tag = random_bits((uint64_t)getpid() << 32, (uint64_t)now.tv_nsec);
    return snprintf(temporary, PATH_MAX, "%s/" NAME_FORMAT("%016" PRIx64), folder, hash_name(path),
                    tag) < PATH_MAX ||
           FAIL(error, "%s: %s", path, strerror(ENAMETOOLONG));
}

int temporary_open(const char *temporary, mode_t mode)
{
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0)
        flock(descriptor, LOCK_EX | LOCK_NB);
    return descriptor;
}

/* Without locks nothing seems in use. Of two jobs that write one path at once, the earlier then
 * fails to rename its file, where it would otherwise have been overwritten. */
static bool in_use(int folder, const char *name)
{
    int descriptor = openat(folder, name, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return true;
    bool locked = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(descriptor);
    return locked;
}

void temporary_sweep(const char *path)
{
    char folder[PATH_MAX];
    char pattern[NAME_MAX];
    folder_of(path, folder);
    snprintf(pattern, sizeof pattern, NAME_FORMAT("*"), hash_name(path));
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, 0) == 0 && !in_use(dirfd(listing), entry->d_name))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}
