/* Scans as bare floats. KITTI's have x, y, z and intensity. Other data sets use the same extension
 * for three floats a point, or five (nuScenes), and only the values can tell them apart. */
#include <math.h>
#include <string.h>

#include "cloud_reader.h"

enum {
    USUAL_WIDTH = 4,
    SAMPLED_FLOATS = 6000,
    FEWEST_FLOATS = 60, /* that say anything */
};

static float float_at(vxr_chars body, size_t index)
{
    float value;
    memcpy(&value, body.start + index * sizeof value, sizeof value);
    return value;
}

/* A scan's points follow one another closely, so a value is most like the one a whole point later.
 */
static double roughness(vxr_chars body, size_t floats, size_t width)
{
    double sum = 0;
    for (size_t i = 0; i + width < floats; i++)
        sum += fmin(fabs((double)float_at(body, i) - float_at(body, i + width)), 2);
    return sum / (double)(floats - width);
}

/* An intensity is never negative, and coordinates often are. */
static bool fourth_is_often_negative(vxr_chars body, size_t floats)
{
    size_t negative = 0;
    for (size_t i = USUAL_WIDTH - 1; i < floats; i += USUAL_WIDTH)
        negative += float_at(body, i) < 0;
    return 10 * negative > floats / USUAL_WIDTH;
}

static size_t floats_a_point(vxr_chars body)
{
    const size_t floats = VXR_MIN(body.length / sizeof(float), SAMPLED_FLOATS);
    if (floats < FEWEST_FLOATS)
        return USUAL_WIDTH;
    static const size_t others[] = {3, 5, 6};
    size_t best = USUAL_WIDTH;
    double least = roughness(body, floats, best);
    const double usual = least;
    for (size_t i = 0; i < VXR_COUNT_OF(others); i++) {
        const double rough = roughness(body, floats, others[i]);
        if (rough < 0.8 * least) {
            best = others[i];
            least = rough;
        }
    }
    /* Points in no order are about as rough at every width. */
    const bool may_be_three =
        body.length % (3 * sizeof(float)) == 0 && roughness(body, floats, 3) < 1.05 * usual;
    return best == USUAL_WIDTH && may_be_three && fourth_is_often_negative(body, floats) ? 3 : best;
}

/* Any bytes at all are floats, but few of those are coordinates. */
static bool looks_like_points(vxr_chars body, size_t width)
{
    const size_t points = VXR_MIN(body.length / sizeof(float), SAMPLED_FLOATS) / width;
    size_t wild = 0;
    for (size_t i = 0; i < points; i++) {
        const float size = fabsf(float_at(body, i * width));
        wild += size > 1e8f || (size > 0 && size < 1e-20f);
    }
    /* A list of times, say, where each value follows the one just before it. */
    const size_t floats = points * width;
    const bool is_one_column = floats >= FEWEST_FLOATS &&
                               roughness(body, floats, 1) < 0.5 * roughness(body, floats, width);
    return 10 * wild <= points && !is_one_column;
}

vxr_status vxr_kitti_bin_parse(vxr_cloud_reader *reader)
{
    static const char *const names[] = {"x", "y", "z", "intensity", "fifth", "sixth"};
    const size_t width = floats_a_point(reader->body), bytes = reader->body.length;
    if (!looks_like_points(reader->body, width))
        return vxr_fail(
            VXR_ERROR_FORMAT,
            "%s is not a scan: a .bin must hold 32-bit little-endian floats, x y z intensity",
            reader->name);
    if (bytes % (width * sizeof(float)))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s is cut short, or is not a scan: its %zu bytes are no whole number of "
                        "points of %zu floats",
                        reader->name, bytes, width);
    reader->format = "KITTI .bin";
    for (size_t i = 0; i < width; i++)
        vxr_cloud_add_field(reader, vxr_chars_of(names[i]), VXR_VALUE_F32, 1);
    return vxr_cloud_take_records(reader, bytes / reader->records.point_step);
}
