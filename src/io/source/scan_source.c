/* A point cloud file, or a folder of them, as a source of scans. */
#include <math.h>

#include "io/formats/cloud/cloud_reader.h"
#include "kinds.h"
#include "scan_folder.h"

enum {
    MOTION_POSES = 33, /* evenly spaced around a sweep's stamp */
    FIRST_SCANS = 3,   /* that are looked at before the rest; the first may be a partial sweep */
};

/* What those have. */
typedef struct scan_traits {
    double reach; /* seconds from the stamp to the farthest point's time; 0 if they have no times */
    const char *unused_time;
    bool has_viewpoint, is_far;
} scan_traits;

typedef struct scan_source {
    vxr_source base;
    vxr_folder folder;
    scan_traits traits;
    vxr_trajectory *motion; /* NULL if a sweep cannot be corrected */
    size_t next;
} scan_source;

typedef struct scan_plan {
    size_t motion_count;
    vxr_timed_pose motion[MOTION_POSES];
} scan_plan;

/* Where rays start, in the file's frame. A cloud that lies far from its origin cannot have been
 * seen from there. */
static vxr_pose sensor_in_file(const vxr_cloud_reader *reader)
{
    vxr_pose sensor = reader->viewpoint;
    double origin[3];
    vxr_cloud_reader_origin(reader, origin);
    for (int axis = 0; vxr_is_identity(&reader->viewpoint) && axis < 3; axis++)
        sensor.matrix[axis][3] = origin[axis];
    return sensor;
}

/* `traits` may be NULL. */
static vxr_status read_scan(const scan_source *source, size_t index, vxr_point_arrays *cloud,
                            vxr_pose *sensor, scan_traits *traits)
{
    const vxr_listed_image *scan = &source->folder.images[index];
    vxr_cloud_reader reader = {0};
    vxr_status status = vxr_cloud_reader_open(&reader, scan->path);
    if (status == VXR_OK) {
        reader.records.zero_is_missing = true;
        reader.records.stamp = scan->time > VXR_LONGEST_RECORDING ? scan->time : NAN;
        /* A rig that has poses of its own discards the source's, and with them this one. */
        *sensor = source->base.in_rig.follows_body ? vxr_pose_identity() : sensor_in_file(&reader);
        status = vxr_cloud_reader_points(&reader, sensor, cloud);
    }
    if (status == VXR_OK && traits) {
        traits->has_viewpoint |= !vxr_is_identity(&reader.viewpoint);
        traits->is_far |= !traits->has_viewpoint && !vxr_is_identity(sensor);
    }
    vxr_cloud_reader_close(&reader);
    return status;
}

/* A scan that cannot be read is left for its turn, when skip_bad may pass over it. */
static vxr_status look_at_first_scans(scan_source *source)
{
    scan_traits *traits = &source->traits;
    vxr_point_arrays cloud = {0};
    vxr_status status = VXR_OK;
    for (size_t i = 0; i < VXR_MIN(source->folder.count, FIRST_SCANS) && status != VXR_ERROR_MEMORY;
         i++) {
        vxr_pose sensor;
        if ((status = read_scan(source, i, &cloud, &sensor, traits)) != VXR_OK)
            continue;
        traits->unused_time = cloud.unused_time;
        for (size_t k = 0; cloud.has_times && k < cloud.count; k++)
            traits->reach = fmax(traits->reach, fabsf(cloud.times[k]));
    }
    vxr_point_arrays_destroy(&cloud);
    return status == VXR_ERROR_MEMORY || source->folder.count == 1 ? status : VXR_OK;
}

static vxr_status choose(vxr_source *base)
{
    const vxr_recording_options *options = &base->options;
    VXR_TRY(vxr_source_refuse_topics(base, "point cloud files"));
    const char *field = options->depth_scale != 0 ? "depth_scale" : options->axes ? "axes" : NULL;
    if (field)
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "%s is for depth images, and %s holds points, in metres and in the lidar's own axes",
            VXR_OPTION(options->namer, field), base->path);
    return look_at_first_scans((scan_source *)base);
}

static void warn_of_traits(const scan_source *source, bool has_pose_file)
{
    const vxr_source *base = &source->base;
    const scan_traits *traits = &source->traits;
    const vxr_listener listener = base->options.listener;
    if (traits->is_far)
        vxr_warn(
            listener,
            "%s lies far from its origin and has no VIEWPOINT, so rays start at its first point; "
            "its occupied voxels are right, but its free space is not",
            base->path);
    if (!has_pose_file)
        return;
    if (traits->has_viewpoint)
        vxr_warn(listener,
                 "the scans of %s have a VIEWPOINT, which suggests that their points are placed "
                 "already, and the poses move them again; if so, give %s",
                 base->path, VXR_OPTION_SET(base->options.namer, "is_static", "true"));
    else if (traits->unused_time)
        vxr_warn(
            listener,
            "the field \"%s\" of %s does not hold times within a sweep, so the sensor's motion "
            "during a sweep is not corrected",
            traits->unused_time, base->path);
    else if (traits->reach > 0 && !source->folder.timed)
        vxr_warn(
            listener,
            "the points of %s have times but the scans have none, so the sensor's motion during "
            "a sweep is not corrected; name each scan by its time, or add a times.txt",
            base->path);
}

