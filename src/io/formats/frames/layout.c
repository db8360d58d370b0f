#include "io/formats/frames/layout.h"

#include <string.h>

#include "io/formats/frames/y4m.h"
#include "io/formats/image/codec.h"

/* Planar video. Above 8 bits, Y4M's name takes `y4m_deep` and the bits, and FFmpeg's the bits and
 * "le". */
typedef struct planar {
    const char *ffmpeg, *y4m, *y4m_deep;
    int planes;
    int across, down; /* pixels that share a chroma sample */
} planar;

static const planar planars[] = {
    {"gray", "mono", "mono", 1, 1, 1},       {"yuv420p", "420jpeg", "420p", 3, 2, 2},
    {"yuvj420p", "420", NULL, 3, 2, 2},      {NULL, "420mpeg2", NULL, 3, 2, 2},
    {NULL, "420paldv", NULL, 3, 2, 2},       {"yuv422p", "422", "422p", 3, 2, 1},
    {"yuv444p", "444", "444p", 3, 1, 1},     {"yuv411p", "411", NULL, 3, 4, 1},
    {"yuva444p", "444alpha", NULL, 4, 1, 1}, {"yuvj422p", "422", NULL, 3, 2, 1},
    {"yuvj444p", "444", NULL, 3, 1, 1},      {"yuvj411p", "411", NULL, 3, 4, 1},
};

static const struct {
    const char *name;
    vxr_format format;
} interleaved[] = {
    {"gray8", VXR_U8},      {"z16", VXR_U16},   {"grayf32le", VXR_F32},  {"rgb24", VXR_U8C3},
    {"rgb48le", VXR_U16C3}, {"rgba", VXR_U8C4}, {"rgba64le", VXR_U16C4},
};

static vxr_status lay_out(const planar *kind, vxr_format format, int bits, uint64_t width,
                          uint64_t height, vxr_frames_info *info)
{
    VXR_TRY(vxr_check_file_shape(width, height, format));
    info->bits = bits ? bits : 8 * (int)vxr_sample_size(format);
    info->shape = (vxr_frame){.plane_count = kind->planes};
    for (int i = 0; i < kind->planes; i++) {
        const bool chroma = i == 1 || i == 2;
        vxr_pixels *plane = &info->shape.planes[i];
        plane->width = VXR_DIVIDE_UP((int)width, chroma ? kind->across : 1);
        plane->height = VXR_DIVIDE_UP((int)height, chroma ? kind->down : 1);
        plane->format = format;
        plane->pitch = vxr_row_bytes(plane);
    }
    return VXR_OK;
}

static vxr_short_text name_of(const planar *kind, int bits, bool y4m)
{
    vxr_short_text name = {""};
    const char *stem = !y4m ? kind->ffmpeg : bits == 8 ? kind->y4m : kind->y4m_deep;
    if (stem && bits == 8)
        snprintf(name.text, sizeof name.text, "%s", stem);
    else if (stem && kind->y4m_deep)
        snprintf(name.text, sizeof name.text, "%s%d%s", stem, bits, y4m ? "" : "le");
    return name;
}

static const planar *find_planar(const char *name, bool y4m, int *bits)
{
    for (size_t i = 0; *name && i < VXR_COUNT_OF(planars); i++)
        for (*bits = 8; *bits <= 16; ++*bits)
            if (strcmp(name, name_of(&planars[i], *bits, y4m).text) == 0)
                return &planars[i];
    return NULL;
}

static vxr_format find_interleaved(const char *name)
{
    for (size_t i = 0; i < VXR_COUNT_OF(interleaved); i++)
        if (strcmp(name, interleaved[i].name) == 0)
            return interleaved[i].format;
    for (int channels = 1; channels <= 4; channels++) {
        for (int sample = VXR_U8; sample <= VXR_F32; sample++) {
            const vxr_format format = vxr_format_with_channels((vxr_format)sample, channels);
            if (strcmp(name, vxr_format_name(format)) == 0)
                return format;
        }
    }
    return (vxr_format)0;
}

