/* The accurate mode's votes. Most of the matcher's errors are in its holes and along the edges of
 * things, and in both places the neighbours of like colour know better. */
#ifndef VXR_STEREO_VOTE_ITEMS_H
#define VXR_STEREO_VOTE_ITEMS_H

#include "stereo/accurate.h"
#include "stereo/ballot.h"

enum {
    VXR_COLOUR_SCALE = 12, /* the difference at which likeness has fallen to a quarter */
    VXR_ALIKE = 1 << 16,   /* the likeness of equal colours */
    VXR_TINT_RADIUS = 2,
    VXR_LATTICE_SIDE = 5, /* the samples from which a slope is found */
    VXR_LATTICE_PITCH = 6,
    VXR_RAY_STEP = 2, /* pixels, along the ray's longer axis */
    VXR_RAY_STEPS = 41,
    VXR_VOTERS_A_RAY = 3,
    VXR_NEAR_STEPS = 3,
    VXR_EDGE_PROBE = 2, /* how near a jump must be for a pixel to be voted on */
    VXR_EDGE_RADIUS = 4,
};

VXR_INLINE uint32_t vxr_likeness(vxr_packed_colour a, vxr_packed_colour b)
{
    uint32_t difference = 0;
    for (int shift = 0; shift < 24; shift += 8)
        difference += (uint32_t)abs((int)(a >> shift & 255) - (int)(b >> shift & 255));
    const uint32_t root = 256 * VXR_COLOUR_SCALE / (VXR_COLOUR_SCALE + difference);
    return root * root;
}

/* Voters */

VXR_INLINE vxr_packed_colour vxr_tint(const vxr_accurate_work *work, vxr_place at)
{
    const int radius = VXR_TINT_RADIUS;
    uint32_t red_and_blue = 0, green = 0;
    for (int y = at.y - radius; y <= at.y + radius; y++)
        for (int x = at.x - radius; x <= at.x + radius; x++) {
            const vxr_packed_colour colour =
                work->colours[VXR_LEFT_VIEW][vxr_nearest_pixel(&work->plan, x, y)];
            red_and_blue += colour & 0xff00ff;
            green += colour >> 8 & 255;
        }
    const uint32_t area = (2 * radius + 1) * (2 * radius + 1);
    return (red_and_blue & 0xffff) / area | green / area << 8 | (red_and_blue >> 16) / area << 16;
}

/* The mean over each three samples that lie straight. `along` and `across` are strides. */
VXR_INLINE int16_t vxr_lattice_slope(const int *lattice, int along, int across)
{
    int rise = 0, count = 1; /* one level triple more, so that a few cannot tilt it far */
    VXR_UNROLL
    for (int line = 0; line < VXR_LATTICE_SIDE; line++) {
        VXR_UNROLL
        for (int i = 1; i < VXR_LATTICE_SIDE - 1; i++) {
            const int *middle = lattice + line * across + i * along;
            const int before = middle[-along], after = middle[along];
            const bool straight = ((before | *middle | after) >= 0) &
                                  (abs(before + after - 2 * *middle) <= VXR_SAME_SURFACE);
            rise += straight ? after - before : 0;
            count += straight;
        }
    }
    return (int16_t)(rise * VXR_SLOPE_STEPS / (2 * VXR_LATTICE_PITCH * count));
}

VXR_INLINE void vxr_accurate_describe_voter(const vxr_accurate_work *work, size_t item)
{
    const vxr_stereo_plan *plan = &work->plan;
    const vxr_place at = vxr_place_of(plan, item);
    const int16_t *levels = work->checked[VXR_LEFT_VIEW];
    const int side = VXR_LATTICE_SIDE, own = levels[item];
    int lattice[VXR_LATTICE_SIDE * VXR_LATTICE_SIDE];
    VXR_UNROLL
    for (int v = -side / 2; v <= side / 2; v++) {
        VXR_UNROLL
        for (int u = -side / 2; u <= side / 2; u++) {
            const int x = at.x + u * VXR_LATTICE_PITCH, y = at.y + v * VXR_LATTICE_PITCH;
            const int level = vxr_in_view(plan, x, y) ? levels[y * plan->width + x] : VXR_UNMATCHED;
            const bool joined = abs(level - own) <= VXR_SAME_SURFACE * (1 + abs(u) + abs(v));
            lattice[side * side / 2 + v * side + u] = joined ? level : VXR_UNMATCHED;
        }
    }
    const vxr_voter voter = {vxr_tint(work, at), vxr_lattice_slope(lattice, 1, side),
                             vxr_lattice_slope(lattice, side, 1)};
    work->voters[item] = voter;
}

