/* What the two halves of a .vxm file share: its occupancy, and its sections. */
#ifndef VXR_IO_MAP_VXM_H
#define VXR_IO_MAP_VXM_H

#include <libdeflate.h>

#include "formats.h"

enum {
    CHECKSUM_BYTES = 4
};

/* Little-endian numbers; each call moves *at past its own. */

static inline void put(uint8_t **at, uint64_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        *(*at)++ = (uint8_t)(value >> 8 * i);
}

static inline uint64_t take(const uint8_t **at, int bytes)
{
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value |= (uint64_t) * (*at)++ << 8 * i;
    return value;
}

static inline uint32_t checksum(uint32_t so_far, const uint8_t *from, const uint8_t *to)
{
    return libdeflate_crc32(so_far, from, (size_t)(to - from));
}

bool vxr_vxm_has_sections(const vxr_saved_map *map);
vxr_status vxr_vxm_write_sections(FILE *file, const vxr_saved_map *map);

/* Proves that the sections from *at on are whole and undamaged, and moves *at past the last. */
vxr_status vxr_vxm_verify_sections(const vxr_map_source *source, const uint8_t **at);

/* Gives the snapshot the layers in verified sections. */
vxr_status vxr_vxm_read_sections(const vxr_map_source *source, const uint8_t *at,
                                 vxr_snapshot *snapshot);

#endif
