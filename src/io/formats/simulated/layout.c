#include "layout.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <voxrig/io/output.h>
#include <voxrig/stereo.h>

#include "io/formats/text/text.h"

/* The lidar's poses come this often, so that each of a sweep's points can be placed. */
#define LIDAR_POSE_STEP 0.01

static bool is_lidar(const vxr_sim_layout *plan, int sensor)
{
    return sensor == plan->cameras;
}

static bool is_pair(const vxr_sim_layout *plan, int sensor)
{
    return sensor >= plan->depth_cameras && !is_lidar(plan, sensor);
}

static int side_count(const vxr_sim_layout *plan, int sensor)
{
    return is_pair(plan, sensor) || (plan->has_colour && !is_lidar(plan, sensor)) ? 2 : 1;
}

/* The folder of a side's frames, within the sensor's. */
static const char *side_name(const vxr_sim_layout *plan, int sensor, int side)
{
    if (is_lidar(plan, sensor))
        return "scans";
    return is_pair(plan, sensor) ? side ? "right" : "left" : side ? "rgb" : "depth";
}

typedef struct name {
    char text[40];
} name;

static name sensor_name(const vxr_sim_layout *plan, int sensor)
{
    name result = {"lidar0"};
    const bool pair = is_pair(plan, sensor);
    if (!is_lidar(plan, sensor))
        snprintf(result.text, sizeof result.text, "%s%d", pair ? "stereo" : "depth",
                 pair ? sensor - plan->depth_cameras : sensor);
    return result;
}

/* In the sensor's folder, or for sensor -1 in the top one. */
static vxr_sim_path path_of(const vxr_sim_layout *plan, int sensor, const char *file)
{
    vxr_sim_path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s%s", plan->folder,
             sensor < 0 ? "" : sensor_name(plan, sensor).text, sensor < 0 ? "" : "/", file);
    return path;
}

double vxr_sim_layout_time(const vxr_sim_layout *plan, int frame)
{
    return round(frame / plan->rate * 1e6) / 1e6;
}

/* Padded, so that any tool sorts the frames by time. */
static name frame_name(const vxr_sim_layout *plan, int sensor, int side, int frame)
{
    name result;
    vxr_format_c(result.text, sizeof result.text, "%s/%017.6f.%s", side_name(plan, sensor, side),
                 vxr_sim_layout_time(plan, frame), is_lidar(plan, sensor) ? "pcd" : "png");
    return result;
}

vxr_sim_path vxr_sim_layout_frame(const vxr_sim_layout *plan, int sensor, int side, int frame)
{
    return path_of(plan, sensor, frame_name(plan, sensor, side, frame).text);
}

static void print_list(FILE *file, const vxr_sim_layout *plan, int camera, int side)
{
    fprintf(file, "# simulated %s images\n# timestamp filename\n", side ? "colour" : "depth");
    for (int frame = 0; frame < plan->frames; frame++)
        vxr_print_c(file, "%.6f %s\n", vxr_sim_layout_time(plan, frame),
                    frame_name(plan, camera, side, frame).text);
}

static void print_depth_list(FILE *file, const vxr_sim_layout *plan, int camera)
{
    print_list(file, plan, camera, 0);
}

static void print_colour_list(FILE *file, const vxr_sim_layout *plan, int camera)
{
    print_list(file, plan, camera, 1);
}

static void print_pose(FILE *file, const vxr_sim_layout *plan, int sensor, double time)
{
    vxr_pose pose;
    if (is_lidar(plan, sensor) ? vxr_sim_lidar_pose(plan->sim, time, &pose)
                               : vxr_sim_pose(plan->sim, sensor, time, &pose))
        return; /* past the street's end */
    double p[3], q[4];
    vxr_pose_to_quaternion(&pose, p, q);
    vxr_print_c(file, "%.6f %.9f %.9f %.9f %.9f %.9f %.9f %.9f\n", time, p[0], p[1], p[2], q[0],
                q[1], q[2], q[3]);
}

static void print_poses(FILE *file, const vxr_sim_layout *plan, int camera)
{
    fputs("# true poses, camera to world\n# timestamp tx ty tz qx qy qz qw\n", file);
    for (int frame = 0; frame < plan->frames; frame++)
        print_pose(file, plan, camera, vxr_sim_layout_time(plan, frame));
}

