/* Gives a folder's images their poses. */
#include <math.h>
#include <stdlib.h>

#include "folder.h"
#include "io/formats/poses/poses.h"
#include "source.h"

static void set_pose(vxr_listed_image *image, const vxr_pose *pose)
{
    image->posed = true;
    image->pose = *pose;
}

bool vxr_path_frame_number(const char *path, double *number)
{
    const vxr_chars stem = vxr_path_stem(path);
    const char *end = stem.start + stem.length;
    while (end > stem.start && (end[-1] < '0' || end[-1] > '9'))
        end--;
    const char *start = end;
    while (start > stem.start && start[-1] >= '0' && start[-1] <= '9')
        start--;
    return vxr_chars_number((vxr_chars){start, (size_t)(end - start)}, number);
}

/* Some data sets put the frame's number where TUM has its time. */
static bool both_are_numbered(const vxr_folder *folder, const vxr_poses *poses)
{
    double number;
    for (size_t i = 0; i < poses->count; i++)
        if (poses->items[i].time != floor(poses->items[i].time))
            return false;
    for (size_t i = 0; i < folder->count; i++)
        if (!vxr_path_frame_number(folder->images[i].path, &number))
            return false;
    return poses->timed;
}

static size_t look_up_each(vxr_folder *folder, vxr_trajectory *trajectory)
{
    size_t found = 0;
    for (size_t i = 0; i < folder->count; i++) {
        vxr_listed_image *image = &folder->images[i];
        double key = image->time;
        if (!folder->timed)
            vxr_path_frame_number(image->path, &key);
        image->posed = vxr_trajectory_find(trajectory, key, &image->pose) == VXR_LOOKUP_FOUND;
        found += image->posed;
    }
    return found;
}

static vxr_status match_by_time(vxr_folder *folder, const vxr_poses *poses, const char *path,
                                const vxr_recording_options *options)
{
    vxr_trajectory *trajectory = NULL;
    vxr_status status = vxr_poses_trajectory(poses, options->max_gap, &trajectory);
    vxr_trajectory_span(trajectory, &folder->first_pose, &folder->last_pose);
    if (status == VXR_OK && look_up_each(folder, trajectory) == 0) {
        const double first = folder->first_pose, last = folder->last_pose;
        const double start = folder->images[0].time, end = folder->images[folder->count - 1].time;
        char remedy[512] = "they must be on one clock";
        if (start <= last && first <= end)
            snprintf(remedy, sizeof remedy,
                     "poses are too far apart to interpolate, unless %s allows it",
                     VXR_OPTION(options->namer, "max_gap"));
        status = vxr_fail(VXR_ERROR_FORMAT,
                          "no frame has a pose: the times in %s run from %.3f to %.3f s and the "
                          "frames' from %.3f to %.3f s; %s",
                          path, first, last, start, end, remedy);
    }
    if (options->colour && folder->timed && !folder->trajectory)
        folder->trajectory = trajectory;
    else
        vxr_trajectory_destroy(&trajectory);
    return status;
}

/* Timed poses are taken in the order of their times. */
static int compare_times(const void *a, const void *b)
{
    const double first = ((const vxr_timed_pose *)a)->time;
    const double second = ((const vxr_timed_pose *)b)->time;
    return (first > second) - (first < second);
}

typedef struct numbered_pose {
    double id;
    const vxr_pose *pose;
} numbered_pose;

static int compare_ids(const void *a, const void *b)
{
    const double first = ((const numbered_pose *)a)->id, second = ((const numbered_pose *)b)->id;
    return (first > second) - (first < second);
}

/* Gives each image the pose whose id is the number in its name. The ids mean something else, and
 * no image gets a pose, unless that uses up the images or the poses. */
static vxr_status match_by_id(vxr_folder *folder, const vxr_poses *poses, bool *has_matched)
{
    numbered_pose *sorted = vxr_alloc(poses->count, sizeof *sorted, "the poses' ids");
    if (!sorted)
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < poses->count; i++)
        sorted[i] = (numbered_pose){poses->ids[i], &poses->items[i].pose};
    qsort(sorted, poses->count, sizeof *sorted, compare_ids);

    size_t found = 0;
    for (size_t i = 0; i < folder->count; i++) {
        numbered_pose key;
        const numbered_pose *own =
            vxr_path_frame_number(folder->images[i].path, &key.id)
                ? bsearch(&key, sorted, poses->count, sizeof key, compare_ids)
                : NULL;
        if (own)
            set_pose(&folder->images[i], own->pose);
        found += own != NULL;
    }
    vxr_free(sorted);
    *has_matched = found == VXR_MIN(poses->count, folder->count);
    for (size_t i = 0; !*has_matched && i < folder->count; i++)
        folder->images[i].posed = false;
    return VXR_OK;
}

