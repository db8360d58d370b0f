/* The layer's part in the grid's steps. */
#include "base/snapshot.h"
#include "layers/surface/edit.h"
#include "layers/surface/plan.h"

VXR_SURFACE_EDIT_PASSES(VXR_DEFINE_PASS)

enum {
    MOST_READINGS = 1 << 28, /* so that offsets and counts of entries fit 32 bits */
};

typedef struct state {
    vxr_surface_batch batch; /* the one that is being taken */
    vxr_buffer memory;       /* that its frames work in; the map's token orders its use */
    char *data;
} state;

static bool wanted(const vxr_map_options *options, const vxr_snapshot *saved)
{
    return options->surface || (saved && vxr_snapshot_find_layer(saved, VXR_SURFACE_LAYER));
}

static vxr_status start(vxr_job *job, vxr_layer *layer, const vxr_map_options *options,
                        const vxr_snapshot *saved)
{
    (void)options, (void)saved;
    layer->overreach = 2;
    if (VXR_ON_GPU(job))
        vxr_surface_kernels_load_cuda();
    return VXR_OK;
}

static void finish(vxr_layer *layer)
{
    vxr_buffer_release(&((state *)layer->state)->memory);
}

static vxr_status make_room(vxr_job *job, const vxr_layer *layer, size_t bytes)
{
    state *self = layer->state;
    size_t *size = &layer->grid->layers[layer->index].working_memory;
    if (bytes <= *size)
        return VXR_OK;
    bytes += bytes / 8; /* since scans vary in length */
    vxr_buffer larger = {0};
    VXR_TRY(vxr_buffer_create(&larger, job->device, char, bytes,
                              VXR_OPTIONS(vxr_memory_options, .name = "surface readings")));
    if (self->memory.id)
        vxr_job_buffer(job, "readings", self->memory, VXR_WRITE); /* so that its reuse waits */
    char *data = vxr_job_buffer(job, "readings", larger, VXR_WRITE).data;
    vxr_buffer_release(job->status ? &larger : &self->memory);
    VXR_TRY(job->status);
    self->memory = larger;
    self->data = data;
    *size = bytes;
    return VXR_OK;
}

static vxr_status prepare(vxr_job *job, const vxr_layer *layer, vxr_frame_batch *batch)
{
    state *self = layer->state;
    vxr_surface_frame *plans = self->batch.frames;
    size_t starts[VXR_MAX_BATCH + 1] = {VXR_ROUND_UP(sizeof self->batch.frames, 256)};
    for (int i = 0; i < batch->marks.count; i++) {
        const size_t readings = vxr_reading_count(&batch->frames[i].readings);
        if (readings > MOST_READINGS)
            return vxr_fail(VXR_ERROR_LIMIT,
                            "a frame has %zu readings, and the surface layer takes at most %d",
                            readings, MOST_READINGS);
        vxr_surface_plan(&plans[i], &batch->frames[i], layer->grid->voxel);
        starts[i + 1] = starts[i] + vxr_surface_lay_out(&plans[i], NULL);
    }
    VXR_TRY(make_room(job, layer, starts[batch->marks.count]));
    const bool copied = VXR_ON_GPU(job) && batch->marks.count > 1;
    self->batch.copies = copied ? (vxr_surface_frame *)self->data : NULL;
    for (int i = 0; i < batch->marks.count; i++) {
        vxr_surface_lay_out(&plans[i], self->data + starts[i]);
        VXR_TRY(vxr_surface_clear(job, &plans[i]));
    }
    return VXR_OK;
}

typedef struct cpu_work {
    const vxr_depth_kernels *kernels;
    const vxr_surface_reading *reading;
    const vxr_surface_batch *batch;
} cpu_work;

static void read_band(void *data, int band, int worker)
{
    (void)worker;
    const cpu_work *work = data;
    work->kernels->read(work->reading, band);
}

static void wish(const vxr_job *job, const vxr_layer *layer, const vxr_frame_batch *batch)
{
    const vxr_surface_batch *own = &((const state *)layer->state)->batch;
    for (int i = 0; i < batch->marks.count; i++) {
        const vxr_surface_reading reading = {own->frames[i], batch->marks, layer->index, i,
                                             own->copies ? &own->copies[i] : NULL};
        cpu_work work = {VXR_SIMD_PICK(job->info->isa, vxr_depth_kernels_cpu), &reading};
        if (!reading.frame.readings)
            vxr_read_scan(job, &reading);
        else if (VXR_ON_GPU(job))
            vxr_read_depth_cuda(job, &reading);
        else
            vxr_job_parallel(job, VXR_DIVIDE_UP(reading.frame.lens.height, VXR_BAND_ROWS),
                             read_band, &work);
    }
}

static void update_page(const vxr_updating *updating, const vxr_page_update *update,
                        const void *data)
{
    const cpu_work *work = data;
    if (update->fresh)
        memset(update->page, 0, sizeof(vxr_surface_voxels));
    for (unsigned frames = update->frames; frames; frames &= frames - 1) {
        const int index = __builtin_ctz(frames);
        const vxr_surface_frame *frame = &work->batch->frames[index];
        if ((frame->readings ? work->kernels->fuse : vxr_fuse_scan)(frame, update->place,
                                                                    update->page) ||
            update->fresh)
            vxr_page_changed(updating, update, index);
    }
}

static void update(const vxr_job *job, const vxr_layer *layer, const vxr_frame_batch *batch)
{
    const vxr_updating updating = vxr_updating_of(layer, batch);
    const cpu_work work = {VXR_SIMD_PICK(job->info->isa, vxr_depth_kernels_cpu),
                           .batch = &((const state *)layer->state)->batch};
    if (VXR_ON_GPU(job))
        vxr_fuse_cuda(job, &updating, work.batch);
    else
        vxr_update_pages(job, &updating, update_page, &work);
}

static void forget(const vxr_job *job, const vxr_layer *layer, const vxr_forget_work *work,
                   size_t count)
{
    (void)layer;
    vxr_forget_surface_each(job, work, count);
}

static void merge(const vxr_job *job, const vxr_layer *layer, const vxr_merge_work *work,
                  size_t count)
{
    (void)layer;
    vxr_merge_surface_each(job, work, count);
}

const vxr_layer_kind vxr_surface_layer = {
    .name = VXR_SURFACE_LAYER,
    .page_bytes = sizeof(vxr_surface_voxels),
    .state_bytes = sizeof(state),
    .wanted = wanted,
    .start = start,
    .finish = finish,
    .prepare = prepare,
    .wish = wish,
    .update = update,
    .forget = forget,
    .merge = merge,
};
