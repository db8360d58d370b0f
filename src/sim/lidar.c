/* The spinning lidar. All sines and poses are worked out here, once, for either back end. */
#include "core/rows.h"
#include "sim/noise.h"
#include "sim/robot.h"

#define LOWEST_BEAM (-25 * M_PI / 180)
#define HIGHEST_BEAM (15 * M_PI / 180)

typedef struct sweep {
    const vxr_sim *sim;
    double time;
    vxr_sim_scan_options options;
    vxr_pose start;
    vxr_column *columns;
    vxr_noise noise;
} sweep;

static vxr_status read_options(sweep *sweep, const vxr_sim_scan_options *given)
{
    vxr_sim_scan_options *options = &sweep->options;
    VXR_TRY(VXR_READ_OPTIONS(options, given));
    VXR_TRY(vxr_sim_amount("duration", &options->duration, 0.1, 1));
    VXR_TRY(vxr_sim_amount("noise", &options->noise, 0.01, 1));
    VXR_TRY(vxr_sim_amount("dropouts", &options->dropouts, 0.01, 1));
    if (options->exact)
        options->noise = options->dropouts = 0;
    return VXR_OK;
}

/* NULL, with job->status set, on failure. */
static void *array_of(vxr_job *job, const vxr_sim *sim, const char *role, vxr_buffer buffer,
                      size_t size)
{
    const vxr_span given = vxr_job_buffer(job, role, buffer, VXR_WRITE);
    const size_t count = vxr_sim_point_count(sim);
    if (job->status == VXR_OK && (given.count != count || given.element_size != size))
        job->status = vxr_fail(VXR_ERROR_ARGUMENT,
                               "%s has %zu elements of %zu bytes, but a sweep needs %zu of %zu",
                               role, given.count, given.element_size, count, size);
    return job->status == VXR_OK ? given.data : NULL;
}

/* A lone beam is level. */
static void fan_beams(vxr_scan *scan)
{
    const int gaps = scan->beam_count - 1;
    for (int beam = 0; beam <= gaps; beam++) {
        const double elevation =
            gaps ? LOWEST_BEAM + (HIGHEST_BEAM - LOWEST_BEAM) * beam / gaps : 0;
        scan->level[beam] = (float)cos(elevation);
        scan->steep[beam] = (float)sin(elevation);
    }
}

/* The head starts at the back and turns clockwise, seen from above, as a Velodyne's does. */
static vxr_column column_of(const sweep *sweep, int index)
{
    const vxr_world *world = &sweep->sim->world;
    const double part = (double)index / sweep->sim->columns;
    const double forward = cos(M_PI - 2 * M_PI * part), left = sin(M_PI - 2 * M_PI * part);
    vxr_column column = {.forward = (float)forward,
                         .left = (float)left,
                         .time = (float)(part * sweep->options.duration)};
    const vxr_pose pose =
        world->scenery->lidar_pose(world, vxr_path_time(world, sweep->time + column.time));
    for (int axis = 0; axis < 3; axis++) {
        const double *row = pose.matrix[axis];
        column.origin[axis] = (float)(row[3] - sweep->start.matrix[axis][3]);
        column.out[axis] = (float)(forward * row[0] + left * row[1]);
        column.across[axis] = (float)(forward * row[1] - left * row[0]);
        column.up[axis] = (float)row[2];
    }
    return column;
}

static vxr_status add_noise(vxr_job *job, sweep *sweep, vxr_scan *scan)
{
    if (sweep->options.noise == 0 && sweep->options.dropouts == 0)
        return VXR_OK;
    const size_t count = vxr_sim_point_count(sweep->sim);
    VXR_TRY(vxr_noise_begin(&sweep->noise, sweep->sim, VXR_LIDAR_NOISE, sweep->time));
    scan->noise = (float)sweep->options.noise;
    scan->dropout_below = (uint32_t)(sweep->options.dropouts * 0x1p31);
    scan->normals = vxr_noise_normals(job, &sweep->noise, count);
    scan->events = vxr_noise_events(job, &sweep->noise, count);
    return job->status;
}

static vxr_status trace(vxr_job *job, sweep *sweep, vxr_scan scan)
{
    const size_t column_count = (size_t)scan.column_count;
    sweep->columns = vxr_alloc(column_count, sizeof *sweep->columns, "a sweep's columns");
    if (!sweep->columns)
        return VXR_ERROR_MEMORY;
    for (int i = 0; i < scan.column_count; i++)
        sweep->columns[i] = column_of(sweep, i);
    scan.columns = vxr_sim_share(job, sweep->columns, column_count, sizeof *sweep->columns);

    vxr_scene scene;
    vxr_scene_seen_from(&sweep->sim->world, sweep->time, &sweep->start, &scene);
    vxr_seen solids[VXR_MAX_SOLIDS];
    for (scan.count = 0; scan.count < scene.count; scan.count++)
        solids[scan.count] = vxr_seen_from(&scene.solids[scan.count], &sweep->start);
    scan.solids = vxr_sim_share(job, solids, (size_t)scan.count, sizeof *solids);
    scan.air = vxr_seen_from(&scene.air, &sweep->start);

    VXR_TRY(job->status);
    if (VXR_ON_GPU(job))
        vxr_scan_cuda(job, &scan);
    else /* a column is a row of work */
        vxr_each_row(job, &(vxr_pixels){.width = scan.beam_count, .height = scan.column_count},
                     VXR_SIMD_PICK(job->info->isa, vxr_scan_column), &scan);
    return sweep->sim->arm ? vxr_scan_arm(job, sweep->sim, sweep->time, sweep->columns, &scan)
                           : VXR_OK;
}

static vxr_status take_sweep(vxr_job *job, sweep *sweep, vxr_buffer points, vxr_buffer times,
                             const vxr_sim_scan_options *options)
{
    const vxr_sim *sim = sweep->sim;
    vxr_scan scan = {.column_count = sim->columns, .beam_count = sim->beams};
    scan.points = array_of(job, sim, "points", points, sizeof(float[3]));
    scan.times = times.id ? array_of(job, sim, "times", times, sizeof(float)) : NULL;
    VXR_TRY(vxr_sim_check_job(job, sim));
    VXR_TRY(read_options(sweep, options));
    scan.moving =
        sweep->options.moving.id ? array_of(job, sim, "moving", sweep->options.moving, 1) : NULL;
    VXR_TRY(job->status);
    VXR_TRY(vxr_sim_lidar_pose(sim, sweep->time, &sweep->start));
    if (sim->world.speed * sweep->options.duration > VXR_SIM_REACH - VXR_LIDAR_RANGE)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the vehicle would move %g m in one sweep, and the most is %g; lower the "
                        "speed or the duration",
                        sim->world.speed * sweep->options.duration,
                        VXR_SIM_REACH - VXR_LIDAR_RANGE);
    fan_beams(&scan);
    VXR_TRY(add_noise(job, sweep, &scan));
    return trace(job, sweep, scan);
}

vxr_status vxr_sim_scan(vxr_stream *stream, const vxr_sim *sim, double time, vxr_buffer points,
                        vxr_buffer times, const vxr_sim_scan_options *options)
{
    VXR_REQUIRE(sim);
    sweep sweep = {sim, time};
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    const vxr_status status = vxr_job_end(&job, take_sweep(&job, &sweep, points, times, options));
    vxr_noise_end(&sweep.noise);
    vxr_free(sweep.columns);
    return status;
}