static void print_lidar_poses(FILE *file, const vxr_sim_layout *plan, int sensor)
{
    fputs("# true poses, lidar to world\n# timestamp tx ty tz qx qy qz qw\n", file);
    const int steps = (int)ceil(plan->sweep_duration / LIDAR_POSE_STEP - 1e-6);
    for (int frame = 0; frame < plan->frames; frame++) {
        const double start = vxr_sim_layout_time(plan, frame);
        const double next =
            frame + 1 < plan->frames ? vxr_sim_layout_time(plan, frame + 1) : INFINITY;
        for (int step = 0; step <= steps && start + step * LIDAR_POSE_STEP < next - 1e-6; step++)
            print_pose(file, plan, sensor, start + step * LIDAR_POSE_STEP);
    }
}

static void print_matrix(FILE *file, const vxr_intrinsics *lens)
{
    vxr_print_c(file, "%.9g 0 %.9g\n0 %.9g %.9g\n0 0 1\n", lens->fx, lens->cx, lens->fy, lens->cy);
}

static void print_intrinsics(FILE *file, const vxr_sim_layout *plan, int camera)
{
    (void)camera;
    print_matrix(file, vxr_sim_intrinsics(plan->sim));
}

static void print_colour_intrinsics(FILE *file, const vxr_sim_layout *plan, int camera)
{
    (void)camera;
    print_matrix(file, vxr_sim_colour_intrinsics(plan->sim));
}

static void print_colour_mounting(FILE *file, const vxr_sim_layout *plan, int camera)
{
    (void)camera;
    for (int axis = 0; axis < 3; axis++) {
        const double *row = vxr_sim_colour_mounting(plan->sim)->matrix[axis];
        vxr_print_c(file, "%.9f %.9f %.9f %.9f\n", row[0], row[1], row[2], row[3]);
    }
    fputs("0 0 0 1\n", file);
}

/* Enough for the nearest surface. A picture that is taller than 424x240 sees farther down. */
static int disparities(const vxr_sim_layout *plan)
{
    const vxr_intrinsics *lens = vxr_sim_intrinsics(plan->sim);
    const double nearest = 424 * lens->height <= 240 * lens->width ? 0.7 : 0.5;
    const double most = lens->fx * vxr_sim_baseline(plan->sim) / nearest;
    return (int)fmin(ceil(most / 16) * 16, VXR_MAX_DISPARITIES);
}

static void print_calibration(FILE *file, const vxr_sim_layout *plan, int camera)
{
    (void)camera;
    const vxr_intrinsics *lens = vxr_sim_intrinsics(plan->sim);
    for (int side = 0; side < 2; side++)
        vxr_print_c(file, "cam%d=[%.9g 0 %.9g; 0 %.9g %.9g; 0 0 1]\n", side, lens->fx, lens->cx,
                    lens->fy, lens->cy);
    vxr_print_c(file, "doffs=0\nbaseline=%.9g\nwidth=%d\nheight=%d\nndisp=%d\n",
                vxr_sim_baseline(plan->sim) * 1000, lens->width, lens->height, disparities(plan));
}

static void print_rig(FILE *file, const vxr_sim_layout *plan, int unused)
{
    (void)unused;
    static const char *const maps[] = {
        [VXR_SIM_ROOM] = "  voxel: 0.05\n  max_range: 5\n",
        [VXR_SIM_STREET] = "  voxel: 0.2\n  max_range: 12\n",
        [VXR_SIM_SPHERE] = "  voxel: 0.02\n  max_range: 5\n",
    };
    if (plan->arm)
        fputs("robot: arm.urdf\njoints: joints.csv\n", file);
    fprintf(file, "map:\n%scameras:\n", maps[plan->scene]);
    for (int camera = 0; camera < plan->cameras; camera++) {
        const name id = sensor_name(plan, camera);
        vxr_print_c(file, "  - name: %s\n", id.text);
        if (is_pair(plan, camera))
            vxr_print_c(file,
                        "    left: %s/left\n    right: %s/right\n    calibration: %s/calib.txt\n"
                        "    poses: %s/groundtruth.txt\n    disparities: %d\n",
                        id.text, id.text, id.text, id.text, disparities(plan));
        else
            vxr_print_c(file, "    recording: %s\n    filters:\n      - median: 5\n", id.text);
    }
    if (plan->sensors > plan->cameras)
        fprintf(file, "  - name: lidar0\n    recording: lidar0\n    max_range: %d\n",
                plan->scene == VXR_SIM_STREET ? 100 : 10);
}

typedef struct text_file {
    const char *name;
    void (*print)(FILE *file, const vxr_sim_layout *plan, int sensor);
} text_file;

