/* Layouts with a pose file for each image. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/prefetch.h"
#include "folder.h"
#include "io/formats/poses/poses.h"

enum {
    BATCH = 128,
    SAMPLE_BYTES = 64, /* a matrix has no words, so more of it tells no more of its encoding */
};

/* frame-7.pose.txt beside frame-7.depth.png, or pose/7.txt for depth/7.png. */
static char *own_pose_path(const char *image, const char *pose_folder)
{
    vxr_chars stem = vxr_path_stem(image);
    const char *depth = strcasestr(stem.start, ".depth.");
    if (depth)
        stem.length = (size_t)(depth - stem.start);
    const size_t size = strlen(image) + (pose_folder ? strlen(pose_folder) : 0) + 16;
    char *path = vxr_alloc(size, 1, "a path");
    if (path && pose_folder)
        snprintf(path, size, "%s/%.*s.txt", pose_folder, (int)stem.length, stem.start);
    else if (path)
        snprintf(path, size, "%.*s.pose.txt", (int)(stem.start + stem.length - image), image);
    return path;
}

/* ScanNet marks a frame where tracking was lost by a matrix of -inf. */
static bool marks_lost_tracking(vxr_text text)
{
    double values[16];
    int count = 0;
    if (vxr_text_numbers(&text, values, 16, &count) != VXR_OK || count != 16)
        return false;
    for (int i = 0; i < 12; i++)
        if (values[i] != -INFINITY)
            return false;
    return true;
}

static vxr_status parse_own_pose(vxr_listed_image *image, vxr_text *text, bool invert)
{
    if (strstr(text->data, "-inf") && marks_lost_tracking(*text))
        return VXR_OK;
    vxr_poses poses = {0};
    vxr_status status = vxr_poses_parse(&poses, text);
    if (status == VXR_OK && poses.count != 1)
        status = vxr_fail(VXR_ERROR_FORMAT, "%s holds %zu poses, and should hold one", text->name,
                          poses.count);
    if (status == VXR_OK) {
        image->posed = true;
        image->pose = invert ? vxr_pose_invert(&poses.items->pose) : poses.items->pose;
    }
    vxr_poses_destroy(&poses);
    return status;
}

/* Thousands of small files take long enough to be worth the threads. */
typedef struct pose_search {
    vxr_folder *folder;
    const char *pose_folder;
    bool invert, skips_bad;
    size_t planned;
} pose_search;

typedef struct image_batch {
    size_t first, end;
    size_t files; /* that were there */
} image_batch;

static vxr_status plan_batch(void *data, void *item, size_t *bytes)
{
    pose_search *search = data;
    image_batch *batch = item;
    *batch =
        (image_batch){search->planned, VXR_MIN(search->planned + BATCH, search->folder->count)};
    search->planned = batch->end;
    *bytes = batch->end - batch->first;
    return VXR_OK;
}

static vxr_status read_batch(void *data, void *item)
{
    const pose_search *search = data;
    image_batch *batch = item;
    vxr_status status = VXR_OK;
    for (size_t i = batch->first; i < batch->end && status == VXR_OK; i++) {
        vxr_listed_image *image = &search->folder->images[i];
        char *path = own_pose_path(image->path, search->pose_folder);
        if (!path)
            return VXR_ERROR_MEMORY;
        vxr_text text = {0};
        if (vxr_is_file(path) &&
            (status = vxr_text_read_by_sample(&text, path, SAMPLE_BYTES)) == VXR_OK) {
            status = parse_own_pose(image, &text, search->invert);
            batch->files++;
        }
        if (search->skips_bad && vxr_is_damage(status))
            status = VXR_OK; /* the frame has no pose */
        vxr_text_destroy(&text);
        vxr_free(path);
    }
    return status;
}

static vxr_status read_all(pose_search *search, int threads, size_t *files)
{
    const size_t batches = VXR_DIVIDE_UP(search->folder->count, BATCH);
    vxr_prefetch *ahead = NULL;
    VXR_TRY(vxr_prefetch_create(
        &ahead, &(vxr_prefetch_job){.data = search,
                                    .item_size = sizeof(image_batch),
                                    .threads = (int)VXR_MIN((size_t)threads, batches),
                                    .plan = plan_batch,
                                    .work = read_batch}));
    void *batch;
    vxr_status status;
    while ((status = vxr_prefetch_next(ahead, &batch)) == VXR_OK && batch)
        *files += ((const image_batch *)batch)->files;
    vxr_prefetch_destroy(&ahead);
    return status;
}

static bool is_pose_file(const char *path)
{
    return strstr(vxr_path_name(path), ".pose.txt") != NULL;
}

/* This layout has no index, so only a pose that is left over shows that its image is gone. */
static vxr_status look_for_missing_image(const vxr_folder *folder, size_t matched,
                                         const vxr_recording_options *options)
{
    const char *ending = strcasestr(vxr_path_name(folder->images[0].path), ".depth.");
    vxr_paths poses = {0};
    vxr_status status = vxr_folder_list(folder->inner, is_pose_file, &poses);
    for (size_t i = 0; poses.count > matched && i < poses.count && status == VXR_OK; i++) {
        const char *pose = poses.items[i];
        char image[PATH_MAX];
        snprintf(image, sizeof image, "%.*s%s",
                 (int)(strstr(vxr_path_name(pose), ".pose.txt") - pose), pose, ending);
        if (vxr_is_file(image))
            continue;
        if (options->skip_bad) {
            vxr_warn(options->listener,
                     "%zu images are missing, though their poses are there; the first is %s",
                     poses.count - matched, image);
            break;
        }
        status = vxr_fail(
            VXR_ERROR_IO,
            "%s is missing, though its pose is there; restore it, remove %s, or give %s", image,
            vxr_path_name(pose), VXR_OPTION_SET(options->namer, "skip_bad", "true"));
    }
    vxr_paths_destroy(&poses);
    return status;
}

vxr_status vxr_folder_read_own_poses(vxr_folder *folder, const char *pose_folder,
                                     const vxr_recording_options *options)
{
    size_t files = 0;
    VXR_TRY(read_all(&(pose_search){folder, pose_folder, options->invert_poses, options->skip_bad},
                     options->threads, &files));
    folder->has_poses = files > 0;
    const bool lie_together = !pose_folder && folder->layout == VXR_LAYOUT_7SCENES;
    return lie_together ? look_for_missing_image(folder, files, options) : VXR_OK;
}
