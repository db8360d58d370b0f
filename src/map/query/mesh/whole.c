/* The whole mesh of a map or a snapshot. The host sorts the blocks and sums their counts, which
 * fixes the order of everything. */
#include "map/query/mesh/kernels.h"
#include "map/query/mesh/sources.h"

enum {
    FARTHEST = 1 << 20, /* voxels from the origin; there a float is within a 16th of one */
};

/* Counting */

/* The origin lies near the middle of the blocks that have vertices. */
static vxr_status choose_origin(vxr_whole_work *work, const vxr_mesh_source *sources,
                                const vxr_mesh_share *shares)
{
    int64_t low[3] = {0}, high[3] = {0};
    bool is_first = true;
    for (uint32_t i = 0; i < work->count; i++) {
        const int64_t place[3] = {sources[i].place.x, sources[i].place.y, sources[i].place.z};
        for (int axis = 0; shares[i].vertices && axis < 3; axis++) {
            low[axis] = is_first ? place[axis] : VXR_MIN(low[axis], place[axis]);
            high[axis] = is_first ? place[axis] : VXR_MAX(high[axis], place[axis]);
        }
        is_first &= !shares[i].vertices;
    }
    const double voxel = work->rule.voxel;
    int32_t origin[3];
    for (int axis = 0; axis < 3; axis++) {
        const int64_t width = (high[axis] - low[axis]) * VXR_BLOCK_SIDE;
        if (width > 2 * FARTHEST)
            return vxr_fail(VXR_ERROR_LIMIT,
                            "the surface is %.0f m wide in %c, and one mesh of %g m voxels can "
                            "span only %.0f m; look for a stray pose, or use larger voxels",
                            width * voxel, "xyz"[axis], voxel, 2 * FARTHEST * voxel);
        origin[axis] = vxr_mesh_origin_near((int32_t)(low[axis] * VXR_BLOCK_SIDE + width / 2));
        work->out.origin[axis] = origin[axis] * voxel;
    }
    work->origin = (vxr_voxel){origin[0], origin[1], origin[2]};
    return VXR_OK;
}

static vxr_status sum_shares(vxr_whole_work *work, vxr_mesh_share *shares)
{
    size_t vertices = 0, triangles = 0;
    for (uint32_t i = 0; i <= work->count; i++) {
        const vxr_mesh_share own = shares[i];
        shares[i] = (vxr_mesh_share){(uint32_t)vertices, (uint32_t)triangles};
        vertices += own.vertices;
        triangles += own.triangles;
    }
    if (VXR_MAX(vertices, triangles) > INT32_MAX)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "the mesh would have %zu vertices and %zu triangles, and the limit is %d "
                        "of each; use larger voxels",
                        vertices, triangles, INT32_MAX);
    work->out.vertex_count = vertices;
    work->out.triangle_count = triangles;
    return VXR_OK;
}

static void *upload_to_scratch(vxr_job *job, const void *source, size_t count, size_t size)
{
    void *target = vxr_job_scratch(job, count, size);
    vxr_job_copy(job, source, target, count * size);
    return target;
}

static vxr_status count_into(vxr_job *job, vxr_whole_work *work, const vxr_mesh_source *sources,
                             vxr_mesh_share *shares)
{
    const size_t count = work->count;
    work->rule.cases =
        upload_to_scratch(job, vxr_cube_cases(), VXR_CUBE_CASES, sizeof(vxr_cube_case));
    work->sources = upload_to_scratch(job, sources, count, sizeof *sources);
    work->surveyed = vxr_job_scratch(job, count, sizeof *work->surveyed);
    work->shares = vxr_job_scratch(job, count + 1, sizeof *shares);
    VXR_TRY(job->status);
    vxr_mesh_whole_pass(job, work, VXR_PASS_COUNT);
    VXR_TRY(vxr_job_download(job, work->shares, shares, count * sizeof *shares));
    VXR_TRY(choose_origin(work, sources, shares));
    VXR_TRY(sum_shares(work, shares));
    return vxr_job_copy(job, shares, work->shares, (count + 1) * sizeof *shares);
}

