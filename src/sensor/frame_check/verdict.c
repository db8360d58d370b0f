#include "sensor/frame_check/verdict.h"

/* People who walk about, and traffic, leave more than this of a pair's points in agreement. */
static const double least_agreement = 0.6;

/* Noise and edges alone leave more than this. */
static const double sure_agreement = 0.94;

enum {
    SEARCH_STEP = 4
};

static bool are_enough(vxr_votes votes, int step)
{
    return (votes.agree + votes.conflict) * step >= 2 * VXR_FEWEST_SAMPLES;
}

typedef struct pair {
    const vxr_view_cells *cells;
    const vxr_keyframe *first, *second;
    vxr_pose motion;
} pair;

static pair pair_of(const vxr_view_cells *cells, const vxr_keyframe *first,
                    const vxr_pose *first_pose, const vxr_keyframe *second,
                    const vxr_pose *second_pose)
{
    const vxr_pose world_to_second = vxr_pose_invert(second_pose);
    return (pair){cells, first, second, vxr_pose_compose(&world_to_second, first_pose)};
}

static vxr_votes compare(const pair *two, vxr_compare_options options)
{
    return vxr_keyframes_compare(two->cells, two->first, two->second, &two->motion, options);
}

/* x and y are across the lidar's axis, in tenths of the scene's size. */
static vxr_votes compare_shifted(pair two, int x, int y, int step)
{
    two.motion.matrix[(two.cells->axis + 1) % 3][3] += 0.1 * x * two.second->median;
    two.motion.matrix[(two.cells->axis + 2) % 3][3] += 0.1 * y * two.second->median;
    return compare(&two, (vxr_compare_options){.step = step});
}

/* A street looks much the same after driving along it, so a wrong motion brings hardly more
 * conflicts than traffic does. But only those of a wrong motion go when one frame is shifted. */
static bool a_shift_fits_better(const pair *two, vxr_votes unshifted)
{
    enum {
        REACH = 3
    };
    int best_x = 0, best_y = 0;
    double best = vxr_merit(compare_shifted(*two, 0, 0, SEARCH_STEP));
    for (int y = -REACH; y <= REACH; y++) {
        for (int x = -REACH; x <= REACH; x++) {
            const double merit = vxr_merit(compare_shifted(*two, x, y, SEARCH_STEP));
            if (merit > best)
                best = merit, best_x = x, best_y = y;
        }
    }
    const vxr_votes shifted = compare_shifted(*two, best_x, best_y, 1);
    return shifted.agree > 0.8 * unshifted.agree && 3 * shifted.conflict < unshifted.conflict;
}

/* Ways 0 to 5 shift along an axis, and 6 to 11 turn about one; `size` is a share of the scene. */
static pair nudged(pair two, int way, double size)
{
    double position[3] = {0}, quaternion[4] = {0, 0, 0, 1};
    const double amount = way % 2 ? size : -size;
    if (way < 6)
        position[way / 2] = amount * two.second->median;
    else
        quaternion[way / 2 - 3] = amount / 2;
    vxr_pose nudge = vxr_pose_identity();
    vxr_pose_from_quaternion(&nudge, position, quaternion);
    two.motion = vxr_pose_compose(&nudge, &two.motion);
    return two;
}

/* The same question in a room, where people are the traffic: climbs towards a better motion. */
static bool a_nearby_motion_fits(const pair *given, vxr_votes as_given, vxr_compare_options options)
{
    const vxr_compare_options quickly = {SEARCH_STEP, options.depth_along_ray};
    pair best = *given;
    double best_merit = vxr_merit(compare(&best, quickly));
    for (int round = 0; round < 9; round++) {
        const pair start = best;
        for (int way = 0; way < 12; way++) {
            const pair next = nudged(start, way, 0.12 / (1 << round / 3));
            const double merit = vxr_merit(compare(&next, quickly));
            if (merit > best_merit)
                best = next, best_merit = merit;
        }
    }
    const vxr_votes votes = compare(&best, options);
    return votes.agree > as_given.agree && 4 * votes.conflict < as_given.conflict;
}

static bool has_failed(const pair *two, vxr_votes votes, vxr_compare_options options)
{
    const double agreement = vxr_agreement(votes);
    if (!are_enough(votes, options.step) || agreement > sure_agreement)
        return false;
    if (agreement < least_agreement)
        return true;
    if (options.step > 1)
        return false;
    return (!two->cells->is_camera && a_shift_fits_better(two, votes)) ||
           (agreement < 0.8 && a_nearby_motion_fits(two, votes, options));
}

vxr_likeness vxr_likeness_of(const vxr_view_cells *cells, const vxr_keyframe *first,
                             const vxr_keyframe *second)
{
    const pair two = pair_of(cells, first, &first->pose, second, &second->pose);
    const vxr_compare_options thoroughly = {.step = 1};
    const vxr_votes votes = compare(&two, thoroughly);
    if (has_failed(&two, votes, thoroughly))
        return VXR_CONTRADICTORY;
    return vxr_agreement(votes) > sure_agreement ? VXR_ALIKE : VXR_PARTLY_ALIKE;
}

/* Neighbours overlap most, but a small mistake shows only between frames that are far apart. */
vxr_verdict vxr_judge_run(const vxr_keyframe_run *run, const vxr_pose *poses,
                          vxr_compare_options options)
{
    vxr_verdict verdict = {0};
    int failed_across[VXR_RUN_LENGTH] = {0}, held_across[VXR_RUN_LENGTH] = {0};
    for (int apart = 1; apart < run->count; apart *= 2) {
        for (int first = 0, second = apart; second < run->count; first++, second++) {
            const pair two = pair_of(&run->cells, run->frames[first], &poses[first],
                                     run->frames[second], &poses[second]);
            const vxr_votes votes = compare(&two, options);
            if (!are_enough(votes, options.step))
                continue;
            const bool failed = has_failed(&two, votes, options);
            verdict.votes.agree += votes.agree;
            verdict.votes.conflict += votes.conflict;
            verdict.pairs++;
            verdict.failed += failed;
            for (int cut = first + 1; cut <= second; cut++)
                (failed ? failed_across : held_across)[cut]++;
        }
    }
    /* With two keyframes on each side, one odd frame is not taken for a break. */
    for (int cut = run->count - 2; cut >= 2; cut--)
        if (failed_across[cut] >= 3 && failed_across[cut] > 4 * held_across[cut])
            verdict.broken_at = cut;
    return verdict;
}
