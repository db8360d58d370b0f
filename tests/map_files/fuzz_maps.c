#include "fuzz_maps.h"

#include <string.h>

#include <voxrig/io/map_file.h>

static void write_again(const vxr_snapshot *map, size_t choice)
{
    static const char *const others[] = {"map.bt", "map.ot", "map.ply", "map.csv", "map.html"};
    const vxr_status status =
        vxr_map_file_write(fuzz_path(others[choice % VXR_COUNT_OF(others)]), map, NULL);
    fuzz_require(status == VXR_OK || status == VXR_ERROR_LIMIT);

    vxr_snapshot *again = NULL;
    fuzz_require(vxr_map_file_write(fuzz_path("map.vxm"), map, NULL) == VXR_OK);
    fuzz_require(vxr_map_file_read(fuzz_path("map.vxm"), &again, NULL) == VXR_OK);
    fuzz_require(again->voxel == map->voxel && again->count == map->count);
    fuzz_require(!map->count ||
                 memcmp(again->blocks, map->blocks, map->count * sizeof *map->blocks) == 0);
    vxr_snapshot_destroy(&again);
}

void fuzz_map(const uint8_t *data, size_t size)
{
    vxr_snapshot *map = NULL;
    const vxr_status status = vxr_map_file_decode(
        "input", data, size, &map, VXR_OPTIONS(vxr_map_read_options, .max_memory = 1 << 17));
    if (status != VXR_OK) {
        fuzz_require(status == VXR_ERROR_FORMAT || status == VXR_ERROR_LIMIT);
        fuzz_require(!map && strstr(vxr_message(), "input"));
        return;
    }
    /* Writing is far slower than reading, so only some inputs get that far. */
    size_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += data[i];
    if (sum % 64 == 0)
        write_again(map, sum / 64);
    vxr_snapshot_destroy(&map);
}

void fuzz_seed_maps(const char *name)
{
    for (int count = 0; count < 4; count++) {
        vxr_snapshot *map = NULL;
        fuzz_require(vxr_snapshot_create(&map, 0.05, (size_t)count) == VXR_OK);
        for (int i = 0; i < count; i++) {
            map->blocks[i].x = 1000 * i - 1;
            for (int place = 0; place < VXR_BLOCK_VOXELS; place += i * i * 20 + 1)
                map->blocks[i].log_odds[place] = (int16_t)(i * place - 400);
        }
        fuzz_require(vxr_map_file_write(fuzz_path(name), map, NULL) == VXR_OK);
        fuzz_seed_file(fuzz_path(name));
        vxr_snapshot_destroy(&map);
    }
}
