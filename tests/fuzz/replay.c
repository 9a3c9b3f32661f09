/* Stands in for libFuzzer in ordinary builds: gives the target each file named. */
#include "fuzz.h"

#include <sys/stat.h>

static void replay(const char *path)
{
    struct stat status;
    REQUIRE(stat(path, &status) == 0);
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size);
    FILE *file = fopen(path, "rb");
    REQUIRE(data && file && fread(data, 1, size, file) == size);
    fclose(file);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++)
        replay(argv[i]);
    return 0;
}
