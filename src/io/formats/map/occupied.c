/* The occupied voxels as a list: their centres in .ply and .pcd, and their indices in .csv. The
 * list is sorted by voxel, which cuts across blocks, so it is walked from one bit a voxel. */
#include "formats.h"

#include <inttypes.h>
#include <stdlib.h>

#include <voxrig/io/cloud_file.h>

#include "io/formats/files/files.h"

/* Up to this index, a float is within a 256th of a voxel of the centre. */
#define FLOAT_REACH (1 << 16)

typedef struct occupied_block {
    uint32_t number;
    uint8_t columns[VXR_BLOCK_SIDE][VXR_BLOCK_SIDE]; /* bit z of [x][y] */
} occupied_block;

/* Blocks of the list, from `first` to before `end`. */
typedef struct range {
    size_t first, end;
} range;

typedef struct voxel_list {
    const vxr_saved_map *map;
    occupied_block *blocks; /* only those that have an occupied voxel */
    size_t block_count, count;
    bool is_far;

    /* The walk is at column [x][y] of `block`, among those with its x, and with its x and y. */
    range slab, stack;
    size_t block;
    int x, y;
    unsigned bits_left;
} voxel_list;

static vxr_status add_block(void *data, size_t number, const vxr_block *block)
{
    voxel_list *list = data;
    occupied_block made = {(uint32_t)number};
    const size_t before = list->count;
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
        if (block->log_odds[cell] < 0)
            continue;
        made.columns[cell & 7][cell >> 3 & 7] |= 1 << (cell >> 6);
        const vxr_voxel at = vxr_voxel_of(block->x, block->y, block->z, cell);
        list->is_far |= VXR_MAX(VXR_MAX(abs(at.x), abs(at.y)), abs(at.z)) > FLOAT_REACH;
        list->count++;
    }
    if (list->count > before)
        list->blocks[list->block_count++] = made;
    return VXR_OK;
}

static vxr_voxel place_of(const voxel_list *list, size_t block)
{
    return vxr_saved_place(list->map, list->blocks[block].number);
}

static range alike_from(const voxel_list *list, size_t first, bool in_y_too)
{
    const vxr_voxel place = place_of(list, first);
    size_t end = first + 1;
    while (end < list->block_count && place_of(list, end).x == place.x &&
           (!in_y_too || place_of(list, end).y == place.y))
        end++;
    return (range){first, end};
}

/* list->blocks needs freeing even if this fails. */
static vxr_status make_list(voxel_list *list, const vxr_saved_map *map)
{
    /* As if at the last column of an empty slab. */
    *list = (voxel_list){.map = map, .x = VXR_BLOCK_SIDE - 1, .y = VXR_BLOCK_SIDE - 1};
    if (!(list->blocks = vxr_alloc(map->count, sizeof *list->blocks, "a list of voxels")))
        return VXR_ERROR_MEMORY;
    return vxr_each_block(map, (vxr_block_visitor){add_block, list});
}

/* Counts like an odometer, whose wheels from the fastest are: block z, y, block y, x, block x. */
static void next_column(voxel_list *list)
{
    if (++list->block < list->stack.end)
        return;
    if ((list->y = (list->y + 1) % VXR_BLOCK_SIDE) == 0) {
        size_t first = list->stack.end;
        if (first == list->slab.end) {
            if ((list->x = (list->x + 1) % VXR_BLOCK_SIDE) == 0)
                list->slab = alike_from(list, first, false);
            first = list->slab.first;
        }
        list->stack = alike_from(list, first, true);
    }
    list->block = list->stack.first;
}

/* At most list->count times. */
static vxr_voxel next_voxel(voxel_list *list)
{
    while (!list->bits_left) {
        next_column(list);
        list->bits_left = list->blocks[list->block].columns[list->x][list->y];
    }
    const int z = __builtin_ctz(list->bits_left);
    list->bits_left &= list->bits_left - 1;
    const vxr_voxel place = place_of(list, list->block);
    return vxr_voxel_of(place.x, place.y, place.z, vxr_cell_of(list->x, list->y, z));
}

/* A cloud's points are asked for in order. */
static void next_centre(const void *data, size_t index, vxr_cloud_point *point)
{
    (void)index;
    voxel_list *list = *(voxel_list *const *)data;
    const vxr_voxel at = next_voxel(list);
    point->position[0] = (at.x + 0.5) * list->map->voxel;
    point->position[1] = (at.y + 0.5) * list->map->voxel;
    point->position[2] = (at.z + 0.5) * list->map->voxel;
}

vxr_status vxr_centres_write(const char *path, const vxr_saved_map *map,
                             const vxr_map_write_options *options)
{
    voxel_list list, *const walked = &list;
    vxr_status status = make_list(&list, map);
    if (status == VXR_OK)
        status = vxr_cloud_file_write(path, VXR_OPTIONS(vxr_cloud, .count = list.count,
                                                        .point = next_centre, .data = &walked,
                                                        .doubles = list.is_far));
    if (status == VXR_OK && list.is_far)
        vxr_warn(options->listener,
                 "%s has 64-bit coordinates, as the map is too far from the origin for 32 bits; %s",
                 path,
                 vxr_path_has_extension(path, ".pcd")
                     ? "Open3D reads those of a .pcd as zeros, so write .ply for it"
                     : "some programs round or refuse them");
    vxr_free(list.blocks);
    return status;
}

vxr_status vxr_csv_write(const char *path, const vxr_saved_map *map,
                         const vxr_map_write_options *options)
{
    (void)options;
    voxel_list list;
    vxr_output *output = NULL;
    vxr_status status = make_list(&list, map);
    if (status == VXR_OK)
        status = vxr_output_create(&output, path);
    if (status == VXR_OK) {
        FILE *file = vxr_output_file(output);
        fputs("x,y,z\n", file);
        for (size_t i = 0; i < list.count && !ferror(file); i++) {
            const vxr_voxel at = next_voxel(&list);
            fprintf(file, "%" PRId32 ",%" PRId32 ",%" PRId32 "\n", at.x, at.y, at.z);
        }
    }
    vxr_free(list.blocks);
    return vxr_output_finish(&output, status);
}
