/* From a path to open sources. */
#include "recording.h"

#include <math.h>
#include <string.h>

#include "source_kind.h"

/* The plan */

static bool describes_a_sensor(const vxr_recording_options *given)
{
    return given->calibration || given->intrinsics || given->depth_scale != 0 || given->poses ||
           given->invert_poses || given->axes || given->is_static || given->max_gap != 0 ||
           given->topic_count || given->info_topic || given->pose_topic || given->world_frame ||
           given->body_frame || given->sensor_frame || given->mounting ||
           given->colour_calibration || given->colour_topic || given->colour_mounting;
}

/* Any other file is taken for a bag, whose reader says what is wrong with it. */
static bool is_rig_file(const char *path)
{
    if (vxr_path_has_extension(path, ".yaml") || vxr_path_has_extension(path, ".yml") ||
        vxr_is_pipe(path) || strcmp(path, "-") == 0)
        return true;
    vxr_yaml *tree = NULL;
    const bool has_cameras = !vxr_yaml_read(&tree, path) && vxr_yaml_get(tree, "cameras");
    vxr_yaml_destroy(&tree);
    return has_cameras;
}

/* Checked, but with no defaults filled in. */
static vxr_status copy_options(vxr_recording_options *local, const vxr_recording_options *given)
{
    VXR_TRY(vxr_read_recording_options(local, given));
    VXR_TRY(VXR_READ_OPTIONS(local, given));
    local->struct_size = sizeof *local;
    return VXR_OK;
}

/* The rig.yaml that `path` is or holds, to be freed; or NULL. A folder's gives way only to options
 * that are meant for the folder's own images. */
static vxr_status find_rig_file(const char *path, const vxr_recording_options *given, char **file)
{
    const bool is_folder = vxr_is_folder(path);
    if (!is_folder && (vxr_recording_recognised(path) || !is_rig_file(path)))
        return VXR_OK;
    if (!(*file = is_folder ? vxr_path_join(path, "rig.yaml") : vxr_strdup(path)))
        return VXR_ERROR_MEMORY;
    bool is_plain = is_folder && !vxr_is_file(*file);
    vxr_status status = VXR_OK;
    if (is_folder && !is_plain && describes_a_sensor(given))
        status = vxr_folder_has_images(path, &is_plain);
    if (status || is_plain) {
        vxr_free(*file);
        *file = NULL;
    }
    return status;
}

vxr_status vxr_path_is_rig(const char *path, const vxr_recording_options *options, bool *is_rig)
{
    vxr_recording_options given;
    char *file = NULL;
    VXR_TRY(copy_options(&given, options));
    VXR_TRY(find_rig_file(path, &given, &file));
    *is_rig = file;
    vxr_free(file);
    return VXR_OK;
}

static vxr_status read_plan(vxr_rig_plan *plan, const char *path,
                            const vxr_recording_options *given)
{
    char *file = NULL;
    VXR_TRY(find_rig_file(path, given, &file));
    const vxr_status status =
        file ? vxr_rig_plan_read(plan, file) : vxr_rig_plan_for_recording(plan, path, given);
    vxr_free(file);
    VXR_TRY(status);
    if (plan->tree && describes_a_sensor(given))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s describes its own cameras; put their lenses, scales, poses and topics "
                        "there",
                        plan->path);
    return VXR_OK;
}

/* Sources */

static void name_as_key(char *text, size_t size, const char *field, const char *value)
{
    if (strcmp(field, "is_static") == 0)
        field = "static";
    if (strcmp(field, "colour_calibration") == 0)
        field = "colour_intrinsics";
    if (strcmp(field, "calibration") == 0 && value && strchr(value, ','))
        snprintf(text, size, "intrinsics: [%s]", value);
    else
        snprintf(text, size, "%s%s%s", field, value ? ": " : "", value ? value : "");
}

