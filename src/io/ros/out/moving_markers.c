/* Each moving thing as a box, and an arrow to where it will be in a second. */
#include <voxrig/map_moving.h>

#include "output.h"

static void put_group(vxr_cdr *cdr, const vxr_moving_group *group, int id)
{
    vxr_marker box = {"boxes", id, VXR_MARKER_CUBE, .colour = {1, 0.5F, 0, 0.4F}};
    for (int axis = 0; axis < 3; axis++) {
        box.position[axis] = (group->box.low[axis] + group->box.high[axis]) / 2;
        box.scale[axis] = group->box.high[axis] - group->box.low[axis];
    }
    vxr_cdr_marker(cdr, &box);

    /* An arrow's scale is the width of its shaft and of its head. */
    vxr_cdr_marker_begin(cdr, &(vxr_marker){"velocities",
                                            id,
                                            VXR_MARKER_ARROW,
                                            VXR_MARKER_ADD,
                                            {group->centre[0], group->centre[1], group->centre[2]},
                                            .scale = {0.04, 0.1},
                                            .colour = {1, 0, 0, 1}});
    VXR_CDR(cdr, uint32_t, 2);
    vxr_cdr_zeros(cdr, 3, sizeof(double));
    vxr_cdr_values(cdr, group->velocity, 3, sizeof(double));
    vxr_cdr_empty(cdr, 1);
    vxr_cdr_marker_end(cdr);
}

static vxr_status write_groups(vxr_ros_output *output, const vxr_turn *turn)
{
    if (turn->want != VXR_ROS_WHOLE && !turn->is_later)
        return VXR_OK;
    vxr_moving_groups *found = NULL;
    VXR_TRY(vxr_map_moving_groups(turn->stream, output->map, &found));
    vxr_cdr_markers(turn->cdr, 1 + 2 * found->count);
    vxr_cdr_fresh_start(turn->cdr);
    for (size_t i = 0; i < found->count; i++)
        put_group(turn->cdr, &found->groups[i], (int)i);
    vxr_moving_groups_destroy(&found);
    return VXR_OK;
}

static vxr_status start(vxr_stream *stream, vxr_ros_output *output)
{
    (void)stream;
    if (!vxr_map_has_moving(output->map))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "moving objects need a map that was made with the moving option on");
    return VXR_OK;
}

const vxr_writer_kind vxr_moving_marker_writer = {.start = start, .write = write_groups};
