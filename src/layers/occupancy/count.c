/* Counting and listing the voxels where they are. */
#include "layers/occupancy/kernels.h"

vxr_status vxr_occupancy_count(vxr_job *job, const vxr_layer *layer, vxr_voxel_counts *counts)
{
    VXR_TRY(vxr_grid_settle(job, layer->grid));
    const vxr_layer_view view = vxr_view_of(layer);
    const uint32_t end = vxr_grid_numbers_end(layer->grid);
    *counts = (vxr_voxel_counts){0};
    if (VXR_ON_GPU(job) && end) {
        vxr_voxel_counts *sums = vxr_job_scratch(job, 1, sizeof *sums);
        VXR_TRY(vxr_job_fill(job, sums, 0, sizeof *sums));
        vxr_count_voxels_cuda(job, &view, end, sums);
        return vxr_job_download(job, sums, counts, sizeof *sums);
    }
    for (uint32_t number = 0; number < end; number++)
        if (view.pages.of_block[number])
            vxr_tally_block(view.pages.of_block[number], &counts->occupied, &counts->known);
    return VXR_OK;
}

vxr_status vxr_occupancy_list(vxr_job *job, const vxr_layer *layer, vxr_voxels **occupied)
{
    vxr_voxel_counts counts;
    VXR_TRY(vxr_occupancy_count(job, layer, &counts));
    const size_t count = counts.occupied;
    VXR_TRY(vxr_voxels_create(occupied, count));
    const vxr_layer_view view = vxr_view_of(layer);
    const uint32_t end = count ? vxr_grid_numbers_end(layer->grid) : 0;
    if (VXR_ON_GPU(job) && end) {
        vxr_voxel *voxels = vxr_job_scratch(job, count, sizeof *voxels);
        uint64_t *listed = vxr_job_scratch(job, 1, sizeof *listed);
        VXR_TRY(vxr_job_fill(job, listed, 0, sizeof *listed));
        vxr_list_occupied_cuda(job, &view, end, voxels, listed);
        return vxr_job_download(job, voxels, (*occupied)->voxels, count * sizeof *voxels);
    }
    vxr_voxel *next = (*occupied)->voxels;
    for (uint32_t number = 0; number < end; number++) {
        const vxr_place place = view.blocks.places[number];
        if (view.pages.of_block[number])
            next = vxr_list_block(view.pages.of_block[number], place.x, place.y, place.z, next);
    }
    return VXR_OK;
}