static vxr_status place(vxr_source *base)
{
    scan_source *source = (scan_source *)base;
    vxr_folder *folder = &source->folder;
    vxr_recording_options options = base->options;
    VXR_TRY(vxr_scan_folder_place(folder, &options, &source->motion));
    const bool has_pose_file = folder->has_poses && !options.is_static;
    if (!folder->has_poses && !source->traits.has_viewpoint)
        return vxr_source_ask_for_poses(base);
    if (!folder->has_poses) { /* each scan brings its own */
        options.is_static = true;
        VXR_TRY(vxr_folder_place(folder, &options));
    }
    warn_of_traits(source, has_pose_file);
    return vxr_folder_settle(folder, base);
}

static vxr_status plan_motion(const scan_source *source, vxr_pending *pending)
{
    if (!pending->details &&
        !(pending->details = vxr_alloc(1, sizeof(scan_plan), "a scan's poses")))
        return VXR_ERROR_MEMORY;
    scan_plan *plan = pending->details;
    const double reach = 1.25 * source->traits.reach;
    const int half = MOTION_POSES / 2;
    plan->motion_count = 0;
    for (int i = -half; i <= half; i++) {
        const double time = pending->frame.time + reach * i / half;
        vxr_timed_pose *known = &plan->motion[plan->motion_count];
        known->time = time + source->base.time_offset;
        plan->motion_count +=
            vxr_trajectory_find(source->motion, time, &known->pose) == VXR_LOOKUP_FOUND;
    }
    return VXR_OK;
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    scan_source *source = (scan_source *)base;
    if (source->next == source->folder.count)
        return VXR_OK;
    pending->index = source->next++;
    vxr_folder_plan(&source->folder, pending->index, pending);
    return source->motion && source->traits.reach > 0 ? plan_motion(source, pending) : VXR_OK;
}

/* A mounting places the file's frame, so it belongs before the sensor's pose in that frame; but it
 * is applied last. This is the move of the body that comes to the same. */
static vxr_pose seen_from_body(const vxr_pose *sensor, const vxr_pose *mounting)
{
    if (!mounting)
        return *sensor;
    const vxr_pose mounted = vxr_pose_compose(mounting, sensor), back = vxr_pose_invert(mounting);
    return vxr_pose_compose(&mounted, &back);
}

static vxr_status decode(const vxr_source *base, vxr_pending *pending)
{
    vxr_observation *observation = &pending->observation;
    vxr_pose sensor;
    VXR_TRY(read_scan((const scan_source *)base, pending->index, &pending->cloud, &sensor, NULL));
    vxr_point_arrays_lend(&pending->cloud, observation);
    const scan_plan *plan = pending->details;
    if (!vxr_is_identity(&sensor)) {
        const vxr_pose shift = seen_from_body(&sensor, base->in_rig.mounting);
        pending->frame.pose = vxr_pose_compose(&pending->frame.pose, &shift);
        /* Whoever placed the points knew the sensor's motion. */
        observation->point_times = NULL;
    } else if (plan && plan->motion_count && observation->point_times) {
        observation->motion = plan->motion;
        observation->motion_count = plan->motion_count;
    }
    return VXR_OK;
}

static void destroy(vxr_source *base)
{
    scan_source *source = (scan_source *)base;
    vxr_trajectory_destroy(&source->motion);
    vxr_folder_destroy(&source->folder);
}

vxr_status vxr_scan_source_open(vxr_source **opened, const vxr_source *base)
{
    static const vxr_source_calls calls = {choose, NULL, place, plan, decode, destroy};
    VXR_TRY(vxr_source_create(opened, sizeof(scan_source), base, &calls));
    vxr_source *source = *opened;
    vxr_folder *folder = &((scan_source *)source)->folder;
    VXR_TRY(vxr_scan_folder_read(folder, base->path));
    vxr_folder_describe(folder, source);
    source->layout = folder->root ? "folder of scans" : "point cloud";
    return vxr_source_set_sensor(
        source,
        &(vxr_sensor){.name = source->path, .kind = VXR_SENSOR_POINTS, .frames = folder->count});
}