/* After this, work->out lacks only its arrays. */
static vxr_status count(vxr_job *job, vxr_whole_work *work, const vxr_mesh_sources *sources)
{
    work->count = (uint32_t)sources->count;
    work->rule.voxel = work->out.voxel = sources->voxel;
    if (!sources->count)
        return VXR_OK;
    vxr_mesh_share *shares = vxr_alloc(sources->count + 1, sizeof *shares, "a mesh's counts");
    const vxr_status status =
        shares ? count_into(job, work, sources->list, shares) : VXR_ERROR_MEMORY;
    vxr_free(shares);
    return status;
}

/* To the host */

static vxr_status fill_on_host(vxr_job *job, vxr_whole_work *work, vxr_mesh **mesh)
{
    VXR_TRY(vxr_mesh_create(mesh, &work->out));
    const size_t bytes = vxr_mesh_bytes(*mesh);
    const bool is_copied = bytes && VXR_ON_GPU(job);
    void *memory = is_copied ? vxr_job_scratch(job, bytes, 1) : (*mesh)->positions;
    VXR_TRY(job->status);
    vxr_mesh_lay_out(&work->out, memory);
    vxr_mesh_whole_pass(job, work, VXR_PASS_FILL);
    return is_copied ? vxr_job_download(job, memory, (*mesh)->positions, bytes) : VXR_OK;
}

/* Takes the outcome of the job that made *made, and hands that on or destroys it. */
static vxr_status finish(vxr_status status, const vxr_mesh_options *options, vxr_mesh **made,
                         vxr_mesh **mesh)
{
    if (status == VXR_OK)
        status = vxr_mesh_drop_islands(*made, options->min_island);
    if (status != VXR_OK)
        vxr_mesh_destroy(made);
    *mesh = *made;
    return status;
}

static vxr_status count_map(vxr_job *job, vxr_whole_work *work, vxr_map *map)
{
    vxr_mesh_sources sources = {0};
    vxr_status status = job->status ? job->status : vxr_map_sources(job, map, &sources);
    if (status == VXR_OK)
        status = count(job, work, &sources);
    vxr_free(sources.list);
    return status;
}

vxr_status vxr_map_mesh(vxr_stream *stream, vxr_map *map, vxr_mesh **mesh,
                        const vxr_mesh_options *options)
{
    VXR_REQUIRE_EMPTY(mesh);
    vxr_mesh_options local;
    vxr_whole_work work = {0};
    VXR_TRY(vxr_blame(__func__, vxr_mesh_read_options(&local, options, &work.rule.min_weight)));
    vxr_mesh *made = NULL;
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    const vxr_status status = count_map(&job, &work, map);
    return finish(vxr_map_end(&job, map, status ? status : fill_on_host(&job, &work, &made)),
                  &local, &made, mesh);
}

static vxr_status mesh_snapshot(vxr_job *job, vxr_whole_work *work, const vxr_snapshot *snapshot,
                                vxr_mesh **mesh)
{
    vxr_mesh_sources sources = {0};
    vxr_status status = job->status ? job->status : vxr_snapshot_sources(snapshot, &sources);
    if (status == VXR_OK)
        status = count(job, work, &sources);
    vxr_free(sources.list);
    return status ? status : fill_on_host(job, work, mesh);
}

vxr_status vxr_snapshot_mesh(const vxr_snapshot *snapshot, vxr_mesh **mesh,
                             const vxr_mesh_options *options)
{
    VXR_REQUIRE(snapshot);
    VXR_REQUIRE_EMPTY(mesh);
    vxr_mesh_options local;
    vxr_whole_work work = {0};
    VXR_TRY(vxr_blame(__func__, vxr_mesh_read_options(&local, options, &work.rule.min_weight)));
    vxr_device *cpu = NULL;
    VXR_TRY(vxr_device_create(&cpu, "cpu", NULL));
    vxr_mesh *made = NULL;
    vxr_job job;
    vxr_job_begin(&job, __func__, vxr_device_stream(cpu));
    const vxr_status status = vxr_job_end(&job, mesh_snapshot(&job, &work, snapshot, &made));
    const vxr_status closed = vxr_device_destroy(&cpu);
    return finish(status ? status : closed, &local, &made, mesh);
}

/* To buffers */

