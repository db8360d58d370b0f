#include "line_pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "io/formats/files/files.h"

enum {
    LOOK_EVERY_MS = 20
};

vxr_status vxr_line_pipe_open(vxr_line_pipe *pipe, const char *path)
{
    pipe->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipe->descriptor < 0)
        return vxr_file_failure("open", path);
    pipe->where.name = vxr_input_name(path);
    return VXR_OK;
}

void vxr_line_pipe_close(vxr_line_pipe *pipe)
{
    if (vxr_line_pipe_is_open(pipe))
        close(pipe->descriptor);
}

static vxr_status take_line(const vxr_line_pipe *pipe)
{
    if (pipe->length == sizeof pipe->line)
        return vxr_text_fail(&pipe->where, "it is over %zu bytes long", sizeof pipe->line - 1);
    const vxr_chars line = vxr_chars_trim((vxr_chars){pipe->line, pipe->length});
    if (line.length == 0 || *line.start == '#')
        return VXR_OK;
    vxr_row row;
    vxr_row_split(&row, line);
    return pipe->take(pipe->data, &pipe->where, &row);
}

static vxr_status end_line(vxr_line_pipe *pipe, vxr_listener listener)
{
    pipe->where.line++;
    const vxr_status status = take_line(pipe);
    pipe->length = 0;
    if (status == VXR_OK || status == VXR_ERROR_MEMORY)
        return status;
    if (!pipe->has_warned)
        vxr_warn(listener, "%s; such lines are passed over", vxr_message());
    pipe->has_warned = true;
    return VXR_OK;
}

static vxr_status read_some(vxr_line_pipe *pipe, vxr_listener listener)
{
    char bytes[4096];
    const ssize_t count = read(pipe->descriptor, bytes, sizeof bytes);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        return vxr_file_failure("read", pipe->where.name);
    if (count == 0)
        pipe->naps_until = vxr_now() + LOOK_EVERY_MS / 1e3;
    for (ssize_t i = 0; i < count; i++) {
        if (bytes[i] == '\n')
            VXR_TRY(end_line(pipe, listener));
        else if (bytes[i] != '\r' && pipe->length < sizeof pipe->line)
            pipe->line[pipe->length++] = bytes[i];
    }
    return count == 0 && pipe->length ? end_line(pipe, listener) : VXR_OK;
}

vxr_status vxr_line_pipes_follow(vxr_line_pipe *one, vxr_line_pipe *other, const atomic_bool *stop,
                                 vxr_listener listener)
{
    vxr_line_pipe *const pipes[] = {one, other};
    while (!*stop) {
        /* A pipe with no writer is always ready, so it is left out until its nap is over. */
        struct pollfd ends[2];
        for (int i = 0; i < 2; i++) {
            const bool is_heard =
                vxr_line_pipe_is_open(pipes[i]) && vxr_now() >= pipes[i]->naps_until;
            ends[i] = (struct pollfd){is_heard ? pipes[i]->descriptor : -1, POLLIN};
        }
        poll(ends, 2, LOOK_EVERY_MS);
        for (int i = 0; i < 2; i++)
            if (ends[i].revents)
                VXR_TRY(read_some(pipes[i], listener));
    }
    return VXR_OK;
}
