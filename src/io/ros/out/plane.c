#include "plane.h"

#include <string.h>

enum {
    /* A column bears on the ground this far beyond ground_reach, as a witness's neighbour. */
    GROUND_MARGIN = 4
};

/* Areas */

vxr_area vxr_area_around(vxr_area a, vxr_area b)
{
    if (vxr_area_is_empty(a) || vxr_area_is_empty(b))
        return vxr_area_is_empty(a) ? b : a;
    return (vxr_area){{VXR_MIN(a.low[0], b.low[0]), VXR_MIN(a.low[1], b.low[1])},
                      {VXR_MAX(a.high[0], b.high[0]), VXR_MAX(a.high[1], b.high[1])}};
}

vxr_area vxr_area_shared(vxr_area a, vxr_area b)
{
    const vxr_area shared = {{VXR_MAX(a.low[0], b.low[0]), VXR_MAX(a.low[1], b.low[1])},
                             {VXR_MIN(a.high[0], b.high[0]), VXR_MIN(a.high[1], b.high[1])}};
    return vxr_area_is_empty(shared) ? (vxr_area){0} : shared;
}

vxr_area vxr_area_widened(vxr_area area, int64_t margin)
{
    return (vxr_area){{area.low[0] - margin, area.low[1] - margin},
                      {area.high[0] + margin, area.high[1] + margin}};
}

vxr_area vxr_area_of_whole_tiles(vxr_area area)
{
    for (int axis = 0; axis < 2; axis++) {
        area.low[axis] &= -VXR_TILE_SIDE;
        area.high[axis] = (area.high[axis] + VXR_TILE_SIDE - 1) & -VXR_TILE_SIDE;
    }
    return area;
}

static vxr_area square_at(int64_t x, int64_t y, int side)
{
    return (vxr_area){{x, y}, {x + side, y + side}};
}

/* The costmap */

static vxr_band shared_layers(vxr_band a, vxr_band b)
{
    return (vxr_band){VXR_MAX(a.first, b.first), VXR_MIN(a.last, b.last)};
}

static vxr_status query(vxr_stream *stream, vxr_map *map, const vxr_costmap_options *options,
                        const vxr_pixels *pixels)
{
    vxr_image image = {0};
    VXR_TRY(vxr_image_create(&image, vxr_stream_device(stream), pixels->width, pixels->height,
                             VXR_U8, NULL));
    vxr_status status = vxr_map_costmap(stream, map, image, options);
    if (!status)
        status = vxr_image_download(stream, image, pixels);
    const vxr_status released = vxr_image_release(&image);
    return status ? status : released;
}

static int8_t occupancy_of(uint8_t pixel)
{
    return pixel == VXR_CELL_OCCUPIED ? VXR_GRID_OCCUPIED
           : pixel == VXR_CELL_FREE   ? VXR_GRID_FREE
                                      : VXR_GRID_UNKNOWN;
}

vxr_status vxr_draw_costmap(vxr_stream *stream, const vxr_plane *plane, vxr_area area,
                            vxr_band layers, void *cells)
{
    const double voxel = plane->output->voxel;
    vxr_costmap_options options = plane->output->costmap;
    options.up = VXR_UP_Z;
    for (int axis = 0; axis < 2; axis++)
        options.origin[axis] = ((double)area.low[axis] + 0.5) * voxel;
    *(options.local_ground ? &options.ground_low : &options.band_low) = layers.first * voxel;
    *(options.local_ground ? &options.ground_high : &options.band_high) = (layers.last + 1) * voxel;

    const int width = (int)vxr_area_side(area, 0), height = (int)vxr_area_side(area, 1);
    const vxr_pixels pixels = {cells, .width = width, .height = height, .pitch = (size_t)width,
                               .format = VXR_U8};
    VXR_TRY(query(stream, plane->output->map, &options, &pixels));
    /* An image's first row is its top one. */
    for (int row = 0; 2 * row < height; row++) {
        int8_t *upper = vxr_pixels_row(&pixels, row),
               *lower = vxr_pixels_row(&pixels, height - 1 - row);
        for (int x = 0; x < width; x++) {
            const int8_t from_upper = occupancy_of((uint8_t)upper[x]);
            upper[x] = occupancy_of((uint8_t)lower[x]);
            lower[x] = from_upper;
        }
    }
    return VXR_OK;
}

/* Life */

static vxr_status choose_layers(vxr_plane *plane)
{
    const vxr_ros_output *output = plane->output;
    const vxr_costmap_options *options = &output->costmap;
    const bool on_ground = options->local_ground;
    double low = on_ground ? options->ground_low : options->band_low,
           high = on_ground ? options->ground_high : options->band_high;
    if (low == 0 && high == 0) {
        low = on_ground ? -INFINITY : 0.1;
        high = on_ground ? INFINITY : 1.5;
    }
    const char *name = on_ground ? "the search for the ground" : "the band";
    if (!(low <= high))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s from %g to %g m must rise", name, low, high);
    plane->layers = shared_layers(vxr_band_between(low, high, output->voxel), output->crop[2]);
    if (plane->layers.first > plane->layers.last)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s from %g to %g m lies outside the crop", name, low,
                        high);
    return VXR_OK;
}

