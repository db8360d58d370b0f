#include <voxrig/io/disparity_image.h>

#include <math.h>

#include <voxrig/stereo.h>

#include "base/common.h"

static vxr_status start(vxr_pixels *in, const vxr_pixels *disparity, vxr_pixels *out,
                        vxr_format format)
{
    VXR_REQUIRE(disparity);
    VXR_TRY(vxr_read_pixels(in, disparity));
    if (in->format != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the disparity is %s; it must be f32",
                        vxr_format_name(in->format));
    return vxr_pixels_create(out, in->width, in->height, format);
}

vxr_status vxr_disparity_to_kitti(const vxr_pixels *disparity, vxr_pixels *encoded, size_t *lost)
{
    vxr_pixels in;
    VXR_TRY(start(&in, disparity, encoded, VXR_U16));
    size_t outside = 0;
    for (int y = 0; y < in.height; y++) {
        const float *row = vxr_pixels_row(&in, y);
        uint16_t *out = vxr_pixels_row(encoded, y);
        for (int x = 0; x < in.width; x++) {
            const float value = row[x] * 256 + 0.5f;
            const bool fits = row[x] > -0.5f && value < 65536;
            out[x] = fits ? (uint16_t)fmaxf(value, 1) : 0;
            outside += !fits && isfinite(row[x]);
        }
    }
    if (lost)
        *lost = outside;
    return VXR_OK;
}

/* Rounded down; 0 if nothing is matched. */
static float lowest_match(const vxr_pixels *disparity)
{
    float lowest = INFINITY;
    for (int y = 0; y < disparity->height; y++) {
        const float *row = vxr_pixels_row(disparity, y);
        for (int x = 0; x < disparity->width; x++)
            if (isfinite(row[x]) && row[x] < lowest)
                lowest = row[x];
    }
    return isfinite(lowest) ? floorf(lowest) : 0;
}

static void find_span(const vxr_pixels *disparity, float span[2])
{
    const float lowest = lowest_match(disparity);
    size_t counts[VXR_MAX_DISPARITIES + 1] = {0}, total = 0;
    for (int y = 0; y < disparity->height; y++) {
        const float *row = vxr_pixels_row(disparity, y);
        for (int x = 0; x < disparity->width; x++) {
            if (!isfinite(row[x]))
                continue;
            counts[(int)fminf(row[x] - lowest, VXR_MAX_DISPARITIES)]++;
            total++;
        }
    }
    int first = 0, last = VXR_MAX_DISPARITIES;
    for (size_t below = counts[first]; first < last && below <= total / 200;)
        below += counts[++first];
    for (size_t above = counts[last]; last > first && above <= total / 200;)
        above += counts[--last];
    span[0] = lowest + (float)first;
    span[1] = lowest + (float)(last + 1);
}

static void paint(float nearness, uint8_t rgb[3])
{
    static const float stops[][3] = {{50, 40, 150},  {30, 130, 240}, {30, 215, 190}, {140, 235, 60},
                                     {250, 205, 40}, {245, 110, 25}, {180, 15, 15}};
    const int spans = sizeof stops / sizeof *stops - 1;
    const float place = fminf(fmaxf(nearness, 0), 1) * (float)spans;
    const int stop = (int)fminf(place, (float)spans - 1);
    for (int c = 0; c < 3; c++)
        rgb[c] = (uint8_t)(stops[stop][c] +
                           (stops[stop + 1][c] - stops[stop][c]) * (place - (float)stop));
}

vxr_status vxr_disparity_to_preview(const vxr_pixels *disparity, vxr_pixels *picture, float span[2])
{
    vxr_pixels in;
    VXR_TRY(start(&in, disparity, picture, VXR_U8C3));
    float unwanted[2], *ends = span ? span : unwanted;
    find_span(&in, ends);
    for (int y = 0; y < in.height; y++) {
        const float *row = vxr_pixels_row(&in, y);
        uint8_t *rgb = vxr_pixels_row(picture, y);
        for (int x = 0; x < in.width; x++, rgb += 3)
            if (isfinite(row[x]))
                paint((row[x] - ends[0]) / (ends[1] - ends[0]), rgb);
    }
    return VXR_OK;
}
