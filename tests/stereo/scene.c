#include "scene.h"

#include <math.h>

static double lattice(uint64_t seed, int x, int y)
{
    uint64_t state = seed + (uint64_t)x * 0x9e3779b1U + (uint64_t)y * 0x85ebca77c2b2ae63U;
    return test_random_unit(&state);
}

/* From 0 to 1, with features `grain` pixels across. */
static double noise(uint64_t seed, double x, double y, double grain)
{
    const int column = (int)floor(x / grain), row = (int)floor(y / grain);
    const double across = x / grain - column, down = y / grain - row;
    double value = 0;
    for (int i = 0; i < 4; i++)
        value += lattice(seed, column + i % 2, row + i / 2) * (i % 2 ? across : 1 - across) *
                 (i / 2 ? down : 1 - down);
    return value;
}

/* A box in the left view, with disparity offset + slope_x * x + slope_y * y. */
typedef struct surface {
    vxr_rect box;
    double offset, slope_x, slope_y;
    double contrast;
    uint64_t seed;
} surface;

static void paint(const scene *pair, const surface *face, int rise)
{
    for (int side = 0; side < 2; side++) {
        const vxr_pixels *view = side ? &pair->right : &pair->left;
        for (int y = 0; y < view->height; y++)
            for (int x = 0; x < view->width; x++) {
                const int v = side ? y + rise : y;
                const double u =
                    side ? (x + face->offset + face->slope_y * v) / (1 - face->slope_x) : x;
                if (u < face->box.x || u >= face->box.x + face->box.width || v < face->box.y ||
                    v >= face->box.y + face->box.height)
                    continue;
                const double texture = noise(face->seed, u, v, 2.3) + noise(~face->seed, u, v, 11);
                ((uint8_t *)vxr_pixels_row(view, y))[x] =
                    (uint8_t)(128 + face->contrast * (texture - 1));
            }
    }
}

static const vxr_rect everywhere = {-1000000, -1000000, 2000000, 2000000};

static scene blank_scene(int width, int height)
{
    scene pair = {0};
    assert_ok(vxr_pixels_create(&pair.left, width, height, VXR_U8));
    assert_ok(vxr_pixels_create(&pair.right, width, height, VXR_U8));
    return pair;
}

scene scene_of_boxes(uint64_t *state, int width, int height, int lowest, int highest)
{
    static const double contrasts[] = {120, 40, 0, 100, 6, 60};
    const scene pair = blank_scene(width, height);
    for (int i = 0; i < 6; i++) {
        surface face = {everywhere, .contrast = contrasts[i], .seed = test_random(state)};
        if (i > 0) {
            face.box.x = test_random_between(state, 0, width - 1);
            face.box.y = test_random_between(state, -height / 4, height - 1);
            face.box.width = test_random_between(state, 1, width / 2 + 1);
            face.box.height = test_random_between(state, 1, height / 2 + 1);
        }
        face.slope_x = 0.04 * (test_random_unit(state) - 0.5);
        face.slope_y = 0.3 * (test_random_unit(state) - 0.5);
        face.offset = lowest + (highest - lowest) * (i + test_random_unit(state)) / 6;
        paint(&pair, &face, 0);
    }
    for (int i = 0; i < width * height; i++)
        ((uint8_t *)pair.right.data)[i] += (uint8_t)test_random_between(state, 0, 3);
    return pair;
}

scene scene_of_wall(uint64_t *state, int width, int height, double disparity, int rise)
{
    const scene pair = blank_scene(width, height);
    paint(&pair, &(surface){everywhere, disparity, .contrast = 120, .seed = test_random(state)},
          rise);
    return pair;
}

void scene_convert(uint64_t *state, vxr_pixels *view, vxr_format format, int bits)
{
    vxr_pixels converted = test_random_pixels(state, view->width, view->height, format);
    const int channels = vxr_format_channels(format);
    for (int i = 0; i < view->width * view->height * channels; i++) {
        const int value = ((const uint8_t *)view->data)[i / channels] << (bits - 8);
        const int fine = (1 << (bits - 6)) - 1;
        if (i % channels == 3)
            continue;
        if (vxr_format_sample(format) == VXR_U8)
            ((uint8_t *)converted.data)[i] = value ^ (((uint8_t *)converted.data)[i] & fine);
        else
            ((uint16_t *)converted.data)[i] = value ^ (((uint16_t *)converted.data)[i] & fine);
    }
    vxr_pixels_destroy(view);
    *view = converted;
}

void scene_destroy(scene *pair)
{
    vxr_pixels_destroy(&pair->left);
    vxr_pixels_destroy(&pair->right);
}

vxr_stereo_options documented_defaults(void)
{
    return *VXR_OPTIONS(vxr_stereo_options, .disparities = 128, .paths = 4, .p1 = 24, .p2 = 100,
                        .window = 7, .uniqueness = 5, .left_right = 1, .speckle = 100);
}

/* All four images are regions with odd addresses and pitches, and the outputs start as noise. */
oracle_result scene_match(vxr_stream *stream, const scene *pair, const vxr_stereo_options *options)
{
    uint64_t state = (uint64_t)pair->left.width;
    const vxr_format formats[] = {pair->left.format, pair->right.format, VXR_F32, VXR_U8};
    test_guarded images[4];
    for (int i = 0; i < 4; i++)
        images[i] =
            test_guarded_create(&state, stream, pair->left.width, pair->left.height, formats[i]);
    assert_ok(vxr_image_upload(stream, &pair->left, images[0].image));
    assert_ok(vxr_image_upload(stream, &pair->right, images[1].image));
    assert_ok(vxr_stereo_match(stream, images[0].image, images[1].image, images[2].image,
                               images[3].image, options));
    const oracle_result result = {test_download(stream, images[2].image),
                                  test_download(stream, images[3].image)};
    for (int i = 0; i < 4; i++)
        test_guarded_release(&images[i]);
    return result;
}

static void note_warning(void *data, const char *warning)
{
    const char **warnings = data;
    *warnings = test_format("%s%s\n", *warnings, warning);
}

vxr_stereo_survey scene_inspect(const scene *pair, const char **warnings)
{
    vxr_stream *stream = test_stream();
    vxr_image left = test_upload(stream, &pair->left), right = test_upload(stream, &pair->right);
    vxr_stereo_survey survey = VXR_SIZED(vxr_stereo_survey);
    *warnings = "";
    assert_ok(
        vxr_stereo_inspect(stream, left, right, &survey, (vxr_listener){note_warning, warnings}));
    assert_ok(vxr_image_release(&left));
    assert_ok(vxr_image_release(&right));
    return survey;
}
