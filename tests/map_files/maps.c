#include "maps.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <voxrig/surface.h>

vxr_voxel test_voxel_of(const vxr_block *block, int place)
{
    return (vxr_voxel){8 * block->x + place % 8, 8 * block->y + place / 8 % 8,
                       8 * block->z + place / 64};
}

vxr_snapshot *test_map_of(double voxel, vxr_voxel first, vxr_voxel last, test_voxel_rule *rule,
                          void *data)
{
    const int nx = (last.x >> 3) - (first.x >> 3) + 1, ny = (last.y >> 3) - (first.y >> 3) + 1,
              nz = (last.z >> 3) - (first.z >> 3) + 1;
    vxr_snapshot *map = NULL;
    assert_ok(vxr_snapshot_create(&map, voxel, (size_t)nx * ny * nz));
    for (int i = 0; i < nx * ny * nz; i++) {
        vxr_block *block = &map->blocks[i];
        block->x = (first.x >> 3) + i % nx;
        block->y = (first.y >> 3) + i / nx % ny;
        block->z = (first.z >> 3) + i / nx / ny;
        for (int place = 0; place < VXR_BLOCK_VOXELS; place++) {
            const vxr_voxel at = test_voxel_of(block, place);
            if (at.x >= first.x && at.y >= first.y && at.z >= first.z && at.x <= last.x &&
                at.y <= last.y && at.z <= last.z)
                block->log_odds[place] = rule(at, data);
        }
    }
    assert_ok(vxr_snapshot_tidy(map));
    return map;
}

static uint64_t cube_hash(uint64_t seed, vxr_voxel at, int level)
{
    uint64_t state = seed * 8 + (uint64_t)level;
    state = test_random(&state) ^ (uint64_t)(at.x >> level);
    state = test_random(&state) ^ (uint64_t)(at.y >> level);
    state = test_random(&state) ^ (uint64_t)(at.z >> level);
    return test_random(&state);
}

static int16_t random_voxel(vxr_voxel at, void *data)
{
    static const int16_t usual[] = {VXR_UNKNOWN, VXR_UNKNOWN, TEST_FREE, TEST_OCCUPIED,
                                    0,           -1,          -8192};
    const uint64_t seed = *(const uint64_t *)data;
    for (int level = 5; level > 0; level--) {
        const uint64_t hash = cube_hash(seed, at, level);
        if (hash % 3 == 0)
            return usual[hash / 3 % 7];
        if (hash % 16 == 1 && level == 3)
            return (int16_t)cube_hash(seed, at, 0);
    }
    return usual[cube_hash(seed, at, 0) % 7];
}

vxr_snapshot *test_random_map(uint64_t seed)
{
    vxr_snapshot *map = test_map_of(0.05 + (double)(seed % 3) / 300, (vxr_voxel){-32, -32, -11},
                                    (vxr_voxel){20, 9, 31}, random_voxel, &seed);
    map->frames = seed * 0x100000001;
    return map;
}

vxr_snapshot *test_map_with(double voxel, const vxr_voxel *places, size_t count)
{
    vxr_snapshot *map = NULL;
    assert_ok(vxr_snapshot_create(&map, voxel, count));
    for (size_t i = 0; i < count; i++) {
        const vxr_voxel at = places[i];
        map->blocks[i].x = at.x >> 3;
        map->blocks[i].y = at.y >> 3;
        map->blocks[i].z = at.z >> 3;
        map->blocks[i].log_odds[(at.x & 7) + 8 * (at.y & 7) + 64 * (at.z & 7)] = TEST_OCCUPIED;
    }
    assert_ok(vxr_snapshot_tidy(map));
    return map;
}

typedef struct room {
    const vxr_pose *to_room;
    bool with_ceiling;
} room;

static int16_t room_voxel(vxr_voxel at, void *data)
{
    const room *plan = data;
    double place[3];
    for (int axis = 0; axis < 3; axis++) {
        const double *row = plan->to_room->matrix[axis];
        place[axis] =
            0.1 * (row[0] * (at.x + 0.5) + row[1] * (at.y + 0.5) + row[2] * (at.z + 0.5)) + row[3];
    }
    const double x = place[0], y = place[1], z = place[2];
    const double outside = fmax(fmax(fabs(x) - 2.5, fabs(y) - 2), fabs(z - 1.25) - 1.25);
    const double off_table = fmax(fmax(fabs(x - 1) - 0.6, fabs(y - 0.5) - 0.4), z - 0.8);
    if (outside > 0.12 || off_table < -0.12 || (z > 2.5 && !plan->with_ceiling))
        return VXR_UNKNOWN;
    return outside > 0 || off_table < 0 ? TEST_OCCUPIED : TEST_FREE;
}

