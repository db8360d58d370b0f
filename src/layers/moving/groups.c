/* Each frame's voxels fall into blobs. Going back in time, a blob continues the track whose path
 * passes nearest to it. A track's velocity is the slope of a line fitted to its blobs' centres. */
#include "layers/moving/groups.h"

#include <stdlib.h>

#define LINK 0.25     /* metres: voxels in touching cubes of this side are one thing */
#define LATELY 0.12   /* seconds: a group is listed if any sensor has seen it since */
#define FASTEST 40.0  /* metres a second, while a track has no velocity yet */
#define STRAY 0.75    /* metres from a track's path, besides half of its size */
#define SHORTEST 0.02 /* seconds of track that give a velocity */

typedef struct member {
    vxr_voxel cube, voxel; /* sorted by the first */
    uint32_t parent;
} member;

typedef struct blob {
    vxr_voxel_box box;
    int64_t sum[3];
    size_t count;
    bool taken;
} blob;

/* Weighted sums, for the fit. Places count from `origin`, and time from the latest frame. */
typedef struct track {
    vxr_moving_group group;
    double origin[3], earliest;
    double weight, time, time_squared, place[3], place_by_time[3];
} track;

typedef struct grouping {
    double voxel;
    member *members;
    blob *blobs;
    size_t blob_count;
    track *tracks;
    size_t track_count, track_capacity;
} grouping;

/* Blobs */

static int32_t divide_down(int32_t value, int32_t side)
{
    return (value - (value < 0 ? side - 1 : 0)) / side;
}

static uint32_t root_of(member *members, uint32_t i)
{
    while (members[i].parent != i)
        i = members[i].parent = members[members[i].parent].parent;
    return i;
}

/* The lower root stays, so the blobs come in the order of their first cubes. */
static void join(member *members, uint32_t a, uint32_t b)
{
    a = root_of(members, a);
    b = root_of(members, b);
    members[VXR_MAX(a, b)].parent = VXR_MIN(a, b);
}

static void join_neighbours(member *members, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        members[i].parent = i;
    for (uint32_t i = 0; i < count; i++) {
        if (i && !vxr_compare_places(&members[i - 1].cube, &members[i].cube)) {
            join(members, i - 1, i);
            continue;
        }
        for (int direction = 0; direction < 13; direction++) {
            const vxr_voxel own = members[i].cube;
            const vxr_voxel beside = {own.x + direction / 9 - 1, own.y + direction / 3 % 3 - 1,
                                      own.z + direction % 3 - 1};
            const member *found = bsearch(&beside, members, i, sizeof *members, vxr_compare_places);
            if (found)
                join(members, (uint32_t)(found - members), i);
        }
    }
}

static void find_blobs(grouping *self, const vxr_voxel *voxels, uint32_t count)
{
    const int32_t side = (int32_t)VXR_CLAMP(round(LINK / self->voxel), 1, 4096);
    member *members = self->members;
    for (uint32_t i = 0; i < count; i++) {
        const vxr_voxel at = voxels[i];
        members[i] = (member){
            {divide_down(at.x, side), divide_down(at.y, side), divide_down(at.z, side)}, at};
    }
    qsort(members, count, sizeof *members, vxr_compare_places);
    join_neighbours(members, count);
    for (uint32_t i = 0; i < count; i++) {
        const int32_t at[3] = {members[i].voxel.x, members[i].voxel.y, members[i].voxel.z};
        self->blobs[i] = (blob){{{at[0], at[1], at[2]}, {at[0], at[1], at[2]}}};
        blob *whole = &self->blobs[root_of(members, i)];
        whole->count++;
        for (int axis = 0; axis < 3; axis++) {
            whole->box.low[axis] = VXR_MIN(whole->box.low[axis], at[axis]);
            whole->box.high[axis] = VXR_MAX(whole->box.high[axis], at[axis]);
            whole->sum[axis] += at[axis];
        }
    }
    self->blob_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (self->blobs[i].count >= VXR_LEAST_VOTES)
            self->blobs[self->blob_count++] = self->blobs[i];
}

static double centre_of(const grouping *self, const blob *own, int axis)
{
    return ((double)own->sum[axis] / (double)own->count + 0.5) * self->voxel;
}

/* Tracks */

static void extend(const grouping *self, track *path, blob *by, double age)
{
    const double weight = (double)by->count, time = -age;
    by->taken = true;
    path->earliest = age;
    path->weight += weight;
    path->time += weight * time;
    path->time_squared += weight * time * time;
    path->group.watched = age - path->group.age;
    const double spread = path->time_squared - path->time * path->time / path->weight;
    for (int axis = 0; axis < 3; axis++) {
        const double place = centre_of(self, by, axis) - path->origin[axis];
        path->place[axis] += weight * place;
        path->place_by_time[axis] += weight * place * time;
        if (path->group.watched >= SHORTEST)
            path->group.velocity[axis] =
                (path->place_by_time[axis] - path->place[axis] * path->time / path->weight) /
                spread;
    }
}

