#include "plan.h"

#include <string.h>

#include <sys/stat.h>
#include <unistd.h>
#include <voxrig/map_moving.h>

#include "io/formats/poses/poses.h"

const char *const vxr_axes_words[] = {"optical", "opengl", "ros", "ned", NULL};

/* The keys that the whole rig has, and each camera again. */
#define RAY_FIELDS(rays)                                                                           \
    ((const vxr_field[]){{"min_range", vxr_field_length, &(rays)->min_range},                      \
                         {"max_range", vxr_field_positive, &(rays)->max_range},                    \
                         {"free_range", vxr_field_positive, &(rays)->free_range},                  \
                         {"margin", vxr_field_length, &(rays)->margin},                            \
                         {0}})
#define FRAME_FIELDS(options)                                                                      \
    ((const vxr_field[]){{"skip_bad", vxr_field_flag, &(options)->skip_bad},                       \
                         {"every", vxr_field_integer, &(options)->every, 1, INT32_MAX},            \
                         {"start", vxr_field_length, &(options)->start},                           \
                         {"end", vxr_field_positive, &(options)->end},                             \
                         {0}})

bool vxr_is_pipe(const char *path)
{
    struct stat about;
    if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &about) : stat(path, &about))
        return false;
    return !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode);
}

/* Leaves *path alone if `node` is NULL. */
static vxr_status read_path(vxr_rig_plan *plan, const vxr_yaml *node, const char **path)
{
    const char *name = NULL;
    VXR_TRY(vxr_yaml_text(node, &name));
    if (!node || !name)
        return VXR_OK;
    if (strcmp(name, "-") == 0 && plan->stdin_user)
        return vxr_yaml_fail(node, "%s is standard input, which line %d has taken",
                             node->key ? node->key : "this", plan->stdin_user->line);
    if (strcmp(name, "-") == 0)
        plan->stdin_user = node;

    const bool as_is = !*plan->folder || plan->stdin_user == node;
    char *joined = as_is ? vxr_strdup(name) : vxr_path_join(plan->folder, name);
    VXR_TRY(vxr_paths_add(&plan->files, joined));
    *path = joined;
    return VXR_OK;
}

/* Cameras */

static vxr_status read_source(vxr_rig_plan *plan, vxr_rig_entry *entry)
{
    const vxr_yaml *node = entry->node, *right = vxr_yaml_get(node, "right");
    const vxr_yaml *recording = vxr_yaml_get(node, "recording"), *left = vxr_yaml_get(node, "left");
    const vxr_yaml *frames = vxr_yaml_get(node, "frames");
    if (!left != !right)
        return vxr_yaml_fail(left ? left : right, "left and right go together");
    if (!!recording + !!frames + !!left != 1) {
        char keys[200] = "";
        for (int i = 0; i < node->count; i++)
            vxr_append(keys, sizeof keys, "%s%s", i ? ", " : "", node->items[i].key);
        return vxr_yaml_fail(node,
                             "a camera needs one source: recording, frames, or left and right; "
                             "this one's keys are %s",
                             *keys ? keys : "none");
    }
    entry->path_nodes[0] = recording ? recording : frames ? frames : left;
    entry->path_nodes[1] = right;
    for (int i = 0; i < 2; i++) {
        VXR_TRY(read_path(plan, entry->path_nodes[i], &entry->setup.paths[i]));
        if (entry->setup.paths[i] && strcmp(entry->setup.paths[i], "-") != 0 &&
            access(entry->setup.paths[i], F_OK))
            return vxr_yaml_blame(entry->path_nodes[i],
                                  vxr_file_failure("open", entry->setup.paths[i]));
        entry->setup.is_live |=
            !recording && entry->setup.paths[i] && vxr_is_pipe(entry->setup.paths[i]);
    }
    entry->source = recording                                      ? VXR_SOURCE_RECORDING
                    : left && vxr_is_folder(entry->setup.paths[0]) ? VXR_SOURCE_FOLDERS
                                                                   : VXR_SOURCE_FRAMES;
    entry->setup.is_stereo = left;
    return vxr_yaml_flag(frames ? vxr_yaml_get(node, "side_by_side") : NULL,
                         &entry->setup.is_stereo);
}

