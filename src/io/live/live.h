/* A live input. A sensor's message goes
 *
 *     intake -> its topic's line -> release -> the mapper's line -> the rig
 *
 * The callers' threads take it as far as the mapper's line. They decide everything by the `now`
 * that they are given, and decode only the first messages of a topic. The mapper's thread does the
 * rest. All that has been heard goes into a survey like a bag's, and a *review*, a few times a
 * second, chooses the sensors and finds their routes in that by a bag's rules.
 *
 * One lock guards everything here, unless a comment says otherwise. */
#ifndef VXR_IO_LIVE_LIVE_H
#define VXR_IO_LIVE_LIVE_H

#include <sys/queue.h>

#include "base/threads.h"
#include "io/player/late_check.h"
#include "io/player/robot_view.h"
#include "io/player/trail.h"
#include "io/source/bag/frame_plan.h"
#include "io/source/bag/partners.h"
#include "pace.h"
#include "settings.h"

/* Of the topics that may be of use. */
#define VXR_MAX_LIVE_TOPICS 1024

/* Seconds. A longer step back in a series of stamps is a jump of its clock. */
#define VXR_LEAST_JUMP 0.1

/* Seconds of tf and of joints that are kept. */
#define VXR_LIVE_HISTORY 30

/* A message that waits. It is freed when its last user lets go. */
typedef struct vxr_held {
    TAILQ_ENTRY(vxr_held) line;
    int users;
    vxr_ros_message message;
    vxr_frame_id *frame;
    double time;
    int run;         /* of the clock; frames are in order by this, and then by time */
    double taken_at; /* by vxr_now */
    char bytes[];
} vxr_held;

typedef TAILQ_HEAD(vxr_held_line, vxr_held) vxr_held_line;

/* Topics */

/* The topics that a survey has no kind for. */
typedef enum vxr_extra_kind {
    VXR_EXTRA_NONE = 0,
    VXR_EXTRA_CLOCK,
    VXR_EXTRA_JOINTS,
    VXR_EXTRA_ROBOT,
    VXR_EXTRA_PATH,
} vxr_extra_kind;

/* Each is told when it first happens, and again only after a long time without it. */
typedef enum vxr_trouble {
    VXR_TROUBLE_DAMAGE,
    VXR_TROUBLE_SETUP,
    VXR_TROUBLE_EARLY, /* before the first pose, as a sensor's first frames often are */
    VXR_TROUBLE_POSE,
    VXR_TROUBLE_COLOUR,
    VXR_TROUBLE_LOSS,
    VXR_TROUBLE_LOAD,
    VXR_TROUBLE_SILENCE,
    VXR_TROUBLE_RIG,
    VXR_TROUBLES,
} vxr_trouble;

typedef struct vxr_live_sensor vxr_live_sensor;

typedef struct vxr_live_topic {
    vxr_keyed key; /* its name, a NUL and its type; numbered as in the survey */
    const char *name;
    vxr_surveyed *surveyed;
    vxr_extra_kind extra;
    vxr_encoding encoding;
    int position; /* among the topics that the options name, or -1 */
    bool is_offered, is_wanted, is_chosen, is_in_use;
    double wanted_at, first_heard, last_heard; /* the first two are +Inf until then */

    /* Readings and pictures. */
    vxr_held_line line;   /* by run and time */
    double time;          /* of the latest */
    bool began_unstamped; /* no frame so far had a stamp, or /clock to go by */
    int run;
    double jumped_at, jump_middle; /* when its time last went back, and half way down that jump */
    vxr_pace pace;
    const vxr_frame_id *last_frame; /* that a message named */
    double shared_at;  /* when that last changed, as it does if sensors share the topic */
    uint64_t form;     /* tells raw images of different sizes or encodings apart */
    bool is_misshapen; /* the mapper has found that of a compressed one */
    uint64_t transport_lost;
    vxr_live_sensor *sensor; /* once it has been chosen */

    vxr_ros_sensor_stats counts;
    double troubled_at[VXR_TROUBLES];
} vxr_live_topic;

/* Sensors */

