/* Joining and leaving. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "rig/rig.h"

static vxr_status read_limits(vxr_rig_camera *camera, const vxr_rig_camera_options *options)
{
    if (options->queue < 0 || options->queue > VXR_MAX_RIG_QUEUE)
        return vxr_fail(VXR_ERROR_ARGUMENT, "queue is %d; give 1 to %d frames", options->queue,
                        VXR_MAX_RIG_QUEUE);
    if (options->held < 0 || options->held > VXR_MAX_RIG_QUEUE)
        return vxr_fail(VXR_ERROR_ARGUMENT, "held is %d; give 1 to %d buffers", options->held,
                        VXR_MAX_RIG_QUEUE);
    if (options->when_full != VXR_FULL_BLOCK && options->when_full != VXR_FULL_DROP_OLDEST)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "when_full is %d; it is VXR_FULL_BLOCK or VXR_FULL_DROP_OLDEST",
                        (int)options->when_full);
    camera->queue_limit = options->queue ? options->queue : 4;
    camera->lent_limit = options->held ? options->held : 1;
    camera->drops = options->when_full == VXR_FULL_DROP_OLDEST && !camera->rig->options.replay;
    return VXR_OK;
}

static vxr_status mount(vxr_rig_camera *camera, const vxr_rig_camera_options *options)
{
    camera->is_static = options->is_static;
    camera->mounting = options->mounting ? *options->mounting : vxr_pose_identity();
    VXR_TRY(vxr_blame("the mounting", vxr_pose_check(&camera->mounting)));
    if (camera->stages.rectifier)
        camera->mounting = vxr_pose_compose(
            &camera->mounting, &vxr_rectifier_geometry(camera->stages.rectifier)->to_left);
    return VXR_OK;
}

static vxr_status make_ring(vxr_rig_camera *camera)
{
    const int count = camera->lent_limit + camera->queue_limit + VXR_LANES;
    camera->slots = vxr_alloc((size_t)count, sizeof *camera->slots, "a camera's ring");
    if (!camera->slots)
        return VXR_ERROR_MEMORY;
    camera->slot_count = count;
    for (vxr_slot *slot = camera->slots; slot < camera->slots + count; slot++) {
        slot->camera = camera;
        for (int view = 0; view < camera->stages.view_count; view++) {
            const vxr_pixels *shape = &camera->stages.views[view];
            VXR_TRY(vxr_image_create(&slot->buffer.images[view], camera->rig->device, shape->width,
                                     shape->height, shape->format,
                                     VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED,
                                                 .name = camera->name)));
        }
    }
    return VXR_OK;
}

static vxr_status build(vxr_rig_camera *camera, const vxr_rig_camera_options *options)
{
    pthread_cond_init(&camera->has_room, NULL);
    TAILQ_INIT(&camera->queue);
    camera->horizon = -INFINITY;
    camera->tap = options->tap;
    camera->tap_data = options->tap_data;
    VXR_TRY(VXR_READ_OPTIONS(&camera->rays, options->rays));
    camera->rays.struct_size = sizeof camera->rays;
    VXR_TRY(read_limits(camera, options));
    VXR_TRY(vxr_stages_create(&camera->stages, camera->rig->device, options));
    VXR_TRY(mount(camera, options));
    VXR_TRY(make_ring(camera));
    return vxr_stages_rehearse(&camera->stages, camera->slots[0].buffer.images);
}

void vxr_rig_camera_free(vxr_rig_camera *camera)
{
    for (int i = 0; i < camera->slot_count; i++)
        for (int view = 0; view < camera->stages.view_count; view++)
            vxr_image_release(&camera->slots[i].buffer.images[view]);
    vxr_free(camera->slots);
    vxr_stages_destroy(&camera->stages);
    pthread_cond_destroy(&camera->has_room);
    vxr_free(camera);
}

vxr_status vxr_rig_join(vxr_rig_camera **camera, vxr_rig *rig,
                        const vxr_rig_camera_options *options)
{
    VXR_REQUIRE_EMPTY(camera);
    VXR_REQUIRE(rig);
    vxr_rig_camera_options chosen;
    VXR_TRY(vxr_blame(__func__, VXR_READ_OPTIONS(&chosen, options)));
    vxr_rig_camera *made = vxr_alloc(1, sizeof *made, "a rig's camera");
    if (!made)
        return VXR_ERROR_MEMORY;
    made->rig = rig;
    made->number = rig->joined++;
    if (chosen.name)
        snprintf(made->name, sizeof made->name, "%s", chosen.name);
    else
        snprintf(made->name, sizeof made->name, "camera %" PRIu64, made->number);

    const vxr_status status = vxr_blame(made->name, build(made, &chosen));
    if (status) {
        vxr_rig_camera_free(made);
        return status;
    }
    vxr_rig_lock(rig);
    TAILQ_INSERT_TAIL(&rig->cameras, made, turn);
    vxr_rig_unlock(rig);
    *camera = made;
    return VXR_OK;
}

static bool is_aboard(const vxr_rig *rig, uint64_t number)
{
    const vxr_rig_camera *camera;
    TAILQ_FOREACH (camera, &rig->cameras, turn)
        if (camera->number == number)
            return true;
    return rig->being_freed == number + 1;
}

vxr_status vxr_rig_leave(vxr_rig_camera **camera)
{
    if (!camera || !*camera)
        return VXR_OK;
    vxr_rig *rig = (*camera)->rig;
    const uint64_t number = (*camera)->number;
    VXR_TRY(vxr_blame(__func__, vxr_rig_may_wait(rig)));
    vxr_rig_lock(rig);
    (*camera)->is_leaving = true;
    (*camera)->horizon = INFINITY;
    *camera = NULL;
    vxr_rig_wake(rig);
    while (!rig->options.replay && is_aboard(rig, number))
        pthread_cond_wait(&rig->progress, &rig->lock);
    vxr_rig_unlock(rig);
    return VXR_OK;
}
