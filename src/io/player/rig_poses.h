/* The rig's own poses: a whole file, or lines of "time x y z qx qy qz qw" as a pipe brings them. */
#ifndef VXR_IO_RIG_RIG_POSES_H
#define VXR_IO_RIG_RIG_POSES_H

#include "io/formats/poses/poses.h"
#include "line_pipe.h"
#include "plan.h"

typedef struct vxr_rig_poses {
    vxr_poses all;
    vxr_line_pipe pipe;
} vxr_rig_poses;

/* Fills a zeroed struct, which needs closing even if this fails. */
vxr_status vxr_rig_poses_open(vxr_rig_poses *poses, const vxr_rig_plan *plan);
void vxr_rig_poses_close(vxr_rig_poses *poses);

vxr_status vxr_rig_poses_add_all(const vxr_rig_poses *poses, vxr_rig *rig);

/* Its pipe, which may not be open, set to feed this rig. */
vxr_line_pipe *vxr_rig_poses_pipe(vxr_rig_poses *poses, vxr_rig *rig);

#endif
