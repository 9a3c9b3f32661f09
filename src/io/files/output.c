#include "output.h"

#include "hdf5_array.h"
#include "hdf5_attributes.h"
#include "output_check.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool system_failure(const output_file *output, cakd_error *error)
{
    return FAIL(error, "%s: writing failed: %s", output->path, strerror(errno));
}

static double layout_bytes(const file_layout *layout)
{
    double bytes = 0;
    for (size_t i = 0; i < layout->array_count; i++)
        bytes += (double)layout->arrays[i].rows * (double)layout_row_bytes(&layout->arrays[i]);
    return bytes;
}

static bool create_temporary(output_file *output, cakd_error *error)
{
    if (!temporary_name(output->path, output->temporary, error))
        return false;
    output->unfinished = true; /* Set first, so that no signal finds the file unclaimed. */
    output->descriptor = temporary_open(output->temporary, output->replaces ? 0600 : 0666);
    output->unfinished = output->descriptor >= 0;
    return output->unfinished || system_failure(output, error);
}

static bool lay_out(const file_layout *layout, row_axes axes, output_file *output,
                    cakd_error *error)
{
    hdf5_scope scope;
    if (scope_create(&scope, output->temporary, output->path, error) &&
        file_mark_write(&scope, layout->kind) &&
        attributes_write(&scope, layout->attributes, layout->attribute_count))
        for (size_t i = 0; i < layout->array_count; i++)
            if (layout->arrays[i].name)
                output->offsets[i] =
                    array_create(&scope, &layout->arrays[i], i == 0 ? axes : (row_axes){0});
    return scope_end(&scope);
}

/* Where the file system cannot reserve, posix_fallocate would write the whole file instead. */
static bool reserve_space(const output_file *output, cakd_error *error)
{
    off_t bytes = lseek(output->descriptor, 0, SEEK_END);
    return fallocate(output->descriptor, 0, 0, bytes) == 0 || errno == EOPNOTSUPP ||
           errno == ENOSYS || system_failure(output, error);
}

static void start_file(const file_layout *layout, row_axes axes, output_file *output,
                       cakd_error *error)
{
    if (!output_check_room(output->path, layout_bytes(layout), error) ||
        !create_temporary(output, error) || !lay_out(layout, axes, output, error) ||
        !reserve_space(output, error))
        return;
    for (size_t i = 0; i < layout->array_count; i++)
        if (layout->arrays[i].contents)
            output_write(output, i, 0, layout->arrays[i].rows, layout->arrays[i].contents, error);
}

/* Collective. Has the other ranks open the file that rank 0 has started. */
static bool join_file(const team *ranks, output_file *output, cakd_error *error)
{
    if (team_agree(ranks, error)) {
        team_broadcast(ranks, 0, output->temporary, sizeof output->temporary);
        team_broadcast(ranks, 0, output->offsets, sizeof output->offsets);
        output->unfinished = true;
        if (ranks->rank != 0)
            output->descriptor = open(output->temporary, O_WRONLY | O_CLOEXEC);
        if (output->descriptor < 0)
            FAIL(error, "%s: rank %zu cannot reach the output (%s); use a folder that all share",
                 output->path, ranks->rank, strerror(errno));
    }
    return team_agree(ranks, error) || output_finish(ranks, output, error);
}

bool output_create(const team *ranks, const char *path, const file_layout *layout,
                   output_file *output, cakd_error *error)
{
    return output_create_shaped(ranks, path, layout, (row_axes){0}, output, error);
}

bool output_create_shaped(const team *ranks, const char *path, const file_layout *layout,
                          row_axes axes, output_file *output, cakd_error *error)
{
    *output = (output_file){.replaces = output->replaces, .path = path, .descriptor = -1};
    for (size_t i = 0; i < layout->array_count; i++)
        output->row_bytes[i] = layout_row_bytes(&layout->arrays[i]);
    if (ranks->rank == 0 && ok(error))
        start_file(layout, axes, output, error);
    return join_file(ranks, output, error);
}

bool output_create_plain(const team *ranks, const char *path, double bytes, output_file *output,
                         cakd_error *error)
{
    *output = (output_file){.path = path, .descriptor = -1, .row_bytes = {1}};
    if (ranks->rank == 0 && ok(error) && output_check_room(path, bytes, error))
        create_temporary(output, error);
    return join_file(ranks, output, error);
}

bool output_write(const output_file *output, size_t array, uint64_t first, size_t count,
                  const void *values, cakd_error *error)
{
    size_t bytes = count * output->row_bytes[array];
    uint64_t offset = output->offsets[array] + first * output->row_bytes[array];
    for (size_t done = 0; done < bytes && ok(error);) {
        ssize_t written = pwrite(output->descriptor, (const char *)values + done, bytes - done,
                                 (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            system_failure(output, error);
    }
    return ok(error);
}

bool output_finish(const team *ranks, output_file *output, cakd_error *error)
{
    const held_file *earlier = ranks->rank == 0 ? output->replaces : NULL;
    if (output->descriptor >= 0) {
        if (ok(error) && earlier && !held_pass_on_access(earlier, output->descriptor))
            system_failure(output, error);
        if (ok(error) && fdatasync(output->descriptor) != 0 && errno != EINVAL)
            system_failure(output, error);
        if (close(output->descriptor) != 0)
            system_failure(output, error);
        output->descriptor = -1;
    }
    if (team_agree(ranks, error) && ranks->rank == 0 &&
        (!earlier || held_check_unchanged(earlier, error)) &&
        rename(output->temporary, output->path) != 0)
        system_failure(output, error);
    if (!ok(error) && ranks->rank == 0)
        output_abandon(output);
    bool finished = team_agree(ranks, error);
    output->unfinished = false;
    return finished;
}

void output_abandon(output_file *output)
{
    if (output->unfinished)
        unlink(output->temporary);
}
