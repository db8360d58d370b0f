/* A folder of images, with their times and poses. */
#ifndef VXR_IO_RECORDING_FOLDER_H
#define VXR_IO_RECORDING_FOLDER_H

#include "io/formats/files/files.h"
#include "io/formats/text/text.h"
#include "source.h"

typedef enum vxr_layout {
    VXR_LAYOUT_PLAIN = 0,
    VXR_LAYOUT_TUM,
    VXR_LAYOUT_EUROC,
    VXR_LAYOUT_7SCENES,
} vxr_layout;

typedef struct vxr_folder {
    char *root;  /* as the user gave it */
    char *inner; /* where the images lie: the same, or a folder in it */
    vxr_layout layout;
    vxr_listed_image *images; /* they own their paths */
    size_t count, capacity;
    bool timed;
    bool has_poses;
    double first_pose, last_pose; /* their times, if poses were matched by time */
    vxr_trajectory *trajectory;   /* of those poses, if colour may need it; else NULL */
    vxr_paths companions;         /* the files of times and poses that were read */

    /* Where the listed times go back, if they do, and by how many seconds. */
    const char *step_back_path;
    double step_back;
} vxr_folder;

/* Layouts (folder_layout.c) */

/* Lists the images by time, without poses. After a failure, the folder still needs destroying. */
vxr_status vxr_folder_read(vxr_folder *folder, const char *path);
void vxr_folder_destroy(vxr_folder *folder);

/* Takes over `path`, which is NULL if it could not be allocated. */
vxr_status vxr_folder_add(vxr_folder *folder, char *path, double time);

/* For files that were added one by one: takes their times from their names, or from a times.txt in
 * `where` unless that is NULL; and puts them in the order of their times. */
vxr_status vxr_folder_find_times(vxr_folder *folder, const char *where);
void vxr_folder_sort(vxr_folder *folder);

/* The path of the first of `names` (ended by NULL) that is in `folder`, in any letter case; or
 * NULL. Free it with vxr_free. */
vxr_status vxr_folder_find(const char *folder, const char *const *names, char **path);

/* A file's name without its folder and its extension. */
vxr_chars vxr_path_stem(const char *path);

/* The last run of digits in a file's name. */
bool vxr_path_frame_number(const char *path, double *number);
bool vxr_path_is_jpeg(const char *path);

/* Parses the text file of this name in `where`, if there is one. `base` is for an index's paths;
 * without it the file holds times alone. */
vxr_status vxr_folder_parse_file(vxr_folder *folder, const char *where, const char *name,
                                 const char *base);

/* Indexes (image_index.c) */

/* Rows of a time and a path, which starts from `base`: TUM's depth.txt or EuRoC's data.csv. */
vxr_status vxr_folder_parse_index(vxr_folder *folder, vxr_text *text, const char *base);

/* One time for each image that is listed already: KITTI's times.txt. */
vxr_status vxr_folder_parse_times(vxr_folder *folder, vxr_text *text);

/* Times (image_times.c) */

/* Before the images are sorted. */
void vxr_folder_find_step_back(vxr_folder *folder);

/* Warns of times that go back, repeat or jump. */
vxr_status vxr_folder_check_times(const vxr_folder *folder, vxr_listener listener);

/* Poses (image_list.c, frame_poses.c) */

/* From a file for each image, in `pose_folder` or, if that is NULL, beside the image. */
vxr_status vxr_folder_read_own_poses(vxr_folder *folder, const char *pose_folder,
                                     const vxr_recording_options *options);

/* Gives poses to the images that have one. If the folder has none at all, has_poses stays false. */
vxr_status vxr_folder_place(vxr_folder *folder, const vxr_recording_options *options);

/* The same, by a pose file of one of the usual names in `where`, if there is one. */
vxr_status vxr_folder_place_from(vxr_folder *folder, const char *where,
                                 const vxr_recording_options *options);

/* For the sources that read folders (folder_source.c) */

/* Fills in what the source takes from its folder: the layout, and the span of its times. */
void vxr_folder_describe(const vxr_folder *folder, vxr_source *source);

/* Once the folder has its poses: adds its files to the source's, and checks its times. */
vxr_status vxr_folder_settle(const vxr_folder *folder, vxr_source *source);

/* Gives the frame the name, time and pose of one image. */
void vxr_folder_plan(const vxr_folder *folder, size_t index, vxr_pending *pending);

#endif