vxr_status vxr_plane_start(vxr_stream *stream, vxr_plane *plane, const vxr_ros_output *output,
                           vxr_plane_draw *draw, size_t cell_size, int reach)
{
    const vxr_band *crop = output->crop;
    *plane =
        (vxr_plane){output, draw, cell_size, reach,
                    .crop = {{crop[0].first, crop[1].first}, {crop[0].last + 1, crop[1].last + 1}}};
    VXR_TRY(choose_layers(plane));
    int8_t trial;
    VXR_TRY(vxr_draw_costmap(stream, plane, square_at(0, 0, 1), (vxr_band){0, 0}, &trial));
    const double ground_reach = output->costmap.ground_reach;
    if (output->costmap.local_ground)
        plane->reach +=
            GROUND_MARGIN + (int)fmin(ceil((ground_reach ? ground_reach : 1) / output->voxel),
                                      VXR_MAX_COSTMAP_REACH + 1);
    return VXR_OK;
}

void vxr_plane_finish(vxr_plane *plane)
{
    for (size_t i = 0; i < plane->tiles.count; i++)
        vxr_free(((vxr_tile *)plane->tiles.records[i])->cells);
    vxr_key_table_destroy(&plane->tiles);
}

/* Following the map */

static void make_stale(vxr_plane *plane, vxr_tile *tile, vxr_area area)
{
    if (vxr_area_is_empty(area))
        return;
    if (vxr_area_is_empty(tile->stale)) {
        tile->next_stale = plane->stale;
        plane->stale = tile;
    }
    tile->stale = vxr_area_around(tile->stale, area);
}

static vxr_status note_block(vxr_plane *plane, vxr_voxel place)
{
    const int side = VXR_BLOCK_SIDE;
    const vxr_band layers =
        shared_layers((vxr_band){place.z * side, place.z * side + side - 1}, plane->layers);
    const vxr_area under = square_at((int64_t)place.x * side, (int64_t)place.y * side, side);
    const vxr_area area = vxr_area_shared(vxr_area_widened(under, plane->reach), plane->crop),
                   tiles = vxr_area_of_whole_tiles(area);
    if (layers.first > layers.last)
        return VXR_OK;
    for (int64_t y = tiles.low[1]; y < tiles.high[1]; y += VXR_TILE_SIDE) {
        for (int64_t x = tiles.low[0]; x < tiles.high[0]; x += VXR_TILE_SIDE) {
            vxr_tile *tile = vxr_key_table_add(&plane->tiles, VXR_KEY(x, y), sizeof *tile);
            if (!tile)
                return VXR_ERROR_MEMORY;
            if (vxr_area_is_empty(tile->area)) {
                tile->area = square_at(x, y, VXR_TILE_SIDE);
                tile->layers = layers;
            }
            tile->layers = (vxr_band){VXR_MIN(tile->layers.first, layers.first),
                                      VXR_MAX(tile->layers.last, layers.last)};
            make_stale(plane, tile, vxr_area_shared(area, tile->area));
        }
    }
    return VXR_OK;
}

static vxr_status note_voxels(vxr_plane *plane, const vxr_voxels *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const vxr_voxel place = vxr_block_of(list->voxels[i]),
                        before = vxr_block_of(list->voxels[i ? i - 1 : 0]);
        if (i == 0 || memcmp(&place, &before, sizeof place) != 0)
            VXR_TRY(note_block(plane, place));
    }
    return VXR_OK;
}

static vxr_status note_changes(vxr_plane *plane, const vxr_turn *turn)
{
    for (size_t i = 0; turn->edited->whole && i < plane->tiles.count; i++) {
        vxr_tile *tile = plane->tiles.records[i];
        make_stale(plane, tile, tile->known);
    }
    for (size_t i = 0; i < turn->edited->count; i++)
        VXR_TRY(note_block(plane, turn->edited->places[i]));
    VXR_TRY(note_voxels(plane, turn->moving_before));
    return note_voxels(plane, turn->moving);
}

/* The bounds of the cells in which two rows differ. */
static vxr_area differing(const uint8_t *row, const uint8_t *other, vxr_area area, int64_t y,
                          size_t cell_size)
{
    size_t first = 0, end = (size_t)vxr_area_side(area, 0) * cell_size;
    if (memcmp(row, other, end) == 0)
        return (vxr_area){0};
    while (row[first] == other[first])
        first++;
    while (row[end - 1] == other[end - 1])
        end--;
    return (vxr_area){{area.low[0] + (int64_t)(first / cell_size), y},
                      {area.low[0] + (int64_t)VXR_DIVIDE_UP(end, cell_size), y + 1}};
}

