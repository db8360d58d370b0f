/* What the two back ends do with twisters. They only ever move by whole rounds: a draw that ends
 * inside a round leaves them at its start, and the next draw computes that round again. */
#ifndef VXR_RANDOM_KERNELS_H
#define VXR_RANDOM_KERNELS_H

#include <voxrig/random.h>

#include "base/simd.h"
#include "core/job.h"
#include "random/polynomial.h"

VXR_BEGIN_C

/* Where values go and what they are. One row if the target has no gaps. */
typedef struct vxr_values {
    uint32_t *data;
    size_t count, width, pitch; /* all in values */
    vxr_distribution distribution;
    float mean, deviation;
} vxr_values;

typedef struct vxr_draw {
    vxr_values values;
    vxr_twister *twisters;
    int twister_count;
    size_t spent;  /* words of the first round that earlier draws took */
    size_t rounds; /* that this draw finishes */
} vxr_draw;

/* Leaps, if there are polynomials, and then runs on. `source` may be `target`. */
typedef struct vxr_advance {
    const vxr_twister *source;
    vxr_twister *target;
    int twister_count;
    const vxr_polynomial *leaps; /* one for each twister, or NULL */
    size_t rounds;
} vxr_advance;

typedef struct vxr_twister_kernels {
    void (*draw)(const vxr_draw *draw, int first_twister, int end_twister);
    void (*advance)(const vxr_advance *advance, int twister);
} vxr_twister_kernels;

VXR_SIMD_DECLARE(const vxr_twister_kernels, vxr_twister_cpu);

/* A long draw is cut into segments that run side by side. The last takes the rounds left over. */
typedef struct vxr_segments {
    int count;
    size_t rounds;
    const vxr_twister *starts; /* the twisters at the start of each */
} vxr_segments;

void vxr_draw_cuda(const vxr_job *job, const vxr_draw *draw, const vxr_segments *segments);
void vxr_advance_cuda(const vxr_job *job, const vxr_advance *advance);

VXR_END_C

#endif
