#include "idle_options.h"

#include "io/source/bag/bag_source.h"

void vxr_warn_by_idle_rules(vxr_listener listener, vxr_option_namer *namer,
                            const vxr_idle_rule *rules)
{
    for (; rules->field; rules++)
        if (rules->is_idle)
            vxr_warn(listener, "%s has no effect, since %s", VXR_OPTION(namer, rules->field),
                     rules->since);
}

static void warn_of_options(const vxr_recording *recording, const vxr_idle_rule *rules)
{
    vxr_warn_by_idle_rules(recording->plan.rig.listener, recording->plan.namer, rules);
}

/* Only of those that `map` has. It may be NULL. */
static void warn_of_keys(const vxr_recording *recording, const vxr_yaml *map,
                         const vxr_idle_rule *rules)
{
    for (; rules->field; rules++) {
        const vxr_yaml *key = vxr_yaml_get(map, rules->field);
        if (key && rules->is_idle)
            vxr_warn(recording->plan.rig.listener, "%s, line %d: %s has no effect, since %s",
                     key->file, key->line, key->key, rules->since);
    }
}

/* What some sensor of some inputs is, or has. */
typedef struct traits {
    bool depth, pair, camera, colour;
    bool live, follows_rig, takes_filters;
} traits;

static traits traits_of(const vxr_input *inputs, int count)
{
    traits some = {0};
    for (const vxr_input *input = inputs; input < inputs + count; input++) {
        const vxr_source *source = input->source;
        for (const vxr_sensor *sensor = source->sensors;
             sensor < source->sensors + source->sensor_count; sensor++) {
            some.depth |= sensor->kind == VXR_SENSOR_DEPTH;
            some.pair |= sensor->kind == VXR_SENSOR_STEREO;
            some.camera |= sensor->kind != VXR_SENSOR_POINTS;
            some.colour |= sensor->colour_intrinsics != NULL;
        }
        some.live |= source->is_live;
        some.follows_rig |= input->entry->follows_rig;
        some.takes_filters |= !vxr_yaml_get(input->entry->node, "filters");
    }
    return some;
}

static const char only_points[] = "the sensor gives points, in metres and in its own axes",
                  no_pipe[] = "no frames come from a pipe", replay[] = "this is a replay";

static const char *why_no_colour(const vxr_recording_options *given, traits some)
{
    return !some.depth        ? "it is for the colour camera beside a depth camera"
           : given->no_colour ? "colour is turned off"
           : !given->colour   ? "only a surface has colour, and none is asked for"
                              : "the camera gets no colour";
}

/* A recording that is given in place of a rig.yaml. */
static void check_recording(const vxr_recording *recording)
{
    const vxr_input *input = recording->inputs;
    const vxr_recording_options *given = &input->entry->recording;
    const traits some = traits_of(input, 1);
    const char *colourless = why_no_colour(given, some), *no_poses = "no poses are read";
    const bool has_lens = given->calibration || given->intrinsics;
    /* KITTI's calibration turns the poses that go with a folder of scans. */
    const bool turns_poses =
        !vxr_is_bag_source(input->source) && !given->is_static && !given->mounting;
    warn_of_options(
        recording,
        (const vxr_idle_rule[]){
            {"calibration", has_lens && !some.camera && !turns_poses, only_points},
            {"depth_scale", given->depth_scale != 0 && !some.camera, only_points},
            {"axes", given->axes && !some.camera, only_points},
            {"info_topic", given->info_topic && (has_lens || !some.camera),
             some.camera ? "the lens is given as well" : only_points},
            {"invert_poses", given->invert_poses && given->is_static, no_poses},
            {"max_gap", given->max_gap != 0 && given->is_static && !recording->plan.robot,
             no_poses},
            {"colour_calibration", given->colour_calibration && !some.colour, colourless},
            {"colour_mounting", given->colour_mounting && !some.colour, colourless},
            {"colour_topic", given->colour_topic && !some.colour, colourless},
            {0}});
}

