#include "scan_folder.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/cloud_file.h>

#include "io/formats/calibration/kitti_lidar.h"
#include "io/formats/poses/poses.h"
#include "kinds.h"

/* Where data sets keep their scans, beside the poses. */
static const char *const inner_names[] = {"velodyne", "scans",  "lidar",  "pcd",
                                          "pcds",     "clouds", "points", NULL};

/* The list */

/* A map that was saved among the scans usually has another extension than they. */
static const char *commonest_extension(const vxr_paths *paths)
{
    static const char *const extensions[] = {".bin", ".pcd", ".ply"};
    size_t counts[VXR_COUNT_OF(extensions)] = {0}, best = 0;
    for (size_t kind = 0; kind < VXR_COUNT_OF(extensions); kind++) {
        for (size_t i = 0; i < paths->count; i++)
            counts[kind] += vxr_path_has_extension(paths->items[i], extensions[kind]);
        best = counts[kind] > counts[best] ? kind : best;
    }
    return extensions[best];
}

static vxr_status add_scans(vxr_folder *folder)
{
    vxr_paths paths = {0};
    VXR_TRY(vxr_folder_list(folder->inner, vxr_cloud_file_readable, &paths));
    const char *extension = commonest_extension(&paths);
    vxr_status status = VXR_OK;
    for (size_t i = 0; status == VXR_OK && i < paths.count; i++)
        if (vxr_path_has_extension(paths.items[i], extension))
            status = vxr_folder_add(folder, vxr_strdup(paths.items[i]), (double)folder->count);
    vxr_paths_destroy(&paths);
    return status;
}

static bool has_inner_name(const char *folder)
{
    char whole[PATH_MAX];
    const char *name = vxr_path_name(realpath(folder, whole) ? whole : folder);
    for (const char *const *inner = inner_names; *inner; inner++)
        if (vxr_chars_is(vxr_chars_of(name), *inner))
            return true;
    return false;
}

static vxr_status list_folder(vxr_folder *folder, const char *path)
{
    VXR_TRY(vxr_folder_find(path, inner_names, &folder->inner));
    if (folder->inner && vxr_is_folder(folder->inner))
        VXR_TRY(add_scans(folder));
    if (folder->count)
        return (folder->root = vxr_strdup(path)) ? VXR_OK : VXR_ERROR_MEMORY;
    vxr_free(folder->inner);
    folder->inner = vxr_strdup(path);
    folder->root = has_inner_name(path) ? vxr_path_join(path, "..") : vxr_strdup(path);
    return folder->inner && folder->root ? add_scans(folder) : VXR_ERROR_MEMORY;
}

vxr_status vxr_scans_in_folder(const char *path, size_t *count)
{
    vxr_folder folder = {0};
    const vxr_status status = list_folder(&folder, path);
    *count = folder.count;
    vxr_folder_destroy(&folder);
    return status;
}

vxr_status vxr_scan_folder_read(vxr_folder *folder, const char *path)
{
    if (!vxr_is_folder(path)) {
        VXR_TRY(vxr_folder_add(folder, vxr_strdup(path), 0));
        return vxr_folder_find_times(folder, path); /* a file has no times.txt in it */
    }
    VXR_TRY(list_folder(folder, path));
    if (!folder->count)
        return vxr_fail(VXR_ERROR_FORMAT, "%s holds no .pcd, .ply or .bin files", path);
    VXR_TRY(vxr_folder_find_times(folder, folder->inner));
    if (!folder->timed)
        VXR_TRY(vxr_folder_find_times(folder, folder->root));
    vxr_folder_sort(folder);
    return VXR_OK;
}

/* Poses */

/* KITTI keeps the poses of sequences/07 in poses/07.txt. */
static vxr_status place_as_kitti(vxr_folder *folder, const vxr_recording_options *options)
{
    char whole[PATH_MAX], name[PATH_MAX];
    if (!realpath(folder->root, whole))
        return VXR_OK;
    snprintf(name, sizeof name, "../../poses/%.255s.txt", vxr_path_name(whole));
    char *path = vxr_path_join(folder->root, name);
    if (!path || !vxr_is_file(path)) {
        const vxr_status status = path ? VXR_OK : VXR_ERROR_MEMORY;
        vxr_free(path);
        return status;
    }
    VXR_TRY(vxr_paths_add(&folder->companions, path));
    vxr_recording_options with_file = *options;
    with_file.poses = path;
    return vxr_folder_place(folder, &with_file);
}

/* *file is the pose file that was used, or NULL. */
static vxr_status find_poses(vxr_folder *folder, const vxr_recording_options *options,
                             const char **file)
{
    const size_t known = folder->companions.count;
    if (options->is_static || options->poses) {
        VXR_TRY(vxr_folder_place(folder, options));
    } else if (folder->root) {
        VXR_TRY(vxr_folder_place_from(folder, folder->inner, options));
        if (!folder->has_poses)
            VXR_TRY(vxr_folder_place(folder, options));
        if (!folder->has_poses)
            VXR_TRY(place_as_kitti(folder, options));
    }
    const vxr_paths *read = &folder->companions;
    *file = options->poses        ? options->poses
            : read->count > known ? read->items[read->count - 1]
                                  : NULL;
    return VXR_OK;
}

