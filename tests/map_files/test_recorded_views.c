/* Views of the real recordings, whose worlds each have another way up. */
#include <stdlib.h>

#include <voxrig/io/image_file.h>

#include "io/formats/map/view.h"
#include "maps.h"

typedef struct room {
    const char *folder, *options;
    vxr_vector up;
    const char *axis;
} room;

/* TUM's world is level by its motion capture. The others are model-labelled: what this code
 * found, accepted because floors and table tops are level in the pictures. */
static const room rooms[] = {
    {"tum_fr1_rpy", "--intrinsics 517.3,516.5,318.6,255.3", {0, 0, 1}, "along z"},
    {"7scenes_kitchen", "", {0, -0.896F, -0.445F}, "along -y"},
    {"3dmatch_sample", "", {0, 1, 0}, "along y"},
};

static double share_in_colour(const char *path)
{
    vxr_pixels picture = {0};
    assert_ok(vxr_image_file_read(path, &picture));
    const size_t count = (size_t)picture.width * (size_t)picture.height;
    size_t coloured = 0;
    for (const uint8_t *pixel = picture.data, *end = pixel + 3 * count; pixel < end; pixel += 3)
        coloured += abs(pixel[0] - pixel[1]) + abs(pixel[1] - pixel[2]) > 20;
    vxr_pixels_destroy(&picture);
    return (double)coloured / (double)count;
}

static void each_room_stands_upright_and_fills_its_picture(void **state)
{
    (void)state;
    for (const room *at = rooms; at < rooms + VXR_COUNT_OF(rooms); at++) {
        const test_outcome outcome =
            test_shell("voxrig map \"$DATA/%s\" %s -o room.vxm -o room.png -o room.yaml",
                       at->folder, at->options);
        assert_int_equal(outcome.status, 0);
        assert_contains(test_read_file(test_path("room.yaml"), NULL), at->axis);
        assert_true(share_in_colour(test_path("room.png")) > 0.25);

        /* A saved map has no camera paths to go by. */
        vxr_snapshot *map = test_load(test_path("room.vxm"));
        const vxr_vector up = test_up_of(map, &VXR_SIZED(vxr_map_write_options));
        assert_true(vxr_dot(up, vxr_unit(at->up)) > cosf(2 * VXR_DEGREE));
        vxr_snapshot_destroy(&map);
    }
}

int main(void)
{
    if (!test_has_data())
        return TEST_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_room_stands_upright_and_fills_its_picture),
    };
    return test_main(tests);
}
