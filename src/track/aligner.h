/* A tracker's side on the device: its model, the present frame's samples, and the calls that use
 * them. It knows nothing of time or of bodies. Poses here are sensor-to-world. */
#ifndef VXR_TRACK_ALIGNER_H
#define VXR_TRACK_ALIGNER_H

#include <voxrig/track.h>

#include "track/kernels.h"
#include "track/twist.h"

typedef struct vxr_aligner {
    vxr_buffer planes, moments, claims, touched, samples, solution;
    uint32_t frames;  /* learnt */
    float least_cell; /* what a coarse saved map allows */

    int sample_count;
    vxr_sensor_traits traits;
} vxr_aligner;

typedef struct vxr_alignment {
    vxr_pose pose;
    float gray_offset;
    int samples;
    double covered, fitting; /* the shares of them that are near a plane, and on one */
    double residual;
    vxr_constraints constraints;
} vxr_alignment;

/* Fills a zeroed aligner, with what the map holds if there is one. Destroy it even if this fails.
 * Blocks. */
vxr_status vxr_aligner_create(vxr_aligner *aligner, vxr_stream *stream, vxr_map *map);
void vxr_aligner_destroy(vxr_aligner *aligner);

/* Makes this the present frame, with `points` in place of its own. */
vxr_status vxr_aligner_sample(vxr_aligner *aligner, vxr_stream *stream,
                              const vxr_track_frame *frame, vxr_buffer points);

/* Starts `rise` levels above the samples' own; each level doubles how far off the guess may be.
 * Blocks. */
vxr_status vxr_aligner_align(vxr_aligner *aligner, vxr_stream *stream, const vxr_pose *guess,
                             int rise, float gray_offset, vxr_alignment *alignment);

vxr_status vxr_aligner_learn(vxr_aligner *aligner, vxr_stream *stream, const vxr_pose *pose,
                             float gray_offset);
vxr_status vxr_aligner_forget_all(vxr_aligner *aligner, vxr_stream *stream);

#endif
