/* What a first pass learns of a bag, and what follows from it. Nothing here grows with the bag's
 * length, so a live input keeps one too, of all that it has heard. */
#ifndef VXR_IO_BAG_SURVEY_H
#define VXR_IO_BAG_SURVEY_H

#include "bag.h"
#include "base/option_names.h"
#include "depth_units.h"
#include "io/source/source.h"
#include "tf_survey.h"

/* Topics (survey.c) */

typedef struct vxr_surveyed vxr_surveyed;

struct vxr_surveyed {
    const char *name;
    vxr_message_kind kind;
    bool usable;     /* a message gave depth, points, a camera or extrinsics */
    bool is_picture; /* and not depth; looked into only where pictures are wanted */
    bool has_had_points;
    uint64_t messages;
    char *problem;       /* why it is not usable */
    vxr_frame_id *frame; /* if it is usable or a picture, and has a header */

    /* Readings. */
    vxr_stamps stamps;
    vxr_clock_record clock;
    double first_received, last_received;
    vxr_pixels shape;
    double sweep;     /* the most seconds from a stamp to its points; 0 if they have no times */
    double sweep_end; /* the most that they lie after it */
    const char *unused_time; /* a field of the points */
    vxr_surveyed *partner;   /* a sensor's; see partners.h */
    int partner_number;      /* if it is one; else -1 */
    int sensor;              /* which of the source's it is, once they are chosen; else -1 */
    int refusals;            /* of whole images, as not depth */

    /* Cameras. */
    bool camera_varies;
    vxr_camera_info camera;
    vxr_pose extrinsics;
    vxr_depth_units units; /* images may state them too */

    /* Poses. */
    vxr_tf_space *space;
    uint64_t damaged;

    vxr_surveyed *next_of_name, *next_of_folder, *next_of_frame;
};

typedef struct vxr_topic_group {
    vxr_keyed name;
    vxr_surveyed *first;
} vxr_topic_group;

typedef struct vxr_survey {
    const char *path;
    bool wants_colour, is_live;
    vxr_bag bag;          /* unless it is live */
    vxr_surveyed *topics; /* one for each of the bag's */
    size_t topic_count, topic_capacity;
    /* Groups. Names and folders are without their leading slashes. */
    vxr_key_table by_name;   /* all topics */
    vxr_key_table by_folder; /* what describes images, by the folder that they describe */
    vxr_key_table by_frame;  /* CameraInfo */
    vxr_tf_survey tf;
} vxr_survey;

/* After a failure, the survey still needs destroying. It keeps `path`, and must stay where it is.
 */
vxr_status vxr_survey_run(vxr_survey *survey, const char *path,
                          const vxr_recording_options *options);
void vxr_survey_destroy(vxr_survey *survey);

/* The steps of a survey, for messages that come from no bag. It starts as zeros, and keeps `name`.
 * It must be concluded before it is asked anything, and may then go on. */
vxr_status vxr_survey_add_topic(vxr_survey *survey, const char *name, vxr_message_kind kind);
vxr_status vxr_survey_note(vxr_survey *survey, vxr_surveyed *topic, const vxr_ros_message *message);
vxr_status vxr_survey_conclude(vxr_survey *survey);

/* Learns the shape of a topic's images, or its camera, afresh. A message that does not show them
 * changes nothing. */
vxr_status vxr_survey_probe_again(vxr_survey *survey, vxr_surveyed *topic,
                                  const vxr_ros_message *message);

/* The topic of this name, with or without its leading slash, or NULL. */
vxr_surveyed *vxr_survey_find(const vxr_survey *survey, const char *name);

/* A sensor's name is the very pointer of its topic's. */
vxr_surveyed *vxr_survey_topic_of(const vxr_survey *survey, const vxr_sensor *sensor);

static inline const char *vxr_without_slash(const char *name)
{
    return name + (*name == '/');
}

/* Names for a message, between commas. What does not fit becomes "...". */
typedef struct vxr_names {
    char text[600];
    int count;
    bool is_full;
} vxr_names;

void vxr_names_add(vxr_names *names, const char *name);

/* Sensors (sensors.c) */

/* Infrared, thermal and confidence images have depth's formats too, and a flat scan is often
 * cut from a cloud. */
typedef enum vxr_rank {
    VXR_RANK_NOT_DEPTH,
    VXR_RANK_FLAT_SCAN,
    VXR_RANK_STEREO,
    VXR_RANK_OTHER_IMAGES,
    VXR_RANK_POINTS,
    VXR_RANK_DEPTH,
} vxr_rank;

/* How likely a topic of readings is to be the one to map. */
vxr_rank vxr_rank_of(const vxr_surveyed *topic);

/* Of a name that says "depth": the length up to that part, and whether the depth has been carried
 * into another camera's view. */
size_t vxr_camera_prefix(const char *name);
bool vxr_is_registered(const char *name);

/* Whether a topic could be mapped, and as what. */
bool vxr_is_sensor(const vxr_survey *survey, const vxr_surveyed *topic);
vxr_sensor vxr_sensor_of(const vxr_survey *survey, const vxr_surveyed *topic);

/* Gives the source a sensor for every topic that could be mapped. */
vxr_status vxr_survey_list_sensors(const vxr_survey *survey, vxr_source *source);

/* Narrows them to those that were asked for, or to the obvious ones. */
vxr_status vxr_survey_choose_sensors(vxr_survey *survey, vxr_source *source);

/* Cameras (camera_topics.c) */

bool vxr_describes_images(const vxr_surveyed *topic);

/* The folder of topics that a CameraInfo, a unit of depth or extrinsics describe. */
vxr_chars vxr_described_folder(const vxr_surveyed *topic);

/* The count of leading parts that two topics' names share. */
int vxr_shared_parts(const char *a, const char *b);

/* The CameraInfo beside some images, or else one with their frame; and their extrinsics. NULL where
 * there are none. */
const vxr_surveyed *vxr_survey_related_info(const vxr_survey *survey, const vxr_surveyed *images);
const vxr_surveyed *vxr_survey_extrinsics(const vxr_survey *survey, const vxr_surveyed *images);

/* From the CameraInfo topic that belongs to the sensor. */
vxr_status vxr_survey_intrinsics(const vxr_survey *survey, const vxr_recording_options *options,
                                 const vxr_sensor *sensor, vxr_intrinsics *intrinsics);

/* The units that the bag states for a topic of images; they may be none. */
const vxr_depth_units *vxr_survey_depth_units(const vxr_survey *survey, const vxr_surveyed *images);

#endif