static void share_options(const vxr_rig_plan *plan, vxr_recording_options *own,
                          const vxr_recording_options *shared)
{
    own->listener = shared->listener;
    own->progress = shared->progress;
    own->namer = plan->tree ? name_as_key : shared->namer;
    /* Each source decodes ahead on threads of its own. */
    own->threads = shared->threads || plan->entry_count < 3 ? shared->threads : 2;
    VXR_OVERRIDE(own->start, shared->start);
    VXR_OVERRIDE(own->end, shared->end);
    VXR_OVERRIDE(own->every, shared->every);
    own->skip_bad |= shared->skip_bad;
    own->reconnect |= shared->reconnect;
    own->colour = shared->colour || plan->map.surface || plan->track;
    own->no_colour |= shared->no_colour;
    own->readings_only = shared->readings_only;
}

/* A mounting from a file ends at the sensor's own frame, so the axes come after it. */
static vxr_status open_source(const vxr_recording *recording, vxr_input *input)
{
    vxr_rig_entry *entry = input->entry;
    vxr_source base = {.path = (char *)entry->setup.paths[0], .time_offset = entry->time_offset};
    if (entry->setup.calibration_count)
        entry->recording.calibration = entry->setup.calibrations[0];
    VXR_TRY(vxr_read_recording_options(&base.options, &entry->recording));
    if (base.options.mounting) {
        VXR_TRY(vxr_mounting_read(base.options.mounting, &entry->mounting, &base.options));
        entry->is_mounted = true;
        base.in_rig.file_mounting = entry->mounting;
        base.in_rig.file_axes = base.options.axes;
        base.options.axes = VXR_AXES_OPTICAL;
    }
    if (base.options.colour_mounting) {
        VXR_TRY(vxr_mounting_read(base.options.colour_mounting, &entry->colour_mounting,
                                  &base.options));
        entry->has_colour_mounting = true;
    }
    base.in_rig.mounting = entry->is_mounted ? &entry->mounting : NULL;
    base.in_rig.follows_body = entry->follows_rig;
    base.in_rig.body = recording->body;
    base.in_rig.is_tracked = recording->plan.track;
    VXR_TRY(entry->source == VXR_SOURCE_RECORDING ? vxr_source_open(&input->source, &base)
            : entry->source == VXR_SOURCE_FOLDERS
                ? vxr_stereo_source_open(&input->source, &base, &entry->setup)
                : vxr_pipe_source_open(&input->source, &base, &entry->setup));
    bool placed;
    VXR_TRY(vxr_source_prepare(input->source, &placed));
    if (input->source->sensor_count > 1 && (entry->is_mounted || entry->follows_rig))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "one mounting cannot place %d topics; give each a camera of its own, or "
                        "give this one `poses` and `body_frame`",
                        input->source->sensor_count);
    if (base.options.mounting && input->source->sensors->kind != VXR_SENSOR_POINTS)
        entry->mounting = vxr_pose_to_optical(&entry->mounting, entry->recording.axes);
    return VXR_OK;
}

/* A source with no poses opens as a static one, and tracking then finds how it moves. */
static vxr_status open_input(const vxr_recording *recording, vxr_input *input)
{
    vxr_rig_entry *entry = input->entry;
    vxr_recording_options *options = &entry->recording;
    const vxr_status status = open_source(recording, input);
    const bool names_poses =
        options->poses || options->pose_topic || entry->follows_rig || entry->is_fixed;
    if (!recording->plan.track || names_poses)
        return status;
    input->lacks_poses = options->is_static || entry->source == VXR_SOURCE_FRAMES || status;
    if (status != VXR_ERROR_ARGUMENT || options->is_static)
        return status;
    vxr_source_close(&input->source);
    options->is_static = true;
    return open_source(recording, input);
}

/* The line of the rig.yaml to blame for a source's failure; NULL if there is no file. */
static const vxr_yaml *culprit_of(const vxr_input *input)
{
    const vxr_rig_entry *entry = input->entry;
    const char *key = input->source ? input->source->culprit : NULL;
    const vxr_yaml *node = !key                              ? NULL
                           : strcmp(key, "calibration") == 0 ? entry->calibration_node
                                                             : vxr_yaml_get(entry->node, key);
    return node ? node : entry->path_nodes[0];
}