/* Ends with a NULL name. */
static const text_file *texts_of(const vxr_sim_layout *plan, int sensor)
{
    static const text_file with_arm[] = {{"arm.urdf", vxr_sim_print_urdf},
                                         {"joints.csv", vxr_sim_print_joints},
                                         {"rig.yaml", print_rig},
                                         {0}};
    static const text_file pair[] = {
        {"groundtruth.txt", print_poses}, {"calib.txt", print_calibration}, {0}};
    static const text_file lidar[] = {{"groundtruth.txt", print_lidar_poses}, {0}};
    static const text_file coloured[] = {{"rgb.txt", print_colour_list},
                                         {"colour-intrinsics.txt", print_colour_intrinsics},
                                         {"colour-mounting.txt", print_colour_mounting},
                                         {"groundtruth.txt", print_poses},
                                         {"camera-intrinsics.txt", print_intrinsics},
                                         {"depth.txt", print_depth_list},
                                         {0}};
    const text_file *const depth = plan->has_colour ? coloured : coloured + 3;
    const text_file *const top = plan->arm ? with_arm : with_arm + 2;
    return sensor < 0 ? top : is_lidar(plan, sensor) ? lidar : is_pair(plan, sensor) ? pair : depth;
}

static vxr_status write_texts(const vxr_sim_layout *plan)
{
    for (int sensor = plan->sensors - 1; sensor >= -1; sensor--) {
        for (const text_file *text = texts_of(plan, sensor); text->name; text++) {
            vxr_output *output = NULL;
            VXR_TRY(vxr_output_create(&output, path_of(plan, sensor, text->name).text));
            text->print(vxr_output_file(output), plan, sensor);
            VXR_TRY(vxr_output_finish(&output, VXR_OK));
        }
    }
    return VXR_OK;
}

/* By name, so that nothing goes which someone else has put there meanwhile. */
static void remove_all(const vxr_sim_layout *plan, bool is_new)
{
    for (int sensor = 0; sensor < plan->sensors; sensor++) {
        for (int side = 0; side < side_count(plan, sensor); side++) {
            const vxr_sim_path images = path_of(plan, sensor, side_name(plan, sensor, side));
            for (int frame = 0; frame < plan->frames && rmdir(images.text) && errno != ENOENT;)
                unlink(vxr_sim_layout_frame(plan, sensor, side, frame++).text);
            rmdir(images.text);
        }
        for (const text_file *text = texts_of(plan, sensor); text->name; text++)
            unlink(path_of(plan, sensor, text->name).text);
        rmdir(path_of(plan, sensor, "").text);
    }
    for (const text_file *text = texts_of(plan, -1); text->name; text++)
        unlink(path_of(plan, -1, text->name).text);
    if (is_new)
        rmdir(plan->folder);
}

vxr_status vxr_sim_layout_finish(const vxr_sim_layout *plan, bool is_new, vxr_status status)
{
    if (status == VXR_OK)
        status = write_texts(plan);
    if (status != VXR_OK)
        remove_all(plan, is_new);
    return status;
}

static vxr_status cannot_make(const char *folder, int error)
{
    return vxr_fail(VXR_ERROR_IO, "cannot make the folder %s: %s", folder, strerror(error));
}

static vxr_status require_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return cannot_make(path, errno);
    const struct dirent *entry;
    do
        entry = readdir(folder);
    while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
    const bool empty = !entry;
    closedir(folder);
    if (!empty)
        return vxr_fail(VXR_ERROR_IO,
                        "%s is not empty; name a new folder, or remove this one first", path);
    return VXR_OK;
}

static vxr_status make_folder(vxr_sim_path path)
{
    return mkdir(path.text, 0777) ? cannot_make(path.text, errno) : VXR_OK;
}

static vxr_status make_sensor_folders(const vxr_sim_layout *plan)
{
    for (int sensor = 0; sensor < plan->sensors; sensor++) {
        VXR_TRY(make_folder(path_of(plan, sensor, "")));
        for (int side = 0; side < side_count(plan, sensor); side++)
            VXR_TRY(make_folder(path_of(plan, sensor, side_name(plan, sensor, side))));
    }
    return VXR_OK;
}

vxr_status vxr_sim_layout_start(const vxr_sim_layout *plan, bool *is_new)
{
    if (strlen(plan->folder) > PATH_MAX - 3 * sizeof(name))
        return cannot_make(plan->folder, ENAMETOOLONG);
    *is_new = mkdir(plan->folder, 0777) == 0;
    if (!*is_new)
        VXR_TRY(errno == EEXIST ? require_empty(plan->folder) : cannot_make(plan->folder, errno));
    const vxr_status status = make_sensor_folders(plan);
    if (status != VXR_OK)
        remove_all(plan, *is_new);
    return status;
}
