/* On the GPU a block runs one twister. Its words live in shared memory, and its two tables in the
 * lanes of each warp. */
#ifndef VXR_RANDOM_TWISTER_CUH
#define VXR_RANDOM_TWISTER_CUH

#include "random/kernels.h"

enum {
    WARP = 32,
    WORDS = VXR_TWISTER_WORDS,
    ROUND = VXR_ROUND_WORDS,
};

struct recurrence {
    vxr_twister_parameters parameters;
    uint32_t recursion, tempering; /* this lane's entries */
};

static __device__ inline recurrence recurrence_of(const vxr_twister *twister)
{
    const vxr_twister_parameters set = twister->parameters;
    return {set, vxr_twister_product(set.recursion, threadIdx.x),
            vxr_twister_product(set.tempering, threadIdx.x)};
}

/* The whole warp must call these two. */
static __device__ inline uint32_t next_word(const recurrence &rule, uint32_t oldest, uint32_t next,
                                            uint32_t centre)
{
    const uint32_t mixed = VXR_TWISTER_MIX(rule.parameters, oldest, next, centre);
    return mixed ^ __shfl_sync(~0U, rule.recursion, mixed);
}

static __device__ inline uint32_t temper(const recurrence &rule, uint32_t word, uint32_t before)
{
    return word ^ __shfl_sync(~0U, rule.tempering, VXR_TWISTER_FOLD(before));
}

#endif
