/* A job is one public call's work on a stream. It resolves handles, orders the stream after
 * conflicting work, and holds the memory until the work is queued.
 *
 *     vxr_job job;
 *     vxr_job_begin(&job, __func__, stream);
 *     const vxr_pixels in = vxr_job_image(&job, "source", source, VXR_READ);
 *     const vxr_pixels out = vxr_job_image(&job, "target", target, VXR_WRITE);
 *     return vxr_job_end(&job, job.status ? job.status : invert(&job, &in, &out));
 *
 * The first failure sticks in job.status, and later calls then do nothing and return zeros.
 * From begin to end the device's CUDA context is current. Jobs may nest. */
#ifndef VXR_CORE_JOB_H
#define VXR_CORE_JOB_H

#include <voxrig/kernel.h>

#include "base/common.h"

VXR_BEGIN_C

/* Memory that a job reads or writes. */
typedef struct vxr_claim {
    struct vxr_storage *storage;
    size_t begin, end; /* bytes of the storage */
    vxr_access access;
    int use; /* its place among the storage's uses, or -1 */
} vxr_claim;

/* Whether there is a CUDA context to restore, and any error already pending on entry. */
typedef struct vxr_visit {
    bool switched_context;
    int earlier_error;
} vxr_visit;

typedef struct vxr_job {
    vxr_status status;
    const char *operation;
    vxr_stream *stream;
    vxr_device *device;
    const vxr_device_info *info;
    struct CUstream_st *native; /* launch kernels on this */

    /* Private. */
    vxr_visit visit;
    bool entered, lends_views, has_kernels;
    size_t claim_count, claim_capacity;
    vxr_claim *claims, first_claims[12];
} vxr_job;

/* Constant in a build without CUDA, so the calls that it guards are never linked. */
#define VXR_ON_GPU(job) (VXR_HAVE_CUDA && (job)->info->kind == VXR_DEVICE_CUDA)

/* A buffer's elements, as kernels see them. */
typedef struct vxr_span {
    void *data;
    size_t count, element_size;
} vxr_span;

void vxr_job_begin(vxr_job *job, const char *operation, vxr_stream *stream);

/* Takes the outcome of the work, collects launch errors, records the uses and frees the scratch.
 * A failure's message gets the operation's name in front. Always call it. */
vxr_status vxr_job_end(vxr_job *job, vxr_status status);

/* Memory that kernels can reach. `role` is the argument's name, for messages. */
vxr_span vxr_job_buffer(vxr_job *job, const char *role, vxr_buffer buffer, vxr_access access);
vxr_pixels vxr_job_image(vxr_job *job, const char *role, vxr_image image, vxr_access access);

/* For a region: all of the image that it was cut from, and its place there. */
vxr_pixels vxr_job_whole_image(vxr_job *job, const char *role, vxr_image image, vxr_access access,
                               vxr_rect *place);

/* `table` gets the members' table in device memory; the result is the same table on the host. */
const vxr_image_view *vxr_job_array(vxr_job *job, const char *role, const vxr_image_array *array,
                                    vxr_access access, vxr_array_view *table);

/* Device memory for this job's kernels, 256-byte aligned, from the pool. */
void *vxr_job_scratch(vxr_job *job, size_t count, size_t element_size);

/* Raw transfers in stream order. Ordinary host memory is read before vxr_job_copy returns;
 * vxr_job_download blocks until the host has the bytes. All return job.status. */
vxr_status vxr_job_copy(vxr_job *job, const void *source, void *target, size_t bytes);
vxr_status vxr_job_copy_pixels(vxr_job *job, const vxr_pixels *source, const vxr_pixels *target);
vxr_status vxr_job_fill(vxr_job *job, void *target, uint8_t byte, size_t bytes);
vxr_status vxr_job_download(vxr_job *job, const void *source, void *target, size_t bytes);

/* Whether work may be unfinished when its call returns: on a GPU, and on the tests' late devices.
 * Ask this, not VXR_ON_GPU, where the choice is about waiting and not about which kernel runs. */
bool vxr_device_queues_work(const vxr_device *device);

/* How a CPU kernel tells the host of its progress, where a GPU's would write to pinned memory:
 * *word gets `value`, atomically, once the work queued so far is done. */
void vxr_job_report(const vxr_job *job, uint64_t *word, uint64_t value);

/* Blocks until what the job has queued so far is done. */
vxr_status vxr_job_wait(vxr_job *job);

/* Runs task(data, index, worker) for each index below `count` on the device's threads, and returns
 * when all are done. Indices start in rising order. `worker` is below job->info->threads and no two
 * running tasks share it. While another call has the threads, the caller runs every task itself. */
typedef void vxr_task(void *data, int index, int worker);
void vxr_job_parallel(const vxr_job *job, int count, vxr_task *task, void *data);

VXR_END_C

#endif