/* Guesses */

/* Whether a left pixel at this level would be beyond the right view, or behind something in it. */
VXR_INLINE bool vxr_is_hidden(const vxr_accurate_work *work, vxr_place at, int level)
{
    const int x = at.x - vxr_level_shift(&work->plan, level);
    return !vxr_in_view(&work->plan, x, at.y) ||
           work->checked[VXR_RIGHT_VIEW][at.y * work->plan.width + x] > level + VXR_SAME_SURFACE;
}

/* How well the right view bears out that a left pixel is at this level, up to VXR_ALIKE. */
VXR_INLINE uint32_t vxr_plausibility(const vxr_accurate_work *work, vxr_place at, int level)
{
    if (vxr_is_hidden(work, at, level))
        return VXR_ALIKE / 2;
    const int left = at.y * work->plan.width + at.x;
    const int right = left - vxr_level_shift(&work->plan, level);
    const int seen = work->checked[VXR_RIGHT_VIEW][right];
    const bool seen_through = seen != VXR_UNMATCHED && seen < level - VXR_SAME_SURFACE;
    const uint32_t likeness =
        vxr_likeness(work->colours[VXR_LEFT_VIEW][left], work->colours[VXR_RIGHT_VIEW][right]);
    return seen_through ? likeness / 16 : likeness;
}

/* The match that lies (dx, dy) from a hole votes for its own surface, carried on to the hole.
 * `rank` counts the voters before it on its ray. */
VXR_INLINE void vxr_cast_vote(const vxr_accurate_work *work, vxr_ballot *ballot, vxr_place hole,
                              int dx, int dy, int rank)
{
    const vxr_stereo_plan *plan = &work->plan;
    const int here = hole.y * plan->width + hole.x, there = here + dy * plan->width + dx;
    const vxr_voter voter = work->voters[there];
    const int carried = work->checked[VXR_LEFT_VIEW][there] -
                        (voter.slope_x * dx + voter.slope_y * dy) / VXR_SLOPE_STEPS;
    const int level = VXR_CLAMP(carried, 0, (plan->disparities - 1) * VXR_SUBPIXELS);

    /* Floors and table tops keep their depth along a row. */
    const uint32_t trust = (32U + work->matched_confidence[there]) * (dy == 0 ? 4 : 1);
    const uint64_t weight = (uint64_t)(vxr_likeness(work->voters[here].tint, voter.tint) * trust) *
                            vxr_plausibility(work, hole, level);
    vxr_ballot_add(ballot, level, 1 + (uint32_t)(weight >> (20 + rank)));
}

/* Takes the votes along one ray, in ever longer strides. Returns whether a voter was near. */
VXR_INLINE bool vxr_poll_ray(const vxr_accurate_work *work, vxr_ballot *ballot, vxr_place hole,
                             int dx, int dy)
{
    bool near = false;
    for (int steps = 1, rank = 0; steps <= VXR_RAY_STEPS && rank < VXR_VOTERS_A_RAY;
         steps += (steps + 1) / 2) {
        const int x = hole.x + steps * dx, y = hole.y + steps * dy;
        if (!vxr_in_view(&work->plan, x, y))
            break;
        if (work->checked[VXR_LEFT_VIEW][y * work->plan.width + x] == VXR_UNMATCHED)
            continue;
        vxr_cast_vote(work, ballot, hole, steps * dx, steps * dy, rank++);
        near |= steps <= VXR_NEAR_STEPS;
    }
    return near;
}

