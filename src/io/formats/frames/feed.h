/* Bytes from a file or a pipe, unbuffered, so that they go straight to where they are wanted. */
#ifndef VXR_IO_FRAMES_FEED_H
#define VXR_IO_FRAMES_FEED_H

#include <stdatomic.h>

#include "base/common.h"

typedef struct vxr_feed {
    const char *name; /* for messages */
    int file;
    int alarm; /* an eventfd that ends a wait for a pipe */
    bool open, is_stdin, regular, is_fifo;
    uint64_t left; /* in a regular file, when it was opened */
    atomic_bool stopped;
} vxr_feed;

/* `feed` starts as zeros, and keeps `path`. Never waits. Close it after a failure too. */
vxr_status vxr_feed_open(vxr_feed *feed, const char *path);
void vxr_feed_close(vxr_feed *feed);

/* Both add the bytes that they read to *got, and read fewer only at the end or after a stop. */
vxr_status vxr_feed_read(vxr_feed *feed, void *data, size_t bytes, size_t *got);
vxr_status vxr_feed_read_pixels(vxr_feed *feed, const vxr_pixels *pixels, size_t *got);

/* After the end of a FIFO: the next read waits for another writer. */
vxr_status vxr_feed_reopen(vxr_feed *feed);

/* Safe in a signal handler. */
void vxr_feed_stop(vxr_feed *feed);

#endif
