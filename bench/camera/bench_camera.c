/* Deprojection, rectification and disparity to depth. bench_camera.py adds OpenCV's remap. */
#include <stdio.h>

#include <voxrig/rectify.h>

#include "bench.h"

typedef struct scene {
    vxr_stream *stream;
    vxr_camera *camera;
    vxr_rectifier *rectifier;
    vxr_image in[2], out[2];
} scene;

static void deproject(void *data, int round)
{
    (void)round;
    const scene *s = data;
    BENCH_OK(vxr_deproject(s->stream, s->camera, s->in[0], NULL, s->out[0]));
}

static void rectify(void *data, int round)
{
    (void)round;
    const scene *s = data;
    BENCH_OK(vxr_rectify(s->stream, s->rectifier, s->in[0], s->in[1], s->out[0], s->out[1]));
}

static void triangulate(void *data, int round)
{
    (void)round;
    const scene *s = data;
    BENCH_OK(vxr_disparity_to_depth(s->stream, vxr_rectifier_geometry(s->rectifier), s->in[0],
                                    s->out[0], NULL));
}

static void measure(vxr_device *device, int width, int height)
{
    static const struct {
        const char *name;
        bench_work *work;
        vxr_format in, out;
    } cases[] = {
        {"deproject", deproject, VXR_U16, VXR_F32C3},
        {"rectify grey pair", rectify, VXR_U8, VXR_U8},
        {"rectify RGB pair", rectify, VXR_U8C3, VXR_U8C3},
        {"disparity to depth", triangulate, VXR_F32, VXR_F32},
    };
    const vxr_intrinsics lens = {width,
                                 height,
                                 0.6 * width,
                                 0.6 * width,
                                 width / 2.0,
                                 height / 2.0,
                                 VXR_LENS_BROWN_CONRADY,
                                 {-0.28, 0.074}};
    vxr_stereo_calibration pair = {lens, lens, vxr_pose_identity()};
    pair.right_to_left.matrix[0][3] = 0.1;
    scene s = {.stream = vxr_device_stream(device)};
    BENCH_OK(vxr_camera_create(&s.camera, device, &lens, NULL));
    BENCH_OK(vxr_rectifier_create(&s.rectifier, device, &pair));

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (int side = 0; side < 2; side++) {
            BENCH_OK(vxr_image_ensure(&s.in[side], device, width, height, cases[i].in, NULL));
            BENCH_OK(vxr_image_ensure(&s.out[side], device, width, height, cases[i].out, NULL));
            BENCH_OK(vxr_image_fill(s.stream, s.in[side], 0x41));
        }
        char what[64];
        snprintf(what, sizeof what, "%s %dx%d", cases[i].name, width, height);
        bench_row(what, bench_time(s.stream, cases[i].work, &s, 0.08), NULL, 0, 0);
    }
    for (int side = 0; side < 2; side++) {
        BENCH_OK(vxr_image_release(&s.in[side]));
        BENCH_OK(vxr_image_release(&s.out[side]));
    }
    vxr_rectifier_destroy(&s.rectifier);
    vxr_camera_destroy(&s.camera);
}

int main(int argc, char **argv)
{
    for (int gpu = 0; gpu < 2; gpu++) {
        vxr_device *device = bench_open(argc, argv, "Cameras", gpu ? "cuda" : "cpu", gpu ? 0 : 1);
        if (!device)
            continue;
        measure(device, 848, 480);
        measure(device, 1920, 1080);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return 0;
}