/* Sensors */

static char *name_sensor(const vxr_input *input, const vxr_sensor *sensor)
{
    const vxr_rig_entry *entry = input->entry;
    const char *own = entry->source == VXR_SOURCE_RECORDING
                          ? sensor->name
                          : vxr_input_name(entry->path_nodes[0]->text);
    if (!entry->name || input->source->sensor_count == 1)
        return vxr_strdup(entry->name ? entry->name : own);
    char name[256];
    snprintf(name, sizeof name, "%s:%s", entry->name, own);
    return vxr_strdup(name);
}

static vxr_status list_sensors(vxr_recording *recording)
{
    const vxr_input *end = recording->inputs + recording->plan.entry_count;
    size_t count = 0;
    for (const vxr_input *input = recording->inputs; input < end; input++)
        count += (size_t)input->source->sensor_count;
    if (!(recording->sensors = vxr_alloc(count, sizeof *recording->sensors, "sensors")))
        return VXR_ERROR_MEMORY;
    for (vxr_input *input = recording->inputs; input < end; input++) {
        input->first_sensor = recording->sensor_count;
        for (int i = 0; i < input->source->sensor_count; i++) {
            vxr_sensor *sensor = &recording->sensors[recording->sensor_count++];
            *sensor = input->source->sensors[i];
            sensor->mounting = input->entry->is_mounted ? &input->entry->mounting : NULL;
            if (sensor->colour_intrinsics && input->entry->has_colour_mounting)
                sensor->colour_mounting = &input->entry->colour_mounting;
            if (!(sensor->name = name_sensor(input, sensor)))
                return VXR_ERROR_MEMORY;
        }
    }
    return VXR_OK;
}

static vxr_status check_start(const vxr_recording *recording, double first, double last)
{
    const vxr_recording_options *options = &recording->plan.entries->recording;
    double start = options->start;
    for (int i = 1; i < recording->plan.entry_count; i++)
        start = fmin(start, recording->plan.entries[i].recording.start);
    if (start <= (start < VXR_LONGEST_RECORDING ? last - first : last) + VXR_TIME_TOLERANCE)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "%s is %.15g, but the last frame of %s comes %.3f s after its first, at %.3f",
                    VXR_OPTION(recording->plan.namer, "start"), start, recording->plan.path,
                    last - first, last);
}

/* `start` and `end` count from the first frame of any source, so that they cut all at one moment.
 * Only a live source counts from its own. */
static vxr_status create_readers(vxr_recording *recording)
{
    const vxr_input *end = recording->inputs + recording->plan.entry_count;
    double origin = INFINITY, last = -INFINITY;
    recording->is_live = recording->plan.has_live_poses;
    for (const vxr_input *input = recording->inputs; input < end; input++) {
        recording->is_live |= input->source->is_live;
        last = fmax(last, input->source->end + input->source->time_offset);
        if (!input->source->is_live)
            origin = fmin(origin, input->source->start + input->source->time_offset);
    }
    if (!recording->is_live)
        VXR_TRY(check_start(recording, origin, last));
    recording->origin = origin;
    for (vxr_input *input = recording->inputs; input < end; input++)
        VXR_TRY(vxr_reader_create(&input->reader, input->source,
                                  input->source->is_live ? NAN : origin));
    return list_sensors(recording);
}

static vxr_status create_inputs(vxr_recording *recording, const vxr_recording_options *shared)
{
    vxr_rig_plan *plan = &recording->plan;
    plan->namer = shared->namer;
    recording->inputs = vxr_alloc((size_t)plan->entry_count, sizeof(vxr_input), "a rig's sources");
    if (!recording->inputs)
        return VXR_ERROR_MEMORY;
    for (int i = 0; i < plan->entry_count; i++) {
        recording->inputs[i].entry = &plan->entries[i];
        share_options(plan, &plan->entries[i].recording, shared);
    }
    return VXR_OK;
}

