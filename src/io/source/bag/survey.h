/* What a first pass learns of a bag, and what follows from it. Nothing here grows with the bag's
 * length. */
#ifndef VXR_IO_BAG_SURVEY_H
#define VXR_IO_BAG_SURVEY_H

#include "io/source/source.h"
#include "messages.h"

/* The times of a series of messages, which need not come in order. */
typedef struct vxr_track {
    uint64_t count;
    double first, last;
    double lateness; /* the most that one lay behind an earlier one */
} vxr_track;

void vxr_track_add(vxr_track *track, double time);

/* After the part `seen` of a track `whole`, no message is still to come from before this time. */
double vxr_track_horizon(const vxr_track *whole, const vxr_track *seen);

/* Frames and transforms (transforms.c) */

/* All tf topics feed one tree. A pose topic stands apart until it is chosen. */
#define VXR_TF (-1)

static inline int vxr_origin_of(vxr_message_kind kind, int topic)
{
    return kind == VXR_MESSAGE_TF || kind == VXR_MESSAGE_STATIC_TF ? VXR_TF : topic;
}

/* Places a child frame in its parent. */
typedef struct vxr_edge {
    int origin; /* a pose topic, or VXR_TF */
    int parent, child;
    bool is_timed; /* not only from /tf_static */
    bool varies;
    vxr_pose value; /* the last */
    vxr_track track;
    uint64_t invalid; /* transforms that were no poses, and are not counted in the track */
} vxr_edge;

typedef struct vxr_tree {
    char **frames;
    size_t frame_count, frame_capacity;
    vxr_edge *edges;
    size_t edge_count, edge_capacity;
} vxr_tree;

void vxr_tree_destroy(vxr_tree *tree);

/* Both give -1 for what is not there. */
int vxr_tree_find_frame(const vxr_tree *tree, vxr_span name);
int vxr_tree_find_edge(const vxr_tree *tree, int origin, const vxr_transform *transform);

vxr_status vxr_tree_add_frame(vxr_tree *tree, vxr_span name, int *frame);
vxr_status vxr_tree_add(vxr_tree *tree, int origin, bool is_timed, const vxr_transform *transform);

typedef enum vxr_walk {
    VXR_WALK_ANY = 0,
    VXR_WALK_UP = 1,    /* only from children to parents */
    VXR_WALK_FIXED = 2, /* only over edges that never vary */
} vxr_walk;

/* Gives each frame, in `via`, the tf edge by which a walk from `start` reaches it, or -1, and
 * returns the furthest frame. `via` needs room for twice the frames. */
int vxr_tree_walk(const vxr_tree *tree, int start, unsigned rules, int *via);

/* Topics (survey.c) */

typedef struct vxr_surveyed {
    vxr_message_kind kind;
    uint64_t messages;
    bool usable;   /* a message gave depth, points, a camera or a scale */
    char *problem; /* or why the first did not */
    int frame;     /* in the tree, if it is usable */

    vxr_track track; /* frames */
    vxr_pixels shape;
    vxr_camera_info camera;
    bool camera_varies;
    double depth_scale;
    uint64_t damaged; /* tf or pose messages */
} vxr_surveyed;

typedef struct vxr_survey {
    const char *path;
    vxr_bag bag;
    vxr_surveyed *topics; /* one for each of the bag's */
    size_t topic_count, topic_capacity;
    vxr_tree tree;
} vxr_survey;

/* After a failure, the survey still needs destroying. It keeps `path`, and must stay where it is.
 */
vxr_status vxr_survey_run(vxr_survey *survey, const char *path,
                          const vxr_recording_options *options);
void vxr_survey_destroy(vxr_survey *survey);

/* The topic of this name, with or without its leading slash, or -1. */
int vxr_survey_find(const vxr_survey *survey, const char *name);

/* Names for a message, between commas. What does not fit becomes "...". */
typedef struct vxr_names {
    char text[600];
    int count;
    bool is_full;
} vxr_names;

void vxr_names_add(vxr_names *names, const char *name);

/* Sensors (sensors.c) */

/* Gives the source a sensor for every topic that could be mapped. A sensor's name is the very
 * pointer of its topic's. */
vxr_status vxr_survey_list_sensors(const vxr_survey *survey, vxr_source *source);
int vxr_survey_topic_of(const vxr_survey *survey, const vxr_sensor *sensor);

/* Narrows them to those that were asked for, or to the obvious ones. */
vxr_status vxr_survey_choose_sensors(const vxr_survey *survey, vxr_source *source);

/* From the CameraInfo topic that belongs to the sensor (camera_topics.c). */
vxr_status vxr_survey_intrinsics(const vxr_survey *survey, const vxr_recording_options *options,
                                 const vxr_sensor *sensor, vxr_intrinsics *intrinsics);

#endif
