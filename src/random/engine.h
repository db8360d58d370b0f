/* An engine is a generator's twisters on its device. It brings them to whatever place a draw
 * starts from, so that seeding, skipping and restoring need only name the place. */
#ifndef VXR_RANDOM_ENGINE_H
#define VXR_RANDOM_ENGINE_H

#include "random/kernels.h"

typedef struct vxr_place {
    uint64_t seed;
    vxr_ordering ordering;
    uint64_t position;
} vxr_place;

/* Starts as all zeros. One thread at a time. */
typedef struct vxr_engine {
    vxr_buffer twisters;
    vxr_buffer leaps; /* vxr_leaps, once a GPU has needed them */
    bool seeded;
    vxr_place place; /* if seeded; always the start of a round */
} vxr_engine;

vxr_status vxr_engine_create(vxr_engine *engine, vxr_device *device);
void vxr_engine_destroy(vxr_engine *engine);

/* Makes the values from `from` on. `sharing` says how many such draws will run side by side. */
vxr_status vxr_engine_draw(vxr_job *job, vxr_engine *engine, vxr_place from,
                           const vxr_values *values, int sharing);

/* Brings `engine` to a place, and gives `copy` the same twisters. */
vxr_status vxr_engine_hand_over(vxr_job *job, vxr_engine *engine, vxr_place place,
                                vxr_engine *copy);

#endif