vxr_status vxr_recording_load(vxr_recording *recording, const char *path,
                              const vxr_recording_options *options)
{
    vxr_recording_options shared;
    VXR_TRY(copy_options(&shared, options));
    VXR_TRY(read_plan(&recording->plan, path, &shared));
    recording->plan.track |= recording->is_tracked || recording->plan.localise;
    VXR_TRY(vxr_rig_poses_open(&recording->poses, &recording->plan));
    if (recording->plan.poses && !recording->plan.has_live_poses)
        VXR_TRY(vxr_poses_trajectory(&recording->poses.all, recording->plan.rig.max_gap,
                                     &recording->body));
    VXR_TRY(create_inputs(recording, &shared));
    for (int i = 0; i < recording->plan.entry_count; i++) {
        const vxr_status status = open_input(recording, &recording->inputs[i]);
        VXR_TRY(vxr_yaml_blame(culprit_of(&recording->inputs[i]), status));
    }
    return create_readers(recording);
}

vxr_status vxr_recording_simulate(vxr_recording *recording, vxr_device *device,
                                  const vxr_sim_rig *rig, const vxr_recording_options *options)
{
    vxr_recording_options shared;
    VXR_TRY(copy_options(&shared, options));
    if (describes_a_sensor(&shared))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the simulator has its own lenses, scales and poses");
    VXR_TRY(vxr_rig_plan_for_recording(&recording->plan, "the simulator", &shared));
    recording->plan.track = recording->is_tracked;
    VXR_TRY(create_inputs(recording, &shared));
    vxr_source base = {.path = recording->plan.path};
    VXR_TRY(vxr_read_recording_options(&base.options, &shared));
    VXR_TRY(vxr_sim_source_open(&recording->inputs->source, &base, device, rig));
    return create_readers(recording);
}

void vxr_recording_destroy_readers(vxr_recording *recording)
{
    for (int i = 0; recording->inputs && i < recording->plan.entry_count; i++)
        vxr_reader_destroy(&recording->inputs[i].reader);
}

void vxr_recording_release(vxr_recording *recording)
{
    vxr_recording_destroy_readers(recording);
    for (int i = 0; recording->inputs && i < recording->plan.entry_count; i++)
        vxr_source_close(&recording->inputs[i].source);
    for (int i = 0; i < recording->sensor_count; i++)
        vxr_free((char *)recording->sensors[i].name);
    vxr_free(recording->sensors);
    vxr_free(recording->inputs);
    vxr_trajectory_destroy(&recording->body);
    vxr_rig_poses_close(&recording->poses);
    vxr_rig_plan_destroy(&recording->plan);
}

int vxr_recording_sensor_count(const vxr_recording *recording)
{
    return recording ? recording->sensor_count : 0;
}

const vxr_sensor *vxr_recording_sensor(const vxr_recording *recording, int index)
{
    const bool exists = index >= 0 && index < vxr_recording_sensor_count(recording);
    return exists ? &recording->sensors[index] : NULL;
}

uint64_t vxr_recording_total(const vxr_recording *recording)
{
    uint64_t total = 0;
    for (int i = 0; recording && i < recording->plan.entry_count; i++) {
        const uint64_t frames = vxr_source_frames(recording->inputs[i].source);
        if (frames == 0)
            return 0;
        total += frames;
    }
    return total;
}

uint64_t vxr_recording_skipped(const vxr_recording *recording)
{
    uint64_t skipped = recording ? recording->unposed : 0;
    for (int i = 0; recording && i < recording->plan.entry_count; i++)
        skipped += vxr_reader_skipped(recording->inputs[i].reader);
    return skipped;
}

uint64_t vxr_recording_bad(const vxr_recording *recording)
{
    uint64_t bad = 0;
    for (int i = 0; recording && i < recording->plan.entry_count; i++)
        bad += vxr_reader_bad(recording->inputs[i].reader);
    return bad;
}
