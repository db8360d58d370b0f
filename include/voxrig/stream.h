/* A stream runs work in the order it was queued. Across streams, the library orders each use of a
 * buffer or image after the earlier calls that it conflicts with, so callers need no events.
 * On the CPU, work runs in the calling thread before the call returns. */
#ifndef VOXRIG_STREAM_H
#define VOXRIG_STREAM_H

#include <voxrig/device.h>

VXR_BEGIN_API

typedef struct vxr_stream vxr_stream;

/* What cudaStream_t points to, so that this header needs no CUDA. */
struct CUstream_st;

#define vxr_stream_create(stream, device) vxr_stream_create_at(VXR_HERE, stream, device)
vxr_status vxr_stream_create_at(const char *site, vxr_stream **stream, vxr_device *device);

/* Queues voxrig's work on the caller's cudaStream_t, which must belong to the device's primary
 * context and outlive the wrapper. NULL is the legacy default stream. */
#define vxr_stream_wrap(stream, device, native) vxr_stream_wrap_at(VXR_HERE, stream, device, native)
vxr_status vxr_stream_wrap_at(const char *site, vxr_stream **stream, vxr_device *device,
                              struct CUstream_st *native);

/* Waits for the stream's work first. */
void vxr_stream_destroy(vxr_stream **stream);
#define vxr_stream_destroy(...) vxr_stream_destroy_at(VXR_HERE, __VA_ARGS__)
void vxr_stream_destroy_at(const char *site, vxr_stream **stream);

/* A stream that the device owns, for programs that need just one. */
vxr_stream *vxr_device_stream(vxr_device *device);

vxr_device *vxr_stream_device(const vxr_stream *stream);

/* The cudaStream_t to launch your own kernels on; NULL on the CPU. */
struct CUstream_st *vxr_stream_native(const vxr_stream *stream);

/* Blocks until the work queued so far is done, and reports what went wrong in it. */
vxr_status vxr_stream_wait(vxr_stream *stream);

/* Runs `function` on the host when the stream reaches this point; later work waits for it. It must
 * not call voxrig or CUDA. */
vxr_status vxr_stream_call(vxr_stream *stream, void (*function)(void *data), void *data);

/* A point in a stream's work, to wait for later. A plain value, good while its device lives. */
typedef struct vxr_fence {
    vxr_stream *stream; /* NULL: nothing to wait for */
    uint64_t ticket;
} vxr_fence;

vxr_status vxr_stream_fence(vxr_stream *stream, vxr_fence *fence);
vxr_status vxr_fence_wait(vxr_fence fence); /* blocks */
bool vxr_fence_reached(vxr_fence fence);

/* Measures time on the device, between two points of a stream. One thread at a time. */
typedef struct vxr_timer vxr_timer;

vxr_status vxr_timer_create(vxr_timer **timer, vxr_device *device);
void vxr_timer_destroy(vxr_timer **timer);
vxr_status vxr_timer_start(vxr_stream *stream, vxr_timer *timer);
vxr_status vxr_timer_stop(vxr_stream *stream, vxr_timer *timer);
vxr_status vxr_timer_read(vxr_timer *timer, double *seconds); /* blocks until the stop */

VXR_END_API

#endif