static void find_known(vxr_tile *tile, size_t cell_size)
{
    uint8_t unknown[VXR_TILE_SIDE * sizeof(float)];
    memset(unknown, 0xFF, sizeof unknown);
    const vxr_area area = tile->area;
    tile->known = (vxr_area){0};
    for (int64_t y = area.low[1]; y < area.high[1]; y++) {
        const uint8_t *row = tile->cells + vxr_area_index(area, area.low[0], y) * cell_size;
        tile->known = vxr_area_around(tile->known, differing(row, unknown, area, y, cell_size));
    }
}

/* Draws the stale cells by way of `fresh`, which has a tile's size, and gives those that changed.
 */
static vxr_status redraw(vxr_stream *stream, const vxr_plane *plane, vxr_tile *tile, uint8_t *fresh,
                         vxr_area *changed)
{
    const vxr_area area = tile->stale;
    const size_t size = plane->cell_size, count = vxr_area_cells(tile->area);
    VXR_TRY(plane->draw(stream, plane, area, tile->layers, fresh));
    if (!tile->cells) {
        if (!(tile->cells = vxr_alloc(count, size, "a grid's cells")))
            return VXR_ERROR_MEMORY;
        memset(tile->cells, 0xFF, count * size);
    }
    for (int64_t y = area.low[1]; y < area.high[1]; y++) {
        uint8_t *row = tile->cells + vxr_area_index(tile->area, area.low[0], y) * size;
        const uint8_t *drawn = fresh + vxr_area_index(area, area.low[0], y) * size;
        *changed = vxr_area_around(*changed, differing(row, drawn, area, y, size));
        memcpy(row, drawn, (size_t)vxr_area_side(area, 0) * size);
    }
    find_known(tile, size);
    if (vxr_area_is_empty(tile->known)) {
        vxr_free(tile->cells);
        tile->cells = NULL;
    }
    return VXR_OK;
}

static vxr_status redraw_stale(vxr_stream *stream, vxr_plane *plane, uint8_t *fresh,
                               vxr_area *changed)
{
    bool has_shrunk = false;
    vxr_status status = VXR_OK;
    for (vxr_tile **link = &plane->stale; *link;) {
        vxr_tile *tile = *link;
        const vxr_area known_before = tile->known;
        vxr_area differs = {0};
        if ((status = redraw(stream, plane, tile, fresh, &differs)))
            break;
        *changed = vxr_area_around(*changed, differs);
        plane->known = vxr_area_around(plane->known, tile->known);
        has_shrunk |= vxr_area_cells(vxr_area_shared(known_before, tile->known)) <
                      vxr_area_cells(known_before);
        /* A frame that came after the lists were made may have put something that moves here, and
         * it may be gone before the next lists. So what has changed is looked at once more. */
        tile->stale = differs;
        if (vxr_area_is_empty(differs))
            *link = tile->next_stale;
        else
            link = &tile->next_stale;
    }
    if (has_shrunk) {
        plane->known = (vxr_area){0};
        for (size_t i = 0; i < plane->tiles.count; i++)
            plane->known =
                vxr_area_around(plane->known, ((vxr_tile *)plane->tiles.records[i])->known);
    }
    return status;
}

vxr_status vxr_plane_follow(vxr_plane *plane, const vxr_turn *turn, vxr_area *changed)
{
    *changed = (vxr_area){0};
    if (!turn->is_later)
        return VXR_OK;
    VXR_TRY(note_changes(plane, turn));
    uint8_t *fresh =
        vxr_alloc((size_t)VXR_TILE_SIDE * VXR_TILE_SIDE, plane->cell_size, "a grid's cells");
    const vxr_status status =
        fresh ? redraw_stale(turn->stream, plane, fresh, changed) : VXR_ERROR_MEMORY;
    vxr_free(fresh);
    return status;
}

void vxr_plane_read(const vxr_plane *plane, vxr_area area, void *cells)
{
    const size_t size = plane->cell_size;
    const vxr_area tiles = vxr_area_of_whole_tiles(area);
    memset(cells, 0xFF, vxr_area_cells(area) * size);
    for (int64_t bottom = tiles.low[1]; bottom < tiles.high[1]; bottom += VXR_TILE_SIDE) {
        for (int64_t left = tiles.low[0]; left < tiles.high[0]; left += VXR_TILE_SIDE) {
            const vxr_tile *tile = vxr_key_table_find(&plane->tiles, VXR_KEY(left, bottom));
            const vxr_area part = tile ? vxr_area_shared(area, tile->known) : (vxr_area){0};
            for (int64_t y = part.low[1]; y < part.high[1]; y++)
                memcpy((uint8_t *)cells + vxr_area_index(area, part.low[0], y) * size,
                       tile->cells + vxr_area_index(tile->area, part.low[0], y) * size,
                       (size_t)vxr_area_side(part, 0) * size);
        }
    }
}
