/* Random numbers from MTGP32: the words and uniform floats that cuRAND gives for the same seed.
 *
 * A seed and an ordering name one sequence of 32-bit words, and a generator is a position in it.
 * Each value uses one word, so values never depend on the device, on the number of streams, or on
 * how a count is split across calls. Calls on one generator may come from any threads and streams;
 * they take effect in the order in which they are made. A failed call does not move it. */
#ifndef VOXRIG_RANDOM_H
#define VOXRIG_RANDOM_H

#include <voxrig/buffer_set.h>
#include <voxrig/image.h>

VXR_BEGIN_API

typedef struct vxr_random vxr_random;

/* The sequence takes 256 words from each of several twisters in turn. */
typedef enum vxr_ordering {
    VXR_ORDERING_DEFAULT = 0, /* 192 twisters, as CURAND_ORDERING_PSEUDO_DEFAULT */
    VXR_ORDERING_LEGACY,      /* 64, as CURAND_ORDERING_PSEUDO_LEGACY */
} vxr_ordering;

typedef struct vxr_random_options {
    size_t struct_size;
    vxr_ordering ordering;
} vxr_random_options;

/* As in cuRAND, only the exclusive or of the seed's two halves counts. */
vxr_status vxr_random_create(vxr_random **random, vxr_device *device, uint64_t seed,
                             const vxr_random_options *options);

/* Safe while queued work still uses the generator. */
void vxr_random_destroy(vxr_random **random);

typedef enum vxr_distribution {
    VXR_DISTRIBUTION_DEFAULT = 0, /* uniform for an f32 image, and otherwise bits */
    VXR_DISTRIBUTION_BITS,        /* the words themselves */
    VXR_DISTRIBUTION_UNIFORM,     /* floats above 0 and up to 1 */
    VXR_DISTRIBUTION_NORMAL,      /* floats, out to 6.34 deviations */
} vxr_distribution;

typedef struct vxr_draw_options {
    size_t struct_size;
    vxr_distribution distribution;
    double mean, deviation; /* of normals; default 0 and 1 */
} vxr_draw_options;

/* Fills all of `target`, in device or pinned memory. Its elements are one or more 32-bit values. */
vxr_status vxr_random_fill(vxr_stream *stream, vxr_random *random, vxr_buffer target,
                           const vxr_draw_options *options);

/* Row after row. Bits need u32 or s32 samples, and the others f32. */
vxr_status vxr_random_fill_image(vxr_stream *stream, vxr_random *random, vxr_image target,
                                 const vxr_draw_options *options);

/* Each part on its own stream, without waiting for the parts before it to be filled. */
vxr_status vxr_random_fill_set(vxr_random *random, const vxr_buffer_set *target,
                               const vxr_draw_options *options);

/* The calls below only note the new position. The next fill goes there first, in a time that grows
 * with the logarithm of the distance; beyond some 10^9 words it blocks for that time. */

/* Goes to the start of the seed's sequence, even if the seed is the same. */
vxr_status vxr_random_seed(vxr_random *random, uint64_t seed);

/* As if `count` values had been drawn. A sequence has 2^64 - 1 of them. */
vxr_status vxr_random_skip(vxr_random *random, uint64_t count);

/* Values drawn or skipped since seeding. */
uint64_t vxr_random_position(vxr_random *random);

/* A saved state holds the seed, the ordering and the position, with a version and a checksum. It
 * is the same on every machine, and may be restored on any device. */
#define VXR_RANDOM_STATE_BYTES 40

vxr_status vxr_random_save(vxr_random *random, void *state, size_t bytes);
vxr_status vxr_random_restore(vxr_random *random, const void *state, size_t bytes);

VXR_END_API

#endif
