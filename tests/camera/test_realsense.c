/* Every pixel of every lens model, against librealsense itself. */
#include "lenses.h"

#ifdef HAVE_REALSENSE

#include <librealsense2/rsutil.h>

static rs2_intrinsics to_realsense(const vxr_intrinsics *lens)
{
    static const rs2_distortion models[] = {
        [VXR_LENS_PINHOLE] = RS2_DISTORTION_NONE,
        [VXR_LENS_BROWN_CONRADY] = RS2_DISTORTION_BROWN_CONRADY,
        [VXR_LENS_MODIFIED_BROWN_CONRADY] = RS2_DISTORTION_MODIFIED_BROWN_CONRADY,
        [VXR_LENS_INVERSE_BROWN_CONRADY] = RS2_DISTORTION_INVERSE_BROWN_CONRADY,
        [VXR_LENS_FTHETA] = RS2_DISTORTION_FTHETA,
        [VXR_LENS_KANNALA_BRANDT] = RS2_DISTORTION_KANNALA_BRANDT4,
    };
    rs2_intrinsics result = {lens->width,     lens->height,    (float)lens->cx,   (float)lens->cy,
                             (float)lens->fx, (float)lens->fy, models[lens->lens]};
    for (int i = 0; i < 5; i++)
        result.coeffs[i] = (float)lens->distortion[i];
    return result;
}

/* In metres. librealsense deprojects the modified model as a pinhole, so there it projects. */
static double disagreement(const rs2_intrinsics *lens, int x, int y, const float ours[3])
{
    float theirs[3];
    if (lens->model == RS2_DISTORTION_MODIFIED_BROWN_CONRADY) {
        rs2_project_point_to_pixel(theirs, lens, ours);
        return hypotf(theirs[0] - (float)x, theirs[1] - (float)y) * ours[2] / lens->fx;
    }
    rs2_deproject_pixel_to_point(theirs, lens, (float[]){(float)x, (float)y}, 4);
    return hypotf(hypotf(theirs[0] - ours[0], theirs[1] - ours[1]), theirs[2] - ours[2]);
}

static vxr_pixels deproject_wall(const vxr_intrinsics *lens)
{
    vxr_camera *camera = NULL;
    vxr_image depth = {0}, points = {0};
    assert_ok(vxr_camera_create(&camera, test_device(), lens,
                                VXR_OPTIONS(vxr_camera_options, .depth_scale = 4.0 / 0x1010)));
    assert_ok(vxr_image_create(&depth, test_device(), lens->width, lens->height, VXR_U16, NULL));
    assert_ok(vxr_image_create(&points, test_device(), lens->width, lens->height, VXR_F32C3, NULL));
    assert_ok(vxr_image_fill(test_stream(), depth, 0x10));
    assert_ok(vxr_deproject(test_stream(), camera, depth, NULL, points));
    const vxr_pixels result = test_download(test_stream(), points);
    assert_ok(vxr_image_release(&points));
    assert_ok(vxr_image_release(&depth));
    vxr_camera_destroy(&camera);
    return result;
}

static void a_wall_at_four_metres_agrees_to_a_tenth_of_a_millimetre(void **state)
{
    (void)state;
    for (int i = 0; i < REALSENSE_LENSES; i++) {
        const vxr_intrinsics *lens = &realsense_lenses[i];
        const rs2_intrinsics peer = to_realsense(lens);
        vxr_pixels points = deproject_wall(lens);
        double worst = 0;
        int compared = 0;
        for (int y = 0; y < lens->height; y++) {
            const float *point = vxr_pixels_row(&points, y);
            for (int x = 0; x < lens->width; x++, point += 3) {
                /* Past 80 degrees, the rounding of librealsense's floats alone is more. */
                if (!(hypotf(point[0], point[1]) < 5.67 * point[2]))
                    continue;
                const double error = disagreement(&peer, x, y, point);
                worst = error <= worst ? worst : error;
                compared++;
            }
        }
        print_message("%s: %.4f mm at worst, over %d pixels\n", vxr_lens_name(lens->lens),
                      1000 * worst, compared);
        const bool fisheye = lens->lens >= VXR_LENS_FTHETA;
        assert_true(worst <= 1e-4);
        assert_true(compared >= lens->width * lens->height * (fisheye ? 0.65 : 1));
        vxr_pixels_destroy(&points);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wall_at_four_metres_agrees_to_a_tenth_of_a_millimetre),
    };
    return test_main(tests);
}

#else

int main(void)
{
    return TEST_SKIPPED;
}

#endif
