/* Finds the messages of a topic that never arrived, by their publishers' sequence numbers. */
#ifndef VOXRIG_ROS_LOSSES_H
#define VOXRIG_ROS_LOSSES_H

#include "loop.h"

/* It starts as zeros. */
typedef struct losses {
    struct {
        uint8_t id[RMW_GID_STORAGE_SIZE];
        uint64_t number; /* of its last message */
    } publishers[8];
    size_t publisher_count; /* that were ever seen; a new one takes the oldest one's place */
} losses;

/* How many were lost just before this one. */
uint64_t losses_count(losses *self, const message *message);

#endif