vxr_status vxr_raw_layout(const char *name, uint64_t width, uint64_t height, vxr_frames_info *info)
{
    int bits = 0;
    const planar *kind = find_planar(name, false, &bits);
    if (kind && strncmp(name, "yuvj", 4) == 0)
        info->tags = VXR_Y4M_USUAL_TAGS " XCOLORRANGE=FULL";
    if (kind)
        return lay_out(kind, bits == 8 ? VXR_U8 : VXR_U16, bits, width, height, info);
    const vxr_format format = find_interleaved(name);
    if (format)
        return lay_out(&planars[0], format, 0, width, height, info);
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "the layout \"%s\" is not known; use u8, u16, f32, u8c3 and so on, or FFmpeg's "
                    "gray, gray16le, rgb24, yuv420p and so on",
                    name);
}

vxr_status vxr_y4m_layout(const char *name, uint64_t width, uint64_t height, vxr_frames_info *info)
{
    int bits = 0;
    const planar *kind = find_planar(name, true, &bits);
    if (!kind)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the colour space C%.24s is not known; use mono, 420, 422, 444 or 411",
                        name);
    return lay_out(kind, bits == 8 ? VXR_U8 : VXR_U16, bits, width, height, info);
}

int vxr_y4m_stored_bits(const vxr_frames_info *info)
{
    const int bits = info->bits;
    const bool is_known = bits <= 10 || bits == 12 || (bits == 14 && info->shape.plane_count > 1);
    return is_known ? bits : 16;
}

vxr_short_text vxr_y4m_layout_name(const vxr_frames_info *info)
{
    const vxr_pixels *luma = &info->shape.planes[0];
    for (size_t i = 0; i < VXR_COUNT_OF(planars); i++) {
        const vxr_short_text name = name_of(&planars[i], vxr_y4m_stored_bits(info), true);
        vxr_frames_info named = {0};
        if (vxr_y4m_layout(name.text, luma->width, luma->height, &named) == VXR_OK &&
            vxr_same_shape(&named.shape, &info->shape))
            return name;
    }
    return (vxr_short_text){""};
}

size_t vxr_frame_bytes(const vxr_frame *frame)
{
    size_t bytes = 0;
    for (int i = 0; i < frame->plane_count; i++)
        bytes += vxr_row_bytes(&frame->planes[i]) * (size_t)frame->planes[i].height;
    return bytes;
}

bool vxr_same_shape(const vxr_frame *a, const vxr_frame *b)
{
    bool same = a->plane_count == b->plane_count;
    for (int i = 0; same && i < a->plane_count; i++)
        same = a->planes[i].width == b->planes[i].width &&
               a->planes[i].height == b->planes[i].height &&
               a->planes[i].format == b->planes[i].format;
    return same;
}

vxr_status vxr_read_frame(vxr_frame *local, const vxr_frame *given, const vxr_frame *shape)
{
    if (given->plane_count < 1 || given->plane_count > VXR_MAX_PLANES)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frame has %d planes; it must have 1 to %d",
                        given->plane_count, VXR_MAX_PLANES);
    *local = *given;
    for (int i = 0; i < given->plane_count; i++)
        VXR_TRY(vxr_read_pixels(&local->planes[i], &given->planes[i]));
    if (!shape || vxr_same_shape(given, shape))
        return VXR_OK;
    const vxr_pixels *is = given->planes, *must = shape->planes;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "the frame is %dx%d %s (%zu bytes in all planes), but the stream's are %dx%d "
                    "%s (%zu bytes)",
                    is->width, is->height, vxr_format_name(is->format), vxr_frame_bytes(given),
                    must->width, must->height, vxr_format_name(must->format),
                    vxr_frame_bytes(shape));
}

void vxr_frame_destroy(vxr_frame *frame)
{
    if (!frame)
        return;
    for (int i = 0; i < VXR_MAX_PLANES; i++)
        vxr_pixels_destroy(&frame->planes[i]);
    *frame = (vxr_frame){0};
}
