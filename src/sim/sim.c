/* Making a simulator, and asking it for poses and the truth. */
#include "sim/sim.h"

#include <voxrig/sim_robot.h>

#include "sim/hit.h"

#define LARGEST_SIDE 16384
#define WIDEST_BASELINE 0.5 /* keeps the right camera out of the furniture */
#define STREET_END 1e6      /* metres */

/* In longer sides: 87 degrees of view, as a RealSense D435 has, and 94 for colour. */
#define FOCAL_LENGTH 0.527
#define COLOUR_FOCAL_LENGTH 0.466

static const vxr_scenery *const sceneries[] = {
    [VXR_SIM_ROOM] = &vxr_room_scenery,
    [VXR_SIM_STREET] = &vxr_street_scenery,
    [VXR_SIM_SPHERE] = &vxr_sphere_scenery,
};

vxr_status vxr_sim_amount(const char *name, double *amount, double usual, double most)
{
    if (*amount != VXR_SIM_NONE && !(*amount >= 0 && *amount <= most))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %g; it must be above 0 and up to %g, or none",
                        name, *amount, most);
    *amount = *amount == VXR_SIM_NONE ? 0 : *amount ? *amount : usual;
    return VXR_OK;
}

static vxr_status check_size(const char *what, int width, int height)
{
    if (VXR_MIN(width, height) < 1 || VXR_MAX(width, height) > LARGEST_SIDE)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "simulated %s cannot be %dx%d; each side must be 1 to %d", what, width,
                        height, LARGEST_SIDE);
    return VXR_OK;
}

static vxr_status check_count(const char *what, int count, int most)
{
    if (count < 0 || count > most)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the simulator takes 1 to %d %s, not %d", most, what,
                        count);
    return VXR_OK;
}

static vxr_status complete_options(vxr_sim_options *options)
{
    if (!options->width && !options->height) {
        options->width = 424;
        options->height = 240;
    }
    if (!options->colour_width && !options->colour_height) {
        options->colour_width = options->width;
        options->colour_height = options->height;
    }
    VXR_TRY(check_count("cameras", options->cameras, VXR_MAX_SIM_CAMERAS));
    VXR_TRY(check_count("beams", options->beams, VXR_MAX_SIM_BEAMS));
    VXR_TRY(check_count("columns", options->columns, LARGEST_SIDE));
    VXR_TRY(check_size("cameras", options->width, options->height));
    VXR_TRY(check_size("colour cameras", options->colour_width, options->colour_height));
    if (!(options->baseline >= 0 && options->baseline <= WIDEST_BASELINE))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the baseline is %g; it must be above 0 and up to %g m",
                        options->baseline, WIDEST_BASELINE);
    if ((unsigned)options->scene > VXR_SIM_SPHERE)
        return vxr_fail(VXR_ERROR_ARGUMENT, "scene is %d, which is no vxr_sim_scene",
                        (int)options->scene);
    if (options->people < 0 ||
        options->people > (options->scene == VXR_SIM_SPHERE ? 0 : VXR_MAX_SIM_PEOPLE))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "people is %d; the room and the street take 0 to %d, and the sphere none",
                        options->people, VXR_MAX_SIM_PEOPLE);
    VXR_TRY(vxr_sim_amount("walking_speed", &options->walking_speed, 1.4, 10));
    if (options->traffic && options->scene != VXR_SIM_STREET)
        return vxr_fail(VXR_ERROR_ARGUMENT, "only the street has traffic");
    if (options->arm && options->scene != VXR_SIM_ROOM)
        return vxr_fail(VXR_ERROR_ARGUMENT, "only the room has an arm");
    if (options->scene == VXR_SIM_STREET)
        return vxr_sim_amount("speed", &options->speed, 10, 100);
    if (options->speed != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "only the street has a speed");
    return VXR_OK;
}

/* `shift` moves the principal point, in widths and heights. */
static vxr_intrinsics pinhole(int width, int height, double focal_length, double shift)
{
    const double focal = focal_length * VXR_MAX(width, height);
    return (vxr_intrinsics){width,
                            height,
                            focal,
                            focal,
                            (width - 1) / 2.0 + shift * width,
                            (height - 1) / 2.0 - shift * height};
}

vxr_status vxr_sim_create(vxr_sim **sim, vxr_device *device, const vxr_sim_options *options)
{
    VXR_REQUIRE_EMPTY(sim);
    VXR_REQUIRE(device);
    vxr_sim_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    VXR_TRY(complete_options(&chosen));
    vxr_pose beside; /* 5 cm to the right, and about a degree askew */
    VXR_TRY(vxr_pose_from_quaternion(&beside, (const double[]){0.05, -0.004, 0.002},
                                     (const double[]){0.004, -0.008, 0.003, 1}));

    *sim = vxr_alloc(1, sizeof **sim, "a simulator");
    if (!*sim)
        return VXR_ERROR_MEMORY;
    **sim = (vxr_sim){
        .device = device,
        .seed = chosen.seed,
        .world = {sceneries[chosen.scene], VXR_MAX(chosen.cameras, 1), chosen.still,
                  chosen.parked ? 0 : chosen.speed, chosen.people, chosen.walking_speed,
                  chosen.traffic, chosen.parked},
        .intrinsics = pinhole(chosen.width, chosen.height, FOCAL_LENGTH, 0),
        .colour_intrinsics =
            pinhole(chosen.colour_width, chosen.colour_height, COLOUR_FOCAL_LENGTH, 0.01),
        .colour_mounting = beside,
        .baseline = chosen.baseline ? chosen.baseline : 0.2,
        .beams = chosen.beams ? chosen.beams : 32,
        .columns = chosen.columns ? chosen.columns : 1024,
    };
    const vxr_status status = chosen.arm ? vxr_sim_room_arm(&(*sim)->arm) : VXR_OK;
    if (status)
        vxr_sim_destroy(sim);
    return status;
}