/* A robot. It never changes, but for its joints' log, and is freed with its last user. */
typedef struct vxr_live_body {
    int users;
    vxr_jointed_robot jointed;
} vxr_live_body;

/* All that a sensor's camera in the rig is made from. It never changes once it has had a frame, and
 * is freed with its last user. */
typedef struct vxr_live_setup {
    int users;
    vxr_sensor sensor;
    vxr_partner_geometry geometry;
    vxr_ray_options rays;
    vxr_pose mounting;
    bool is_on_body; /* by tf, which gave the mounting; a rebuild needs that */
    bool stands_still;
} vxr_live_setup;

struct vxr_live_sensor {
    vxr_live_topic *topic, *partner;
    vxr_live_setup *setup;        /* NULL while it needs one */
    const vxr_surveyed *infos[2]; /* that calibrate it and its partner, where that is clear */
    bool is_routed, is_silent;
    char obstacle[1024]; /* why it lacks a setup or a route */

    const char *pose_topic; /* that it was routed by; kept, whatever other topics come */
    vxr_sensor_poses poses;
    vxr_sensor_stream stream;
    vxr_robot_view view;
    uint64_t seen; /* frames from `start` on */

    /* The mapper's own. */
    vxr_live_setup *joined;
    vxr_rig_camera *camera;
    bool owes_failure; /* the camera will report one that has been counted */
    vxr_frame_check *check;
    vxr_late_check late_check;
    vxr_pending decoded;
    vxr_trail trail; /* has a lock of its own */
};

/* The frame that poses are in. */
typedef struct vxr_live_world {
    const vxr_frame_id *frame; /* NULL until a sensor has a route */
    vxr_live_sensor *founder;
    bool stands_still;   /* since nothing moves the founder */
    bool is_provisional; /* nobody named it, and its name is no world's; tf may yet show a better
                            one */
    const vxr_frame_id *body; /* that a path moves */
    int number;               /* counts the worlds that were given up */
    char map_frame[256];
} vxr_live_world;

/* The mapper */

/* A frame, or else something to do between two frames, for a caller who waits. */
typedef struct vxr_live_job {
    TAILQ_ENTRY(vxr_live_job) line;
    vxr_live_sensor *sensor;
    vxr_live_setup *setup;
    vxr_live_body *body;
    vxr_held *frame, *picture;
    double queued_at;
    vxr_live_world world;
    const vxr_frame_id *sensor_frame;

    vxr_reading_plan plan;
    vxr_pose pose, colour_pose; /* of what carries the setup's mounting */
    bool has_colour_pose, has_links, has_colour;
    double colour_delay;

    struct vxr_live_errand *request;
    vxr_pose links[];
} vxr_live_job;

typedef TAILQ_HEAD(vxr_live_jobs, vxr_live_job) vxr_live_jobs;

typedef struct vxr_live_mapper {
    vxr_live_jobs line;
    pthread_cond_t has_work, has_answered;
    pthread_t thread;
    bool is_started;
    double counted_at, too_slow_at;
    size_t counted_jobs; /* in its line then */
    char fault[1024];    /* of the device */

    /* Its thread's own. */
    vxr_stream *stream;
    vxr_rig *rig; /* made for the first frame; changes only under the rebuilder's rig_lock */
    vxr_live_body *body;
    int world_number;
    vxr_live_job *in_rig;
    vxr_rig_stats counted;
    vxr_tracked tracked; /* the rig's thread fills it */
    bool is_tracked;
} vxr_live_mapper;

typedef struct vxr_live_rebuilder {
    vxr_live_topic *topic;
    vxr_held *path;            /* the latest that it has not looked at */
    uint64_t taken, looked_at; /* counts of paths */
    bool is_started;
    pthread_cond_t news;
    pthread_t thread;
    pthread_mutex_t rig_lock; /* taken before the input's */

    /* Where the map has the body, thinned as a trail is. */
    vxr_timed_pose poses[VXR_TRAIL_POSES];
    size_t count;
    uint64_t seen;
    int halvings;
} vxr_live_rebuilder;

struct vxr_ros_input {
    /* These never change. */
    vxr_live_settings settings;
    vxr_device *device;
    vxr_map *map;
    double voxel;
    vxr_listener once; /* the user's, but for what it has heard before; needs the lock */
    pthread_mutex_t save_lock;

