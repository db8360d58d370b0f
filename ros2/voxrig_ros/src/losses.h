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

    uint64_t lost, arrived; /* since the last warning */
    size_t size;            /* of the last message */
    double warned_at;
} losses;

/* How many were lost just before this one. */
uint64_t losses_count(losses *losses, const message *message);

/* Tells of them and of the likely cure, at most every ten seconds. */
void losses_warn(losses *losses, const char *topic, bool is_reliable);

#endif
