#include "oracle.h"

#include <math.h>
#include <stdlib.h>

#include "oracle_grid.h"

static grid brightness_of(const vxr_pixels *image, const vxr_pixels *other)
{
    const int bits = bits_of(image, other);
    const grid brightness = grid_create(image->width, image->height, 1);
    EACH_PIXEL(brightness)
    *at(&brightness, x, y) = (77 * sample(image, x, y, 0) + 150 * sample(image, x, y, 1) +
                              29 * sample(image, x, y, 2)) >>
                             (bits - 8);
    return brightness;
}

static grid descriptors_of(const grid *brightness)
{
    static const double steps[] = {-24, -12, -5, -1.5, 1.5, 5, 12, 24};
    const grid descriptors = grid_create(brightness->width, brightness->height, 1);
    EACH_PIXEL(descriptors)
    {
        unsigned bits = 0;
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++)
                if (dx || dy)
                    bits = 2 * bits + (*at(brightness, x + dx, y + dy) < *at(brightness, x, y));
        for (int i = 0; i < 8; i++)
            bits = 2 * bits +
                   ((*at(brightness, x + 1, y) - *at(brightness, x - 1, y)) / 256.0 < steps[i]);
        *at(&descriptors, x, y) = (int)bits;
    }
    return descriptors;
}

static grid costs_of(const vxr_pixels *left, const vxr_pixels *right,
                     const vxr_stereo_options *options)
{
    const grid left_brightness = brightness_of(left, right), a = descriptors_of(&left_brightness);
    const grid right_brightness = brightness_of(right, left), b = descriptors_of(&right_brightness);
    const grid costs = grid_create(left->width, left->height, options->disparities);
    EACH_PIXEL(costs)
    for (int d = 0; d < costs.depth; d++)
        at(&costs, x, y)[d] = __builtin_popcount(
            (unsigned)(*at(&a, x, y) ^ *at(&b, x - options->min_disparity - d, y)));
    free(left_brightness.cells);
    free(right_brightness.cells);
    free(a.cells);
    free(b.cells);
    return costs;
}

static void add_path(const grid *sums, const grid *costs, const grid *brightness, int dx, int dy,
                     const vxr_stereo_options *options)
{
    const grid totals = grid_create(costs->width, costs->height, costs->depth);
    EACH_PIXEL(totals)
    {
        const int u = dx < 0 ? totals.width - 1 - x : x, v = dy < 0 ? totals.height - 1 - y : y;
        const int *cost = at(costs, u, v), *before = at(&totals, u - dx, v - dy);
        int *total = at(&totals, u, v), *sum = at(sums, u, v);
        const int contrast =
            abs(*at(brightness, u, v) / 256 - *at(brightness, u - dx, v - dy) / 256);
        const int p1 = most(options->p1 * 8 / (8 + contrast), options->p1 / 3);
        const int p2 = most(options->p2 * 4 / (4 + contrast), p1);
        const bool starts = !inside(&totals, u - dx, v - dy);
        int lowest = before[0];
        for (int d = 0; d < totals.depth; d++)
            lowest = least(lowest, before[d]);
        for (int d = 0; d < totals.depth; d++) {
            int best = before[d];
            if (d > 0)
                best = least(best, before[d - 1] + p1);
            if (d + 1 < totals.depth)
                best = least(best, before[d + 1] + p1);
            const int carried = starts ? 0 : least(most(best - lowest - 1, 0), p2);
            total[d] = cost[d] + carried;
            sum[d] += carried;
        }
    }
    free(totals.cells);
}

static grid path_sums(const grid *costs, const grid *brightness, const vxr_stereo_options *options)
{
    const grid sums = grid_create(costs->width, costs->height, costs->depth);
    EACH_PIXEL(sums)
    for (int d = 0; d < sums.depth; d++)
        at(&sums, x, y)[d] = options->paths * at(costs, x, y)[d];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if ((dx || dy) && (options->paths == 8 || !dx || !dy))
                add_path(&sums, costs, brightness, dx, dy, options);
    return sums;
}