VXR_INLINE int vxr_guess(const vxr_accurate_work *work, vxr_place hole)
{
    vxr_ballot ballot;
    vxr_ballot_open(&ballot);
    bool near = false;
    for (int dy = -VXR_RAY_STEP; dy <= VXR_RAY_STEP; dy++)
        for (int dx = -VXR_RAY_STEP; dx <= VXR_RAY_STEP; dx++)
            if (abs(dx) == VXR_RAY_STEP || abs(dy) == VXR_RAY_STEP)
                near |= vxr_poll_ray(work, &ballot, hole, dx, dy);
    if (!ballot.count)
        return VXR_UNMATCHED;

    const int level = vxr_ballot_median(&ballot);
    const uint32_t agreeing = vxr_ballot_weight_up_to(&ballot, level + VXR_SAME_SURFACE) -
                              vxr_ballot_weight_up_to(&ballot, level - VXR_SAME_SURFACE - 1);
    /* A wide hole that both cameras see is blank, and may well be the sky. */
    const bool explained = near || vxr_is_hidden(work, hole, level);
    return explained && 5 * agreeing >= 4 * ballot.total ? level : VXR_UNMATCHED;
}

VXR_INLINE void vxr_accurate_guess(const vxr_accurate_work *work, size_t item)
{
    const int level = work->checked[VXR_LEFT_VIEW][item];
    work->guessed[item] =
        (int16_t)(level == VXR_UNMATCHED ? vxr_guess(work, vxr_place_of(&work->plan, item))
                                         : level);
}

/* Edges */

VXR_INLINE bool vxr_is_at_edge(const vxr_accurate_work *work, vxr_place at, int own)
{
    bool jumps = false;
    for (int y = at.y - VXR_EDGE_PROBE; y <= at.y + VXR_EDGE_PROBE; y += VXR_EDGE_PROBE)
        for (int x = at.x - VXR_EDGE_PROBE; x <= at.x + VXR_EDGE_PROBE; x += VXR_EDGE_PROBE) {
            const int level = work->guessed[vxr_nearest_pixel(&work->plan, x, y)];
            jumps |= (level != VXR_UNMATCHED) & (abs(level - own) > VXR_SAME_SURFACE);
        }
    return jumps;
}

/* A descriptor's window spreads near things over their background. Here a pixel goes over to the
 * surface that has its colour. */
VXR_INLINE int vxr_settled_level(const vxr_accurate_work *work, vxr_place at)
{
    const vxr_packed_colour *colours = work->colours[VXR_LEFT_VIEW];
    const int here = at.y * work->plan.width + at.x, own = work->guessed[here];
    if (own == VXR_UNMATCHED || !vxr_is_at_edge(work, at, own))
        return own;
    vxr_ballot ballot;
    vxr_ballot_open(&ballot);
    for (int y = at.y - VXR_EDGE_RADIUS; y <= at.y + VXR_EDGE_RADIUS; y++)
        for (int x = at.x - VXR_EDGE_RADIUS; x <= at.x + VXR_EDGE_RADIUS; x++) {
            const int there = vxr_nearest_pixel(&work->plan, x, y), level = work->guessed[there];
            if (level != VXR_UNMATCHED)
                vxr_ballot_add(&ballot, level, vxr_likeness(colours[here], colours[there]));
        }
    const bool stays = vxr_ballot_median_is_above(&ballot, own - VXR_SAME_SURFACE - 1) &&
                       !vxr_ballot_median_is_above(&ballot, own + VXR_SAME_SURFACE);
    return stays ? own : vxr_ballot_median(&ballot);
}

/* Also writes the outputs. */
VXR_INLINE void vxr_accurate_settle(const vxr_accurate_work *work, size_t item)
{
    const vxr_place at = vxr_place_of(&work->plan, item);
    const int level = vxr_settled_level(work, at);
    const bool measured = level != VXR_UNMATCHED && level == work->checked[VXR_LEFT_VIEW][item];
    const uint8_t confidence = measured ? work->matched_confidence[item] : (uint8_t)0;
    ((float *)vxr_pixels_row(&work->disparity, at.y))[at.x] = vxr_level_disparity(
        &work->plan, work->plan.omits_guesses && !confidence ? VXR_UNMATCHED : level);
    if (work->confidence.data)
        ((uint8_t *)vxr_pixels_row(&work->confidence, at.y))[at.x] = confidence;
}

#endif
