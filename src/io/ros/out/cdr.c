#include "cdr.h"

#include <math.h>
#include <string.h>

#include <libdeflate.h>

static const uint8_t preamble[] = {0, 1, 0, 0};

void vxr_ros_packet_destroy(vxr_ros_packet *packet)
{
    if (!packet)
        return;
    vxr_free(packet->bytes);
    *packet = (vxr_ros_packet){0};
}

vxr_cdr vxr_cdr_for(vxr_ros_packet *packet, double time, const char *frame_id)
{
    *packet = (vxr_ros_packet){packet->bytes, .capacity = packet->capacity};
    vxr_cdr cdr = {packet, .time = time, .frame_id = frame_id};
    if (!(time >= 0 && time < INT32_MAX))
        cdr.status = vxr_fail(VXR_ERROR_ARGUMENT,
                              "the time is %g, but a ROS stamp holds from 0 to 2^31 seconds", time);
    return cdr;
}

void vxr_cdr_begin(vxr_cdr *cdr, const char *type)
{
    cdr->packet->type = type;
    vxr_cdr_values(cdr, preamble, sizeof preamble, 1);
}

vxr_status vxr_cdr_finish(vxr_cdr *cdr, vxr_status status)
{
    if (!status && !cdr->status)
        return VXR_OK;
    cdr->packet->size = 0;
    return status ? status : cdr->status;
}

vxr_digest vxr_cdr_digest(vxr_cdr *cdr)
{
    const size_t size = cdr->packet->size - cdr->digested;
    if (size) {
        const uint8_t *bytes = cdr->packet->bytes + cdr->digested;
        cdr->digest = (vxr_digest){libdeflate_crc32(cdr->digest.crc, bytes, size),
                                   libdeflate_adler32(cdr->digest.adler, bytes, size)};
        cdr->digested += size;
    }
    return cdr->digest;
}

void *vxr_cdr_room(vxr_cdr *cdr, size_t count, size_t size)
{
    vxr_ros_packet *packet = cdr->packet;
    /* Values lie at multiples of their size, counted from the end of the preamble. */
    const size_t padding = count ? (sizeof preamble - packet->size) & (size - 1) : 0;
    const size_t start = packet->size + padding;
    if (!cdr->status && (count > INT32_MAX || start + count * size > INT32_MAX))
        cdr->status = vxr_fail(VXR_ERROR_LIMIT,
                               "the %s would be over 2 GiB, which DDS cannot carry; use larger "
                               "voxels, or keep less of the map",
                               packet->type);
    if (!cdr->status)
        cdr->status =
            vxr_reserve(&packet->bytes, &packet->capacity, start + count * size, 1, "a message");
    if (cdr->status)
        return NULL;
    memset(packet->bytes + packet->size, 0, padding);
    packet->size = start + count * size;
    return packet->bytes + start;
}

void vxr_cdr_values(vxr_cdr *cdr, const void *values, size_t count, size_t size)
{
    void *room = vxr_cdr_room(cdr, count, size);
    if (room && count)
        memcpy(room, values, count * size);
}

void vxr_cdr_zeros(vxr_cdr *cdr, size_t count, size_t size)
{
    void *room = vxr_cdr_room(cdr, count, size);
    if (room)
        memset(room, 0, count * size);
}

void vxr_cdr_string(vxr_cdr *cdr, const char *text)
{
    const size_t size = strlen(text) + 1;
    VXR_CDR(cdr, uint32_t, (uint32_t)size);
    vxr_cdr_values(cdr, text, size, 1);
}

void vxr_cdr_stamp(vxr_cdr *cdr)
{
    if (cdr->status)
        return;
    const double seconds = floor(cdr->time);
    const uint32_t nanoseconds = (uint32_t)lround((cdr->time - seconds) * 1e9);
    vxr_cdr_digest(cdr);
    VXR_CDR(cdr, uint32_t, (uint32_t)seconds + nanoseconds / 1000000000, nanoseconds % 1000000000);
    cdr->digested = cdr->packet->size;
}

void vxr_cdr_header(vxr_cdr *cdr)
{
    vxr_cdr_stamp(cdr);
    vxr_cdr_string(cdr, cdr->frame_id);
}

void vxr_cdr_blank_header(vxr_cdr *cdr)
{
    VXR_CDR(cdr, uint32_t, 0, 0);
    vxr_cdr_string(cdr, "");
}
