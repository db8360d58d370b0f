/* A first look at a pair. Sparse patches show its geometry. They miss smooth surfaces such as the
 * near end of a road, so the range comes from the matcher itself, run on a thumbnail. */
#include <stdlib.h>

#include "stereo/cpu.h"
#include "stereo/patches.h"

enum {
    THUMBNAIL_SIDE = 400,
    MAX_ZOOM = 4, /* from the thumbnail to the images in which row errors are measured */
    MIN_MATCHES = 12,
    MIN_CONFIDENCE = 64,
    RANGE_STEP = 16,
};

typedef struct inspection {
    vxr_pixels originals[2];
    vxr_small_pair coarse, fine;
    vxr_pixels disparity, confidence; /* of `coarse` */
    vxr_patch_matches patches;
} inspection;

static vxr_status shrink(const vxr_pixels originals[2], vxr_small_pair *pair)
{
    const int factor = pair->factor, headroom = vxr_views_headroom(&originals[0], &originals[1]);
    for (int side = 0; side < 2; side++) {
        const vxr_pixels *view = &originals[side];
        vxr_pixels *small = &pair->views[side];
        VXR_TRY(vxr_pixels_create(small, view->width / factor, view->height / factor, VXR_U8));
        for (int y = 0; y < small->height; y++)
            for (int x = 0; x < small->width; x++) {
                uint64_t sum = 0;
                for (int v = y * factor; v < (y + 1) * factor; v++)
                    for (int u = x * factor; u < (x + 1) * factor; u++)
                        sum += vxr_luma(vxr_pixels_row(view, v), u, view->format, headroom);
                ((uint8_t *)vxr_pixels_row(small, y))[x] =
                    (uint8_t)((double)sum / (256.0 * factor * factor));
            }
    }
    return VXR_OK;
}

static vxr_pixels scratch_like(vxr_job *job, vxr_pixels pixels)
{
    pixels.data = vxr_job_scratch(job, (size_t)pixels.height, pixels.pitch);
    return pixels;
}

static vxr_status fetch(vxr_job *job, const vxr_pixels *source, vxr_pixels *host)
{
    VXR_TRY(vxr_pixels_create(host, source->width, source->height, source->format));
    VXR_TRY(vxr_job_copy_pixels(job, source, host));
    return vxr_job_wait(job);
}

/* Tries half of the width to either side. */
static vxr_status match_thumbnail(vxr_job *job, inspection *look)
{
    const vxr_pixels *views = look->coarse.views;
    const int width = views->width, height = views->height;
    const vxr_stereo_images images = {
        .left = scratch_like(job, views[0]),
        .right = scratch_like(job, views[1]),
        .disparity =
            scratch_like(job, (vxr_pixels){NULL, 4 * (size_t)width, width, height, VXR_F32}),
        .confidence = scratch_like(job, views[0]),
    };
    VXR_TRY(vxr_job_copy_pixels(job, &views[0], &images.left));
    VXR_TRY(vxr_job_copy_pixels(job, &views[1], &images.right));
    VXR_TRY(vxr_stereo_run(
        job, &images,
        VXR_OPTIONS(vxr_stereo_options, .min_disparity = -width / 2, .disparities = width)));
    VXR_TRY(fetch(job, &images.disparity, &look->disparity));
    return fetch(job, &images.confidence, &look->confidence);
}

