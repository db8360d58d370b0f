#include "io/formats/frames/y4m.h"

#include <stdlib.h>
#include <string.h>

/* How many bits the samples use, where the colour space has more. Other readers pass over it. */
#define BITS_TAG "XBITS="

/* A space, a letter and a value. */
typedef struct tag {
    const char *start;
    int length;
} tag;

static tag first_tag(const char *text)
{
    return (tag){text, *text ? 1 + (int)strcspn(text + 1, " ") : 0};
}

static tag next_tag(tag item)
{
    return first_tag(item.start + item.length);
}

static bool starts_with(tag item, const char *prefix)
{
    return strncmp(item.start + 1, prefix, strlen(prefix)) == 0;
}

static vxr_short_text colour_of(const char *tags)
{
    vxr_short_text name = {"420jpeg"};
    for (tag item = first_tag(tags); item.length; item = next_tag(item))
        if (starts_with(item, "C"))
            snprintf(name.text, sizeof name.text, "%.*s", item.length - 2, item.start + 2);
    return name;
}

static vxr_status read_side(tag item, uint64_t *side)
{
    const size_t digits = strspn(item.start + 2, "0123456789");
    if (digits == 0 || digits > 18 || digits != (size_t)item.length - 2)
        return vxr_fail(VXR_ERROR_FORMAT, "the tag%.*s is not a size", VXR_MIN(item.length, 24),
                        item.start);
    *side = 0;
    for (size_t i = 0; i < digits; i++)
        *side = *side * 10 + (uint64_t)(item.start[2 + i] - '0');
    return VXR_OK;
}

vxr_status vxr_y4m_parse_header(char *line, vxr_short_text *colour, vxr_frames_info *info)
{
    for (const char *letter = line; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            return vxr_fail(VXR_ERROR_FORMAT, "the header holds the control character %d%s",
                            *letter, *letter == '\r' ? "; it was written in text mode" : "");
    if (*line && *line != ' ')
        return vxr_fail(VXR_ERROR_FORMAT, "no space follows " VXR_Y4M_SIGNATURE);
    uint64_t width = UINT64_MAX, height = UINT64_MAX;
    char *kept = line;
    for (tag item = first_tag(line); item.length; item = next_tag(item)) {
        if (starts_with(item, "W") || starts_with(item, "H"))
            VXR_TRY(read_side(item, starts_with(item, "W") ? &width : &height));
        else if (item.length > 1)
            kept = (char *)memmove(kept, item.start, (size_t)item.length) + item.length;
    }
    *kept = 0;
    if (width == UINT64_MAX || height == UINT64_MAX)
        return vxr_fail(VXR_ERROR_FORMAT, "the header gives no %s",
                        width == UINT64_MAX ? "width (W)" : "height (H)");
    info->tags = line;
    *colour = colour_of(line);
    info->colour = colour->text;
    VXR_TRY(vxr_y4m_layout(info->colour, width, height, info));
    for (tag item = first_tag(line); item.length; item = next_tag(item)) {
        const long bits =
            starts_with(item, BITS_TAG) ? strtol(item.start + 1 + strlen(BITS_TAG), NULL, 10) : 0;
        if (bits > 8 && bits < info->bits)
            info->bits = (int)bits;
    }
    return VXR_OK;
}

vxr_status vxr_y4m_write_header(const vxr_frames_info *info, FILE *file)
{
    const vxr_pixels *luma = &info->shape.planes[0];
    const vxr_short_text colour = vxr_y4m_layout_name(info);
    if (!colour.text[0])
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "Y4M holds gray and YUV frames of 8 to 16 bits, not %s; write raw frames "
                        "or a folder",
                        vxr_format_name(luma->format));

    const char *tags = info->tags ? info->tags : VXR_Y4M_USUAL_TAGS;
    vxr_frames_info tagged = {0};
    const bool tags_hold =
        info->tags &&
        vxr_y4m_layout(colour_of(tags).text, luma->width, luma->height, &tagged) == VXR_OK &&
        vxr_same_shape(&tagged.shape, &info->shape) && tagged.bits == vxr_y4m_stored_bits(info);
    fprintf(file, VXR_Y4M_SIGNATURE " W%d H%d", luma->width, luma->height);
    for (tag item = first_tag(tags); item.length; item = next_tag(item)) {
        /* Mixed interlacing is told frame by frame, and frames' own tags are not kept. */
        if (starts_with(item, "Im"))
            fputs(" I?", file);
        else if (!starts_with(item, BITS_TAG) &&
                 (tags_hold || !(starts_with(item, "C") || starts_with(item, "XYSCSS="))))
            fwrite(item.start, 1, (size_t)item.length, file);
    }
    if (!tags_hold)
        fprintf(file, " C%s", colour.text);
    if (vxr_y4m_stored_bits(info) != info->bits)
        fprintf(file, " " BITS_TAG "%d", info->bits);
    fputc('\n', file);
    return VXR_OK;
}
