#include "robot_view.h"

#include "io/formats/urdf/joint_file.h"

vxr_status vxr_jointed_robot_start(vxr_jointed_robot *body, const vxr_joint_log_options *options,
                                   const char *file)
{
    body->anchor = vxr_robot_describe(body->robot)->root;
    if (options->link)
        VXR_TRY(vxr_robot_find_link(body->robot, options->link, &body->anchor));
    const vxr_status status = vxr_joint_log_create(&body->joints, body->robot, options);
    if (status == VXR_ERROR_ARGUMENT && !file)
        return VXR_OK; /* tf may still pose it */
    VXR_TRY(status);
    return file ? vxr_joint_file_read(file, body->joints) : VXR_OK;
}

void vxr_jointed_robot_destroy(vxr_jointed_robot *body)
{
    vxr_free(body->link_frames);
    vxr_joint_log_destroy(&body->joints);
    vxr_robot_destroy(&body->robot);
}

static int frame_of(const vxr_jointed_robot *body, int link)
{
    return body->link_frames ? body->link_frames[link] : link;
}

vxr_status vxr_robot_view_join(vxr_robot_view *view, const vxr_jointed_robot *body,
                               vxr_tf_buffer *tf, vxr_chars frame, bool prefers_joints)
{
    const vxr_robot_info *info = vxr_robot_describe(body->robot);
    view->tf = NULL;
    VXR_TRY(vxr_tf_frame(tf, frame, &view->frame));
    const int root = vxr_tf_root(tf, view->frame);
    view->has_all_links = !prefers_joints;
    for (int i = 0; i < info->link_count; i++)
        view->has_all_links &= !info->has_shapes[i] || vxr_tf_root(tf, frame_of(body, i)) == root;
    if (!view->has_all_links && vxr_tf_root(tf, frame_of(body, body->anchor)) != root)
        return VXR_OK;
    vxr_free(view->links);
    if (!(view->links =
              vxr_alloc((size_t)info->link_count, sizeof *view->links, "a robot's links")))
        return VXR_ERROR_MEMORY;
    view->tf = tf;
    return VXR_OK;
}

vxr_tf_outcome vxr_robot_view_find(const vxr_robot_view *view, const vxr_jointed_robot *body,
                                   vxr_tf_moment moment, const char **lacking)
{
    const vxr_robot_info *info = vxr_robot_describe(body->robot);
    vxr_tf_outcome outcome = VXR_TF_FOUND;
    if (!view->has_all_links)
        outcome =
            (vxr_tf_outcome)vxr_joint_log_find(body->joints, moment.time, view->links, lacking);
    moment.time -= view->time_offset;
    for (int i = 0; i < info->link_count && outcome == VXR_TF_FOUND; i++) {
        const int from = view->has_all_links ? i : body->anchor;
        if (view->has_all_links)
            view->links[i] = vxr_pose_identity();
        if (info->has_shapes[i])
            outcome =
                vxr_tf_carry(view->tf, frame_of(body, from), view->frame, moment, &view->links[i])
                    .outcome;
        if (outcome != VXR_TF_FOUND)
            *lacking = info->link_names[from];
    }
    return outcome;
}
