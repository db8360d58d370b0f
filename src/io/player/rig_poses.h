/* The rig's own poses: a whole file, or lines of "time x y z qx qy qz qw" as a pipe brings them. */
#ifndef VXR_IO_RIG_RIG_POSES_H
#define VXR_IO_RIG_RIG_POSES_H

#include <stdatomic.h>

#include "io/formats/poses/poses.h"
#include "plan.h"

typedef struct vxr_rig_poses {
    vxr_poses all;
    const char *pipe_name; /* NULL unless `descriptor` is open */
    int descriptor;
} vxr_rig_poses;

/* Fills a zeroed struct, which needs closing even if this fails. */
vxr_status vxr_rig_poses_open(vxr_rig_poses *poses, const vxr_rig_plan *plan);
void vxr_rig_poses_close(vxr_rig_poses *poses);

vxr_status vxr_rig_poses_add_all(const vxr_rig_poses *poses, vxr_rig *rig);

/* Blocks until *stop is set. A FIFO's writer may go and come again. The listener hears of the first
 * line that is no pose. */
vxr_status vxr_rig_poses_follow(const vxr_rig_poses *poses, vxr_rig *rig, const atomic_bool *stop,
                                vxr_listener listener);

#endif
