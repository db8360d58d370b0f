/* An output's options, and what has happened to its map since its last message. */
#include "output.h"

#include <stdlib.h>
#include <string.h>

#include <voxrig/map_moving.h>

#include "base/snapshot.h"

static const vxr_writer_kind *const writers[] = {
    [VXR_ROS_OCTOMAP_BINARY] = &vxr_octomap_writer,
    [VXR_ROS_OCTOMAP_FULL] = &vxr_octomap_writer,
    [VXR_ROS_PLANNING_SCENE] = &vxr_octomap_writer,
    [VXR_ROS_OCCUPIED_CENTRES] = &vxr_leaves_writer,
    [VXR_ROS_OCCUPIED_CUBES] = &vxr_leaves_writer,
    [VXR_ROS_FREE_CUBES] = &vxr_leaves_writer,
    [VXR_ROS_GRID] = &vxr_grid_writer,
    [VXR_ROS_DISTANCE_SLICE] = &vxr_slice_writer,
    [VXR_ROS_MESH] = &vxr_mesh_marker_writer,
    [VXR_ROS_MOVING_OBJECTS] = &vxr_moving_marker_writer,
};

static vxr_status read_crop(vxr_ros_output *output, const vxr_box *box)
{
    const double nudge = 1e-6; /* so that a voxel that only touches the box is left out */
    for (int axis = 0; axis < 3; axis++) {
        const double low = box ? box->low[axis] : -INFINITY,
                     high = box ? box->high[axis] : INFINITY;
        if (!(low < high))
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "along %c the crop goes from %g to %g m, but must rise", 'x' + axis,
                            low, high);
        output->crop[axis] = (vxr_band){vxr_layer_in_range(floor(low / output->voxel + nudge)),
                                        vxr_layer_in_range(floor(high / output->voxel - nudge))};
    }
    return VXR_OK;
}

static vxr_status read_options(vxr_ros_output *output, const vxr_ros_output_options *given)
{
    static const float blue[4] = {0, 0, 1, 1}, green[4] = {0, 1, 0, 1};
    vxr_ros_output_options *options = &output->options;
    VXR_TRY(VXR_READ_OPTIONS(options, given));
    VXR_TRY(VXR_READ_OPTIONS(&output->costmap, options->costmap));
    VXR_TRY(VXR_READ_OPTIONS(&output->mesh, options->mesh));
    VXR_TRY(read_crop(output, options->crop));
    if (!(output->frame_id = vxr_strdup(options->map_frame ? options->map_frame : "map")))
        return VXR_ERROR_MEMORY;
    const float *usual = output->kind == VXR_ROS_FREE_CUBES ? green : blue;
    memcpy(output->colour, options->color ? options->color : usual, sizeof output->colour);
    output->costmap.struct_size = sizeof output->costmap;
    output->mesh.struct_size = sizeof output->mesh;

    options->map_frame = NULL;
    options->crop = NULL;
    options->costmap = NULL;
    options->color = NULL;
    options->mesh = NULL;
    return VXR_OK;
}

static vxr_status start(vxr_ros_output *output, vxr_stream *stream,
                        const vxr_ros_output_options *options)
{
    vxr_block_list *blocks = NULL;
    VXR_TRY(vxr_map_list_blocks(stream, output->map, NULL, &blocks));
    output->voxel = blocks->voxel;
    vxr_block_list_destroy(&blocks);
    VXR_TRY(read_options(output, options));
    VXR_TRY(vxr_voxels_create(&output->moving, 0));
    if (!(output->state = vxr_alloc(1, output->writer->state_bytes, "a ROS output")))
        return VXR_ERROR_MEMORY;
    return output->writer->start ? output->writer->start(stream, output) : VXR_OK;
}

vxr_status vxr_ros_output_create(vxr_ros_output **output, vxr_stream *stream, vxr_map *map,
                                 vxr_ros_output_kind kind, const vxr_ros_output_options *options)
{
    VXR_REQUIRE_EMPTY(output);
    VXR_REQUIRE(map);
    if (kind < VXR_ROS_OCTOMAP_BINARY || kind > VXR_ROS_MOVING_OBJECTS)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: kind is %d, which is no vxr_ros_output_kind",
                        __func__, (int)kind);
    if (!(*output = vxr_alloc(1, sizeof **output, "a ROS output")))
        return VXR_ERROR_MEMORY;
    **output = (vxr_ros_output){map, .kind = kind, .writer = writers[kind]};
    const vxr_status status = start(*output, stream, options);
    if (status)
        vxr_ros_output_destroy(output);
    return status;
}

void vxr_ros_output_destroy(vxr_ros_output **output)
{
    if (!output || !*output)
        return;
    vxr_ros_output *self = *output;
    if (self->state && self->writer->finish)
        self->writer->finish(self);
    vxr_voxels_destroy(&self->moving);
    vxr_free(self->frame_id);
    vxr_free(self->state);
    vxr_free(self);
    *output = NULL;
}

static int block_order(const void *first, const void *second)
{
    const vxr_voxel a = vxr_block_of(*(const vxr_voxel *)first),
                    b = vxr_block_of(*(const vxr_voxel *)second);
    return vxr_compare_places(&a, &b);
}

static void drop_if_repeated(vxr_ros_output *output, const vxr_turn *turn)
{
    if (output->writer->tells_changes || !turn->cdr->packet->size)
        return;
    const vxr_digest digest = vxr_cdr_digest(turn->cdr);
    if (turn->want != VXR_ROS_WHOLE && memcmp(&digest, &output->digest, sizeof digest) == 0)
        turn->cdr->packet->size = 0;
    output->digest = digest;
}

/* If it makes *moving, that is newer than the output's own. */
static vxr_status take_turn(vxr_ros_output *output, vxr_turn *turn, vxr_voxels **moving)
{
    turn->is_later = turn->edited->moment != output->moment;
    turn->moving = turn->moving_before = output->moving;
    if (turn->is_later && output->writer->needs_moving_voxels && vxr_map_has_moving(output->map)) {
        VXR_TRY(vxr_map_moving_voxels(turn->stream, output->map, moving));
        qsort((*moving)->voxels, (*moving)->count, sizeof(vxr_voxel), block_order);
        turn->moving = *moving;
    }
    VXR_TRY(output->writer->write(output, turn));
    drop_if_repeated(output, turn);
    return turn->cdr->status;
}

vxr_status vxr_ros_output_next(vxr_stream *stream, vxr_ros_output *output, vxr_ros_want want,
                               double time, vxr_ros_packet *packet)
{
    VXR_REQUIRE(output);
    VXR_REQUIRE(packet);
    vxr_cdr cdr = vxr_cdr_for(packet, time, output->frame_id);
    VXR_TRY(cdr.status);
    if ((unsigned)want > VXR_ROS_WHOLE)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: want is %d, which is no vxr_ros_want", __func__,
                        (int)want);
    vxr_block_list *edited = NULL;
    vxr_voxels *moving = NULL;
    vxr_status status = vxr_map_list_changes(stream, output->map, NULL, output->moment, &edited);
    if (!status) {
        vxr_turn turn = {stream, &cdr, output->moment ? want : VXR_ROS_WHOLE, .edited = edited};
        status = take_turn(output, &turn, &moving);
    }
    output->moment = status ? 0 : edited->moment;
    if (moving) {
        vxr_voxels_destroy(&output->moving);
        output->moving = moving;
    }
    vxr_block_list_destroy(&edited);
    return vxr_cdr_finish(&cdr, status);
}
