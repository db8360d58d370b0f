/* What a rig.yaml says, checked but with nothing opened yet. */
#ifndef VXR_IO_RIG_PLAN_H
#define VXR_IO_RIG_PLAN_H

#include <voxrig/io/recording.h>
#include <voxrig/rig.h>

#include "fields.h"
#include "io/formats/files/files.h"
#include "io/source/kinds.h"

enum {
    VXR_MAX_RIG_ENTRIES = 1024,
    VXR_MAX_RIG_TOPICS = 64,
};

/* Zero means that an option was not given. */
#define VXR_OVERRIDE(value, given) ((value) = (given) != 0 ? (given) : (value))

/* The links point into the struct, so it is never copied. */
typedef struct vxr_filter_chain {
    int count;
    vxr_rig_filter links[VXR_MAX_RIG_FILTERS];
    vxr_median_options medians[VXR_MAX_RIG_FILTERS];
    vxr_depth_filter_options clean_ups[VXR_MAX_RIG_FILTERS];
} vxr_filter_chain;

vxr_field_reader vxr_field_chain;
void vxr_filter_chain_add_median(vxr_filter_chain *chain, int width, int height);
vxr_depth_filter_options *vxr_filter_chain_add_clean_up(vxr_filter_chain *chain);

/* Mountings (mounting.c) */

extern const char *const vxr_axes_words[];

/* A matrix, or a map with `position` and so on. */
vxr_status vxr_mounting_parse(const vxr_yaml *node, vxr_pose *mounting);

/* A file of either, or any pose file with one pose. */
vxr_status vxr_mounting_read(const char *path, vxr_pose *mounting,
                             const vxr_recording_options *options);

typedef enum vxr_rig_source {
    VXR_SOURCE_RECORDING,
    VXR_SOURCE_FOLDERS, /* of a stereo pair's images */
    VXR_SOURCE_FRAMES,  /* one stream or two, in files or pipes */
} vxr_rig_source;

/* One item under `cameras`. A bag's may stand for several cameras. */
typedef struct vxr_rig_entry {
    const vxr_yaml *node; /* NULL if there is no file */
    const char *name;     /* may be NULL */
    vxr_rig_source source;
    vxr_camera_setup setup;
    const vxr_yaml *path_nodes[2];
    bool follows_rig, is_fixed; /* the second by `static` in a rig.yaml */

    const vxr_yaml *calibration_node;
    char intrinsics[112]; /* as a calibration source */
    vxr_stereo_options matching;

    vxr_recording_options recording; /* its part about poses serves every source */
    const char *topics[VXR_MAX_RIG_TOPICS];
    double time_offset;

    char colour_intrinsics[112];
    bool has_colour_mounting;
    vxr_pose colour_mounting;

    bool is_mounted;
    vxr_pose mounting;
    vxr_filter_chain chain;
    vxr_ray_options rays;
    int queue, when_full;
} vxr_rig_entry;

typedef struct vxr_rig_plan {
    char *path, *folder;
    vxr_yaml *tree;
    vxr_paths files; /* the names in the tree, joined to the folder */
    const vxr_yaml *stdin_user;
    vxr_option_namer *namer; /* the caller's, for what overrides the file */

    vxr_map_options map;
    bool has_chosen_moving; /* either way */
    vxr_ray_options rays;
    vxr_rig_options rig;
    vxr_recording_options recording; /* what every camera starts with */
    const char *poses;
    const char *start_pose;
    const char *robot, *joints;
    double padding;
    bool has_live_poses, track, localise, level;
    int entry_count;
    vxr_rig_entry *entries;
} vxr_rig_plan;

/* Both fill a zeroed plan, which needs destroying even if they fail. The second borrows the
 * options' texts. */
vxr_status vxr_rig_plan_read(vxr_rig_plan *plan, const char *path);
vxr_status vxr_rig_plan_for_recording(vxr_rig_plan *plan, const char *path,
                                      const vxr_recording_options *options);
void vxr_rig_plan_destroy(vxr_rig_plan *plan);

/* Whether a path, or for "-" standard input, is a pipe or a device. */
bool vxr_is_pipe(const char *path);

#endif
