/* A slot of a camera's ring goes round:
 *
 *     free -> filling -> the camera's queue -> preparing -> fusing -> free
 *
 * The pushing thread takes it as far as the queue, and the rig's thread, the fuser, does the rest.
 * So one thread makes all the driver's calls, which cost several times as much when threads meet
 * in them. */
#ifndef VXR_RIG_RIG_H
#define VXR_RIG_RIG_H

#include <stdatomic.h>
#include <sys/queue.h>

#include <voxrig/trajectory.h>

#include "base/threads.h"
#include "core/grave.h"
#include "rig/clocks.h"
#include "rig/key_frames.h"
#include "rig/pipeline.h"
#include "rig/tally.h"

typedef enum vxr_slot_state {
    VXR_SLOT_FREE = 0,
    VXR_SLOT_COPYING, /* inside a push */
    VXR_SLOT_LENT,    /* acquired */
    VXR_SLOT_PENDING,
} vxr_slot_state;

typedef struct vxr_slot {
    vxr_rig_buffer buffer;
    vxr_rig_camera *camera;
    vxr_slot_state state;
    TAILQ_ENTRY(vxr_slot) line;    /* in its camera's queue, and then in the fuser's lists */
    TAILQ_ENTRY(vxr_slot) pending; /* among the rig's */

    vxr_pushed memory; /* all that the slot has had to hold so far */
    vxr_pushed pushed; /* the parts of it that this frame uses */
    uint64_t serial;   /* among the rig's frames, from 1 */
    double pushed_at;
    double steady_time; /* which forgetting goes by; see clocks.h */
    vxr_rig_frame frame;
    vxr_sweep sweep;
    vxr_pose *links; /* room for the robot's */

    /* The fuser's own. */
    uint64_t order; /* in which the frames were started */
    int workspace;
    vxr_fence fence;  /* the end of its work so far */
    int batch_length; /* of the batch that it went to the map in */
    vxr_timer *timer; /* in a timed rig; the first frame of a batch times all of it */
    bool is_timing;
    double mapping_seconds;
} vxr_slot;

typedef TAILQ_HEAD(vxr_slots, vxr_slot) vxr_slots;
typedef TAILQ_HEAD(vxr_cameras, vxr_rig_camera) vxr_cameras;

/* A frame's failure, until somebody can be told. */
typedef struct vxr_failure {
    vxr_status status;
    char message[1024];
} vxr_failure;

/* Cameras by the time of their next frame, the earliest on top. */
typedef struct vxr_camera_heap {
    vxr_rig_camera **cameras;
    size_t count, capacity;
} vxr_camera_heap;

/* Whose frame is next. A replay uses the heaps, and a live rig the list. */
typedef struct vxr_schedule {
    vxr_camera_heap ready, awaited; /* the cameras that have a frame queued, and the others */
    vxr_cameras turns;              /* those that have a frame queued, the longest unserved first */
    size_t queued, queued_at_flush; /* frames; the latter are those left from before a flush */
} vxr_schedule;

struct vxr_rig_camera {
    vxr_grave grave;
    const char *_Atomic left_at; /* in checked mode; it is buried only after its last frame */

    /* These never change. */
    vxr_rig *rig;
    uint64_t number; /* in order of joining */
    char name[128];
    vxr_pose mounting;        /* of the lens that the map sees */
    vxr_pose colour_mounting; /* on that */
    bool is_static, drops;
    int queue_limit, lent_limit, slot_count;
    vxr_slot *slots;
    vxr_ray_options rays;
    vxr_rig_tap *tap;
    void *tap_data;

    const char *_Atomic lacking_joint; /* for want of which it has lost a frame */
    atomic_bool has_wrong_colour;      /* the listener has been told so */
    atomic_bool takes_host_memory;     /* a push has shown so, and the driver is not asked again */

    /* The fuser's own. */
    vxr_pipeline pipeline;
    vxr_key_sensor *key_sensor; /* if the rig keeps key frames */
    vxr_fence fence;
    uint64_t met_in;          /* the last pass over the frames being prepared that dealt with it */
    uint32_t free_workspaces; /* a bit for each */

    /* Under the rig's lock. */
    bool has_turn, has_chore, is_leaving, was_warned;
    TAILQ_ENTRY(vxr_rig_camera) member, turn, chore;
    vxr_camera_heap *heap;
    size_t heap_index;

    pthread_cond_t has_room;
    vxr_slots queue;
    int queued, lent, pending;
    double horizon; /* in a replay, no frame will come before this */
    vxr_frame_clock clock;
    vxr_trajectory *own_poses; /* of a lidar: those that came with its last scans */
    bool *has_gone;            /* of a thread that waits for that */
    vxr_failure failure;
    vxr_tally tally;
};

struct vxr_rig {
    vxr_grave grave;

    /* These never change. */
    vxr_device *device;
    vxr_map *map;
    bool is_on_gpu, only_localises;
    vxr_rig_options options;
    vxr_trajectory *poses;
    vxr_stream *stream; /* the map's work */
    pthread_t fuser;
    vxr_tracker *tracker; /* or NULL; under the key frames' lock */
    vxr_key_frames keys;
    vxr_self_filter *self_filter; /* or NULL */
    vxr_joint_log *joints;

