#ifndef VXR_RANDOM_GENERATOR_H
#define VXR_RANDOM_GENERATOR_H

#include <pthread.h>

#include "random/engine.h"

struct vxr_random {
    pthread_mutex_t lock;
    vxr_place place; /* of the next value */
    vxr_engine engine;
};

/* Refuses a count that would take a generator beyond the last position. */
vxr_status vxr_place_check_room(vxr_place place, uint64_t count);

#endif
