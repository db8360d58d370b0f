/* What the keys of a calibration's tree mean, whichever tool wrote them, and which camera each
 * belongs to. */
#ifndef VXR_IO_CALIBRATION_KEYS_H
#define VXR_IO_CALIBRATION_KEYS_H

#include "draft.h"
#include "io/formats/yaml/tree.h"

typedef enum vxr_part {
    /* The pinhole, in one of three forms. */
    VXR_PART_MATRIX = 0,
    VXR_PART_PINHOLE, /* [fx, fy, cx, cy] */
    VXR_PART_FX,
    VXR_PART_FY,
    VXR_PART_CX,
    VXR_PART_CY,

    /* The distortion, as a list or one by one in OpenCV's order. */
    VXR_PART_DISTORTION,
    VXR_PART_K1,
    VXR_PART_K2,
    VXR_PART_P1,
    VXR_PART_P2,
    VXR_PART_K3,
    VXR_PART_K4,
    VXR_PART_K5,
    VXR_PART_K6,

    /* From here on, a camera that lacks a part takes the file's. */
    VXR_PART_DISTORTION_MODEL,
    VXR_PART_CAMERA_MODEL,
    VXR_PART_IS_FISHEYE,
    VXR_PART_WIDTH,
    VXR_PART_HEIGHT,
    VXR_PART_SIZE,
    VXR_PART_DEPTH_SCALE,

    /* And from here on it does not. */
    VXR_PART_ROTATION, /* to the camera's view; or, beside a translation, to the second camera */
    VXR_PART_PROJECTION,
    VXR_PART_TRANSLATION,
    VXR_PART_MOUNT,           /* the camera's pose on the body */
    VXR_PART_FIRST_TO_SECOND, /* takes points from the first camera's frame to the second's */
    VXR_PART_SECOND_TO_FIRST,
    VXR_PART_BASELINE,
    VXR_PART_BASELINE_TIMES_FX,

    VXR_PART_UNKNOWN_DISTORTION, /* a key that looks like distortion, and is not understood */
    VXR_PARTS,
} vxr_part;

typedef struct vxr_section {
    const vxr_yaml *parts[VXR_PARTS]; /* NULL for those that it lacks */
} vxr_section;

typedef enum vxr_section_kind {
    VXR_SECTION_FILE = 0, /* keys that name no camera */
    VXR_SECTION_CAMERA_0,
    VXR_SECTION_CAMERA_1, /* also "left" */
    VXR_SECTION_CAMERA_2, /* also "right" */
    VXR_SECTION_DEPTH,
    VXR_SECTION_OTHER, /* a camera under any other name */
    VXR_SECTION_COLOUR,
    VXR_SECTIONS,
} vxr_section_kind;

vxr_status vxr_sections_gather(vxr_section sections[VXR_SECTIONS], const vxr_yaml *root);

/* The key that gives a section its pinhole, or NULL if it holds no camera. */
const vxr_yaml *vxr_section_lens(const vxr_section *section);

bool vxr_holds_nonzero(const vxr_yaml *node);

/* Whether a file with this key is a calibration of keys and values. */
bool vxr_key_marks_calibration(vxr_chars key);

/* Puts the node's line in front of a part's complaint. */
#define VXR_TRY_AT_NODE(node, call)                                                                \
    do {                                                                                           \
        if ((call) != VXR_OK)                                                                      \
            return vxr_yaml_fail(node, "%s%s%s", (node)->key ? (node)->key : "",                   \
                                 (node)->key ? ": " : "", vxr_message());                          \
    } while (0)

/* Reads the lens of `own`, with what `file` says of all its cameras; both may be one (lens.c). */
vxr_status vxr_draft_lens(const vxr_draft *draft, const vxr_section *own, const vxr_section *file,
                          vxr_intrinsics *lens);
vxr_status vxr_section_size(const vxr_section *section, vxr_intrinsics *lens);

/* Warns if the key holds anything but zeros. `node` may be NULL. */
void vxr_warn_left_out(const vxr_draft *draft, const vxr_yaml *node);

/* Reads one camera or a pair (structured.c). */
vxr_status vxr_draft_tree(vxr_draft *draft, const vxr_yaml *root);

/* Files with a calibration for each size of image (factory.c). *found says if the tree is one. */
vxr_status vxr_draft_factory(vxr_draft *draft, const vxr_yaml *root, bool *found);

#endif
