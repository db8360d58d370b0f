/* Simulated 848x480 depth cameras, each on its own thread, that push from ordinary host memory
 * through a 5x5 median into a 5 cm map. */
#ifndef BENCH_RIG_CREW_H
#define BENCH_RIG_CREW_H

#include <pthread.h>
#include <stdatomic.h>

#include <voxrig/rig.h>

#include "bench.h"

enum {
    CREW_MOST = 32,
    CREW_FOOTAGE = 8, /* frames a camera, which look all round the room */
};

typedef struct crew crew;

typedef struct crew_member {
    crew *crew;
    int index;
    pthread_t thread;
    vxr_pixels frames[CREW_FOOTAGE];
    vxr_pose poses[CREW_FOOTAGE];
    uint64_t pushed, joins;
} crew_member;

struct crew {
    vxr_device *device;
    vxr_map *map;
    vxr_intrinsics lens;
    vxr_rig_options options;
    int size;
    crew_member members[CREW_MOST];

    /* From crew_start to crew_stop. */
    vxr_rig *rig;
    int working;
    pthread_barrier_t all_joined;
    atomic_bool is_stopping;
};

/* Renders the footage, and passes it through the map once. */
void crew_create(crew *crew, vxr_device *device, int size);
void crew_destroy(crew *crew);

/* Makes a rig, runs work(member) on `count` threads, and returns once each has called crew_meet. */
void crew_start(crew *crew, int count, void *(*work)(void *member));
void crew_meet(crew_member *member);

/* Ends the threads and the rig, and returns its last counts. */
vxr_rig_stats crew_stop(crew *crew);

vxr_rig_camera *crew_join(crew_member *member, vxr_when_full when_full);
void crew_push(crew_member *member, vxr_rig_camera *camera);
vxr_rig_stats crew_measure(crew *crew);
void crew_sleep_until(double time); /* of bench_now */

#endif
