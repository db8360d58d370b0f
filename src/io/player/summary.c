/* What a recording holds, and whether it could be mapped. */
#include <math.h>

#include "recording.h"
#include "source_kind.h"

typedef struct owned_summary {
    vxr_recording_summary summary;
    vxr_source *source; /* owns the names */
    vxr_recording rig;  /* in its place */
    vxr_sensor *sensors;
    const vxr_sensor **sensor_list;
    const vxr_topic **topic_list;
    vxr_pose mounting;
    char *obstacle;
} owned_summary;

static vxr_status list_contents(owned_summary *owned)
{
    vxr_source *source = owned->source;
    const size_t sensors = (size_t)source->sensor_count, topics = (size_t)source->topic_count;
    owned->sensors = vxr_alloc(sensors + 1, sizeof(vxr_sensor), "a summary");
    owned->sensor_list = vxr_alloc(sensors + 1, sizeof(vxr_sensor *), "a summary");
    owned->topic_list = vxr_alloc(topics + 1, sizeof(vxr_topic *), "a summary");
    if (!owned->sensors || !owned->sensor_list || !owned->topic_list)
        return VXR_ERROR_MEMORY;

    for (size_t i = 0; i < topics; i++)
        owned->topic_list[i] = &source->topics[i];
    for (size_t i = 0; i < sensors; i++) {
        owned->sensors[i] = source->sensors[i];
        owned->sensor_list[i] = &owned->sensors[i];
        if (vxr_source_calibrate(source, &owned->sensors[i]) == VXR_ERROR_MEMORY)
            return VXR_ERROR_MEMORY;
    }
    owned->summary = (vxr_recording_summary){.layout = source->layout,
                                             .frames = vxr_source_frames(source),
                                             .start = source->start,
                                             .end = source->end,
                                             .timed = source->timed,
                                             .cut_off = source->cut_off,
                                             .sensor_count = source->sensor_count,
                                             .topic_count = source->topic_count,
                                             .sensors = owned->sensor_list,
                                             .topics = owned->topic_list};
    return VXR_OK;
}

static bool has_pose(const vxr_source *source, const vxr_pending *pending)
{
    const vxr_rig_place *place = &source->in_rig;
    vxr_pose body;
    return pending->lookup == VXR_LOOKUP_FOUND && !pending->lacks &&
           (!place->follows_body || !place->body ||
            vxr_trajectory_find(place->body, pending->frame.time + source->time_offset, &body) ==
                VXR_LOOKUP_FOUND);
}

static vxr_status count_posed(vxr_source *source, uint64_t *count)
{
    /* Frames that must be read to be planned may come from a pipe, and are taken on trust. */
    if (!source->calls->decode) {
        *count += vxr_source_frames(source);
        return VXR_OK;
    }
    vxr_pending pending = {0};
    vxr_status status;
    source->poses_only = true;
    do {
        pending.frame.name = pending.lacks = NULL;
        status = source->calls->plan(source, &pending);
        *count += pending.frame.name && has_pose(source, &pending);
    } while (status == VXR_OK && pending.frame.name);
    vxr_pending_release(&pending);
    return status;
}

static vxr_status keep_obstacle(owned_summary *owned, vxr_status status)
{
    if (status == VXR_ERROR_MEMORY)
        return status;
    if (status != VXR_OK && !(owned->obstacle = vxr_strdup(vxr_message())))
        return VXR_ERROR_MEMORY;
    owned->summary.obstacle = owned->obstacle;
    return VXR_OK;
}

/* A rig that does not open has only its obstacle. */
static vxr_status summarise_rig(owned_summary *owned, const char *path,
                                const vxr_recording_options *options)
{
    vxr_recording *rig = &owned->rig;
    vxr_recording_summary *summary = &owned->summary;
    summary->layout = "rig.yaml";
    VXR_TRY(keep_obstacle(owned, vxr_recording_load(rig, path, options)));
    if (summary->obstacle)
        return VXR_OK;
    if (!(owned->sensor_list =
              vxr_alloc((size_t)rig->sensor_count, sizeof(vxr_sensor *), "a summary")))
        return VXR_ERROR_MEMORY;
    for (; summary->sensor_count < rig->sensor_count; summary->sensor_count++)
        owned->sensor_list[summary->sensor_count] = &rig->sensors[summary->sensor_count];
    summary->sensors = owned->sensor_list;
    summary->timed = !rig->is_live;
    summary->start = summary->end = rig->is_live ? 0 : rig->origin;
    for (int i = 0; i < rig->plan.entry_count; i++) {
        vxr_source *source = rig->inputs[i].source;
        summary->frames += vxr_source_frames(source);
        summary->timed &= source->timed;
        summary->cut_off |= source->cut_off;
        if (!rig->is_live)
            summary->end = fmax(summary->end, source->end + source->time_offset);
        VXR_TRY(count_posed(source, &summary->posed_frames));
    }
    return VXR_OK;
}

static vxr_status summarise(owned_summary *owned, const char *path,
                            const vxr_recording_options *options)
{
    vxr_source base = {.path = (char *)path};
    VXR_TRY(vxr_read_recording_options(&base.options, options));
    bool is_rig;
    VXR_TRY(vxr_path_is_rig(path, options, &is_rig));
    if (is_rig)
        return summarise_rig(owned, path, options);
    if (base.options.mounting) {
        VXR_TRY(vxr_mounting_read(base.options.mounting, &owned->mounting, &base.options));
        base.in_rig.mounting = &owned->mounting;
    }
    VXR_TRY(vxr_source_open(&owned->source, &base));
    vxr_source *source = owned->source;

    /* Preparing calibrates again, and says what there is to say. */
    const vxr_listener listener = source->options.listener;
    source->options.listener.hear = NULL;
    VXR_TRY(list_contents(owned));
    source->options.listener = listener;

    bool placed;
    VXR_TRY(keep_obstacle(owned, vxr_source_prepare(source, &placed)));
    return placed ? count_posed(source, &owned->summary.posed_frames) : VXR_OK;
}

vxr_status vxr_recording_summary_create(vxr_recording_summary **summary, const char *path,
                                        const vxr_recording_options *options)
{
    VXR_REQUIRE_EMPTY(summary);
    VXR_REQUIRE(path);
    owned_summary *owned = vxr_alloc(1, sizeof *owned, "a summary");
    if (!owned)
        return VXR_ERROR_MEMORY;
    vxr_recording_summary *made = &owned->summary;
    const vxr_status status = summarise(owned, path, options);
    if (status == VXR_OK)
        *summary = made;
    else
        vxr_recording_summary_destroy(&made);
    return status;
}

void vxr_recording_summary_destroy(vxr_recording_summary **summary)
{
    if (!summary || !*summary)
        return;
    owned_summary *owned = (owned_summary *)*summary;
    vxr_source_close(&owned->source);
    vxr_recording_release(&owned->rig);
    vxr_free(owned->sensors);
    vxr_free(owned->sensor_list);
    vxr_free(owned->topic_list);
    vxr_free(owned->obstacle);
    vxr_free(owned);
    *summary = NULL;
}
