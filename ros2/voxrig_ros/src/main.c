#include <signal.h>
#include <stdlib.h>

#include <rcl/arguments.h>

#include "log.h"
#include "loop.h"
#include "parameters.h"
#include "topics.h"

/* They are configured, started and finished in this order, and destroyed in reverse. */
static const part *const parts[] = {
    &settings_part, &clock_part,          &share_part,  &files_part,       &intake_part,
    &outputs_part,  &octomap_server_part, &motion_part, &diagnostics_part, &parameter_services_part,
};
enum {
    PART_COUNT = sizeof parts / sizeof(const void *)
};
static void *selves[PART_COUNT];

static void tell_of_frame(void *data, const vxr_ros_frame *frame)
{
    (void)data;
    for (size_t i = 0; i < PART_COUNT; i++)
        if (parts[i]->on_frame)
            parts[i]->on_frame(selves[i], frame);
}

static vxr_status open_ros(node *node, int argc, const char *const *argv)
{
    rcl_init_options_t options = rcl_get_zero_initialized_init_options();
    VXR_TRY(rcl_checked(rcl_init_options_init(&options, rcl_get_default_allocator()), "start"));
    const vxr_status status = rcl_checked(rcl_init(argc, argv, &options, &node->context), "start");
    rcl_cleaned(rcl_init_options_fini(&options));
    VXR_TRY(status);
    VXR_TRY(log_open(&node->context));

    const rcl_arguments_t *arguments = &node->context.global_arguments;
    if (rcl_arguments_get_count_unparsed(arguments) > 1 ||
        rcl_arguments_get_count_unparsed_ros(arguments) > 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the node takes only ROS's arguments, such as --ros-args -p voxel:=0.1 "
                        "-r cloud_in:=/lidar");

    const rcl_node_options_t node_options = rcl_node_get_default_options();
    VXR_TRY(rcl_checked(rcl_node_init(&node->rcl, "voxrig", "", &node->context, &node_options),
                        "make the node"));
    VXR_TRY(log_attach(&node->rcl));
    return parameters_open(node);
}

static vxr_status make_input(node *node)
{
    settings *all = &node->settings;
    vxr_snapshot *resumed = NULL;
    if (all->player.localise && !all->resume)
        return vxr_fail(VXR_ERROR_ARGUMENT, "localise needs the map to localise in: resume:=MAP");
    if (all->resume)
        VXR_TRY(vxr_map_file_read(
            all->resume, &resumed,
            VXR_OPTIONS(vxr_map_read_options, .max_memory = all->map.max_memory,
                        .listener = log_listener, .namer = all->recording.namer)));

    vxr_ros_input_options options = all->input;
    options.snapshot = resumed;
    options.on_frame = tell_of_frame;
    const vxr_status status = vxr_ros_input_create(&node->input, node->device, &options);
    if (resumed)
        all->map.voxel = resumed->voxel;
    vxr_snapshot_destroy(&resumed);
    VXR_TRY(status);
    node->map = vxr_ros_input_map(node->input);
    return VXR_OK;
}

static vxr_status start(node *node)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!(selves[i] = node_alloc(1, parts[i]->size)))
            return VXR_ERROR_MEMORY;
        if (parts[i]->configure)
            VXR_TRY(parts[i]->configure(selves[i], node));
    }
    parameters_warn_of_unknown(node);
    VXR_TRY(make_input(node));
    for (size_t i = 0; i < PART_COUNT; i++)
        if (parts[i]->start)
            VXR_TRY(parts[i]->start(selves[i], node));
    VXR_TRY(loops_start(node));
    log_info("voxrig %s is ready, on %s", vxr_version(), vxr_device_describe(node->device)->id);
    return VXR_OK;
}

/* A failure of one step must not keep the map from being saved. */
static void finish(node *node)
{
    loops_stop(node);
    bool has_failed = log_failure(vxr_ros_input_finish(node->input));
    for (size_t i = 0; i < PART_COUNT; i++)
        if (parts[i]->finish && log_failure(parts[i]->finish(selves[i], node)))
            has_failed = true;
    if (has_failed)
        node->has_failed = true;
}

static void destroy(node *node)
{
    loops_stop(node);
    for (size_t i = PART_COUNT; i-- > 0;)
        if (selves[i] && parts[i]->destroy)
            parts[i]->destroy(selves[i]);
    vxr_ros_input_destroy(&node->input);
    loops_destroy(node);
    log_failure(vxr_device_destroy(&node->device));

    publishers_destroy(node);
    parameters_close(node);
    log_detach(&node->rcl);
    rcl_cleaned(rcl_node_fini(&node->rcl));
    log_close();
    if (rcl_context_is_valid(&node->context))
        rcl_cleaned(rcl_shutdown(&node->context));
    rcl_cleaned(rcl_context_fini(&node->context));
    node_free_all();
}

int main(int argc, char **argv)
{
    /* Every thread inherits the mask. Launchers repeat their signals, which so cannot cut a save.
     */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN); /* whatever reads the log may end first */

    node node = {.context = rcl_get_zero_initialized_context(),
                 .rcl = rcl_get_zero_initialized_node(),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .sim_time = -1};
    if (log_failure(open_ros(&node, argc, (const char *const *)argv)) ||
        log_failure(start(&node))) {
        node.has_failed = true;
    } else {
        sigwait(&endings, &(int){0});
        finish(&node);
    }
    destroy(&node);
    return node.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
