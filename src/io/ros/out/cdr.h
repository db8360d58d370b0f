/* Writes a message as little-endian XCDR1. The first failure sticks and later values are dropped,
 * so an encoder needs to look only once, when it is done. */
#ifndef VXR_IO_ROS_OUT_CDR_H
#define VXR_IO_ROS_OUT_CDR_H

#include <voxrig/io/ros_output.h>

#include "base/common.h"

/* Of a message but for its stamps, to tell whether it says anything new. */
typedef struct vxr_digest {
    uint32_t crc, adler;
} vxr_digest;

typedef struct vxr_cdr {
    vxr_ros_packet *packet;
    vxr_status status;
    double time;          /* for each header */
    const char *frame_id; /* the same */
    vxr_digest digest;
    size_t digested; /* bytes that it has taken in, or passed over */
} vxr_cdr;

/* Empties the packet, which stays so unless vxr_cdr_begin follows. */
vxr_cdr vxr_cdr_for(vxr_ros_packet *packet, double time, const char *frame_id);
void vxr_cdr_begin(vxr_cdr *cdr, const char *type);

/* Empties the packet if `status` or the writing failed. */
vxr_status vxr_cdr_finish(vxr_cdr *cdr, vxr_status status);

vxr_digest vxr_cdr_digest(vxr_cdr *cdr);

/* Room for values of 1, 4 or 8 bytes, until the next call. It is aligned for 4 at most. NULL after
 * a failure. */
void *vxr_cdr_room(vxr_cdr *cdr, size_t count, size_t size);

void vxr_cdr_values(vxr_cdr *cdr, const void *values, size_t count, size_t size);
void vxr_cdr_zeros(vxr_cdr *cdr, size_t count, size_t size);

/* Values of one type: VXR_CDR(cdr, uint32_t, width, height). */
#define VXR_CDR(cdr, type, ...)                                                                    \
    vxr_cdr_values(cdr, (const type[]){__VA_ARGS__}, sizeof(type[]){__VA_ARGS__} / sizeof(type),   \
                   sizeof(type))

/* So many sequences with nothing in them. */
static inline void vxr_cdr_empty(vxr_cdr *cdr, size_t sequences)
{
    vxr_cdr_zeros(cdr, sequences, sizeof(uint32_t));
}

void vxr_cdr_string(vxr_cdr *cdr, const char *text);
void vxr_cdr_stamp(vxr_cdr *cdr);

/* A std_msgs/Header, and one that is left as it was made. */
void vxr_cdr_header(vxr_cdr *cdr);
void vxr_cdr_blank_header(vxr_cdr *cdr);

#endif
