/* What all sources of colour share: its lens, and which images count as colour. */
#include <math.h>

#include "source.h"

static vxr_status read_lens(vxr_source *source, const char *text, int width, int height,
                            bool is_rectified, vxr_intrinsics *lens)
{
    const vxr_recording_options *options = &source->options;
    vxr_calibration calibration = VXR_SIZED(vxr_calibration);
    VXR_TRY(vxr_source_note_file(source, text));
    VXR_TRY(
        vxr_calibration_read(text, &calibration,
                             VXR_OPTIONS(vxr_calibration_options, .width = width, .height = height,
                                         .rectified = is_rectified, .listener = options->listener,
                                         .namer = options->namer)));
    *lens = calibration.intrinsics;
    return VXR_OK;
}

/* Colour with no lens of its own is taken as aligned with the depth, at any scale. */
static vxr_status borrow_lens(const vxr_source *source, const vxr_sensor *sensor, int width,
                              int height, vxr_intrinsics *lens)
{
    *lens = sensor->intrinsics;
    const double scale = (double)width / lens->width;
    if (fabs(scale * lens->height - height) < 1) {
        lens->fx *= scale;
        lens->fy *= scale;
        lens->cx += (scale - 1) * (lens->cx + 0.5);
        lens->cy += (scale - 1) * (lens->cy + 0.5);
        lens->width = width;
        lens->height = height;
        return VXR_OK;
    }
    return vxr_fail(
        VXR_ERROR_ARGUMENT,
        "the colour is %dx%d and the depth %dx%d, so it needs a lens of its own; give %s", width,
        height, sensor->intrinsics.width, sensor->intrinsics.height,
        VXR_OPTION_SET(source->options.namer, "colour_calibration", "FILE"));
}

vxr_status vxr_source_colour_lens(vxr_source *source, const vxr_sensor *sensor,
                                  const vxr_intrinsics *own, int width, int height,
                                  bool is_rectified, vxr_intrinsics *lens)
{
    const char *given = source->options.colour_calibration;
    if (!given && !own)
        return borrow_lens(source, sensor, width, height, lens);
    if (given)
        VXR_TRY(read_lens(source, given, width, height, is_rectified, lens));
    else
        *lens = *own;
    return vxr_blame("the colour",
                     vxr_intrinsics_fit(lens, width, height, source->options.listener));
}

vxr_status vxr_colour_prepare(vxr_pending *pending, const vxr_intrinsics *lens)
{
    return vxr_pixels_fit(&pending->colour, lens->width, lens->height, VXR_U8C3);
}

vxr_status vxr_colour_adopt(vxr_pending *pending, const vxr_intrinsics *lens,
                            const vxr_pixels *image, const char *name)
{
    const int channels = vxr_format_channels(image->format);
    if (vxr_format_size(image->format) != (size_t)channels)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is %s, and colour has 8 bits a channel", name,
                        vxr_format_name(image->format));
    if (image->width != lens->width || image->height != lens->height)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is %dx%d, but the colour camera's images are %dx%d",
                        name, image->width, image->height, lens->width, lens->height);
    VXR_TRY(vxr_colour_prepare(pending, lens));
    const int step = channels >= 3; /* gray gives its one channel three times */
    for (int y = 0; y < image->height; y++) {
        const uint8_t *from = vxr_pixels_row(image, y);
        uint8_t *to = vxr_pixels_row(&pending->colour, y);
        for (int x = 0; x < image->width; x++, from += channels)
            for (int channel = 0; channel < 3; channel++)
                *to++ = from[channel * step];
    }
    pending->observation.colour = pending->colour;
    return VXR_OK;
}