static grid window_sums(const grid *costs, int window)
{
    const grid sums = grid_create(costs->width, costs->height, costs->depth);
    EACH_PIXEL(sums)
    for (int i = 0; i < window * window; i++) {
        const int *cost = at(costs, x + i % window - window / 2, y + i / window - window / 2);
        int *sum = at(&sums, x, y);
        for (int d = 0; d < costs->depth; d++)
            sum[d] += cost[d];
    }
    return sums;
}

static int first_lowest(const int *sums, int count)
{
    int best = 0;
    for (int d = 0; d < count; d++)
        if (sums[d] < sums[best])
            best = d;
    return best;
}

/* Of the left pixels in row y whose best match is right pixel `target`, the cheapest one's index.
 */
static int strongest_claim(const grid *sums, const grid *winners, int target, int y, int shift)
{
    int strongest = NONE, cost = 0;
    for (int d = 0; d < sums->depth; d++) {
        const int x = target + shift + d;
        if (inside(sums, x, y) && *at(winners, x, y) == d &&
            (strongest == NONE || at(sums, x, y)[d] < cost)) {
            strongest = d;
            cost = at(sums, x, y)[d];
        }
    }
    return strongest;
}

/* The index in 64ths, or NONE. */
static int pick(const grid *sums, const grid *winners, int x, int y,
                const vxr_stereo_options *options, int *confidence)
{
    const int *sum = at(sums, x, y), best = *at(winners, x, y);
    const int target = x - options->min_disparity - best;
    int rival = NONE;
    for (int d = 0; d < sums->depth; d++)
        if (abs(d - best) > 1 && (rival == NONE || sum[d] < rival))
            rival = sum[d];

    if (!inside(sums, target, y))
        return NONE;
    if (rival != NONE && options->uniqueness != VXR_STEREO_OFF &&
        100.0 * sum[best] >= (100.0 - options->uniqueness) * rival)
        return NONE;
    if (options->left_right != VXR_STEREO_OFF &&
        abs(strongest_claim(sums, winners, target, y, options->min_disparity) - best) >
            options->left_right)
        return NONE;

    *confidence = rival == NONE ? 255
                  : rival == 0  ? 1
                                : most((int)((float)(rival - sum[best]) * 255 / (float)rival), 1);
    if (best == 0 || best == sums->depth - 1)
        return 64 * best;
    const int below = sum[best - 1], above = sum[best + 1];
    const float offset = (float)(below - above) / (float)(most(below, above) - sum[best]) / 2;
    return 64 * best + most((int)(64 * offset), -31);
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static grid medians_of(const grid *levels)
{
    const grid medians = grid_create(levels->width, levels->height, 1);
    EACH_PIXEL(medians)
    {
        int nine[9];
        for (int i = 0; i < 9; i++)
            nine[i] = *at(levels, x + i % 3 - 1, y + i / 3 - 1);
        qsort(nine, 9, sizeof *nine, compare);
        *at(&medians, x, y) = nine[4];
    }
    return medians;
}

static void remove_speckles(const grid *levels, int speckle)
{
    static const int steps[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    const int width = levels->width;
    const grid seen = grid_create(width, levels->height, 1);
    const grid island = grid_create(width, levels->height, 1);
    EACH_PIXEL(seen)
    {
        if (*at(&seen, x, y) || *at(levels, x, y) == NONE)
            continue;
        int size = 0;
        island.cells[size++] = y * width + x;
        *at(&seen, x, y) = true;
        for (int i = 0; i < size; i++)
            for (int side = 0; side < 4; side++) {
                const int u = island.cells[i] % width + steps[side][0];
                const int v = island.cells[i] / width + steps[side][1];
                if (inside(levels, u, v) && !*at(&seen, u, v) && *at(levels, u, v) != NONE &&
                    abs(*at(levels, u, v) - levels->cells[island.cells[i]]) <= 32) {
                    *at(&seen, u, v) = true;
                    island.cells[size++] = v * width + u;
                }
            }
        for (int i = 0; i < size && size <= speckle; i++)
            levels->cells[island.cells[i]] = NONE;
    }
    free(seen.cells);
    free(island.cells);
}

/* The disparity of the first match met on the way from x in steps of dx. */
static float nearest_match(const grid *levels, int x, int y, int dx,
                           const vxr_stereo_options *options)
{
    while (dx && inside(levels, x + dx, y) && *at(levels, x, y) == NONE)
        x += dx;
    if (*at(levels, x, y) == NONE)
        return INFINITY;
    const double index = *at(levels, x, y) / 64.0;
    return (float)(options->min_disparity +
                   (options->whole_pixels ? (int)ceil(index - 0.5) : index));
}

oracle_result oracle_result_of(const grid *levels, const grid *confidence,
                               const vxr_stereo_options *options)
{
    const int width = levels->width, height = levels->height, reach = options->fill_holes;
    oracle_result result = {0};
    assert_ok(vxr_pixels_create(&result.disparity, width, height, VXR_F32));
    assert_ok(vxr_pixels_create(&result.confidence, width, height, VXR_U8));
    EACH_PIXEL(*levels)
    {
        ((float *)vxr_pixels_row(&result.disparity, y))[x] =
            fminf(nearest_match(levels, x, y, -reach, options),
                  nearest_match(levels, x, y, reach, options));
        ((uint8_t *)vxr_pixels_row(&result.confidence, y))[x] =
            (uint8_t)(*at(levels, x, y) == NONE ? 0 : *at(confidence, x, y));
    }
    return result;
}

/* Frees the sums. */
static oracle_result finish(grid sums, const vxr_stereo_options *options)
{
    const int width = sums.width, height = sums.height;
    const grid winners = grid_create(width, height, 1), picks = grid_create(width, height, 1);
    const grid confidence = grid_create(width, height, 1);
    EACH_PIXEL(sums)
    *at(&winners, x, y) = first_lowest(at(&sums, x, y), sums.depth);
    EACH_PIXEL(sums)
    *at(&picks, x, y) = pick(&sums, &winners, x, y, options, at(&confidence, x, y));
    const grid levels = medians_of(&picks);
    if (options->speckle != VXR_STEREO_OFF)
        remove_speckles(&levels, options->speckle);

    const oracle_result result = oracle_result_of(&levels, &confidence, options);
    free(sums.cells);
    free(winners.cells);
    free(picks.cells);
    free(confidence.cells);
    free(levels.cells);
    return result;
}

oracle_result oracle_match(const vxr_pixels *left, const vxr_pixels *right,
                           const vxr_stereo_options *options)
{
    if (options->accurate)
        return oracle_match_accurately(left, right, options);
    const grid costs = costs_of(left, right, options), brightness = brightness_of(left, right);
    const grid sums = options->method == VXR_STEREO_SGM ? path_sums(&costs, &brightness, options)
                                                        : window_sums(&costs, options->window);
    free(costs.cells);
    free(brightness.cells);
    return finish(sums, options);
}

vxr_pixels oracle_differences(const vxr_pixels *left, const vxr_pixels *right,
                              const vxr_stereo_options *options)
{
    const grid costs = costs_of(left, right, options);
    vxr_pixels stack = {0};
    assert_ok(vxr_pixels_create(&stack, costs.width, costs.height * costs.depth, VXR_U8));
    EACH_PIXEL(costs)
    for (int d = 0; d < costs.depth; d++)
        ((uint8_t *)vxr_pixels_row(&stack, d * costs.height + y))[x] = (uint8_t)at(&costs, x, y)[d];
    free(costs.cells);
    return stack;
}

oracle_result oracle_select(const vxr_pixels *stack, const vxr_stereo_options *options)
{
    const int count = options->disparities;
    const grid costs = grid_create(stack->width, stack->height / count, count);
    EACH_PIXEL(costs)
    for (int d = 0; d < count; d++)
        at(&costs, x, y)[d] = sample(stack, x, d * costs.height + y, 0);
    const grid sums = window_sums(&costs, options->window);
    free(costs.cells);
    return finish(sums, options);
}

void oracle_result_destroy(oracle_result *result)
{
    vxr_pixels_destroy(&result->disparity);
    vxr_pixels_destroy(&result->confidence);
}
