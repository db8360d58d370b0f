/* One twister of MTGP32 (Saito and Matsumoto, "Variants of Mersenne Twister Suitable for Graphic
 * Processors"): a linear recurrence on words, x[n + 351] from x[n], x[n + 1] and x[n + middle].
 * `middle` is at most 93, so a round of 256 steps needs none of its own results. */
#ifndef VXR_RANDOM_TWISTER_H
#define VXR_RANDOM_TWISTER_H

#include <voxrig/base.h>

VXR_BEGIN_C

enum {
    VXR_TWISTER_BITS = 11213,
    VXR_TWISTER_WORDS = 351,
    VXR_ROUND_WORDS = 256,
    VXR_TWISTER_SETS = 200,
    VXR_MAX_TWISTERS = 192,
};

/* The 13 bits of the oldest word that belong to the state. */
#define VXR_OLDEST_BITS 0xfff80000u

typedef struct vxr_twister_parameters {
    uint32_t middle, left_shift, right_shift;
    uint32_t recursion[4], tempering[4]; /* the rows of two 4 by 32 bit matrices */
} vxr_twister_parameters;

extern const vxr_twister_parameters vxr_twister_sets[VXR_TWISTER_SETS];

typedef struct vxr_twister {
    vxr_twister_parameters parameters;
    uint32_t words[VXR_TWISTER_WORDS]; /* oldest first */
} vxr_twister;

/* The low four bits of `index` times a matrix. Kernels keep its 16 values as a table. */
VXR_INLINE uint32_t vxr_twister_product(const uint32_t rows[4], uint32_t index)
{
    uint32_t product = 0;
    for (int row = 0; row < 4; row++)
        product ^= index >> row & 1 ? rows[row] : 0;
    return product;
}

/* x[n + 351] is mixed ^ product(recursion, mixed). A macro, so that it also takes vectors. */
#define VXR_TWISTER_MIX(parameters, oldest, next, centre)                                          \
    ((((oldest)&VXR_OLDEST_BITS) ^ (next)) ^                                                       \
     ((((oldest)&VXR_OLDEST_BITS) ^ (next)) << (parameters).left_shift) ^                          \
     ((centre) >> (parameters).right_shift))

/* Output n is x[n + 351] ^ product(tempering, fold(x[n + middle - 1])). */
#define VXR_TWISTER_FOLD(word) (((word) ^ (word) >> 16) ^ ((word) ^ (word) >> 16) >> 8)

VXR_END_C

#endif
