/* Frames from a reader, through a filter on the device, to writers. Several workers each carry one
 * frame, so that reading, uploading, downloading and writing overlap. */
#ifndef VOXRIG_IO_FRAME_FILTER_H
#define VOXRIG_IO_FRAME_FILTER_H

#include <voxrig/image.h>
#include <voxrig/io/frames.h>

VXR_BEGIN_API

/* The most frames that are under way at once. */
#define VXR_MAX_FRAME_WORKERS 16

/* Queues the work for one plane, from a worker's thread. No two calls overlap, and frames come in
 * order. `worker` is below VXR_MAX_FRAME_WORKERS, for results that must last until `written`. */
typedef vxr_status vxr_plane_filter(void *data, vxr_stream *stream, int worker, int plane,
                                    vxr_image source, vxr_image target);

typedef struct vxr_frame_filter {
    size_t struct_size;
    vxr_plane_filter *queue;
    /* May be NULL. Called when a frame has been written; these calls come in order too. */
    vxr_status (*written)(void *data, int worker, const vxr_frame *frame);
    void *data;
    /* The results' shape. NULL is each frame's own, and a folder's images may then differ. */
    const vxr_frame *output;
    int threads; /* that decode and encode images; default one a core */
    /* May be NULL. Called on the caller's thread, ten times a second or more, even while a pipe is
     * silent. `total` is 0 if unknown. To end early, call vxr_frame_reader_stop. */
    void (*progress)(void *data, uint64_t done, uint64_t total);
    void *progress_data;
} vxr_frame_filter;

/* Blocks until the frames end or one fails; those before it are still written. *frames, which may
 * be NULL, counts the written ones even then. The writers are left for the caller to finish. */
vxr_status vxr_frames_filter(vxr_device *device, vxr_frame_reader *reader,
                             vxr_frame_writer *const *writers, int writer_count,
                             const vxr_frame_filter *filter, uint64_t *frames);

VXR_END_API

#endif
