/* D. A result of unknown length. The map stays on the device, each frame's scratch is released
 * while its kernels still run, and the voxels come back in one owned object that holds their count.
 */
#include "example.h"

static void add_frame(vxr_stream *stream, vxr_map *map, const vxr_camera *camera, int n)
{
    vxr_image scratch = {0};
    vxr_pose pose = vxr_pose_identity();
    pose.matrix[0][3] = 0.01 * n;
    require(vxr_image_create(&scratch, vxr_stream_device(stream), 160, 120, VXR_U16, NULL));
    require(vxr_image_fill(stream, scratch, 0x08)); /* a wall at 0x0808 = 2056 mm */
    require(vxr_map_add_depth(stream, map, camera, scratch, &pose, NULL));
    require(vxr_image_release(&scratch));
}

static uint64_t driver_allocations(vxr_device *device)
{
    vxr_pool_stats stats = VXR_SIZED(vxr_pool_stats);
    require(vxr_pool_measure(device, VXR_MEMORY_DEVICE, &stats));
    return stats.driver_allocations;
}

int main(void)
{
    vxr_device *device = open_device();
    vxr_stream *stream = vxr_device_stream(device);
    vxr_camera *camera = NULL;
    vxr_map *map = NULL;
    require(vxr_camera_create(&camera, device, &(vxr_intrinsics){160, 120, 140, 140, 79.5, 59.5},
                              NULL));
    require(vxr_map_create(&map, device, NULL));

    add_frame(stream, map, camera, 0);
    const uint64_t warm = driver_allocations(device);
    for (int n = 1; n < 30; n++)
        add_frame(stream, map, camera, n);
    /* Checked mode maps each allocation by itself. */
    bool right =
        driver_allocations(device) == warm || vxr_device_describe(device)->check != VXR_CHECK_OFF;

    vxr_voxels *occupied = NULL;
    require(vxr_map_occupied(stream, map, &occupied));
    printf("%zu voxels are occupied\n", occupied->count);
    right &= occupied->count > 0;
    for (size_t i = 0; i < occupied->count; i++)
        right &= occupied->voxels[i].z == 2056 / 50;
    vxr_voxels_destroy(&occupied);

    vxr_map_destroy(&map);
    vxr_camera_destroy(&camera);
    return finish(device, right);
}
