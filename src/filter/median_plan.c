/* Checks the median's options, and turns them into a plan. */
#include "filter/median_plan.h"

#include <float.h>
#include <math.h>

static vxr_status read_window(vxr_median_plan *plan, const vxr_median_options *options)
{
    plan->width = options->width ? options->width : 3;
    plan->height = options->height ? options->height : plan->width;
    if (plan->width < 1 || plan->height < 1)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the median's window is %dx%d; each side must be from 1 to %d", plan->width,
                        plan->height, VXR_MAX_MEDIAN_WINDOW);
    if (plan->width > VXR_MAX_MEDIAN_WINDOW || plan->height > VXR_MAX_MEDIAN_WINDOW)
        return vxr_fail(VXR_ERROR_LIMIT, "the median's window is %dx%d, and the limit is %d a side",
                        plan->width, plan->height, VXR_MAX_MEDIAN_WINDOW);

    if (!options->anchored && (options->anchor_x || options->anchor_y))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the anchor (%d, %d) would go unused; set anchored too",
                        options->anchor_x, options->anchor_y);
    plan->anchor_x = options->anchored ? options->anchor_x : plan->width / 2;
    plan->anchor_y = options->anchored ? options->anchor_y : plan->height / 2;
    if (plan->anchor_x < 0 || plan->anchor_x >= plan->width || plan->anchor_y < 0 ||
        plan->anchor_y >= plan->height)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the anchor (%d, %d) lies outside the %dx%d window; count from 0",
                        plan->anchor_x, plan->anchor_y, plan->width, plan->height);
    return VXR_OK;
}

static uint32_t all_ones(const vxr_median_plan *plan)
{
    return UINT32_MAX >> (32 - 8 * plan->sample_size);
}

static vxr_status read_keys(vxr_median_plan *plan, vxr_format format,
                            const vxr_median_options *options)
{
    const vxr_format sample = vxr_format_sample(format);
    if (options->depth && sample != VXR_U16 && sample != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "depth is u16 or f32, not %s; use ignore_zero instead",
                        vxr_format_name(format));

    vxr_median_keys *keys = &plan->keys;
    if (sample == VXR_S16 || sample == VXR_S32 || sample == VXR_F32)
        keys->sign = all_ones(plan) / 2 + 1;
    keys->mantissa = sample == VXR_F32 ? (1u << (FLT_MANT_DIG - 1)) - 1 : 0;
    keys->plain = !keys->sign && !options->depth;
    keys->skips_zeros = options->ignore_zero || options->depth;
    keys->first_zero = keys->last_zero = vxr_median_place(*keys, 0);
    keys->last_valid = options->depth ? all_ones(plan) - 1 : all_ones(plan);
    if (sample == VXR_F32) {
        keys->first_zero = options->depth ? 0 : vxr_median_place(*keys, vxr_bits_of(-0.0f));
        keys->last_valid = vxr_median_place(*keys, vxr_bits_of(INFINITY));
    }
    return VXR_OK;
}

static vxr_status read_border(vxr_median_plan *plan, vxr_format format,
                              const vxr_median_options *options)
{
    const double value = options->border_value;
    plan->border = options->border;
    if ((unsigned)plan->border > VXR_BORDER_MIRROR)
        return vxr_fail(VXR_ERROR_ARGUMENT, "border is %d, which is no vxr_border", plan->border);
    if (plan->border != VXR_BORDER_CONSTANT && value != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "border_value %g would go unused; set border to VXR_BORDER_CONSTANT",
                        value);

    if (vxr_format_sample(format) == VXR_F32) {
        if (isfinite(value) && fabs(value) > FLT_MAX)
            return vxr_fail(VXR_ERROR_ARGUMENT, "the border value %g is too large for f32", value);
        plan->border_sample = vxr_bits_of((float)value);
        return VXR_OK;
    }
    const double lowest = 0.0 - plan->keys.sign, highest = lowest + all_ones(plan);
    if (!(value >= lowest && value <= highest) || value != floor(value))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the border value is %.10g, but %s holds whole numbers from %.0f to %.0f",
                        value, vxr_format_name(format), lowest, highest);
    plan->border_sample = (uint32_t)(int64_t)value & all_ones(plan);
    return VXR_OK;
}

static vxr_status read_even(vxr_median_plan *plan, vxr_even even)
{
    if ((unsigned)even > VXR_EVEN_MEAN)
        return vxr_fail(VXR_ERROR_ARGUMENT, "even is %d, which is no vxr_even", even);
    if (plan->keys.skips_zeros)
        plan->even = even ? even : VXR_EVEN_LOWER;
    else if (plan->width * plan->height % 2 == 0)
        plan->even = even ? even : VXR_EVEN_MEAN;
    else
        plan->even = VXR_EVEN_LOWER;
    return VXR_OK;
}

vxr_status vxr_median_plan_make(vxr_median_plan *plan, vxr_format format,
                                const vxr_median_options *options)
{
    *plan = (vxr_median_plan){.sample_size = (int)vxr_format_size(vxr_format_sample(format)),
                              .channels = vxr_format_channels(format)};
    VXR_TRY(read_window(plan, options));
    VXR_TRY(read_keys(plan, format, options));
    VXR_TRY(read_even(plan, options->even));
    return read_border(plan, format, options);
}

vxr_status vxr_median_check(vxr_format format, const vxr_median_options *options)
{
    vxr_median_options chosen;
    vxr_median_plan plan;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    VXR_TRY(vxr_check_shape(1, 1, format));
    return vxr_median_plan_make(&plan, format, &chosen);
}
