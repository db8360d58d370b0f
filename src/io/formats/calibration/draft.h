/* What the calibration files read so far say. Each format fills in the parts that it has, and
 * assemble.c makes one calibration of them. */
#ifndef VXR_IO_CALIBRATION_DRAFT_H
#define VXR_IO_CALIBRATION_DRAFT_H

#include <voxrig/io/calibration.h>

#include "io/formats/text/text.h"

typedef struct vxr_draft_camera {
    bool has_lens, has_mount, has_view;
    vxr_intrinsics lens;
    vxr_pose mount; /* the camera's pose in a frame that both cameras share */

    /* Its rectified image. */
    vxr_intrinsics view;
    vxr_pose to_view;   /* the rotation from the camera's frame to the view's */
    double position[2]; /* x and y in the views' frame */
} vxr_draft_camera;

typedef struct vxr_draft {
    vxr_calibration_options options;
    const char *format;
    vxr_draft_camera cameras[2];
    int width, height;     /* for cameras that have no size of their own */
    bool prefer_view;      /* images of one camera are nearly always rectified ones */
    bool is_for_raw_pairs; /* its maker's depth images have a lens that the file lacks */
    double depth_scale;
    int disparities;
    double baseline; /* of a rectified pair that is given as one camera; or 0 */
} vxr_draft;

/* Formats (plain.c and keyed.c). A reader is called if its test holds. */

bool vxr_is_middlebury(vxr_text *text);
bool vxr_is_kitti(vxr_text *text);
bool vxr_is_ost(vxr_text *text);

vxr_status vxr_draft_middlebury(vxr_draft *draft, vxr_text *text);
vxr_status vxr_draft_kitti(vxr_draft *draft, vxr_text *text);
vxr_status vxr_draft_ost(vxr_draft *draft, vxr_text *text);
vxr_status vxr_draft_matrix(vxr_draft *draft, vxr_text *text);
vxr_status vxr_draft_numbers(vxr_draft *draft, const char *numbers);

/* Keys and values in any notation (notations.c). *found says whether the text has any. */
vxr_status vxr_draft_keys(vxr_draft *draft, vxr_text *text, bool *found);

/* Parts (parts.c). Their messages name no file; the caller knows the line. */

/* Puts the text's line in front of a part's complaint. */
#define VXR_TRY_AT(text, call)                                                                     \
    do {                                                                                           \
        if ((call) != VXR_OK)                                                                      \
            return vxr_text_fail(text, "%s", vxr_message());                                       \
    } while (0)

/* The first camera that has no lens yet. */
vxr_status vxr_draft_next_camera(vxr_draft *draft, vxr_draft_camera **camera);

vxr_status vxr_set_size(vxr_intrinsics *lens, double width, double height);
vxr_status vxr_set_pinhole(vxr_intrinsics *lens, const double fx_fy_cx_cy[4]);

/* A 3x3 camera matrix, or the top left of a wider one. It may be stored by rows or by columns. */
vxr_status vxr_set_matrix(const vxr_draft *draft, vxr_intrinsics *lens, const double *matrix,
                          int columns);

/* ROS's R, or NULL for none, and P. A P of zeros means that there is no view. */
vxr_status vxr_set_view(const vxr_draft *draft, vxr_draft_camera *camera, const double rotation[9],
                        const double projection[12]);

/* `translation` may be NULL. */
vxr_status vxr_pose_from_parts(vxr_pose *pose, const double rotation[9],
                               const double translation[3]);

vxr_status vxr_pose_from_rotation_vector(vxr_pose *pose, const double rotation[3],
                                         const double translation[3]);

/* Places the two cameras, by the transform that takes points from the first to the second. */
void vxr_draft_relate(vxr_draft *draft, const vxr_pose *first_to_second);

/* The result (assemble.c). `name` stands for all the sources. */

vxr_status vxr_draft_assemble(const vxr_draft *draft, const char *name, bool needs_pair,
                              vxr_calibration *calibration);

#endif
