/* A lidar is no camera: it is drawn as a ring, and its y does not point down. */
#include <math.h>

#include <voxrig/io/image_file.h>

#include "io/formats/map/view.h"
#include "maps.h"

/* A road of 60 by 8 m between house fronts that are higher than it is wide. */
static int16_t street(vxr_voxel at, void *data)
{
    (void)data;
    return at.z == 0 || at.y == 0 || at.y == 16 ? TEST_OCCUPIED : TEST_FREE;
}

static const vxr_pose on_the_road = {{{1, 0, 0, 30}, {0, 1, 0, 4}, {0, 0, 1, 2}}};

static const char *save_street(const char *name, bool is_lidar, vxr_up up)
{
    vxr_snapshot *map = test_map_of(0.5, (vxr_voxel){0}, (vxr_voxel){119, 16, 20}, street, NULL);
    const char *path = test_save(name, map,
                                 VXR_OPTIONS(vxr_map_write_options, .up = up,
                                             .paths = &(vxr_camera_path){NULL, &on_the_road, 1},
                                             .path_count = 1, .path_is_lidar = &is_lidar));
    vxr_snapshot_destroy(&map);
    return path;
}

static void a_street_stands_on_its_road(void **state)
{
    (void)state;
    assert_contains(test_read_file(save_street("lidar.yaml", true, VXR_UP_AUTO), NULL), "along z.");
    assert_contains(test_read_file(save_street("camera.yaml", false, VXR_UP_AUTO), NULL),
                    "along -y.");
    assert_contains(test_read_file(save_street("lidar.html", true, VXR_UP_AUTO), NULL),
                    "\"lidar\":true");
}

/* Of the box around the pixels that have the path's colour. */
static double width_over_height(const char *path)
{
    vxr_pixels picture = {0};
    assert_ok(vxr_image_file_read(path, &picture));
    const vxr_vector ink = vxr_path_colours[0];
    int left = picture.width, right = 0, top = picture.height, bottom = 0;
    for (int y = 0; y < picture.height; y++) {
        const uint8_t *pixel = vxr_pixels_row(&picture, y);
        for (int x = 0; x < picture.width; x++, pixel += 3) {
            if (vxr_length(vxr_moved((vxr_vector){pixel[0], pixel[1], pixel[2]}, ink, -1)) < 50) {
                left = VXR_MIN(left, x), right = VXR_MAX(right, x);
                top = VXR_MIN(top, y), bottom = VXR_MAX(bottom, y);
            }
        }
    }
    vxr_pixels_destroy(&picture);
    assert_true(right > left && bottom > top);
    return (double)(right - left) / (bottom - top);
}

static void a_lidar_is_a_level_ring(void **state)
{
    (void)state;
    /* From 31 degrees up, a level ring is nearly twice as wide as high. */
    assert_true(fabs(width_over_height(save_street("lidar.png", true, VXR_UP_Z)) - 1.9) < 0.25);
    assert_true(width_over_height(save_street("camera.png", false, VXR_UP_Z)) < 1.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_street_stands_on_its_road),
        cmocka_unit_test(a_lidar_is_a_level_ring),
    };
    return test_main(tests);
}