/* [fx, fy, cx, cy] as the text that stands in for a calibration file. */
static vxr_status spell_lens(const vxr_yaml *numbers, char *text, size_t size)
{
    double k[4];
    VXR_TRY(vxr_yaml_numbers(numbers, k, 4, NULL));
    vxr_format_c(text, size, "%.17g,%.17g,%.17g,%.17g", k[0], k[1], k[2], k[3]);
    return VXR_OK;
}

static vxr_status read_calibration(vxr_rig_plan *plan, vxr_rig_entry *entry)
{
    const vxr_yaml *files = vxr_yaml_get(entry->node, "calibration");
    const vxr_yaml *numbers = vxr_yaml_get(entry->node, "intrinsics");
    if (files && numbers)
        return vxr_yaml_fail(numbers, "intrinsics and calibration both give the lens; keep one");
    if (numbers) {
        VXR_TRY(spell_lens(numbers, entry->intrinsics, sizeof entry->intrinsics));
        entry->setup.calibrations[entry->setup.calibration_count++] = entry->intrinsics;
    } else if (files && files->kind == VXR_YAML_LIST && entry->setup.is_stereo) {
        if (files->count < 1 || files->count > VXR_MAX_CALIBRATION_FILES)
            return vxr_yaml_fail(files, "calibration takes 1 to %d files",
                                 VXR_MAX_CALIBRATION_FILES);
        for (int i = 0; i < files->count; i++)
            VXR_TRY(read_path(plan, &files->items[i],
                              &entry->setup.calibrations[entry->setup.calibration_count++]));
    } else if (files) {
        VXR_TRY(
            read_path(plan, files, &entry->setup.calibrations[entry->setup.calibration_count++]));
    } else if (entry->source != VXR_SOURCE_RECORDING) {
        return vxr_yaml_fail(entry->node, "this camera needs calibration, a file, or intrinsics, "
                                          "[fx, fy, cx, cy]");
    }
    entry->calibration_node = files ? files : numbers;
    return VXR_OK;
}

static vxr_status read_topics(const vxr_yaml *node, const vxr_field *field)
{
    vxr_rig_entry *entry = field->target;
    const bool is_list = node->kind == VXR_YAML_LIST;
    const int count = is_list ? node->count : 1;
    if (count > VXR_MAX_RIG_TOPICS)
        return vxr_yaml_fail(node, "topics has more than %d items", VXR_MAX_RIG_TOPICS);
    for (int i = 0; i < count; i++)
        VXR_TRY(vxr_yaml_text(is_list ? &node->items[i] : node, &entry->topics[i]));
    entry->recording.topics = entry->topics;
    entry->recording.topic_count = count;
    return VXR_OK;
}

/* The keys whose values have gaps in their ranges, and then all of them together. */
static vxr_status check_matching(const vxr_rig_entry *entry)
{
    const vxr_stereo_options *all = &entry->matching;
    VXR_TRY(vxr_yaml_blame(vxr_yaml_get(entry->node, "paths"),
                           vxr_stereo_check(VXR_OPTIONS(vxr_stereo_options, .paths = all->paths))));
    VXR_TRY(
        vxr_yaml_blame(vxr_yaml_get(entry->node, "window"),
                       vxr_stereo_check(VXR_OPTIONS(vxr_stereo_options, .window = all->window))));
    return vxr_yaml_blame(entry->node, vxr_stereo_check(all));
}

