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

static bool is_pair(const vxr_sim_layout *plan, int camera)
{
    return camera >= plan->depth_cameras;
}

static const char *side_name(const vxr_sim_layout *plan, int camera, int side)
{
    return !is_pair(plan, camera) ? "depth" : side ? "right" : "left";
}

typedef struct name {
    char text[40];
} name;

static name camera_name(const vxr_sim_layout *plan, int camera)
{
    name result;
    const bool pair = is_pair(plan, camera);
    snprintf(result.text, sizeof result.text, "%s%d", pair ? "stereo" : "depth",
             pair ? camera - plan->depth_cameras : camera);
    return result;
}

/* In the camera's folder, or for camera -1 in the top one. */
static vxr_sim_path path_of(const vxr_sim_layout *plan, int camera, const char *file)
{
    vxr_sim_path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s%s", plan->folder,
             camera < 0 ? "" : camera_name(plan, camera).text, camera < 0 ? "" : "/", file);
    return path;
}

double vxr_sim_layout_time(const vxr_sim_layout *plan, int frame)
{
    return round(frame / plan->rate * 1e6) / 1e6;
}

/* Padded, so that any tool sorts the images by time. */
static name image_name(const vxr_sim_layout *plan, int camera, int side, int frame)
{
    name result;
    vxr_format_c(result.text, sizeof result.text, "%s/%017.6f.png", side_name(plan, camera, side),
                 vxr_sim_layout_time(plan, frame));
    return result;
}

vxr_sim_path vxr_sim_layout_image(const vxr_sim_layout *plan, int camera, int side, int frame)
{
    return path_of(plan, camera, image_name(plan, camera, side, frame).text);
}

static void print_images(FILE *file, const vxr_sim_layout *plan, int camera)
{
    fputs("# simulated depth images\n# timestamp filename\n", file);
    for (int frame = 0; frame < plan->frames; frame++)
        vxr_print_c(file, "%.6f %s\n", vxr_sim_layout_time(plan, frame),
                    image_name(plan, camera, 0, frame).text);
}

static void print_poses(FILE *file, const vxr_sim_layout *plan, int camera)
{
    fputs("# true poses, camera to world\n# timestamp tx ty tz qx qy qz qw\n", file);
    for (int frame = 0; frame < plan->frames; frame++) {
        const double time = vxr_sim_layout_time(plan, frame);
        vxr_pose pose = vxr_pose_identity();
        double p[3], q[4];
        vxr_sim_pose(plan->sim, camera, time, &pose);
        vxr_pose_to_quaternion(&pose, p, q);
        vxr_print_c(file, "%.6f %.9f %.9f %.9f %.9f %.9f %.9f %.9f\n", time, p[0], p[1], p[2], q[0],
                    q[1], q[2], q[3]);
    }
}

static void print_intrinsics(FILE *file, const vxr_sim_layout *plan, int camera)
{
    (void)camera;
    const vxr_intrinsics *lens = vxr_sim_intrinsics(plan->sim);
    vxr_print_c(file, "%.9g 0 %.9g\n0 %.9g %.9g\n0 0 1\n", lens->fx, lens->cx, lens->fy, lens->cy);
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
    fputs("map:\n  voxel: 0.05\n  max_range: 5\ncameras:\n", file);
    for (int camera = 0; camera < plan->cameras; camera++) {
        const name id = camera_name(plan, camera);
        vxr_print_c(file, "  - name: %s\n", id.text);
        if (is_pair(plan, camera))
            vxr_print_c(file,
                        "    left: %s/left\n    right: %s/right\n    calibration: %s/calib.txt\n"
                        "    poses: %s/groundtruth.txt\n    disparities: %d\n",
                        id.text, id.text, id.text, id.text, disparities(plan));
        else
            vxr_print_c(file, "    recording: %s\n    filters:\n      - median: 5\n", id.text);
    }
}

typedef struct text_file {
    const char *name;
    void (*print)(FILE *file, const vxr_sim_layout *plan, int camera);
} text_file;

/* Ends with a NULL name. */
static const text_file *texts_of(const vxr_sim_layout *plan, int camera)
{
    static const text_file top[] = {{"rig.yaml", print_rig}, {0}};
    static const text_file pair[] = {
        {"groundtruth.txt", print_poses}, {"calib.txt", print_calibration}, {0}};
    static const text_file depth[] = {{"groundtruth.txt", print_poses},
                                      {"camera-intrinsics.txt", print_intrinsics},
                                      {"depth.txt", print_images},
                                      {0}};
    return camera < 0 ? top : is_pair(plan, camera) ? pair : depth;
}

static vxr_status write_texts(const vxr_sim_layout *plan)
{
    for (int camera = plan->cameras - 1; camera >= -1; camera--) {
        for (const text_file *text = texts_of(plan, camera); text->name; text++) {
            vxr_output *output = NULL;
            VXR_TRY(vxr_output_create(&output, path_of(plan, camera, text->name).text));
            text->print(vxr_output_file(output), plan, camera);
            VXR_TRY(vxr_output_finish(&output, VXR_OK));
        }
    }
    return VXR_OK;
}

/* By name, so that nothing goes which someone else has put there meanwhile. */
static void remove_all(const vxr_sim_layout *plan, bool is_new)
{
    for (int camera = 0; camera < plan->cameras; camera++) {
        for (int side = 0; side <= is_pair(plan, camera); side++) {
            const vxr_sim_path images = path_of(plan, camera, side_name(plan, camera, side));
            for (int frame = 0; frame < plan->frames && rmdir(images.text) && errno != ENOENT;)
                unlink(vxr_sim_layout_image(plan, camera, side, frame++).text);
            rmdir(images.text);
        }
        for (const text_file *text = texts_of(plan, camera); text->name; text++)
            unlink(path_of(plan, camera, text->name).text);
        rmdir(path_of(plan, camera, "").text);
    }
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

static vxr_status make_camera_folders(const vxr_sim_layout *plan)
{
    for (int camera = 0; camera < plan->cameras; camera++) {
        VXR_TRY(make_folder(path_of(plan, camera, "")));
        for (int side = 0; side <= is_pair(plan, camera); side++)
            VXR_TRY(make_folder(path_of(plan, camera, side_name(plan, camera, side))));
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
    const vxr_status status = make_camera_folders(plan);
    if (status != VXR_OK)
        remove_all(plan, *is_new);
    return status;
}
