/* Maps to write, made without the map itself. */
#ifndef TESTS_MAP_FILES_MAPS_H
#define TESTS_MAP_FILES_MAPS_H

#include <voxrig/io/map_file.h>

#include "io/formats/map/shell.h"
#include "support/test.h"

enum {
    TEST_OCCUPIED = 3471,
    TEST_FREE = -1661,
};

typedef int16_t test_voxel_rule(vxr_voxel voxel, void *data);

/* Asks `rule` for each voxel from `first` to `last`, both included. */
vxr_snapshot *test_map_of(double voxel, vxr_voxel first, vxr_voxel last, test_voxel_rule *rule,
                          void *data);

/* Scattered around the origin: noise, few values, and cubes of one value at every size to 32. */
vxr_snapshot *test_random_map(uint64_t seed);

/* One occupied voxel at each place; no two may share a block. */
vxr_snapshot *test_map_with(double voxel, const vxr_voxel *places, size_t count);

/* A room of 5 by 4 m and 2.5 m high, with a table, in voxels of 10 cm. Its floor's top is at height
 * 0, and `to_room` takes the map's coordinates to the room's, where z is up. */
vxr_snapshot *test_room(const vxr_pose *to_room, bool with_ceiling);

/* What pictures are drawn from. Destroy it with vxr_shell_destroy. */
vxr_shell test_make_shell(const vxr_snapshot *map, size_t most_voxels);
vxr_vector test_up_of(const vxr_snapshot *map, const vxr_map_write_options *options);

/* A ball of radius 1 m at x = 10 m, in voxels of 5 cm: occupied from 0.85 m out, and free from 1 to
 * 1.2 m. Its surface is (200, 30, 30), and has distances only if `has_mesh`. */
vxr_snapshot *test_red_ball(bool has_mesh);

void test_shift_map(vxr_snapshot *map, vxr_voxel blocks);
vxr_voxel test_voxel_of(const vxr_block *block, int place);
void assert_maps_equal(const vxr_snapshot *actual, const vxr_snapshot *expected);

/* Writes a file in the scratch folder, and returns its path. */
const char *test_save(const char *name, const vxr_snapshot *map,
                      const vxr_map_write_options *options);
vxr_snapshot *test_load(const char *path);

/* Starts test_warnings() afresh. */
vxr_listener test_hear_warnings(void);
const char *test_warnings(void);

#endif
