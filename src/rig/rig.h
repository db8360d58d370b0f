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
#include "rig/stages.h"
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
    TAILQ_ENTRY(vxr_slot) line;

    uint64_t serial; /* among the rig's frames, from 1 */
    double pushed_at;
    bool is_posed;
    vxr_rig_frame frame;
    int lane;
    vxr_fence fence; /* the end of its present stage */
} vxr_slot;

typedef TAILQ_HEAD(vxr_slots, vxr_slot) vxr_slots;

/* A frame's failure, until somebody can be told. */
typedef struct vxr_failure {
    vxr_status status;
    char message[1024];
} vxr_failure;

struct vxr_rig_camera {
    /* These never change. */
    vxr_rig *rig;
    uint64_t number; /* in order of joining */
    char name[128];
    vxr_pose mounting; /* of the lens that the map sees */
    bool is_static, drops;
    int queue_limit, lent_limit, slot_count;
    vxr_slot *slots;
    vxr_ray_options rays;
    vxr_rig_tap *tap;
    void *tap_data;

    atomic_bool takes_host_memory; /* a push has shown so, and the driver is not asked again */

    /* The fuser's own. */
    vxr_stages stages;
    bool lane_taken[VXR_LANES];
    uint64_t unready_in; /* the last pass that found a frame of its still being prepared */

    /* Under the rig's lock. */
    TAILQ_ENTRY(vxr_rig_camera) turn;
    pthread_cond_t has_room;
    vxr_slots queue;
    int queued, lent;
    double horizon; /* in a replay, no frame will come before this */
    bool is_leaving, was_warned;
    vxr_failure failure;
    vxr_tally tally;
};

struct vxr_rig {
    /* These never change. */
    vxr_device *device;
    vxr_map *map;
    bool is_on_gpu;
    vxr_rig_options options;
    vxr_trajectory *poses;
    vxr_stream *stream; /* the map's work */
    pthread_t fuser;

    _Atomic uint64_t joined;
    atomic_int copying;   /* pushes that are about to queue a frame for a GPU */
    atomic_bool has_news; /* lets the fuser poll the device without taking the lock */

    pthread_mutex_t lock; /* for what follows; never held across work or a callback */
    pthread_cond_t news, progress;
    TAILQ_HEAD(, vxr_rig_camera) cameras; /* the longest unserved first */
    uint64_t serial;
    uint64_t flushed;     /* frames up to this serial wait for no others */
    uint64_t being_freed; /* the number of a camera that has just gone, plus 1; or 0 */
    atomic_bool is_closing;
    vxr_failure failure;
    vxr_tally tally;
};

/* The fuser's thread. It ends when the rig is closing and has no camera left. */
void *vxr_rig_fuse(void *rig);

/* Refuses a call that would wait for a fuser that cannot answer. */
vxr_status vxr_rig_may_wait(const vxr_rig *rig);

void vxr_rig_camera_free(vxr_rig_camera *camera);

void vxr_rig_lock(vxr_rig *rig);
void vxr_rig_unlock(vxr_rig *rig);

/* The rest needs the lock. */

void vxr_rig_wake(vxr_rig *rig);

/* Gives the slot its pose, if the rig's poses reach that far. */
vxr_lookup vxr_slot_find_pose(vxr_slot *slot);

/* Takes the oldest frame off a queue that has one. The caller then signals has_room. */
vxr_slot *vxr_rig_dequeue(vxr_rig_camera *camera);

/* Counts a pending frame and frees its slot. */
void vxr_slot_end(vxr_slot *slot, vxr_fate fate);

/* Whether the camera has a pending frame with a serial up to this one. */
bool vxr_rig_camera_owes(const vxr_rig_camera *camera, uint64_t serial);

/* Returns the failure, if there is one, and forgets it. */
vxr_status vxr_failure_take(vxr_failure *failure);

#endif