    pthread_mutex_t lock;
    bool is_closing;
    bool is_finishing;  /* nothing waits */
    bool ignores_turns; /* no frame waits for another sensor's */
    bool has_old_map;   /* it was loaded, so its frame is not ours to guess */

    /* `now` follows the callers', but never goes back. */
    double now, given_now, started_at, next_review;
    bool has_clock; /* /clock has been heard */
    double clock, clock_heard_at, clock_moved_at;
    double pose_time; /* the stamp of the latest pose of a body; 0 until there is one */
    double poses_jumped_at;
    int run;
    double run_began_at;
    double first_time; /* of any sensor's frames; NaN until there is one */

    vxr_key_table topics;
    vxr_survey survey;
    vxr_tf_space *tf_space;
    vxr_tf_tree tree;
    vxr_tf_buffer *tf;
    vxr_live_world world;
    vxr_live_body *body;
    char *description; /* that it was made from */
    vxr_live_sensor *sensors[VXR_MAX_LIVE_TOPICS];
    double lidar_range; /* once it has been chosen */

    vxr_key_table told;
    vxr_ros_input_stats counts;
    vxr_live_mapper mapper;
    vxr_live_rebuilder rebuilder;
};

static inline vxr_live_topic *vxr_live_topic_at(const vxr_ros_input *input, size_t number)
{
    return input->topics.records[number];
}

static inline vxr_live_topic *vxr_live_topic_of(const vxr_ros_input *input,
                                                const vxr_surveyed *surveyed)
{
    return surveyed ? vxr_live_topic_at(input, (size_t)(surveyed - input->survey.topics)) : NULL;
}

static inline const vxr_recording_options *vxr_live_options(const vxr_ros_input *input)
{
    return &input->settings.source.options;
}

#define VXR_LIVE_OPTION(input, field) VXR_OPTION(vxr_live_options(input)->namer, field)
#define VXR_LIVE_OPTION_SET(input, field, value)                                                   \
    VXR_OPTION_SET(vxr_live_options(input)->namer, field, value)

/* Which topics to hear (topics.c) */

vxr_status vxr_live_offer(vxr_ros_input *input, const char *name, const char *type, int *number);
void vxr_live_update_wants(vxr_ros_input *input);

/* Seconds from a topic's first message until the input has seen enough to use it. */
double vxr_live_settling_time(const vxr_ros_input *input);
bool vxr_live_is_settled(const vxr_ros_input *input, const vxr_live_topic *topic);

/* Whether two topics of depth are one camera's, and the second is carried into its colour's view.
 */
bool vxr_live_is_registered_copy(const vxr_live_topic *plain, const vxr_live_topic *copy);

/* Which of them are sensors (choice.c) */

vxr_status vxr_live_choose(vxr_ros_input *input);

/* Of two frames with one time, whether the first topic's goes first. */
bool vxr_live_goes_first(const vxr_live_topic *topic, const vxr_live_topic *other);

/* Messages (intake.c, transforms.c, body.c) */

vxr_status vxr_live_take(vxr_ros_input *input, vxr_live_topic *topic, vxr_chars bytes);
void vxr_held_release(vxr_ros_input *input, vxr_held **held);

vxr_status vxr_live_take_transforms(vxr_ros_input *input, vxr_live_topic *topic,
                                    const vxr_ros_message *message);

/* A frame of a pose topic's edge in the tf buffer. */
vxr_status vxr_live_edge_frame(vxr_ros_input *input, const vxr_tf_edge *edge, bool is_child,
                               int *frame);

/* Decides which of a sensor's links that have never moved may do without a transform at `time`. */
void vxr_live_hold_links(vxr_ros_input *input, const vxr_live_sensor *sensor, double time,
                         bool may_wait);

/* Takes over the robot, after a failure too. */
vxr_status vxr_live_adopt_robot(vxr_ros_input *input, vxr_robot *robot);
vxr_status vxr_live_take_description(vxr_ros_input *input, const vxr_live_topic *topic,
                                     const vxr_ros_message *message);