/* How far the sensor went along each of its own axes. */
static void measure_travel(const vxr_folder *folder, double travel[3])
{
    travel[0] = travel[1] = travel[2] = 0;
    for (const vxr_listed_image *to = folder->images + 1; to < folder->images + folder->count;
         to++) {
        const vxr_pose back = vxr_pose_invert(&to[-1].pose),
                       step = vxr_pose_compose(&back, &to->pose);
        for (int axis = 0; to->posed && to[-1].posed && axis < 3; axis++)
            travel[axis] += fabs(step.matrix[axis][3]);
    }
}

static vxr_status find_kitti_lidar(vxr_folder *folder, const vxr_recording_options *options,
                                   vxr_pose *lidar, const char **file)
{
    char *found = NULL;
    if (!options->calibration && folder->root)
        VXR_TRY(vxr_folder_find(folder->root, (const char *[]){"calib.txt", NULL}, &found));
    if (found)
        VXR_TRY(vxr_paths_add(&folder->companions, found));
    const char *path = found ? found : options->calibration;
    bool has_tr = false;
    if (path)
        VXR_TRY(vxr_kitti_lidar_read(path, lidar, &has_tr));
    if (options->calibration && !has_tr)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s has no line for Tr; for scans, %s is only KITTI's calib.txt, and %s "
                        "places a sensor",
                        path, VXR_OPTION(options->namer, "calibration"),
                        VXR_OPTION(options->namer, "mounting"));
    *file = has_tr ? path : NULL;
    return VXR_OK;
}

/* KITTI's poses are the left camera's, but people also keep the lidar's own beside its calib.txt. A
 * car drives along its camera's z and its lidar's x. Leaves *lidar alone if they are the lidar's.
 */
static vxr_status settle_whose_poses(vxr_folder *folder, const vxr_recording_options *options,
                                     vxr_pose *lidar)
{
    vxr_pose in_camera;
    const char *file;
    double travel[3];
    VXR_TRY(find_kitti_lidar(folder, options, &in_camera, &file));
    measure_travel(folder, travel);
    const bool along_x = travel[0] > 0.5 && travel[0] > 3 * travel[2];
    const bool along_z = travel[2] > 2 && travel[2] > 5 * (travel[0] + travel[1]);
    /* Only a Tr that turns x into z can be told so; some data sets give the identity. */
    if (file && along_x && in_camera.matrix[2][0] > 0.7 && !options->calibration)
        vxr_warn(
            options->listener,
            "the poses move along x, as a lidar's do and a camera's do not, so Tr of %s is not "
            "applied; to apply it, give %s",
            file, VXR_OPTION_SET(options->namer, "calibration", file));
    else if (file)
        *lidar = in_camera;
    else if (along_z && vxr_path_has_extension(folder->images[0].path, ".bin"))
        vxr_warn(options->listener,
                 "the poses move along z, as those of KITTI's camera do; if they are the camera's, "
                 "give the file with Tr as %s",
                 VXR_OPTION_SET(options->namer, "calibration", "calib.txt"));
    return VXR_OK;
}

/* The world becomes the lidar's too, so that z is up in it, as in SemanticKITTI. */
static void move_to_lidar(vxr_pose *pose, const vxr_pose *lidar)
{
    const vxr_pose back = vxr_pose_invert(lidar), in_world = vxr_pose_compose(pose, lidar);
    *pose = vxr_pose_compose(&back, &in_world);
}

/* From the pose file, which often has many poses within one sweep; or else from the scans' own. */
static vxr_status trace_motion(const vxr_folder *folder, const vxr_recording_options *options,
                               const char *file, const vxr_pose *lidar, vxr_trajectory **motion)
{
    vxr_recording_options quiet = *options;
    quiet.listener = (vxr_listener){0}; /* it has been read once */
    vxr_poses poses = {0};
    vxr_status status = file && vxr_is_file(file) ? vxr_poses_read(&poses, file, &quiet) : VXR_OK;
    if (!poses.timed)
        poses.count = 0;
    for (size_t i = 0; i < poses.count; i++)
        move_to_lidar(&poses.items[i].pose, lidar);
    if (status == VXR_OK)
        status = vxr_poses_trajectory(&poses, options->max_gap, motion);
    for (size_t i = 0; status == VXR_OK && !poses.timed && i < folder->count; i++)
        if (folder->images[i].posed)
            status = vxr_trajectory_add(*motion, folder->images[i].time, &folder->images[i].pose);
    vxr_poses_destroy(&poses);
    return status;
}

vxr_status vxr_scan_folder_place(vxr_folder *folder, const vxr_recording_options *options,
                                 vxr_trajectory **motion)
{
    const char *file;
    VXR_TRY(find_poses(folder, options, &file));
    if (!folder->has_poses || options->is_static)
        return VXR_OK;
    vxr_pose lidar = vxr_pose_identity();
    if (!options->mounting)
        VXR_TRY(settle_whose_poses(folder, options, &lidar));
    for (size_t i = 0; i < folder->count; i++)
        move_to_lidar(&folder->images[i].pose, &lidar);
    return folder->timed ? trace_motion(folder, options, file, &lidar, motion) : VXR_OK;
}