static vxr_status match(vxr_folder *folder, vxr_poses *poses, const char *path,
                        const vxr_recording_options *options)
{
    if (folder->timed && poses->timed)
        return match_by_time(folder, poses, path, options);
    bool has_matched = false;
    if (poses->ids)
        VXR_TRY(match_by_id(folder, poses, &has_matched));
    if (has_matched)
        return VXR_OK;
    if (poses->count == folder->count) {
        qsort(poses->items, poses->count, sizeof *poses->items, compare_times);
        for (size_t i = 0; i < folder->count; i++)
            set_pose(&folder->images[i], &poses->items[i].pose);
        return VXR_OK;
    }
    if (both_are_numbered(folder, poses))
        return match_by_time(folder, poses, path, options);
    return vxr_fail(VXR_ERROR_FORMAT,
                    "%s has %zu poses for %zu images; there must be one for each, since the %s "
                    "have no times%s",
                    path, poses->count, folder->count, poses->timed ? "images" : "poses",
                    poses->timed ? " (from their names, or from a times.txt)" : "");
}

static vxr_status place_by_file(vxr_folder *folder, const char *path,
                                const vxr_recording_options *options)
{
    vxr_poses poses = {0};
    vxr_status status = vxr_poses_read(&poses, path, options);
    if (status == VXR_OK)
        status = match(folder, &poses, path, options);
    vxr_poses_destroy(&poses);
    folder->has_poses = status == VXR_OK;
    return status;
}

static vxr_status place_by(vxr_folder *folder, const char *path,
                           const vxr_recording_options *options)
{
    return vxr_is_folder(path) ? vxr_folder_read_own_poses(folder, path, options)
                               : place_by_file(folder, path, options);
}

vxr_status vxr_folder_place(vxr_folder *folder, const vxr_recording_options *options)
{
    if (options->is_static) {
        const vxr_pose identity = vxr_pose_identity();
        for (size_t i = 0; i < folder->count; i++)
            set_pose(&folder->images[i], &identity);
        folder->has_poses = true;
        return VXR_OK;
    }
    if (options->poses)
        return place_by(folder, options->poses, options);
    VXR_TRY(vxr_folder_read_own_poses(folder, NULL, options));
    return folder->has_poses ? VXR_OK : vxr_folder_place_from(folder, folder->root, options);
}

vxr_status vxr_folder_place_from(vxr_folder *folder, const char *where,
                                 const vxr_recording_options *options)
{
    static const char *const names[] = {"groundtruth.txt",
                                        "poses.txt",
                                        "poses.csv",
                                        "trajectory.txt",
                                        "trajectory.log",
                                        "traj.txt",
                                        "pose",
                                        "poses",
                                        NULL};
    char *path = NULL;
    VXR_TRY(vxr_folder_find(where, names, &path));
    if (!path)
        return VXR_OK;
    VXR_TRY(vxr_paths_add(&folder->companions, path));
    return place_by(folder, path, options);
}

/* The public list */

typedef struct owned_list {
    vxr_image_list list;
    vxr_folder folder;
} owned_list;

static vxr_status fill_list(owned_list *owned, const char *path,
                            const vxr_recording_options *options)
{
    vxr_folder *folder = &owned->folder;
    VXR_TRY(vxr_folder_read(folder, path));
    VXR_TRY(vxr_folder_place(folder, options));
    for (size_t i = 0; i < folder->count; i++)
        folder->images[i].pose = vxr_pose_to_optical(&folder->images[i].pose, options->axes);
    owned->list = (vxr_image_list){folder->count, folder->images, folder->timed, folder->has_poses};
    return VXR_OK;
}

vxr_status vxr_image_list_create(vxr_image_list **list, const char *folder,
                                 const vxr_recording_options *options)
{
    VXR_REQUIRE_EMPTY(list);
    VXR_REQUIRE(folder);
    vxr_recording_options local;
    VXR_TRY(vxr_read_recording_options(&local, options));
    owned_list *owned = vxr_alloc(1, sizeof *owned, "a list of images");
    if (!owned)
        return VXR_ERROR_MEMORY;
    vxr_image_list *made = &owned->list;
    const vxr_status status = fill_list(owned, folder, &local);
    if (status == VXR_OK)
        *list = made;
    else
        vxr_image_list_destroy(&made);
    return status;
}

void vxr_image_list_destroy(vxr_image_list **list)
{
    if (!list || !*list)
        return;
    vxr_folder_destroy(&((owned_list *)*list)->folder);
    vxr_free(*list);
    *list = NULL;
}
