#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/map_file.h>
#include <voxrig/surface.h>

#include "fuzz_maps.h"

static void seal(uint8_t *bytes, size_t from, size_t to)
{
    const uint32_t sum = libdeflate_crc32(0, bytes + from, to - from);
    memcpy(bytes + to, &sum, sizeof sum);
}

/* Those of a file with no occupancy, whose sections start at a known place. */
static void seal_sections(uint8_t *bytes, size_t size)
{
    seal(bytes, 48, 48);
    for (size_t at = 52; size - at >= 12;) {
        uint32_t length;
        memcpy(&length, bytes + at + 4, sizeof length);
        if (length > size - at - 12)
            return;
        seal(bytes, at, at + 8 + length);
        at += 12 + (size_t)length;
    }
}

/* No mutation would get past the checksums, so each input is also tried with them mended. */
void fuzz_input(const uint8_t *data, size_t size)
{
    fuzz_map(data, size);
    if (size < 52)
        return;
    uint8_t *mended = malloc(size);
    fuzz_require(mended);
    memcpy(mended, data, size);
    seal(mended, 0, 44);
    if (mended[8] == 2)
        seal_sections(mended, size);
    else
        seal(mended, 48, size - 4);
    fuzz_map(mended, size);
    free(mended);
}

static void seed_surface(size_t count)
{
    vxr_snapshot *map = NULL;
    vxr_surface_block *blocks = NULL;
    fuzz_require(vxr_snapshot_create(&map, 0.05, 0) == VXR_OK);
    fuzz_require(vxr_snapshot_add_surface(map, count, &blocks) == VXR_OK);
    for (size_t i = 0; i < count; i++) {
        blocks[i].y = (int32_t)i;
        for (int corner = 0; corner < 8; corner++) {
            const int cell = corner % 2 + corner / 2 % 2 * 8 + corner / 4 * 64;
            blocks[i].voxels.samples[cell] =
                (vxr_surface_sample){(int16_t)(900 * corner - 3000), 40};
            blocks[i].voxels.colours[cell] = (vxr_surface_colour){200, 100, 0, (uint8_t)i};
        }
    }
    fuzz_require(vxr_map_file_write(fuzz_path("seed.vxm"), map, NULL) == VXR_OK);
    fuzz_seed_file(fuzz_path("seed.vxm"));
    vxr_snapshot_destroy(&map);
}

void fuzz_make_seeds(void)
{
    for (size_t count = 0; count < 3; count++)
        seed_surface(count);
    fuzz_seed_maps("seed.vxm");
    fuzz_seed_file("tests/map_files/version1.vxm");
}
