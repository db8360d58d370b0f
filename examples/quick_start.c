/* The README's example. */
#include <stdio.h>

#include <voxrig/voxrig.h>

int main(void)
{
    static uint16_t millimetres[480 * 640];
    for (int i = 0; i < 480 * 640; i++)
        millimetres[i] = 2020; /* a wall */
    const vxr_intrinsics lens = {640, 480, .fx = 525, .fy = 525, .cx = 319.5, .cy = 239.5};
    const vxr_pixels frame = {millimetres, .width = 640, .height = 480, .format = VXR_U16};
    const vxr_pose pose = vxr_pose_identity();

    vxr_device *device = NULL;
    vxr_camera *camera = NULL;
    vxr_map *map = NULL;
    vxr_image depth = {0};
    vxr_voxels *occupied = NULL;
    if (vxr_device_create(&device, "auto", NULL) ||
        vxr_camera_create(&camera, device, &lens, NULL) ||
        vxr_map_create(&map, device, VXR_OPTIONS(vxr_map_options, .voxel = 0.05)) ||
        vxr_image_create(&depth, device, 640, 480, VXR_U16, NULL) ||
        vxr_image_upload(vxr_device_stream(device), &frame, depth) ||
        vxr_map_add_depth(vxr_device_stream(device), map, camera, depth, &pose, NULL) ||
        vxr_map_occupied(vxr_device_stream(device), map, &occupied)) {
        fprintf(stderr, "%s\n", vxr_message());
        return 1;
    }
    printf("%zu occupied voxels\n", occupied->count);

    vxr_voxels_destroy(&occupied);
    vxr_image_release(&depth);
    vxr_map_destroy(&map);
    vxr_camera_destroy(&camera);
    return vxr_device_destroy(&device); /* names anything that was forgotten */
}