static void check_camera(const vxr_recording *recording, const vxr_input *input)
{
    const vxr_rig_entry *entry = input->entry;
    const vxr_recording_options *given = &entry->recording;
    const traits some = traits_of(input, 1);
    const bool in_bag = vxr_is_bag_source(input->source);
    const bool by_blocks = entry->matching.method == VXR_STEREO_BLOCK;
    /* The file may well describe its colour for the runs that want it. */
    const bool lacks_colour = !some.depth || (given->colour && !given->no_colour && !some.colour);
    const char *colourless = why_no_colour(given, some), *blocks = "the method is block";
    warn_of_keys(recording, entry->node,
                 (const vxr_idle_rule[]){
                     {"calibration", in_bag && !some.camera, only_points},
                     {"intrinsics", in_bag && !some.camera, only_points},
                     {"depth_scale", !some.camera, only_points},
                     {"axes", !some.camera, only_points},
                     {"info_topic", given->calibration || !some.camera,
                      some.camera ? "the lens is given as well" : only_points},
                     {"invert_poses", given->invert_poses && given->is_static, "no poses are read"},
                     {"colour_intrinsics", lacks_colour, colourless},
                     {"colour_mounting", lacks_colour, colourless},
                     {"colour_topic", lacks_colour, colourless},
                     {"paths", by_blocks, blocks},
                     {"p1", by_blocks, blocks},
                     {"p2", by_blocks, blocks},
                     {"window", !by_blocks, "it is for the method block"},
                     {"reconnect", given->reconnect && !some.live, no_pipe},
                     {"when_full", entry->when_full && !recording->is_live, replay},
                     {0}});
}

vxr_status vxr_warn_of_idle_options(const vxr_recording *recording,
                                    const vxr_rig_player_options *options)
{
    const vxr_rig_plan *plan = &recording->plan;
    const traits some = traits_of(recording->inputs, plan->entry_count);
    vxr_stereo_options matching;
    VXR_TRY(VXR_READ_OPTIONS(&matching, options->matching));
    const char *no_pair = "no sensor is a stereo pair";
    char no_layer[400] = "";
    vxr_append(no_layer, sizeof no_layer, "the map has no moving layer; give %s",
               VXR_OPTION_SET(plan->namer, "moving", "true"));
    const char *unchanged = "localising leaves the map unchanged";
    const bool localises = options->localise || plan->localise;
    warn_of_options(
        recording, (const vxr_idle_rule[]){
                       {"disparities", matching.disparities && !some.pair, no_pair},
                       {"accurate", matching.accurate && !some.pair, no_pair},
                       {"reconnect", options->recording->reconnect && !recording->is_live, no_pipe},
                       {"hold", plan->map.hold != 0 && !plan->map.moving, no_layer},
                       {"settle", plan->map.settle != 0 && !plan->map.moving, no_layer},
                       {"window", plan->rig.window != 0 && localises, unchanged},
                       {"half_life", plan->rig.half_life != 0 && localises, unchanged},
                       {0}});
    if ((options->median || options->clean_up) && !some.takes_filters)
        vxr_warn(plan->rig.listener,
                 "the filters that are given have no effect, since each camera of %s has its own",
                 plan->path);
    warn_of_keys(recording, plan->tree,
                 (const vxr_idle_rule[]){
                     {"poses", !some.follows_rig && !plan->rig.robot_link,
                      "each camera is static or has poses of its own"},
                     {"pose_wait", !recording->is_live, replay},
                     {"reconnect", plan->recording.reconnect && !recording->is_live, no_pipe},
                     {"level", plan->level && !plan->track, "nothing is tracked"},
                     {0}});
    for (int i = 0; plan->tree && i < plan->entry_count; i++)
        check_camera(recording, &recording->inputs[i]);
    if (!plan->tree)
        check_recording(recording);
    return VXR_OK;
}
