/* The accurate mode, step by step as docs/stereo.md numbers them. */
#include <math.h>
#include <string.h>

#include "oracle_grid.h"

enum {
    TOLERANCE = 96 /* a pixel and a half */
};

typedef struct evidence {
    const vxr_stereo_options *options;
    grid left, right; /* levels */
    grid left_colours, right_colours, tints, slopes, confidence;
} evidence;

typedef struct vote {
    int level;
    int64_t weight;
} vote;

static vxr_pixels mirror_of(const vxr_pixels *image)
{
    vxr_pixels mirror = {0};
    assert_ok(vxr_pixels_create(&mirror, image->width, image->height, image->format));
    const size_t size = vxr_format_size(image->format);
    EACH_PIXEL(mirror)
    memcpy((char *)vxr_pixels_row(&mirror, y) + x * size,
           (const char *)vxr_pixels_row(image, y) + (image->width - 1 - x) * size, size);
    return mirror;
}

static grid levels_of(const vxr_pixels *disparity, const vxr_stereo_options *options)
{
    const grid levels = grid_create(disparity->width, disparity->height, 1);
    EACH_PIXEL(levels)
    {
        const double value = ((const float *)vxr_pixels_row(disparity, y))[x];
        *at(&levels, x, y) =
            isinf(value) ? NONE : (int)lround(64 * (value - options->min_disparity));
    }
    return levels;
}

static int level_at(const grid *levels, int x, int y)
{
    return inside(levels, x, y) ? *at(levels, x, y) : NONE;
}

static int whole_disparity(int level, const vxr_stereo_options *options)
{
    return options->min_disparity + (int)ceil(level / 64.0 - 0.5);
}

/* `towards` is the way in which disparity moves a pixel of this view. */
static grid uncontradicted(const grid *own, const grid *other, int towards,
                           const vxr_stereo_options *options)
{
    const grid kept = grid_create(own->width, own->height, 1);
    EACH_PIXEL(kept)
    {
        const int level = *at(own, x, y);
        const int partner = level_at(other, x + towards * whole_disparity(level, options), y);
        const bool contradicted = options->left_right != VXR_STEREO_OFF && partner != NONE &&
                                  abs(partner - level) / 64.0 > options->left_right;
        *at(&kept, x, y) = contradicted ? NONE : level;
    }
    return kept;
}

static void match_both_ways(evidence *known, const vxr_pixels *left, const vxr_pixels *right)
{
    vxr_stereo_options plain = *known->options;
    plain.accurate = plain.whole_pixels = plain.fill_holes = false;
    vxr_pixels mirrors[3] = {mirror_of(right), mirror_of(left)};
    oracle_result forwards = oracle_match(left, right, &plain);
    oracle_result backwards = oracle_match(&mirrors[0], &mirrors[1], &plain);
    mirrors[2] = mirror_of(&backwards.disparity);
    const grid of_left = levels_of(&forwards.disparity, &plain);
    const grid of_right = levels_of(&mirrors[2], &plain);
    known->left = uncontradicted(&of_left, &of_right, -1, &plain);
    known->right = uncontradicted(&of_right, &of_left, 1, &plain);
    known->confidence = grid_create(left->width, left->height, 1);
    EACH_PIXEL(*left)
    *at(&known->confidence, x, y) = sample(&forwards.confidence, x, y, 0);

    free(of_left.cells);
    free(of_right.cells);
    oracle_result_destroy(&forwards);
    oracle_result_destroy(&backwards);
    for (int i = 0; i < 3; i++)
        vxr_pixels_destroy(&mirrors[i]);
}

static grid colours_of(const vxr_pixels *image, const vxr_pixels *other)
{
    const int bits = bits_of(image, other);
    const grid colours = grid_create(image->width, image->height, 3);
    EACH_PIXEL(colours)
    for (int channel = 0; channel < 3; channel++)
        at(&colours, x, y)[channel] = sample(image, x, y, channel) >> (bits - 8);
    return colours;
}

static grid tints_of(const grid *colours)
{
    const grid tints = grid_create(colours->width, colours->height, 3);
    EACH_PIXEL(tints)
    for (int channel = 0; channel < 3; channel++) {
        int sum = 0;
        for (int i = 0; i < 25; i++)
            sum += at(colours, x + i % 5 - 2, y + i / 5 - 2)[channel];
        at(&tints, x, y)[channel] = sum / 25;
    }
    return tints;
}

static int64_t likeness(const int *a, const int *b)
{
    const int64_t root = 3072 / (12 + abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2]));
    return root * root;
}

/* The sample in column u and row v of the lattice around (x, y), if it counts. */
static int lattice_sample(const grid *levels, int x, int y, int u, int v)
{
    const int level = level_at(levels, x + 6 * u, y + 6 * v);
    const bool close = abs(level - *at(levels, x, y)) <= TOLERANCE * (1 + abs(u) + abs(v));
    return abs(u) <= 2 && abs(v) <= 2 && close ? level : NONE;
}

static int slope_at(const grid *levels, int x, int y, int du, int dv)
{
    int sum = 0, triples = 0;
    for (int i = 0; i < 25; i++) {
        const int u = i % 5 - 2, v = i / 5 - 2;
        const int a = lattice_sample(levels, x, y, u - du, v - dv);
        const int b = lattice_sample(levels, x, y, u, v);
        const int c = lattice_sample(levels, x, y, u + du, v + dv);
        if (a != NONE && b != NONE && c != NONE && abs((c - b) - (b - a)) <= TOLERANCE) {
            sum += c - a;
            triples++;
        }
    }
    return 16 * sum / (12 * (triples + 1));
}

