#include "rig_poses.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    LOOK_EVERY_MS = 20
};

static vxr_status open_pipe(vxr_rig_poses *poses, const char *path)
{
    poses->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (poses->descriptor < 0)
        return vxr_file_failure("open", path);
    poses->pipe_name = vxr_input_name(path);
    return VXR_OK;
}

vxr_status vxr_rig_poses_open(vxr_rig_poses *poses, const vxr_rig_plan *plan)
{
    if (!plan->poses)
        return VXR_OK;
    return vxr_yaml_blame(vxr_yaml_get(plan->tree, "poses"),
                          plan->has_live_poses ? open_pipe(poses, plan->poses)
                                               : vxr_poses_read(&poses->all, plan->poses,
                                                                &VXR_SIZED(vxr_recording_options)));
}

void vxr_rig_poses_close(vxr_rig_poses *poses)
{
    vxr_poses_destroy(&poses->all);
    if (poses->pipe_name)
        close(poses->descriptor);
}

vxr_status vxr_rig_poses_add_all(const vxr_rig_poses *poses, vxr_rig *rig)
{
    for (size_t i = 0; i < poses->all.count; i++)
        VXR_TRY(vxr_rig_add_pose(rig, poses->all.items[i].time, &poses->all.items[i].pose));
    return VXR_OK;
}

typedef struct lines {
    vxr_rig *rig;
    vxr_text text; /* names the pipe and counts its lines */
    vxr_listener listener;
    size_t length;
    char line[1024];
} lines;

static vxr_status add_line(const lines *in)
{
    if (in->length == sizeof in->line)
        return vxr_text_fail(&in->text, "it is too long for a pose");
    const vxr_chars line = vxr_chars_trim((vxr_chars){in->line, in->length});
    if (line.length == 0 || *line.start == '#')
        return VXR_OK;
    vxr_row row;
    vxr_row_split(&row, line);
    double time, values[7];
    if (row.count != 8 || !vxr_chars_seconds(row.fields[0], 0, &time))
        return vxr_text_fail(&in->text, "it is not \"time x y z qx qy qz qw\"");
    VXR_TRY(vxr_row_numbers(&in->text, &row, 1, 7, values));
    vxr_pose pose;
    if (vxr_pose_from_quaternion(&pose, values, values + 3))
        return vxr_text_fail(&in->text, "%s", vxr_message());
    return vxr_rig_add_pose(in->rig, time, &pose);
}

static vxr_status end_line(lines *in)
{
    in->text.line++;
    const vxr_status status = add_line(in);
    in->length = 0;
    if (status == VXR_OK || status == VXR_ERROR_MEMORY)
        return status;
    vxr_warn(in->listener, "%s; such lines are passed over", vxr_message());
    in->listener.hear = NULL;
    return VXR_OK;
}

static vxr_status take_bytes(lines *in, const char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == '\n')
            VXR_TRY(end_line(in));
        else if (bytes[i] != '\r' && in->length < sizeof in->line)
            in->line[in->length++] = bytes[i];
    }
    return VXR_OK;
}

vxr_status vxr_rig_poses_follow(const vxr_rig_poses *poses, vxr_rig *rig, const atomic_bool *stop,
                                vxr_listener listener)
{
    lines in = {rig, {.name = poses->pipe_name}, listener};
    while (!*stop) {
        if (poll(&(struct pollfd){poses->descriptor, POLLIN}, 1, LOOK_EVERY_MS) < 1)
            continue;
        char bytes[4096];
        const ssize_t count = read(poses->descriptor, bytes, sizeof bytes);
        if (count > 0) {
            VXR_TRY(take_bytes(&in, bytes, (size_t)count));
        } else if (count == 0) {
            if (in.length)
                VXR_TRY(end_line(&in));
            poll(NULL, 0, LOOK_EVERY_MS);
        } else if (errno != EAGAIN && errno != EINTR) {
            return vxr_file_failure("read", poses->pipe_name);
        }
    }
    return VXR_OK;
}
