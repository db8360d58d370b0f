/* B. An array of images for one kernel. The array keeps its members alive after their own handles
 * are gone, and its table lies in device memory. */
#include "example.h"

enum {
    LEVELS = 4,
    SIDE = 64
};

typedef struct pyramid {
    vxr_array_view levels;
    vxr_image_view sum;
} pyramid;

VXR_INLINE void add_levels(pyramid work, int i)
{
    const int x = i % SIDE, y = i / SIDE;
    int sum = 0;
    for (int level = 0; level < work.levels.count; level++)
        sum += VXR_PIXEL(const uint8_t, VXR_MEMBER(work.levels, level), x >> level, y >> level);
    VXR_PIXEL(uint16_t, work.sum, x, y) = (uint16_t)sum;
}
KERNEL(add_levels, pyramid)

static vxr_image_array *make_levels(vxr_device *device)
{
    vxr_image images[LEVELS] = {{0}};
    for (int level = 0; level < LEVELS; level++) {
        require(
            vxr_image_create(&images[level], device, SIDE >> level, SIDE >> level, VXR_U8, NULL));
        require(vxr_image_fill(vxr_device_stream(device), images[level], (uint8_t)(100 + level)));
    }
    vxr_image_array *levels = NULL;
    require(vxr_image_array_create(&levels, images, LEVELS));
    for (int level = 0; level < LEVELS; level++)
        require(vxr_image_release(&images[level]));
    return levels;
}

int main(void)
{
    vxr_device *device = open_device();
    vxr_stream *stream = vxr_device_stream(device);
    vxr_image_array *levels = make_levels(device);
    vxr_image sum = {0};
    require(vxr_image_create(&sum, device, SIDE, SIDE, VXR_U16, NULL));

    pyramid work;
    require(vxr_image_array_use(stream, levels, VXR_READ, &work.levels));
    require(vxr_image_use(stream, sum, VXR_WRITE, &work.sum));
    require(launch_add_levels(stream, work, SIDE * SIDE));
    vxr_image_array_destroy(&levels); /* safe, though the kernel may still be running */

    static uint16_t result[SIDE * SIDE];
    const vxr_pixels pixels = {result, 0, SIDE, SIDE, VXR_U16};
    require(vxr_image_download(stream, sum, &pixels));
    require(vxr_image_release(&sum));
    bool right = true;
    for (int i = 0; i < SIDE * SIDE; i++)
        right &= result[i] == 100 + 101 + 102 + 103;
    return finish(device, right);
}
