/* A scan's steps, and its fusion into a page on the CPU. */
#include "layers/surface/scan.h"

VXR_SCAN_PASSES(VXR_DEFINE_PASS)

void vxr_read_scan(const vxr_job *job, const vxr_surface_reading *reading)
{
    vxr_sight_point_each(job, reading, reading->frame.points.count);
    vxr_open_bin_each(job, reading, (size_t)1 << reading->frame.bin_bits);
    vxr_bin_point_each(job, reading, reading->frame.points.count);
}

/* `corner` is the centre of the page's first voxel. */
static void spread_disc(const vxr_disc *disc, vectors corner, disc_sums sums[VXR_BLOCK_VOXELS])
{
    const float start[3] = {corner.x, corner.y, corner.z};
    int low[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        const int first = first_near(disc->centre[axis]) - floor_of(start[axis]);
        low[axis] = VXR_MAX(first, 0);
        end[axis] = VXR_MIN(first + 4, VXR_BLOCK_SIDE);
    }
    for (int z = low[2]; z < end[2]; z++)
        for (int y = low[1]; y < end[1]; y++)
            for (int x = low[0]; x < end[0]; x++)
                add_disc(&sums[vxr_cell_of(x, y, z)], disc,
                         (vectors){corner.x + (float)x, corner.y + (float)y, corner.z + (float)z});
}

bool vxr_fuse_scan(const vxr_surface_frame *frame, vxr_place place, vxr_surface_voxels *page)
{
    disc_sums sums[VXR_BLOCK_VOXELS] = {{0}};
    const vxr_bin bin = *bin_of(frame, place);
    for (uint32_t entry = bin.end - bin.count; entry < bin.end; entry++)
        spread_disc(&frame->discs[frame->entries[entry]], voxel_centre(frame, place, 0), sums);

    bool changed = false;
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
        const voxel_words old = load_voxels(page, cell);
        const voxel_words voxel =
            fuse_sums(&sums[cell], wear_voxel(frame, voxel_centre(frame, place, cell), old));
        store_voxels(page, cell, voxel);
        changed |= differences(old, voxel) != 0;
    }
    return changed;
}
