/* What output.c shares with the writers of each kind of message. */
#ifndef VXR_IO_ROS_OUT_OUTPUT_H
#define VXR_IO_ROS_OUT_OUTPUT_H

#include <voxrig/map_blocks.h>

#include "base/costmap_column.h"
#include "layouts.h"

/* One call of vxr_ros_output_next. */
typedef struct vxr_turn {
    vxr_stream *stream;
    vxr_cdr *cdr;
    vxr_ros_want want;
    bool is_later;                /* the map has had frames or edits since the last turn */
    const vxr_block_list *edited; /* the still map's blocks that those changed */

    /* The moving obstacles, now and at the last turn, sorted by their blocks. */
    const vxr_voxels *moving, *moving_before;
} vxr_turn;

static inline bool vxr_obstacles_may_differ(const vxr_turn *turn)
{
    return turn->is_later && (turn->edited->whole || turn->edited->count || turn->moving->count ||
                              turn->moving_before->count);
}

static inline vxr_voxel vxr_block_of(vxr_voxel voxel)
{
    return (vxr_voxel){voxel.x >> 3, voxel.y >> 3, voxel.z >> 3};
}

typedef struct vxr_writer_kind {
    size_t state_bytes;
    bool needs_moving_voxels;
    bool tells_changes; /* if not, a message that is the same as the last is dropped */

    /* Both may be NULL. `finish` also follows a failed start. */
    vxr_status (*start)(vxr_stream *stream, vxr_ros_output *output);
    void (*finish)(vxr_ros_output *output);

    vxr_status (*write)(vxr_ros_output *output, const vxr_turn *turn);
} vxr_writer_kind;

extern const vxr_writer_kind vxr_octomap_writer, vxr_leaves_writer, vxr_grid_writer,
    vxr_slice_writer, vxr_mesh_marker_writer, vxr_moving_marker_writer;

struct vxr_ros_output {
    vxr_map *map;
    double voxel;
    vxr_ros_output_kind kind;
    const vxr_writer_kind *writer;
    void *state; /* the writer's */

    /* The options. The fields below stand for their pointers. */
    vxr_ros_output_options options;
    char *frame_id;
    vxr_costmap_options costmap;
    vxr_mesh_options mesh;
    float colour[4];
    vxr_band crop[3]; /* voxels along each axis */

    uint64_t moment; /* 0 if the next message must be made from nothing */
    vxr_voxels *moving;
    vxr_digest digest;
};

#endif
