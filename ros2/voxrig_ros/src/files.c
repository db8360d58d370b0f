/* Saving, loading and clearing the map: on request, every so often, and at the end. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <rosidl_runtime_c/string_functions.h>
#include <std_srvs/srv/empty.h>
#include <voxrig/io/mesh_file.h>
#include <voxrig/io/names.h>
#include <voxrig/map_edit.h>
#include <voxrig_msgs/srv/clear_box.h>
#include <voxrig_msgs/srv/load_map.h>
#include <voxrig_msgs/srv/save_map.h>

#include "folder.h"
#include "log.h"
#include "loop.h"
#include "parameters.h"

typedef struct files {
    node *node;
    loop *loop;
    const char *folder_name;
    path folder;
    text_list outputs, meshes;
    text_list map_paths, mesh_paths; /* the same in full */
    double save_every;
    bool save_on_exit;

    double saved_at;
    char written[4096]; /* by the save in hand */
} files;

/* Saving */

static void note_file(void *data, const char *file)
{
    files *self = data;
    const size_t used = strlen(self->written);
    snprintf(self->written + used, sizeof self->written - used, "%s%s", used ? ", " : "wrote ",
             file);
}

/* A rescue copy may land outside the folder, so only the last save may make one. After an earlier
 * failure the node still has the map. */
static vxr_status write_files(files *self, text_list maps, text_list meshes, vxr_save_kind kind,
                              bool is_last)
{
    node *node = self->node;
    const vxr_map_save_options *options =
        VXR_OPTIONS(vxr_map_save_options, .kind = kind, .no_rescue = !is_last,
                    .writing = &node->settings.writing, .wrote = note_file, .data = self,
                    .meshes = meshes.items, .mesh_count = meshes.count);
    self->written[0] = '\0';
    const vxr_status status =
        node->map == vxr_ros_input_map(node->input)
            ? vxr_ros_input_save(node->input, maps.items, maps.count, options)
            : vxr_map_save(maps.items, maps.count, loop_stream(self->loop), node->map, options);
    if (self->written[0] && kind == VXR_SAVE_WHOLE)
        log_info("%s", self->written);
    return status;
}

/* A node that has seen nothing must not replace the files of one that had. */
static vxr_status save_unless_empty(files *self, vxr_save_kind kind)
{
    const bool is_last = kind == VXR_SAVE_WHOLE;
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    VXR_TRY(vxr_map_measure(loop_stream(self->loop), self->node->map, &stats));
    if (stats.occupied || stats.free)
        return write_files(self, self->map_paths, self->mesh_paths, kind, is_last);
    if (is_last)
        log_info("the map is empty, so nothing is written");
    return VXR_OK;
}

static vxr_status save_if_due(void *data)
{
    files *self = data;
    if (self->save_every == 0 || steady_time() - self->saved_at < self->save_every)
        return VXR_OK;
    const vxr_status status = save_unless_empty(self, VXR_SAVE_INTERIM);
    self->saved_at = steady_time();
    return status;
}

static vxr_status save_as(files *self, const char *map_name, const char *mesh_name)
{
    path map, mesh;
    if (*map_name)
        VXR_TRY(folder_find(&self->folder, map_name, &map));
    if (*mesh_name)
        VXR_TRY(folder_find(&self->folder, mesh_name, &mesh));
    if (*map_name && *mesh_name && strcmp(map.text, mesh.text) == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s cannot hold both the voxels and the mesh",
                        map.text);

    log_failure(vxr_ros_input_flush(self->node->input));
    if (!*map_name && !*mesh_name)
        return write_files(self, self->map_paths, self->mesh_paths, VXR_SAVE_WHOLE, false);
    return write_files(self, (text_list){&(const char *){map.text}, *map_name != '\0'},
                       (text_list){&(const char *){mesh.text}, *mesh_name != '\0'}, VXR_SAVE_WHOLE,
                       false);
}

/* Services */

static vxr_status reply(vxr_status status, const char *good_news, bool *success,
                        rosidl_runtime_c__String *message)
{
    char text[8192];
    vxr_name_to_utf8(text, sizeof text, status ? vxr_message() : good_news);
    *success = status == VXR_OK;
    return rosidl_runtime_c__String__assign(message, text) ? status : out_of_memory();
}

static vxr_status save(void *data, const void *asked, void *answer)
{
    files *self = data;
    const voxrig_msgs__srv__SaveMap_Request *request = asked;
    voxrig_msgs__srv__SaveMap_Response *response = answer;
    return reply(save_as(self, request->path.data, request->mesh.data), self->written,
                 &response->success, &response->message);
}

static vxr_status load_from(files *self, const char *name)
{
    const settings *all = &self->node->settings;
    path file;
    vxr_snapshot *snapshot = NULL;
    VXR_TRY(folder_find(&self->folder, name, &file));
    VXR_TRY(vxr_map_file_read(file.text, &snapshot,
                              VXR_OPTIONS(vxr_map_read_options, .max_memory = all->map.max_memory,
                                          .listener = log_listener, .namer = all->writing.namer)));
    const vxr_status status = vxr_ros_input_reset(self->node->input, snapshot);
    vxr_snapshot_destroy(&snapshot);
    if (status == VXR_OK)
        log_info("loaded %s", file.text);
    return status;
}