static double squared_miss(const grouping *self, const track *path, const blob *other, double age)
{
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double expected = path->origin[axis] + path->place[axis] / path->weight +
                                path->group.velocity[axis] * (-age - path->time / path->weight);
        const double off = centre_of(self, other, axis) - expected;
        squared += off * off;
    }
    return squared;
}

static double allowed_miss(const track *path, double age)
{
    const vxr_box *box = &path->group.box;
    double size = 0;
    for (int axis = 0; axis < 3; axis++)
        size = fmax(size, box->high[axis] - box->low[axis]);
    const double unforeseen =
        path->group.watched < SHORTEST ? FASTEST * fmin(age - path->earliest, 0.1) : 0;
    return fmax(STRAY + size / 2, unforeseen);
}

/* Pairs that are each other's nearest are the same thing. */
static void extend_tracks(grouping *self, double age)
{
    for (track *path = self->tracks; path < self->tracks + self->track_count; path++) {
        double least = pow(allowed_miss(path, age), 2);
        blob *nearest = NULL;
        for (blob *other = self->blobs; other < self->blobs + self->blob_count; other++) {
            const double miss = squared_miss(self, path, other, age);
            /* A piece that has come loose must not draw the whole thing's track away. */
            if (miss < least && 4 * other->count >= path->group.voxels) {
                least = miss;
                nearest = other;
            }
        }
        for (const track *rival = self->tracks; nearest && rival < self->tracks + self->track_count;
             rival++)
            if (4 * rival->group.voxels >= nearest->count &&
                squared_miss(self, rival, nearest, age) < least)
                nearest = NULL;
        if (nearest && !nearest->taken)
            extend(self, path, nearest, age);
    }
}

/* Another sensor's view of a listed thing, or a piece of it, is no new one. */
static bool is_listed(const grouping *self, const blob *own, double age)
{
    for (const track *path = self->tracks; path < self->tracks + self->track_count; path++)
        if (path->group.age < age && squared_miss(self, path, own, age) < STRAY * STRAY)
            return true;
    return false;
}

static vxr_status begin_tracks(grouping *self, double age)
{
    for (blob *own = self->blobs; own < self->blobs + self->blob_count; own++) {
        if (own->taken || is_listed(self, own, age))
            continue;
        VXR_TRY(vxr_reserve(&self->tracks, &self->track_capacity, self->track_count + 1,
                            sizeof *self->tracks, "moving groups"));
        track *path = &self->tracks[self->track_count++];
        *path = (track){.group = {.voxels = own->count, .age = age}};
        for (int axis = 0; axis < 3; axis++) {
            path->origin[axis] = path->group.centre[axis] = centre_of(self, own, axis);
            path->group.box.low[axis] = own->box.low[axis] * self->voxel;
            path->group.box.high[axis] = (own->box.high[axis] + 1.0) * self->voxel;
        }
        extend(self, path, own, age);
    }
    return VXR_OK;
}

static int larger_first(const void *one, const void *other)
{
    const vxr_moving_group *a = one, *b = other;
    if (a->voxels != b->voxels)
        return a->voxels < b->voxels ? 1 : -1;
    for (int axis = 0; axis < 3; axis++)
        if (a->centre[axis] != b->centre[axis])
            return a->centre[axis] < b->centre[axis] ? -1 : 1;
    return 0;
}

static vxr_status follow(grouping *self, const vxr_moving_history *history,
                         vxr_moving_groups **groups)
{
    size_t most = 0;
    for (int i = 0; i < history->frame_count; i++)
        most = VXR_MAX(most, history->frames[i].count);
    if (!(self->members = vxr_alloc(most, sizeof *self->members, "moving groups")) ||
        !(self->blobs = vxr_alloc(most, sizeof *self->blobs, "moving groups")))
        return VXR_ERROR_MEMORY;
    for (const vxr_past_frame *frame = history->frames;
         frame < history->frames + history->frame_count; frame++) {
        find_blobs(self, history->voxels + frame->first, (uint32_t)frame->count);
        extend_tracks(self, frame->age);
        if (frame->age <= LATELY)
            VXR_TRY(begin_tracks(self, frame->age));
    }
    vxr_moving_groups *list = *groups =
        vxr_alloc(1, sizeof *list + self->track_count * sizeof *list->groups, "moving groups");
    if (!list)
        return VXR_ERROR_MEMORY;
    *list = (vxr_moving_groups){self->track_count, (vxr_moving_group *)(list + 1)};
    for (size_t i = 0; i < list->count; i++)
        list->groups[i] = self->tracks[i].group;
    qsort(list->groups, list->count, sizeof *list->groups, larger_first);
    return VXR_OK;
}

vxr_status vxr_group_history(const vxr_moving_history *history, vxr_moving_groups **groups)
{
    grouping self = {history->voxel};
    const vxr_status status = follow(&self, history, groups);
    vxr_free(self.members);
    vxr_free(self.blobs);
    vxr_free(self.tracks);
    return status;
}

void vxr_moving_groups_destroy(vxr_moving_groups **groups)
{
    if (!groups)
        return;
    vxr_free(*groups);
    *groups = NULL;
}
