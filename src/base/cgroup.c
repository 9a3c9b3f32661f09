#include "cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The file's word number `word`, or infinity for "max", -1 or a missing file. */
static double number_in(const char *folder, const char *name, int word)
{
    char path[2 * PATH_MAX];
    char words[2][32] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    double number =
        fscanf(file, "%31s %31s", words[0], words[1]) > word ? strtod(words[word], NULL) : 0;
    fclose(file);
    return number > 0 ? number : INFINITY;
}

static double limit_in(const char *folder, cgroup_resource resource, int version)
{
    if (resource == CGROUP_BYTES)
        return number_in(folder, version == 2 ? "memory.max" : "memory.limit_in_bytes", 0);
    double quota = number_in(folder, version == 2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (isinf(quota))
        return quota;
    return quota / (version == 2 ? number_in(folder, "cpu.max", 1)
                                 : number_in(folder, "cpu.cfs_period_us", 0));
}

/* A line reads "number:controllers:path". Version 2 lists no controllers. */
static void tighten(const char *root, char *line, cgroup_resource resource, cgroup_limit *tightest)
{
    const char *wanted = resource == CGROUP_CORES ? "cpu" : "memory";
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (!line)
        return;
    int version = *controllers ? 0 : 2;
    while (version == 0 && controllers)
        version = strcmp(strsep(&controllers, ","), wanted) == 0;
    char *path = strsep(&line, "\n");
    for (char *cut = strchr(path, 0); version > 0 && cut; cut = strrchr(path, '/')) {
        char folder[PATH_MAX];
        struct stat about;
        *cut = 0;
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, version == 1 ? wanted : "",
                 path);
        double amount = limit_in(folder, resource, version);
        if (amount <= tightest->amount && isfinite(amount) && stat(folder, &about) == 0)
            *tightest = (cgroup_limit){amount, about.st_ino};
    }
}

cgroup_limit cgroup_find_limit(const char *root, cgroup_resource resource)
{
    cgroup_limit tightest = {INFINITY, 0};
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return tightest;
    while (fgets(line, sizeof line, groups))
        tighten(root, line, resource, &tightest);
    fclose(groups);
    return tightest;
}
