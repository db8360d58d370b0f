#include <voxrig/stereo_range.h>

#include <math.h>

#include "base/common.h"
#include "base/option_names.h"

/* A match beyond infinity is a false one, such as a chessboard gives. */
static int first_possible(const vxr_stereo_survey *survey, const vxr_stereo_geometry *geometry)
{
    if (!geometry || survey->swapped)
        return survey->min_disparity;
    const double last = survey->min_disparity + (survey->disparities - 1.0);
    return (int)fmin(fmax(floor(-geometry->offset), survey->min_disparity), last);
}

static vxr_range_origin choose(vxr_stereo_options *matcher, const vxr_stereo_survey *survey,
                               const vxr_stereo_range_options *options)
{
    if (matcher->disparities)
        return VXR_RANGE_GIVEN;
    const int stated = options->calibrated_disparities;
    if (!stated && !matcher->min_disparity && !options->keep_min_disparity)
        matcher->min_disparity = first_possible(survey, options->geometry);

    const long long end = stated ? stated : (long long)survey->min_disparity + survey->disparities;
    const long long count = end - matcher->min_disparity;
    if (count > VXR_MAX_DISPARITIES)
        vxr_warn(options->listener,
                 "disparities reach %lld, but at most %d are searched; choose them with %s, or use "
                 "smaller images",
                 end, VXR_MAX_DISPARITIES, VXR_OPTION(options->namer, "min_disparity"));
    matcher->disparities =
        count > 0 ? (int)VXR_MIN(count, VXR_MAX_DISPARITIES) : survey->disparities;
    if (stated)
        return VXR_RANGE_CALIBRATION;
    return survey->conclusive ? VXR_RANGE_ESTIMATED : VXR_RANGE_DEFAULT;
}

vxr_status vxr_stereo_choose_range(vxr_stereo_options *matcher, const vxr_stereo_survey *survey,
                                   vxr_range_origin *origin,
                                   const vxr_stereo_range_options *options)
{
    VXR_REQUIRE(matcher);
    VXR_REQUIRE(survey);
    vxr_stereo_options chosen;
    vxr_stereo_survey seen;
    vxr_stereo_range_options local;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, matcher));
    VXR_TRY(VXR_READ_OPTIONS(&seen, survey));
    VXR_TRY(VXR_READ_OPTIONS(&local, options));
    const vxr_range_origin decided = choose(&chosen, &seen, &local);
    VXR_TRY(VXR_WRITE_RESULT(matcher, &chosen));
    if (origin)
        *origin = decided;
    return VXR_OK;
}

const char *vxr_range_origin_name(vxr_range_origin origin)
{
    static const char *const names[] = {"given", "calibration", "estimated", "default"};
    return (unsigned)origin < VXR_COUNT_OF(names) ? names[origin] : "invalid";
}
