/* Maps scored against the simulator's truth. */
#ifndef TESTS_MOVING_SCORES_H
#define TESTS_MOVING_SCORES_H

#include "stage.h"

/* An obstacle is false if its voxel's centre is farther than this from every surface, in metres. */
#define FALSE_DISTANCE 0.15

typedef struct room_score {
    size_t readings;          /* of people */
    double obstacles;         /* their least share, in a frame, that were obstacles at once */
    double recall, precision; /* of the mask */
    int frames;
    int with_trail; /* frames with a false obstacle whose place has been in plain view for 0.5 s */
    int with_false, with_moving; /* frames with any false obstacle, and with any moving voxel */
} room_score;

/* The room is first seen empty for `lead_in` frames. */
room_score score_room(vxr_device *device, const stage_plan *plan, double rate, int lead_in,
                      int frames);

typedef struct street_score {
    size_t moving;
    double obstacles;               /* the share of the moving points that were obstacles at once */
    double still_kept, moving_lost; /* by the saved map */
    double recall, precision;
} street_score;

street_score score_street(vxr_device *device, const stage_plan *plan, int scans);

#endif