static vxr_status create_buffers(vxr_device *device, const vxr_mesh *shape, vxr_mesh_buffers *mesh)
{
    for (int axis = 0; axis < 3; axis++)
        mesh->origin[axis] = shape->origin[axis];
    mesh->vertex_count = shape->vertex_count;
    mesh->triangle_count = shape->triangle_count;
    VXR_TRY(vxr_buffer_create(&mesh->positions, device, float[3], mesh->vertex_count, NULL));
    VXR_TRY(vxr_buffer_create(&mesh->normals, device, float[3], mesh->vertex_count, NULL));
    VXR_TRY(vxr_buffer_create(&mesh->colours, device, uint8_t[4], mesh->vertex_count, NULL));
    return vxr_buffer_create(&mesh->triangles, device, uint32_t[3], mesh->triangle_count, NULL);
}

static vxr_status fill_buffers(vxr_job *job, vxr_whole_work *work, vxr_mesh_buffers *mesh)
{
    VXR_TRY(create_buffers(job->device, &work->out, mesh));
    work->out.positions = vxr_job_buffer(job, "positions", mesh->positions, VXR_WRITE).data;
    work->out.normals = vxr_job_buffer(job, "normals", mesh->normals, VXR_WRITE).data;
    work->out.colours = vxr_job_buffer(job, "colours", mesh->colours, VXR_WRITE).data;
    work->out.triangles = vxr_job_buffer(job, "triangles", mesh->triangles, VXR_WRITE).data;
    VXR_TRY(job->status);
    vxr_mesh_whole_pass(job, work, VXR_PASS_FILL);
    return VXR_OK;
}

static vxr_status upload_buffers(vxr_stream *stream, vxr_device *device, const vxr_mesh *host,
                                 vxr_mesh_buffers *mesh)
{
    VXR_TRY(create_buffers(device, host, mesh));
    const size_t vertices = host->vertex_count, triangles = host->triangle_count;
    VXR_TRY(vxr_buffer_upload(stream, host->positions, vertices * sizeof *host->positions,
                              mesh->positions));
    VXR_TRY(
        vxr_buffer_upload(stream, host->normals, vertices * sizeof *host->normals, mesh->normals));
    VXR_TRY(
        vxr_buffer_upload(stream, host->colours, vertices * sizeof *host->colours, mesh->colours));
    return vxr_buffer_upload(stream, host->triangles, triangles * sizeof *host->triangles,
                             mesh->triangles);
}

static vxr_status make_buffers(const char *operation, vxr_stream *stream, vxr_map *map,
                               vxr_mesh_buffers *mesh, const vxr_mesh_options *options)
{
    vxr_mesh_options local;
    vxr_whole_work work = {0};
    VXR_TRY(vxr_blame(operation, vxr_mesh_read_options(&local, options, &work.rule.min_weight)));
    if (local.min_island > 0) {
        vxr_mesh *host = NULL;
        vxr_status status = vxr_map_mesh(stream, map, &host, options);
        if (host)
            status = upload_buffers(stream, map->device, host, mesh);
        vxr_mesh_destroy(&host);
        return status;
    }
    vxr_job job;
    vxr_map_begin(&job, operation, stream, map, VXR_READ);
    const vxr_status status = count_map(&job, &work, map);
    return vxr_map_end(&job, map, status ? status : fill_buffers(&job, &work, mesh));
}

vxr_status vxr_map_mesh_buffers(vxr_stream *stream, vxr_map *map, vxr_mesh_buffers *mesh,
                                const vxr_mesh_options *options)
{
    VXR_REQUIRE(mesh);
    vxr_mesh_buffers made;
    VXR_TRY(VXR_READ_OPTIONS(&made, mesh));
    if (made.positions.id || made.normals.id || made.colours.id || made.triangles.id)
        return vxr_fail(VXR_ERROR_LEAK,
                        "%s: the mesh still has buffers, which would be lost; release them first",
                        __func__);
    vxr_status status = make_buffers(__func__, stream, map, &made, options);
    if (status == VXR_OK)
        status = VXR_WRITE_RESULT(mesh, &made);
    if (status != VXR_OK) {
        (void)vxr_buffer_release(&made.positions);
        (void)vxr_buffer_release(&made.normals);
        (void)vxr_buffer_release(&made.colours);
        (void)vxr_buffer_release(&made.triangles);
    }
    return status;
}