static vxr_status read_keys(vxr_rig_entry *entry)
{
    static const char *const policies[] = {"block", "drop", NULL};
    static const char *const methods[] = {"sgm", "block", NULL};
    vxr_recording_options *recording = &entry->recording;
    vxr_stereo_options *matching = &entry->matching;
    int axes = VXR_AXES_OPTICAL, method = VXR_STEREO_SGM;

    const vxr_field of_recordings[] = {
        {"recording"},
        {"topics", read_topics, entry},
        {"info_topic", vxr_field_text, &recording->info_topic},
        {"pose_topic", vxr_field_text, &recording->pose_topic},
        {"world_frame", vxr_field_text, &recording->world_frame},
        {"body_frame", vxr_field_text, &recording->body_frame},
        {"colour_topic", vxr_field_text, &recording->colour_topic},
        {"colour_intrinsics"},
        {"colour_mounting"},
        {"sensor_frame", vxr_field_text, &recording->sensor_frame},
        {0},
    };
    const vxr_field of_two_paths[] = {{"left"}, {"right"}, {0}};
    const vxr_field of_one_stream[] = {{"frames"}, {"side_by_side"}, {0}};
    const vxr_field of_streams[] = {
        {.group = entry->setup.paths[1] ? of_two_paths : of_one_stream},
        {"size", vxr_field_size, entry->setup.size, .high = 2 * VXR_MAX_CAMERA_SIDE},
        {"format", vxr_field_text, &entry->setup.format},
        {"rate", vxr_field_positive, &entry->setup.rate, 1e-6},
        {"reconnect", vxr_field_flag, &recording->reconnect},
        {0},
    };
    const vxr_field *const of_source[] = {
        [VXR_SOURCE_RECORDING] = of_recordings,
        [VXR_SOURCE_FOLDERS] = of_two_paths,
        [VXR_SOURCE_FRAMES] = of_streams,
    };
    const vxr_field of_depth[] = {{"depth_scale", vxr_field_positive, &recording->depth_scale},
                                  {0}};
    const vxr_field of_stereo[] = {
        {"baseline", vxr_field_positive, &entry->setup.baseline},
        {"method", vxr_field_word, &method, .words = methods},
        {"disparities", vxr_field_integer, &matching->disparities, 1, VXR_MAX_DISPARITIES},
        {"min_disparity", vxr_field_integer, &matching->min_disparity, -VXR_MAX_CAMERA_SIDE,
         VXR_MAX_CAMERA_SIDE},
        {"paths", vxr_field_integer, &matching->paths, 4, 8},
        {"p1", vxr_field_integer, &matching->p1, 1, VXR_MAX_STEREO_PENALTY},
        {"p2", vxr_field_integer, &matching->p2, 1, VXR_MAX_STEREO_PENALTY},
        {"window", vxr_field_integer, &matching->window, 1, VXR_MAX_STEREO_WINDOW},
        {"uniqueness", vxr_field_or_off, &matching->uniqueness, 0, 100},
        {"left_right", vxr_field_or_off, &matching->left_right, 0, VXR_MAX_DISPARITIES},
        {"speckle", vxr_field_or_off, &matching->speckle, 0, INT32_MAX},
        {"whole_pixels", vxr_field_flag, &matching->whole_pixels},
        {"fill_holes", vxr_field_flag, &matching->fill_holes},
        {"accurate", vxr_field_flag, &matching->accurate},
        {0},
    };
    const vxr_field fields[] = {
        {"name", vxr_field_text, &entry->name},
        {.group = of_source[entry->source]},
        {"calibration"},
        {"intrinsics"},
        {.group = entry->setup.is_stereo ? of_stereo : of_depth},
        {"filters", vxr_field_chain, &entry->chain},
        {"mounting"},
        {"poses"},
        {"invert_poses", vxr_field_flag, &recording->invert_poses},
        {"axes", vxr_field_word, &axes, .words = vxr_axes_words},
        {"no_colour", vxr_field_flag, &recording->no_colour},
        {"static", vxr_field_flag, &recording->is_static},
        {"time_offset", vxr_field_number, &entry->time_offset},
        {.group = RAY_FIELDS(&entry->rays)},
        {.group = FRAME_FIELDS(recording)},
        {"queue", vxr_field_integer, &entry->queue, 1, VXR_MAX_RIG_QUEUE},
        {"when_full", vxr_field_word, &entry->when_full, .words = policies},
        {0},
    };
    VXR_TRY(vxr_fields_read(entry->node, fields));
    recording->axes = (vxr_axes)axes;
    matching->method = (vxr_stereo_method)method;
    return check_matching(entry);
}

static vxr_status read_own_poses(vxr_rig_plan *plan, vxr_rig_entry *entry)
{
    vxr_recording_options *recording = &entry->recording;
    const vxr_yaml *poses = vxr_yaml_get(entry->node, "poses");
    VXR_TRY(read_path(plan, poses, &recording->poses));
    if (poses && recording->is_static)
        return vxr_yaml_fail(poses, "poses is given for a camera that is static");
    if (poses && vxr_is_pipe(recording->poses))
        return vxr_yaml_fail(poses,
                             "poses is a pipe; only the rig's poses, at the top, may be one");

    entry->is_fixed = recording->is_static;
    entry->follows_rig = plan->poses && !poses && !recording->pose_topic && !recording->is_static;
    const bool has_own = poses || (entry->source != VXR_SOURCE_FRAMES && !entry->follows_rig);
    for (const char *const *key = (const char *[]){"invert_poses", "axes", NULL}; *key; key++)
        if (!has_own && vxr_yaml_get(entry->node, *key))
            return vxr_yaml_fail(vxr_yaml_get(entry->node, *key),
                                 "%s is about a camera's own poses, and this one has none", *key);
    /* So that a recording is not asked for poses that the rig supplies. */
    recording->is_static |= entry->follows_rig;
    return VXR_OK;
}