void vxr_live_body_release(vxr_live_body **body);
vxr_status vxr_live_view_robot(vxr_ros_input *input, vxr_live_sensor *sensor);

/* Fills the view's links, if it has tf. After any other outcome vxr_message says what is lacking.
 */
vxr_tf_outcome vxr_live_find_posture(vxr_ros_input *input, vxr_live_sensor *sensor,
                                     vxr_tf_moment moment);

/* Setting sensors up (setup.c, routing.c) */

/* A source of this one sensor, for the rules that a bag's sensors are set up by. */
typedef struct vxr_live_source {
    vxr_source base;
    vxr_survey *survey;
} vxr_live_source;

vxr_live_source vxr_live_source_of(vxr_ros_input *input, vxr_sensor *sensor, vxr_listener listener);

/* Gives a chosen sensor what it lacks, or else its obstacle. Fails only for memory. */
vxr_status vxr_live_prepare(vxr_ros_input *input, vxr_live_sensor *sensor);
void vxr_live_setup_release(vxr_live_setup **setup);

/* Finds the sensor's route, and with the first one the world. */
vxr_status vxr_live_route(vxr_ros_input *input, vxr_live_sensor *sensor);

/* Gives a provisional world up if tf now shows another, and warns of one that has come to move. */
vxr_status vxr_live_review_world(vxr_ros_input *input);

/* Frames that wait (release.c) */

/* Sends the frames that are ready to the mapper, and gives up on those that have waited too long.
 */
vxr_status vxr_live_release(vxr_ros_input *input);

/* The same for all of one sensor's frames, at once. */
vxr_status vxr_live_release_all(vxr_ros_input *input, vxr_live_sensor *sensor);

/* Drops the oldest messages until this many bytes more may wait, and says whether they may. */
bool vxr_live_make_room(vxr_ros_input *input, size_t bytes);

/* From a frame to a job (jobs.c) */

/* Puts the frame in the mapper's line, or counts it as lost. `picture` may be NULL. */
vxr_status vxr_live_send(vxr_ros_input *input, vxr_live_sensor *sensor, vxr_held *frame,
                         vxr_held *picture);
void vxr_live_give_up(vxr_ros_input *input, vxr_live_topic *topic, vxr_trouble trouble,
                      const char *reason);
void vxr_live_job_destroy(vxr_ros_input *input, vxr_live_job **job);

/* The threads (mapper.c, cameras.c, rebuilder.c), whose data is the input */

void *vxr_live_map(void *data);

/* For the mapper's thread, without the lock, while the rig has no frame. */
vxr_status vxr_live_provide_camera(vxr_ros_input *input, const vxr_live_job *job);
void vxr_live_end_rig(vxr_ros_input *input);

/* Has the mapper's thread call `run`, with no lock, after the frames in its line. Call it without
 * the lock. Blocks. */
typedef vxr_status vxr_live_task(vxr_ros_input *input, const void *data);
vxr_status vxr_live_request(vxr_ros_input *input, vxr_live_task *run, const void *data);

vxr_live_task vxr_live_reset_map; /* to a snapshot, or NULL */
vxr_live_task vxr_live_finish_checks;

void *vxr_live_rebuild(void *data);
void vxr_live_note_body(vxr_live_rebuilder *rebuilder, double time, const vxr_pose *pose);

/* Telling the user (counts.c, idle.c) */

void vxr_live_hear_once(void *data, const char *warning);
void vxr_live_report(vxr_ros_input *input, vxr_live_topic *topic, vxr_trouble trouble,
                     const char *format, ...) VXR_PRINTF(4);

/* Counts a message that cannot be read, for the reason in vxr_message. */
void vxr_live_count_damage(vxr_ros_input *input, vxr_live_topic *topic);
void vxr_live_count_drop(vxr_ros_input *input, vxr_live_topic *topic);
void vxr_live_watch_losses(vxr_ros_input *input, vxr_live_topic *topic);

/* Tells of what has fallen silent, or never spoke. */
void vxr_live_watch_silence(vxr_ros_input *input);

/* Tells of options that have no effect on the sensors that are running. */
void vxr_live_watch_options(vxr_ros_input *input);

#endif
