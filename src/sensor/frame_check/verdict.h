/* Whether a run of keyframes lines up. */
#ifndef VXR_SENSOR_FRAME_CHECK_VERDICT_H
#define VXR_SENSOR_FRAME_CHECK_VERDICT_H

#include "sensor/frame_check/keyframe.h"

enum {
    VXR_RUN_LENGTH = 8
};

/* The latest keyframes, oldest first. */
typedef struct vxr_keyframe_run {
    vxr_view_cells cells;
    int count;
    vxr_keyframe *frames[VXR_RUN_LENGTH + 1]; /* frames[count] is where the next is taken */
} vxr_keyframe_run;

typedef struct vxr_verdict {
    vxr_votes votes;   /* of all pairs together */
    int pairs, failed; /* of keyframes that overlap enough to be judged */
    int broken_at;     /* a keyframe that no pair across holds together with those before; or 0 */
} vxr_verdict;

/* `poses` has one for each keyframe. */
vxr_verdict vxr_judge_run(const vxr_keyframe_run *run, const vxr_pose *poses,
                          vxr_compare_options options);

typedef enum vxr_likeness {
    VXR_CONTRADICTORY,
    VXR_PARTLY_ALIKE,
    VXR_ALIKE,
} vxr_likeness;

/* Of two keyframes, under their own poses. */
vxr_likeness vxr_likeness_of(const vxr_view_cells *cells, const vxr_keyframe *first,
                             const vxr_keyframe *second);

/* From 0 to 1; 0 with no votes. */
static inline double vxr_agreement(vxr_votes votes)
{
    return votes.agree ? (double)votes.agree / (votes.agree + votes.conflict) : 0;
}

/* A wrong motion can agree well on the few points that it leaves in view, so between two motions
 * what counts is how many agree. Conflicts are rare under the right one. */
static inline double vxr_merit(vxr_votes votes)
{
    return votes.agree - 2.0 * votes.conflict;
}

#endif