/* A file's name goes to *path; anything else is parsed into *mounting. */
static vxr_status read_mounting(vxr_rig_plan *plan, const vxr_yaml *node, const char **path,
                                bool *is_parsed, vxr_pose *mounting)
{
    if (node && node->text && *node->text)
        return read_path(plan, node, path);
    *is_parsed = node;
    return node ? vxr_mounting_parse(node, mounting) : VXR_OK;
}

static vxr_status read_colour(vxr_rig_plan *plan, vxr_rig_entry *entry)
{
    vxr_recording_options *recording = &entry->recording;
    VXR_TRY(read_mounting(plan, vxr_yaml_get(entry->node, "colour_mounting"),
                          &recording->colour_mounting, &entry->has_colour_mounting,
                          &entry->colour_mounting));
    const vxr_yaml *lens = vxr_yaml_get(entry->node, "colour_intrinsics");
    if (!lens || lens->kind != VXR_YAML_LIST)
        return read_path(plan, lens, &recording->colour_calibration);
    recording->colour_calibration = entry->colour_intrinsics;
    return spell_lens(lens, entry->colour_intrinsics, sizeof entry->colour_intrinsics);
}

static vxr_status read_entry(vxr_rig_plan *plan, const vxr_yaml *node, vxr_rig_entry *entry)
{
    if (node->kind != VXR_YAML_MAP)
        return vxr_yaml_fail(node, "each item of cameras is a map of keys, such as \"- recording: "
                                   "FOLDER\"");
    entry->node = node;
    entry->matching = VXR_SIZED(vxr_stereo_options);
    entry->recording = plan->recording;
    entry->recording.max_gap = plan->rig.max_gap;
    entry->rays = plan->rays;
    VXR_TRY(read_source(plan, entry));
    VXR_TRY(read_keys(entry));
    VXR_TRY(read_calibration(plan, entry));
    VXR_TRY(read_mounting(plan, vxr_yaml_get(node, "mounting"), &entry->recording.mounting,
                          &entry->is_mounted, &entry->mounting));
    VXR_TRY(read_colour(plan, entry));
    VXR_TRY(read_own_poses(plan, entry));
    for (const vxr_rig_entry *other = plan->entries; other < entry; other++)
        if (entry->name && other->name && strcmp(entry->name, other->name) == 0)
            return vxr_yaml_fail(vxr_yaml_get(node, "name"),
                                 "name \"%.80s\" is taken by the camera on line %d", entry->name,
                                 other->node->line);
    return VXR_OK;
}

/* The file */

static vxr_status read_map(const vxr_yaml *node, const vxr_field *field)
{
    vxr_rig_plan *plan = field->target;
    const vxr_field fields[] = {
        {"voxel", vxr_field_positive, &plan->map.voxel},
        {.group = RAY_FIELDS(&plan->rays)},
        {"max_memory", vxr_field_bytes, &plan->map.max_memory},
        {"surface", vxr_field_flag, &plan->map.surface},
        {"moving", vxr_field_flag, &plan->map.moving},
        {"hold", vxr_field_positive, &plan->map.hold, 0.01, VXR_MAX_MOVING_SECONDS},
        {"settle", vxr_field_positive, &plan->map.settle, 0.01, VXR_MAX_MOVING_SECONDS},
        {"window", vxr_field_positive, &plan->rig.window},
        {"half_life", vxr_field_positive, &plan->rig.half_life},
        {"hit", vxr_field_positive, &plan->map.hit, 0.5, 0.999},
        {"miss", vxr_field_positive, &plan->map.miss, 0.001, 0.499},
        {"lowest", vxr_field_positive, &plan->map.lowest, 0.001, 0.499},
        {"highest", vxr_field_positive, &plan->map.highest, 0.5, 0.999},
        {0},
    };
    plan->has_chosen_moving = vxr_yaml_get(node, "moving");
    return vxr_fields_read(node, fields);
}