vxr_snapshot *test_room(const vxr_pose *to_room, bool with_ceiling)
{
    return test_map_of(0.1, (vxr_voxel){-48, -48, -48}, (vxr_voxel){47, 47, 47}, room_voxel,
                       &(room){to_room, with_ceiling});
}

vxr_shell test_make_shell(const vxr_snapshot *map, size_t most_voxels)
{
    vxr_states states;
    vxr_shell shell;
    assert_ok(vxr_states_create(
        &states, &(vxr_saved_map){.voxel = map->voxel, .count = map->count, .snapshot = map}));
    assert_ok(vxr_shell_create(&shell, &states, most_voxels));
    vxr_states_destroy(&states);
    return shell;
}

vxr_vector test_up_of(const vxr_snapshot *map, const vxr_map_write_options *options)
{
    vxr_map_write_options afresh = *options;
    afresh.guesses = &(vxr_map_guesses){0};
    vxr_shell shell = test_make_shell(map, SIZE_MAX - 1);
    const vxr_vector up = vxr_find_up(&shell, &afresh);
    vxr_shell_destroy(&shell);
    return up;
}

static double voxels_from_ball(vxr_voxel at)
{
    return hypot(hypot(at.x + 0.5 - 200, at.y + 0.5), at.z + 0.5) - 20;
}

static int16_t ball(vxr_voxel at, void *data)
{
    (void)data;
    const double distance = voxels_from_ball(at);
    return distance < -3 || distance > 4 ? VXR_UNKNOWN : distance < 0 ? TEST_OCCUPIED : TEST_FREE;
}

vxr_snapshot *test_red_ball(bool has_mesh)
{
    vxr_snapshot *map =
        test_map_of(0.05, (vxr_voxel){176, -24, -24}, (vxr_voxel){223, 23, 23}, ball, NULL);
    vxr_surface_block *surface;
    assert_ok(vxr_snapshot_add_surface(map, map->count, &surface));
    for (size_t i = 0; i < map->count; i++) {
        memcpy(&surface[i], &map->blocks[i], sizeof(vxr_voxel));
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
            const double distance = voxels_from_ball(test_voxel_of(&map->blocks[i], cell));
            surface[i].voxels.colours[cell] = (vxr_surface_colour){200, 30, 30, 1};
            if (has_mesh && fabs(distance) < 3)
                surface[i].voxels.samples[cell] = (vxr_surface_sample){
                    (int16_t)(distance * VXR_SURFACE_DISTANCE_ONE), VXR_SURFACE_WEIGHT_ONE};
        }
    }
    assert_ok(vxr_snapshot_tidy(map));
    return map;
}

void test_shift_map(vxr_snapshot *map, vxr_voxel blocks)
{
    for (size_t i = 0; i < map->count; i++) {
        map->blocks[i].x += blocks.x;
        map->blocks[i].y += blocks.y;
        map->blocks[i].z += blocks.z;
    }
}

void assert_maps_equal(const vxr_snapshot *actual, const vxr_snapshot *expected)
{
    assert_true(actual->voxel == expected->voxel);
    assert_memory_equal(&actual->rule, &expected->rule, sizeof actual->rule);
    assert_int_equal(actual->frames, expected->frames);
    assert_int_equal(actual->count, expected->count);
    for (size_t i = 0; i < actual->count; i++)
        if (memcmp(&actual->blocks[i], &expected->blocks[i], sizeof *actual->blocks) != 0)
            fail_msg("block %zu differs", i);
}

const char *test_save(const char *name, const vxr_snapshot *map,
                      const vxr_map_write_options *options)
{
    const char *path = test_path("%s", name);
    assert_ok(vxr_map_file_write(path, map, options));
    return path;
}

vxr_snapshot *test_load(const char *path)
{
    vxr_snapshot *map = NULL;
    assert_ok(vxr_map_file_read(path, &map, NULL));
    return map;
}

static char warnings[2000];

static void hear(void *data, const char *warning)
{
    (void)data;
    snprintf(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n", warning);
}

vxr_listener test_hear_warnings(void)
{
    warnings[0] = '\0';
    return (vxr_listener){hear, NULL};
}

const char *test_warnings(void)
{
    return warnings;
}
