#include "spool.h"

#include "output_check.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool system_failure(const spool *kept, cakd_error *error)
{
    return FAIL(error, "%s: a temporary file beside it failed: %s", kept->output, strerror(errno));
}

static bool open_file(spool *kept, cakd_error *error)
{
    enum { CACHE_BYTES = 32 << 10 };
    static const char pattern[] = "/.cakd-XXXXXX";
    char path[PATH_MAX + sizeof pattern];
    folder_of(kept->output, path);
    memcpy(path + strlen(path), pattern, sizeof pattern);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return system_failure(kept, error);
    unlink(path);
    kept->file = fdopen(descriptor, "w+");
    if (!kept->file) {
        close(descriptor);
        return system_failure(kept, error);
    }
    kept->cache = allocate(CACHE_BYTES, 1, error);
    setvbuf(kept->file, kept->cache, _IOFBF, CACHE_BYTES);
    return ok(error);
}

bool spool_write(spool *kept, const void *bytes, size_t size, cakd_error *error)
{
    return ok(error) && (kept->file || open_file(kept, error)) &&
           (fwrite(bytes, 1, size, kept->file) == size || system_failure(kept, error));
}

bool spool_seek(spool *kept, uint64_t offset, cakd_error *error)
{
    return ok(error) && (!kept->file || fseeko(kept->file, (off_t)offset, SEEK_SET) == 0 ||
                         system_failure(kept, error));
}

bool spool_read(spool *kept, void *bytes, size_t size, cakd_error *error)
{
    return ok(error) && (fread(bytes, 1, size, kept->file) == size || system_failure(kept, error));
}

void spool_free(spool *kept)
{
    if (kept->file)
        fclose(kept->file);
    free(kept->cache);
    *kept = (spool){.output = kept->output};
}