void vxr_sim_destroy(vxr_sim **sim)
{
    if (!sim || !*sim)
        return;
    vxr_robot_destroy(&(*sim)->arm);
    vxr_free(*sim);
    *sim = NULL;
}

const vxr_intrinsics *vxr_sim_intrinsics(const vxr_sim *sim)
{
    return sim ? &sim->intrinsics : NULL;
}

const vxr_intrinsics *vxr_sim_colour_intrinsics(const vxr_sim *sim)
{
    return sim ? &sim->colour_intrinsics : NULL;
}

const vxr_pose *vxr_sim_colour_mounting(const vxr_sim *sim)
{
    return sim ? &sim->colour_mounting : NULL;
}

double vxr_sim_baseline(const vxr_sim *sim)
{
    return sim ? sim->baseline : 0;
}

size_t vxr_sim_point_count(const vxr_sim *sim)
{
    return sim ? (size_t)sim->beams * (size_t)sim->columns : 0;
}

vxr_status vxr_sim_check_job(const vxr_job *job, const vxr_sim *sim)
{
    VXR_TRY(job->status);
    if (job->device != sim->device)
        return vxr_fail(VXR_ERROR_WRONG_DEVICE, "the simulator belongs to another device");
    return VXR_OK;
}

const void *vxr_sim_share(vxr_job *job, const void *elements, size_t count, size_t element_size)
{
    if (!VXR_ON_GPU(job) || !count)
        return elements;
    void *copy = vxr_job_scratch(job, count, element_size);
    return vxr_job_copy(job, elements, copy, count * element_size) == VXR_OK ? copy : NULL;
}

static vxr_status check_time(const vxr_sim *sim, double time)
{
    if (!isfinite(time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the time is %g; it must be finite", time);
    if (fabs(time * sim->world.speed) > STREET_END)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the time is %g, but the street ends after %g s", time,
                        STREET_END / sim->world.speed);
    return VXR_OK;
}

vxr_status vxr_sim_pose(const vxr_sim *sim, int camera, double time, vxr_pose *pose)
{
    VXR_REQUIRE(sim);
    VXR_REQUIRE(pose);
    VXR_TRY(check_time(sim, time));
    if (camera < 0 || camera >= sim->world.cameras)
        return vxr_fail(VXR_ERROR_ARGUMENT, "there is no camera %d; the simulator has 0 to %d",
                        camera, sim->world.cameras - 1);
    *pose = sim->world.scenery->camera_pose(&sim->world, camera, vxr_path_time(&sim->world, time));
    return VXR_OK;
}

vxr_status vxr_sim_lidar_pose(const vxr_sim *sim, double time, vxr_pose *pose)
{
    VXR_REQUIRE(sim);
    VXR_REQUIRE(pose);
    VXR_TRY(check_time(sim, time));
    *pose = sim->world.scenery->lidar_pose(&sim->world, vxr_path_time(&sim->world, time));
    return VXR_OK;
}

double vxr_sim_distance(const vxr_sim *sim, double time, const double point[3])
{
    if (!sim || !point || !isfinite(time + point[0] + point[1] + point[2]) ||
        fabs(point[0]) > 2 * STREET_END)
        return NAN;
    /* The ground is never farther away than this. */
    const double reach = fabs(point[2]) + 1;
    vxr_scene scene;
    vxr_scene_around(&sim->world, time, point, reach, &scene);
    return vxr_scene_distance(&scene, point);
}

vxr_status vxr_sim_occupancy(const vxr_sim *sim, double time, double voxel, vxr_snapshot **truth)
{
    VXR_REQUIRE(sim);
    VXR_REQUIRE_EMPTY(truth);
    VXR_TRY(check_time(sim, time));
    const double finest = sim->world.scenery == &vxr_street_scenery ? 0.05 : 0.01;
    if (!(voxel >= finest && voxel <= 1))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: voxel is %g; it must be from %g to 1 m", __func__,
                        voxel, finest);
    const double middle[3] = {time * sim->world.speed};
    vxr_box known = sim->world.scenery->known;
    vxr_scene scene;
    vxr_scene_around(&sim->world, time, middle, known.high[0] + VXR_BLOCK_SIDE * voxel, &scene);
    known.low[0] += middle[0];
    known.high[0] += middle[0];
    return vxr_scene_occupancy(&scene, &known, voxel, truth);
}