    _Atomic uint64_t joined;
    atomic_int copying;   /* pushes that are about to queue a frame for a GPU */
    atomic_bool has_news; /* lets the fuser poll the device without taking the lock */

    pthread_mutex_t lock; /* for what follows; never held across work or a callback */
    pthread_cond_t news, progress;
    vxr_cameras cameras;
    vxr_cameras chores; /* those that may need a warning, or freeing */
    vxr_schedule schedule;
    vxr_pose_clock pose_clock;
    vxr_frame_clock frame_clock;
    vxr_slots pending; /* by serial */
    uint64_t serial;
    uint64_t flushed; /* frames up to this serial wait for no others */
    atomic_bool is_closing;
    vxr_failure failure;
    vxr_tally tally;
};

/* The fuser's thread. It ends when the rig is closing and has no camera left. */
void *vxr_rig_fuse(void *rig);

/* Under the lock: the camera takes no more frames, and goes when it has none. */
void vxr_camera_start_leaving(vxr_rig_camera *camera, const char *site);

/* Refuses, in checked mode, a camera that has left. */
static inline vxr_status vxr_camera_present(const vxr_rig_camera *camera)
{
    const char *site = camera->left_at;
    return site ? vxr_refuse_stale(camera->grave.kind, site) : VXR_OK;
}

#define VXR_REQUIRE_PRESENT(camera)                                                                \
    do {                                                                                           \
        VXR_REQUIRE(camera);                                                                       \
        VXR_TRY(vxr_blame(__func__, vxr_camera_present(camera)));                                  \
    } while (0)

/* Refuses a call that would wait for a fuser that cannot answer. */
vxr_status vxr_rig_may_wait(const vxr_rig *rig);

void vxr_rig_lock(vxr_rig *rig);
void vxr_rig_unlock(vxr_rig *rig);

/* Blocks until the camera has a free slot, and gives it this state. */
vxr_status vxr_ring_take(vxr_rig_camera *camera, vxr_slot_state purpose, vxr_slot **slot);

/* The rest needs the lock. */

void vxr_rig_wake(vxr_rig *rig);

/* Returns the failure, if there is one, and forgets it. */
vxr_status vxr_failure_take(vxr_failure *failure);

/* The ring (ring.c) */

vxr_status vxr_ring_find_lent(vxr_rig_camera *camera, const vxr_rig_buffer *buffer,
                              vxr_slot **slot);
void vxr_ring_give_back(vxr_slot *slot);
vxr_status vxr_ring_enqueue(vxr_slot *slot, const vxr_observation *observation, double pushed_at,
                            vxr_clock_warning *warning);

/* Takes the oldest frame off a queue that has one. The caller then signals has_room. */
vxr_slot *vxr_ring_dequeue(vxr_rig_camera *camera);

/* Counts a pending frame and frees its slot. */
void vxr_slot_end(vxr_slot *slot, vxr_fate fate);

/* A frame's pose (posing.c) */

/* Gives the slot the pose that came with its observation, if any did. */
vxr_status vxr_slot_take_pose(vxr_slot *slot, const vxr_observation *observation);

/* Gives the slot its pose, if the rig's poses reach that far. While a scan `may_wait`, they must
 * reach the end of its sweep. */
vxr_lookup vxr_slot_find_pose(vxr_slot *slot, bool may_wait);

/* The robot (posture.c). Of these, the first two and the last need no lock. */

vxr_status vxr_rig_start_robot(vxr_rig *rig);
void vxr_rig_finish_robot(vxr_rig *rig);

/* As for the pose. Without a robot, the posture is always found. */
vxr_status vxr_slot_take_posture(vxr_slot *slot, const vxr_observation *observation);
vxr_lookup vxr_slot_find_posture(vxr_slot *slot, bool may_wait);

/* Frees the robot's voxels, for a frame that has been through its stages. */
vxr_status vxr_slot_clear_robot(vxr_slot *slot);

/* The schedule (schedule.c) */

vxr_status vxr_schedule_add(vxr_rig_camera *camera);
void vxr_schedule_remove(vxr_rig_camera *camera);

/* Call it after a change to the camera's queue or horizon. */
void vxr_schedule_update(vxr_rig_camera *camera);

/* Lets all frames so far go without waiting for others. */
void vxr_schedule_flush(vxr_rig *rig);

/* Takes the next frame off its queue and gives it a workspace; NULL if none can start. *deadline
 * is when a frame will have waited long enough for its pose. */
vxr_slot *vxr_schedule_next(vxr_rig *rig, double *deadline);

/* Chores (camera.c) */

/* Has the fuser look whether the camera needs a warning, or can be freed. */
void vxr_camera_note_chore(vxr_rig_camera *camera);

/* Says whether there was one. It lets go of the lock for a while. */
bool vxr_rig_do_a_chore(vxr_rig *rig);

#endif
