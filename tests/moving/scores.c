#include "scores.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct tally {
    size_t theirs, obstacles, found, rightly;
} tally;

/* Returns the share of the frame's moving readings that are obstacles, or 1 if it has few. */
static double count_readings(const stage *self, tally *all)
{
    double(*theirs)[3] = stage_allocate(self->count, sizeof *theirs);
    size_t count = 0, obstacles = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->labels[i])
            memcpy(theirs[count++], self->points[i], sizeof *theirs);
        all->found += self->found[i] && !isnan(self->points[i][0]);
        all->rightly += self->found[i] && self->labels[i];
    }
    int16_t *log_odds = stage_ask(self->device, self->map, theirs, count);
    for (size_t i = 0; i < count; i++)
        obstacles += log_odds[i] >= 0;
    free(log_odds);
    free(theirs);
    all->theirs += count;
    all->obstacles += obstacles;
    return count < 100 ? 1 : (double)obstacles / (double)count;
}

static double share(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : 1;
}

/* The room */

static bool is_in_field_of_view(const stage *self, const vxr_pose *pose, const double point[3])
{
    double at[3] = {0};
    for (int i = 0; i < 9; i++)
        at[i / 3] += pose->matrix[i % 3][i / 3] * (point[i % 3] - pose->matrix[i % 3][3]);
    const double level = hypot(at[0], at[1]);
    if (hypot(level, at[2]) > self->plan.rays.max_range - FALSE_DISTANCE)
        return false;
    if (self->plan.sensor == LIDAR)
        return at[2] > level * tan(-25 * M_PI / 180) && at[2] < level * tan(15 * M_PI / 180);
    const vxr_intrinsics *lens = vxr_sim_intrinsics(self->sim);
    return fabs(at[0]) * lens->fx < at[2] * lens->cx && fabs(at[1]) * lens->fy < at[2] * lens->cy;
}

/* The line to the point, and a little past it, keeps two voxels' width from everything, or near
 * the sensor the same angle. */
static bool is_in_plain_view(const stage *self, double time, const double point[3])
{
    vxr_pose pose;
    MUST(self->plan.sensor == LIDAR ? vxr_sim_lidar_pose(self->sim, time, &pose)
                                    : vxr_sim_pose(self->sim, self->plan.camera, time, &pose));
    bool clear = is_in_field_of_view(self, &pose, point);
    for (int step = 102; step > 0 && clear; step--) {
        double at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = pose.matrix[axis][3] + (point[axis] - pose.matrix[axis][3]) * step / 100;
        clear = vxr_sim_distance(self->sim, time, at) > 2 * self->plan.map.voxel * step / 100;
    }
    return clear;
}

enum {
    SIDE = 256 /* voxels, of a cube round the room */
};

/* `near_still` remembers the voxels that lie near the furniture. */
static void look_for_false(const stage *self, const vxr_voxels *list, double time, double rate,
                           uint8_t *near_still, bool *any, bool *trail)
{
    for (const vxr_voxel *at = list->voxels; at < list->voxels + list->count && !*trail; at++) {
        const double side = self->plan.map.voxel;
        const double centre[3] = {(at->x + 0.5) * side, (at->y + 0.5) * side, (at->z + 0.5) * side};
        uint8_t *near = &near_still[((at->x & (SIDE - 1)) * SIDE + (at->y & (SIDE - 1))) * SIDE +
                                    (at->z & (SIDE - 1))];
        if (*near || (*near = fabs(vxr_sim_distance(self->empty, 0, centre)) <= FALSE_DISTANCE) ||
            fabs(vxr_sim_distance(self->sim, time, centre)) <= FALSE_DISTANCE)
            continue;
        *any = true;
        *trail = time >= 0.5;
        for (int back = (int)ceil(0.5 * rate); back >= 0 && *trail; back--)
            *trail = is_in_plain_view(self, time - back / rate, centre);
    }
}

room_score score_room(vxr_device *device, const stage_plan *plan, double rate, int lead_in,
                      int frames)
{
    stage self = stage_open(device, plan);
    uint8_t *near_still = stage_allocate((size_t)SIDE * SIDE, SIDE);
    stage_run(&self, self.empty, -lead_in / rate, rate, lead_in);
    room_score score = {.obstacles = 1, .frames = frames};
    tally all = {0};
    for (int i = 0; i < frames; i++) {
        stage_run(&self, self.sim, i / rate, rate, 1);
        score.obstacles = fmin(score.obstacles, count_readings(&self, &all));
        bool any = false, trail = false;
        for (int moving = 0; moving <= !plan->plain; moving++) {
            vxr_voxels *list = NULL;
            MUST((moving ? vxr_map_moving_voxels : vxr_map_occupied)(self.stream, self.map, &list));
            look_for_false(&self, list, i / rate, rate, near_still, &any, &trail);
            score.with_moving += moving && list->count;
            vxr_voxels_destroy(&list);
        }
        score.with_false += any;
        score.with_trail += trail;
    }
    score.readings = all.theirs;
    score.recall = share(all.rightly, all.theirs);
    score.precision = share(all.rightly, all.found);
    free(near_still);
    stage_close(&self);
    return score;
}

/* The street */

street_score score_street(vxr_device *device, const stage_plan *plan, int scans)
{
    stage self = stage_open(device, plan);
    double(*points)[3] = stage_allocate(self.count * (size_t)scans, sizeof *points);
    bool *moves = stage_allocate(self.count * (size_t)scans, sizeof *moves);
    size_t count = 0, kept[2] = {0};
    tally all = {0};
    for (int scan = 0; scan < scans; scan++) {
        stage_run(&self, self.sim, scan / 10.0, 10, 1);
        count_readings(&self, &all);
        for (size_t i = 0; i < self.count; i++) {
            memcpy(points[count], self.points[i], sizeof *points);
            moves[count] = self.labels[i];
            count += !isnan(self.points[i][0]);
        }
    }
    vxr_snapshot *saved = NULL;
    MUST(vxr_map_snapshot(self.stream, self.map, &saved));
    vxr_map_destroy(&self.map);
    MUST(vxr_map_restore(&self.map, device, saved, NULL));
    int16_t *log_odds = stage_ask(device, self.map, points, count);
    for (size_t i = 0; i < count; i++)
        kept[moves[i]] += log_odds[i] >= 0;
    vxr_snapshot_destroy(&saved);
    free(log_odds);
    free(points);
    free(moves);
    stage_close(&self);
    return (street_score){all.theirs,
                          share(all.obstacles, all.theirs),
                          share(kept[0], count - all.theirs),
                          1 - share(kept[1], all.theirs),
                          share(all.rightly, all.theirs),
                          share(all.rightly, all.found)};
}
