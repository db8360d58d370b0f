/* The transforms that lead from each sensor to the world, and their values as a bag goes by. */
#ifndef VXR_IO_BAG_CHAINS_H
#define VXR_IO_BAG_CHAINS_H

#include "survey.h"

/* The most transforms between a sensor and the world. */
#define VXR_MAX_CHAIN 64

#define VXR_POSE_FILE (-1)

typedef struct vxr_link {
    int edge; /* of the tree, or VXR_POSE_FILE */
    bool inverted;
} vxr_link;

/* From the sensor outwards. */
typedef struct vxr_chain {
    vxr_link links[VXR_MAX_CHAIN];
    int count;
    int world; /* the frame at its end; -1 for a pose file's */
} vxr_chain;

/* Fills one chain for each of the source's sensors, or says what the user must choose (routes.c).
 */
vxr_status vxr_find_routes(const vxr_survey *survey, const vxr_source *source, vxr_chain *chains);

/* An edge whose poses are collected, and dropped again once the frames have passed them. */
typedef struct vxr_feed {
    bool is_used;
    vxr_trajectory *poses; /* NULL if the edge is unused, or holds for all time */
    vxr_track seen;
    bool inverted; /* by the user */
} vxr_feed;

typedef struct vxr_chains {
    const vxr_survey *survey;
    double max_gap;
    vxr_chain *chains; /* one a sensor */
    vxr_feed *feeds;   /* one an edge */
    vxr_trajectory *file;
    bool file_is_timed;
} vxr_chains;

/* After a failure, the chains still need destroying. They keep `survey`. */
vxr_status vxr_chains_create(vxr_chains *chains, const vxr_survey *survey, vxr_source *source);
void vxr_chains_destroy(vxr_chains *chains);

/* Takes a tf or pose message. */
vxr_status vxr_chains_feed(vxr_chains *chains, const vxr_bag_message *message);

/* Whether no message that is still to come could change the sensor's pose at this time. */
bool vxr_chains_settled(const vxr_chains *chains, int sensor, double time);

/* `position` counts the sensor's frames, for a pose file that has no times. */
vxr_lookup vxr_chains_find(const vxr_chains *chains, int sensor, double time, uint64_t position,
                           vxr_pose *pose);

void vxr_chains_drop_before(vxr_chains *chains, double time);

#endif