static vxr_status load(void *self, const void *asked, void *answer)
{
    const voxrig_msgs__srv__LoadMap_Request *request = asked;
    voxrig_msgs__srv__LoadMap_Response *response = answer;
    return reply(load_from(self, request->path.data), "loaded", &response->success,
                 &response->message);
}

static vxr_status clear(void *data, const void *asked, void *answer)
{
    files *self = data;
    const voxrig_msgs__srv__ClearBox_Request *request = asked;
    voxrig_msgs__srv__ClearBox_Response *response = answer;
    const vxr_box box = {{request->min.x, request->min.y, request->min.z},
                         {request->max.x, request->max.y, request->max.z}};
    vxr_map *map = vxr_ros_input_map(self->node->input);
    return reply(vxr_map_clear_box(loop_stream(self->loop), map, &box), "cleared",
                 &response->success, &response->message);
}

static vxr_status reset(void *data, const void *asked, void *answer)
{
    (void)asked, (void)answer;
    const files *self = data;
    VXR_TRY(vxr_ros_input_reset(self->node->input, NULL));
    log_info("the map has been emptied");
    return VXR_OK;
}

/* The part */

static vxr_status make_paths(const files *self, text_list *list, vxr_status (*check)(const char *))
{
    const char **items = node_alloc((size_t)list->count, sizeof *items);
    if (!items)
        return VXR_ERROR_MEMORY;
    for (int i = 0; i < list->count; i++) {
        path file;
        const vxr_status status = folder_find(&self->folder, list->items[i], &file);
        if (status)
            return vxr_fail(status, "%s; the parameter folder names another", vxr_message());
        if (!(items[i] = node_keep(file.text)))
            return VXR_ERROR_MEMORY;
        VXR_TRY(check(items[i]));
    }
    list->items = items;
    return VXR_OK;
}

/* Such as robot1-voxrig-20250131-142500.vxm, so that no run replaces another's map. */
static text_list default_outputs(const node *node)
{
    static char name[256];
    static const char *const names[] = {name};
    char when[32];
    strftime(when, sizeof when, "%Y%m%d-%H%M%S",
             localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    snprintf(name, sizeof name, "%.200s-%s.vxm", rcl_node_get_fully_qualified_name(&node->rcl) + 1,
             when);
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '-';
    return (text_list){names, 1};
}

static vxr_status configure(void *data, node *node)
{
    files *self = data;
    self->node = node;
    self->save_on_exit = true;
    const parameter rows[] = {
        {"folder", PARAMETER_TEXT, &self->folder_name,
         "where maps are kept; the services reach nothing else"},
        {"outputs", PARAMETER_TEXTS, &self->outputs,
         "the map's files in it; by default a .vxm named for the node and its start"},
        {"meshes", PARAMETER_TEXTS, &self->meshes, "the surface's files: .ply, .glb, .obj or .stl"},
        {"save_on_exit", PARAMETER_BOOL, &self->save_on_exit, "write them when the node ends"},
        {"save_every", PARAMETER_NUMBER, &self->save_every,
         "also write them after so many seconds; 0 is never"},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    if (self->save_every < 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the parameter save_every must not be negative");
    VXR_TRY(folder_open(&self->folder, self->folder_name));
    self->folder_name = self->folder.text;
    node->settings.map.surface |= self->meshes.count > 0;

    self->map_paths =
        self->outputs.count || self->meshes.count ? self->outputs : default_outputs(node);
    self->mesh_paths = self->meshes;
    VXR_TRY(make_paths(self, &self->map_paths, vxr_map_file_check));
    return make_paths(self, &self->mesh_paths, vxr_mesh_file_check);
}

static vxr_status start(void *data, node *node)
{
    files *self = data;
    self->saved_at = steady_time();
    VXR_TRY(loop_create(&self->loop, node, "files", 0.25, save_if_due, self));
    VXR_TRY(loop_serve(self->loop, "~/save", SERVICE_TYPE(voxrig_msgs, SaveMap), save));
    VXR_TRY(loop_serve(self->loop, "~/load", SERVICE_TYPE(voxrig_msgs, LoadMap), load));
    VXR_TRY(loop_serve(self->loop, "~/clear", SERVICE_TYPE(voxrig_msgs, ClearBox), clear));
    return loop_serve(self->loop, "~/reset", SERVICE_TYPE(std_srvs, Empty), reset);
}

static vxr_status finish(void *data, node *node)
{
    (void)node;
    files *self = data;
    return self->save_on_exit ? save_unless_empty(self, VXR_SAVE_WHOLE) : VXR_OK;
}

const part files_part = {sizeof(files), configure, start, .finish = finish};