static int compare_doubles(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Sorts each list of the patches, which loses the pairing. */
static void judge_geometry(vxr_patch_matches *patches, int factor, vxr_stereo_survey *survey)
{
    const int count = patches->count;
    for (int i = 0; i < count; i++)
        patches->down[i] = fabs(patches->down[i]);
    qsort(patches->down, (size_t)count, sizeof(double), compare_doubles);
    qsort(patches->across, (size_t)count, sizeof(double), compare_doubles);
    survey->row_error = patches->down[count / 2];
    survey->unrectified = survey->row_error > factor;
    survey->swapped = patches->across[count / 2] < -factor && patches->across[count * 9 / 10] <= 0;
}

/* The span of the thumbnail's confident disparities without the outermost few, in its pixels. */
static void thumbnail_span(const inspection *look, int *low, int *high)
{
    const int width = look->disparity.width, pixels = width * look->disparity.height;
    int counts[THUMBNAIL_SIDE] = {0}, total = 0;
    for (int i = 0; i < pixels; i++)
        if (((const uint8_t *)look->confidence.data)[i] >= MIN_CONFIDENCE) {
            counts[lrintf(((const float *)look->disparity.data)[i]) + width / 2]++;
            total++;
        }
    *low = *high = 0;
    for (int bin = 0, seen = 0; bin < width; seen += counts[bin++]) {
        if (total && seen <= total / 1000)
            *low = bin - width / 2;
        if (seen < total - total / 1000)
            *high = bin - width / 2;
    }
}

/* Returns how many disparities the scene needs, which may be more than can be had. */
static int choose_range(const inspection *look, vxr_stereo_survey *survey)
{
    int low, high;
    thumbnail_span(look, &low, &high);

    /* Repeated patterns give stray negative matches. Cameras that turn inwards give many. */
    const vxr_patch_matches *patches = &look->patches;
    const bool some_negative = patches->across[patches->count / 20] < -look->fine.factor;
    const bool many_negative = patches->across[patches->count / 3] < 0;
    if (!many_negative && high > 0)
        low = VXR_MAX(low, some_negative ? -high / 8 : 0);

    const int factor = look->coarse.factor, margin = (3 + (high - low) / 3) * factor;
    const int end = high * factor + margin;
    int first = low * factor - (many_negative ? margin : 3 * factor);
    if (end > 0 && (first < 0 ? !some_negative : end <= VXR_MAX_DISPARITIES))
        first = 0;
    survey->min_disparity = first;
    survey->disparities = VXR_MIN(VXR_ROUND_UP(end - first, RANGE_STEP), VXR_MAX_DISPARITIES);
    return end - first;
}

static void warn(vxr_listener listener, const vxr_stereo_survey *survey, int tried, int needed)
{
    if (!survey->conclusive && tried >= VXR_PATCHES / 4)
        vxr_warn(listener,
                 "only %d of %d patches of the left view were found in the right; the views may be "
                 "unrectified, or not show the same scene",
                 survey->matches, tried);
    if (survey->unrectified)
        vxr_warn(listener,
                 "the pair looks unrectified: matching points lie %.1f rows apart; rectify it with "
                 "its calibration",
                 survey->row_error);
    if (survey->swapped)
        vxr_warn(listener,
                 "the pair looks swapped: its disparities are negative; exchange left and "
                 "right");
    if (needed > VXR_MAX_DISPARITIES && !survey->unrectified)
        vxr_warn(listener,
                 "the scene spans about %d disparities, and %d can be searched; shrink the images",
                 needed, VXR_MAX_DISPARITIES);
}

static vxr_status survey_pair(vxr_job *job, const vxr_pixels views[2], inspection *look,
                              vxr_stereo_survey *survey, int *needed)
{
    VXR_TRY(vxr_stereo_check_views(&views[0], &views[1]));
    const int factor = VXR_DIVIDE_UP(VXR_MAX(views->width, views->height), THUMBNAIL_SIDE);
    look->fine.factor = VXR_DIVIDE_UP(factor, MAX_ZOOM);
    look->coarse.factor = VXR_ROUND_UP(factor, look->fine.factor);
    if (VXR_MIN(views->width, views->height) < look->coarse.factor)
        return VXR_OK;

    VXR_TRY(fetch(job, &views[0], &look->originals[0]));
    VXR_TRY(fetch(job, &views[1], &look->originals[1]));
    VXR_TRY(shrink(look->originals, &look->coarse));
    VXR_TRY(shrink(look->originals, &look->fine));
    VXR_TRY(vxr_match_patches(&look->coarse, &look->fine, &look->patches));
    survey->matches = look->patches.count;
    survey->conclusive = survey->matches >= MIN_MATCHES;
    if (!survey->conclusive)
        return VXR_OK;

    judge_geometry(&look->patches, look->fine.factor, survey);
    VXR_TRY(match_thumbnail(job, look));
    *needed = choose_range(look, survey);
    return VXR_OK;
}

vxr_status vxr_stereo_inspect(vxr_stream *stream, vxr_image left, vxr_image right,
                              vxr_stereo_survey *survey, vxr_listener listener)
{
    VXR_REQUIRE(survey);
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    vxr_pixels views[2];
    views[0] = vxr_job_image(&job, "left", left, VXR_READ);
    views[1] = vxr_job_image(&job, "right", right, VXR_READ);

    inspection look = {0};
    vxr_stereo_survey found = VXR_SIZED(vxr_stereo_survey);
    found.disparities = VXR_DEFAULT_DISPARITIES;
    int needed = 0;
    const vxr_status status = vxr_job_end(
        &job, job.status ? job.status : survey_pair(&job, views, &look, &found, &needed));
    for (int side = 0; side < 2; side++) {
        vxr_pixels_destroy(&look.originals[side]);
        vxr_pixels_destroy(&look.coarse.views[side]);
        vxr_pixels_destroy(&look.fine.views[side]);
    }
    vxr_pixels_destroy(&look.disparity);
    vxr_pixels_destroy(&look.confidence);
    VXR_TRY(status);
    VXR_TRY(VXR_WRITE_RESULT(survey, &found));
    warn(listener, &found, look.patches.tried, needed);
    return VXR_OK;
}
