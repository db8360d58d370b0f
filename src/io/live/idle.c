/* Options that were given, and that can have no effect on the sensors that have come. */
#include "io/player/idle_options.h"
#include "io/player/sensor_options.h"
#include "live.h"

/* Seconds after a sensor's first frame, in which the others and its colour may still come. */
static const double longest_start = 5;

/* What some sensor that is mapped is, or has. */
typedef struct traits {
    bool is_running, depth, pair, colour;
} traits;

static traits traits_of(const vxr_ros_input *input)
{
    traits some = {0};
    for (int i = 0; i < input->counts.sensor_count; i++) {
        const vxr_live_sensor *sensor = input->sensors[i];
        if (!sensor->topic->is_chosen && sensor->topic->position < 0)
            continue;
        if (!sensor->setup || input->now < sensor->topic->first_heard + longest_start)
            return (traits){0};
        const vxr_sensor *described = &sensor->setup->sensor;
        some.is_running = true;
        some.depth |= described->kind == VXR_SENSOR_DEPTH;
        some.pair |= described->kind == VXR_SENSOR_STEREO;
        some.colour |= described->colour_intrinsics != NULL;
    }
    return some;
}

void vxr_live_watch_options(vxr_ros_input *input)
{
    const traits some = traits_of(input);
    if (!some.is_running)
        return;
    const vxr_live_settings *settings = &input->settings;
    const vxr_rig_player_options *player = &settings->player;
    const vxr_recording_options *given = vxr_live_options(input);
    const bool no_camera = !some.depth && !some.pair;
    const bool has_lens = given->calibration || given->intrinsics;
    const char *only_points = "every sensor gives points", *no_pair = "no sensor is a stereo pair";
    const char *no_layer = "the map has no moving layer";
    const char *unchanged = "localising leaves the map unchanged";
    const char *colourless = given->colour || given->no_colour
                                 ? "no depth camera gets colour"
                                 : "only a surface has colour, and none is asked for";
    const vxr_idle_rule rules[] = {
        {"calibration", has_lens && no_camera, only_points},
        {"depth_scale", given->depth_scale != 0 && no_camera, only_points},
        {"axes", given->axes && no_camera, only_points},
        {"info_topic", given->info_topic && (has_lens || no_camera),
         no_camera ? only_points : "the lens is given as well"},
        {"colour_calibration", given->colour_calibration && !some.colour, colourless},
        {"colour_mounting", given->colour_mounting && !some.colour, colourless},
        {"colour_topic", given->colour_topic && !some.colour, colourless},
        {"disparities", settings->matching.disparities && !some.pair, no_pair},
        {"accurate", settings->matching.accurate && !some.pair, no_pair},
        {"hold", settings->map.hold != 0 && player->no_moving, no_layer},
        {"settle", settings->map.settle != 0 && player->no_moving, no_layer},
        {"window", player->window != 0 && player->localise, unchanged},
        {"half_life", player->half_life != 0 && player->localise, unchanged},
        {"map_frame",
         settings->input.map_frame && !player->track &&
             !vxr_is_same_name(settings->input.map_frame, input->world.map_frame),
         "nothing is tracked; world_frame names the frame to map in"},
        {0}};
    vxr_warn_by_idle_rules(input->once, given->namer, rules);
    if (settings->chain.count && no_camera)
        vxr_warn(input->once, "the depth filters have no effect, since %s", only_points);
}
