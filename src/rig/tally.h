/* What became of frames, and how long they took. */
#ifndef VXR_RIG_TALLY_H
#define VXR_RIG_TALLY_H

#include <voxrig/rig.h>

typedef enum vxr_fate {
    VXR_FATE_INTEGRATED,
    VXR_FATE_DROPPED,
    VXR_FATE_UNPOSED,
    VXR_FATE_FAILED,
    VXR_FATES,
} vxr_fate;

/* Latencies are counted in bins that are 2.2% wide, from a microsecond to over four minutes. */
enum {
    VXR_BINS_AN_OCTAVE = 32,
    VXR_LATENCY_BINS = 28 * VXR_BINS_AN_OCTAVE,
};

typedef struct vxr_ending {
    vxr_fate fate;
    double pushed_at, ended_at;
    double mapping_seconds;
    bool was_batched;
} vxr_ending;

typedef struct vxr_tally {
    double mapping_seconds;
    uint64_t pushed, batched, fates[VXR_FATES];
    struct {
        double time;
        uint64_t integrated;
    } older, newer; /* the rate is taken since the older */
    double slowest;
    uint64_t latencies[VXR_LATENCY_BINS];
} vxr_tally;

void vxr_tally_push(vxr_tally *tally, double now);
void vxr_tally_end(vxr_tally *tally, const vxr_ending *ending);
vxr_rig_stats vxr_tally_read(const vxr_tally *tally, double now);

#endif
