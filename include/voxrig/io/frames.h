/* Frames one after another: an image, a folder of images, Y4M video, or raw frames, in a file or a
 * pipe; see docs/images.md. Memory does not grow with a stream's length. These calls block. */
#ifndef VOXRIG_IO_FRAMES_H
#define VOXRIG_IO_FRAMES_H

#include <voxrig/pixels.h>

VXR_BEGIN_API

#define VXR_MAX_PLANES 4

/* An image is one plane. Video has Y, and then any of Cb, Cr and alpha. Where a frame only gives a
 * shape, its planes have no data. */
typedef struct vxr_frame {
    int plane_count;
    vxr_pixels planes[VXR_MAX_PLANES];
    uint64_t index;   /* from 0 */
    const char *path; /* an image's file, else NULL; belongs to the reader */
} vxr_frame;

/* Frees planes that vxr_frame_reader_read allocated. */
void vxr_frame_destroy(vxr_frame *frame);

typedef enum vxr_frames_kind {
    VXR_FRAMES_IMAGE = 1,
    VXR_FRAMES_FOLDER,
    VXR_FRAMES_Y4M,
    VXR_FRAMES_RAW,
} vxr_frames_kind;

typedef struct vxr_frames_info {
    size_t struct_size;
    vxr_frames_kind kind;
    vxr_frame shape;       /* of the first frame */
    int bits;              /* that a sample uses: 10 for 10-bit video in u16 */
    uint64_t count;        /* 0 if unknown */
    const char *extension; /* of the first image's format, such as ".png"; else NULL */
    const char *tags;      /* a Y4M header after its size, " F25:1 Ip C420jpeg"; or NULL */
    const char *colour;    /* its colour space, "420jpeg"; else NULL. Writers do not read it */
} vxr_frames_info;

/* Reading */

typedef struct vxr_frame_reader vxr_frame_reader;

typedef struct vxr_frame_reader_options {
    size_t struct_size;

    /* Only for raw frames, which are packed and little-endian. `layout` is a vxr_format_name such
     * as "u16", or FFmpeg's name such as "gray16le", "rgb24" or "yuv420p". */
    int width, height;
    const char *layout;

    vxr_listener listener;

    /* Raw frames from a FIFO do not end when its writer goes, but wait for the next one. The
     * listener hears of that, and a frame that was cut short is dropped. */
    bool reconnect;
} vxr_frame_reader_options;

/* "-" is stdin. The kind is told from the contents, so this waits for a pipe's first bytes. For raw
 * frames it does not wait, even for a FIFO's writer. */
vxr_status vxr_frame_reader_open(vxr_frame_reader **reader, const char *path,
                                 const vxr_frame_reader_options *options);
void vxr_frame_reader_close(vxr_frame_reader **reader);

/* Belongs to the reader and never changes. */
const vxr_frames_info *vxr_frame_reader_describe(const vxr_frame_reader *reader);

/* Reads the next frame straight into frame->planes, such as a pinned image's pixels, and sets its
 * index and path. At the end *got is false. A frame of another shape, or one cut short, is an
 * error; the index is still set, and the planes may be partly filled.
 *
 * A frame that is {0} gets planes of its own instead, and a folder's images may then differ in
 * shape. Threads may call at once: each gets another frame, and images are decoded in parallel. */
vxr_status vxr_frame_reader_read(vxr_frame_reader *reader, vxr_frame *frame, bool *got);

/* Ends the frames now, and wakes a read that waits for a pipe. From any thread or a signal
 * handler; never blocks. */
void vxr_frame_reader_stop(vxr_frame_reader *reader);

/* Writing */

typedef struct vxr_frame_writer vxr_frame_writer;

typedef struct vxr_frame_writer_options {
    size_t struct_size;
    vxr_listener listener;
} vxr_frame_writer_options;

/* `info` describes the frames: a reader's, changed as needed. The path picks the kind:
 *
 *     clip.y4m                     Y4M
 *     clip.raw (.yuv, .gray, ...)  raw frames
 *     one.png                      a single image
 *     out/%04d.png                 images, by index
 *     out, out/                    a folder of images, named as their sources or by index
 *     -, a FIFO                    the kind that `info` has */
vxr_status vxr_frame_writer_create(vxr_frame_writer **writer, const char *path,
                                   const vxr_frames_info *info,
                                   const vxr_frame_writer_options *options);

/* Whether each frame gets a file of its own. Threads may then write at once and in any order, and
 * frames may differ in shape. Otherwise it is one thread at a time. */
bool vxr_frame_writer_separate(const vxr_frame_writer *writer);

/* A pipe gets each frame at once. */
vxr_status vxr_frame_writer_write(vxr_frame_writer *writer, const vxr_frame *frame);

/* Ends the output, empties *writer, and returns `status` or its own failure. After a failure
 * elsewhere the whole frames written so far are kept, unless they would replace an older file; the
 * listener hears which. */
vxr_status vxr_frame_writer_finish(vxr_frame_writer **writer, vxr_status status);

VXR_END_API

#endif