static grid slopes_of(const grid *levels)
{
    const grid slopes = grid_create(levels->width, levels->height, 2);
    EACH_PIXEL(slopes)
    for (int axis = 0; axis < 2; axis++)
        at(&slopes, x, y)[axis] = slope_at(levels, x, y, !axis, axis);
    return slopes;
}

static bool hidden(const evidence *known, int x, int y, int level)
{
    const int right_x = x - whole_disparity(level, known->options);
    return !inside(&known->right, right_x, y) || *at(&known->right, right_x, y) - level > TOLERANCE;
}

static int64_t plausibility(const evidence *known, int x, int y, int level)
{
    if (hidden(known, x, y, level))
        return 32768;
    const int right_x = x - whole_disparity(level, known->options);
    const int seen = *at(&known->right, right_x, y);
    return likeness(at(&known->left_colours, x, y), at(&known->right_colours, right_x, y)) /
           (seen != NONE && level - seen > TOLERANCE ? 16 : 1);
}

/* Of the match at (u, v), for the hole at (x, y). */
static vote vote_of(const evidence *known, int x, int y, int u, int v, int earlier)
{
    const int *slope = at(&known->slopes, u, v);
    const int carried = *at(&known->left, u, v) + (slope[0] * (x - u) + slope[1] * (y - v)) / 16;
    const int level = least(most(carried, 0), 64 * (known->options->disparities - 1));
    const int64_t product = likeness(at(&known->tints, x, y), at(&known->tints, u, v)) *
                            plausibility(known, x, y, level) *
                            (32 + *at(&known->confidence, u, v)) * (v == y ? 4 : 1);
    return (vote){level, 1 + product / (1 << 20) / (1 << earlier)};
}

static int by_level(const void *a, const void *b)
{
    return ((const vote *)a)->level - ((const vote *)b)->level;
}

static int64_t weight_around(const vote *votes, int count, int level, int reach)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += abs(votes[i].level - level) <= reach ? votes[i].weight : 0;
    return sum;
}

static int weighted_median(vote *votes, int count)
{
    qsort(votes, (size_t)count, sizeof *votes, by_level);
    const int64_t total = weight_around(votes, count, 0, INT32_MAX);
    int64_t passed = 0;
    for (int i = 0; i < count; i++) {
        passed += votes[i].weight;
        if (2 * passed >= total)
            return votes[i].level;
    }
    return NONE;
}

static int guess(const evidence *known, int x, int y)
{
    static const int stops[] = {1, 2, 3, 5, 8, 12, 18, 27, 41};
    static const int rays[16][2] = {{2, 0},  {2, 1},  {2, 2},  {1, 2},   {0, 2},   {-1, 2},
                                    {-2, 2}, {-2, 1}, {-2, 0}, {-2, -1}, {-2, -2}, {-1, -2},
                                    {0, -2}, {1, -2}, {2, -2}, {2, -1}};
    vote votes[16 * 3];
    int count = 0, nearest = INT32_MAX;
    for (int ray = 0; ray < 16; ray++)
        for (int stop = 0, found = 0; stop < 9 && found < 3; stop++) {
            const int u = x + stops[stop] * rays[ray][0], v = y + stops[stop] * rays[ray][1];
            if (level_at(&known->left, u, v) != NONE) {
                votes[count++] = vote_of(known, x, y, u, v, found++);
                nearest = least(nearest, most(abs(u - x), abs(v - y)));
            }
        }
    const int level = weighted_median(votes, count);
    if (level == NONE || (nearest > 6 && !hidden(known, x, y, level)))
        return NONE;
    const int64_t total = weight_around(votes, count, 0, INT32_MAX);
    return 100 * weight_around(votes, count, level, TOLERANCE) >= 80 * total ? level : NONE;
}

static int settled(const grid *levels, const grid *colours, int x, int y)
{
    const int own = *at(levels, x, y);
    bool at_edge = false;
    for (int i = 0; i < 9; i++) {
        const int other = *at(levels, x + 2 * (i % 3 - 1), y + 2 * (i / 3 - 1));
        at_edge |= other != NONE && abs(other - own) > TOLERANCE;
    }
    if (own == NONE || !at_edge)
        return own;
    vote votes[81];
    int count = 0;
    for (int i = 0; i < 81; i++) {
        const int u = x + i % 9 - 4, v = y + i / 9 - 4;
        if (*at(levels, u, v) != NONE)
            votes[count++] =
                (vote){*at(levels, u, v), likeness(at(colours, x, y), at(colours, u, v))};
    }
    const int median = weighted_median(votes, count);
    return abs(median - own) > TOLERANCE ? median : own;
}

oracle_result oracle_match_accurately(const vxr_pixels *left, const vxr_pixels *right,
                                      const vxr_stereo_options *options)
{
    evidence known = {options};
    match_both_ways(&known, left, right);
    known.left_colours = colours_of(left, right);
    known.right_colours = colours_of(right, left);
    known.tints = tints_of(&known.left_colours);
    known.slopes = slopes_of(&known.left);

    const grid guessed = grid_create(left->width, left->height, 1);
    const grid levels = grid_create(left->width, left->height, 1);
    EACH_PIXEL(guessed)
    *at(&guessed, x, y) =
        *at(&known.left, x, y) == NONE ? guess(&known, x, y) : *at(&known.left, x, y);
    EACH_PIXEL(levels)
    {
        *at(&levels, x, y) = settled(&guessed, &known.left_colours, x, y);
        if (*at(&levels, x, y) != *at(&known.left, x, y))
            *at(&known.confidence, x, y) = 0;
    }
    const oracle_result result = oracle_result_of(&levels, &known.confidence, options);

    const grid used[] = {known.left,          known.right, known.left_colours,
                         known.right_colours, known.tints, known.slopes,
                         known.confidence,    guessed,     levels};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        free(used[i].cells);
    return result;
}