static vxr_status begin(vxr_rig_plan *plan, const char *path)
{
    plan->map = VXR_SIZED(vxr_map_options);
    plan->rays = VXR_SIZED(vxr_ray_options);
    plan->rig = VXR_SIZED(vxr_rig_options);
    plan->recording = VXR_SIZED(vxr_recording_options);
    if (!(plan->path = vxr_strdup(path)) || !(plan->folder = vxr_strdup(path)))
        return VXR_ERROR_MEMORY;
    char *slash = strrchr(plan->folder, '/');
    *(!slash ? plan->folder : slash + (slash == plan->folder)) = '\0';
    return VXR_OK;
}

static vxr_status make_entries(vxr_rig_plan *plan, int count)
{
    if (!(plan->entries = vxr_alloc((size_t)count, sizeof *plan->entries, "a rig's cameras")))
        return VXR_ERROR_MEMORY;
    plan->entry_count = count;
    return VXR_OK;
}

vxr_status vxr_rig_plan_read(vxr_rig_plan *plan, const char *path)
{
    VXR_TRY(begin(plan, path));
    VXR_TRY(vxr_yaml_read(&plan->tree, plan->path));
    const vxr_field fields[] = {
        {"map", read_map, plan},
        {"poses"},
        {"max_gap", vxr_field_positive, &plan->rig.max_gap},
        {"pose_wait", vxr_field_positive, &plan->rig.pose_wait},
        {.group = FRAME_FIELDS(&plan->recording)},
        {"reconnect", vxr_field_flag, &plan->recording.reconnect},
        {"no_colour", vxr_field_flag, &plan->recording.no_colour},
        {"keep_awake", vxr_field_flag, &plan->rig.keep_awake},
        {"track", vxr_field_flag, &plan->track},
        {"localise", vxr_field_flag, &plan->localise},
        {"level", vxr_field_flag, &plan->level},
        {"start_pose"},
        {"robot"},
        {"joints"},
        {"robot_link", vxr_field_text, &plan->rig.robot_link},
        {"padding", vxr_field_positive, &plan->padding, 0, 1},
        {"cameras"},
        {0},
    };
    VXR_TRY(vxr_fields_read(plan->tree, fields));
    VXR_TRY(read_path(plan, vxr_yaml_get(plan->tree, "poses"), &plan->poses));
    VXR_TRY(read_path(plan, vxr_yaml_get(plan->tree, "start_pose"), &plan->start_pose));
    VXR_TRY(read_path(plan, vxr_yaml_get(plan->tree, "robot"), &plan->robot));
    VXR_TRY(read_path(plan, vxr_yaml_get(plan->tree, "joints"), &plan->joints));
    plan->has_live_poses = plan->poses && vxr_is_pipe(plan->poses);

    const vxr_yaml *cameras = vxr_yaml_get(plan->tree, "cameras");
    if (!cameras || cameras->kind != VXR_YAML_LIST || cameras->count < 1 ||
        cameras->count > VXR_MAX_RIG_ENTRIES)
        return vxr_yaml_fail(cameras ? cameras : plan->tree,
                             "cameras must be a list of 1 to %d cameras, each starting with \"- \"",
                             VXR_MAX_RIG_ENTRIES);
    VXR_TRY(make_entries(plan, cameras->count));
    for (int i = 0; i < cameras->count; i++)
        VXR_TRY(read_entry(plan, &cameras->items[i], &plan->entries[i]));
    return VXR_OK;
}

vxr_status vxr_rig_plan_for_recording(vxr_rig_plan *plan, const char *path,
                                      const vxr_recording_options *options)
{
    VXR_TRY(begin(plan, path));
    VXR_TRY(make_entries(plan, 1));
    plan->entries[0] =
        (vxr_rig_entry){.setup.paths = {plan->path}, .recording = *options, .rays = plan->rays};
    return VXR_OK;
}

void vxr_rig_plan_destroy(vxr_rig_plan *plan)
{
    vxr_free(plan->entries);
    vxr_paths_destroy(&plan->files);
    vxr_yaml_destroy(&plan->tree);
    vxr_free(plan->folder);
    vxr_free(plan->path);
}
