#include "io/formats/frames/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "io/formats/files/files.h"

enum {
    PIPE_BYTES = 1 << 20, /* the most that Linux grants by default */
    ROWS_A_READ = 128,
};

vxr_status vxr_feed_open(vxr_feed *feed, const char *path)
{
    feed->name = vxr_input_name(path);
    feed->is_stdin = strcmp(path, "-") == 0;
    feed->file = feed->is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (feed->file < 0)
        return vxr_file_failure("open", path);
    feed->open = true;
    feed->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    struct stat about;
    if (feed->alarm < 0 || fstat(feed->file, &about) != 0 ||
        (!feed->is_stdin && fcntl(feed->file, F_SETFL, 0) != 0))
        return vxr_file_failure("open", feed->name);
    if (feed->is_stdin && isatty(feed->file))
        return vxr_fail(VXR_ERROR_IO, "standard input is a terminal; pipe the frames into it");
    feed->regular = S_ISREG(about.st_mode);
    feed->is_fifo = S_ISFIFO(about.st_mode) && !feed->is_stdin;
    if (feed->regular)
        feed->left = (uint64_t)VXR_MAX(about.st_size - lseek(feed->file, 0, SEEK_CUR), 0);
    else
        (void)fcntl(feed->file, F_SETPIPE_SZ, PIPE_BYTES);
    return VXR_OK;
}

/* The old descriptor goes last, since a FIFO that nobody has open refuses writers and loses bytes.
 */
vxr_status vxr_feed_reopen(vxr_feed *feed)
{
    const int file = open(feed->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return vxr_file_failure("open", feed->name);
    close(feed->file);
    feed->file = file;
    return VXR_OK;
}

void vxr_feed_close(vxr_feed *feed)
{
    if (feed->open && !feed->is_stdin)
        close(feed->file);
    if (feed->open && feed->alarm >= 0)
        close(feed->alarm);
    feed->open = false;
}

void vxr_feed_stop(vxr_feed *feed)
{
    feed->stopped = true;
    if (feed->open)
        eventfd_write(feed->alarm, 1);
}

/* Like readv, but a stop is the end. A FIFO with no writer yet would seem to have ended, if it were
 * not polled first. */
static ssize_t read_some(vxr_feed *feed, const struct iovec *parts, int count)
{
    struct pollfd waits[] = {{feed->file, POLLIN}, {feed->alarm, POLLIN}};
    while (!feed->stopped) {
        const bool ready = feed->regular || poll(waits, VXR_COUNT_OF(waits), -1) > 0;
        if (feed->stopped)
            break;
        const ssize_t got = ready ? readv(feed->file, parts, count) : -1;
        if (got >= 0 || (errno != EINTR && errno != EAGAIN))
            return got;
    }
    return 0;
}

static vxr_status read_rows(vxr_feed *feed, char *data, size_t row_bytes, size_t pitch, size_t rows,
                            size_t *got)
{
    for (size_t done = 0; done < rows * row_bytes;) {
        struct iovec parts[ROWS_A_READ];
        int count = 0;
        for (size_t y = done / row_bytes, x = done % row_bytes; y < rows && count < ROWS_A_READ;
             y++, x = 0)
            parts[count++] = (struct iovec){data + y * pitch + x, row_bytes - x};
        const ssize_t more = read_some(feed, parts, count);
        if (more <= 0)
            return more < 0 ? vxr_file_failure("read", feed->name) : VXR_OK;
        done += (size_t)more;
        *got += (size_t)more;
    }
    return VXR_OK;
}

vxr_status vxr_feed_read(vxr_feed *feed, void *data, size_t bytes, size_t *got)
{
    return read_rows(feed, data, bytes, bytes, 1, got);
}

vxr_status vxr_feed_read_pixels(vxr_feed *feed, const vxr_pixels *pixels, size_t *got)
{
    const size_t row_bytes = vxr_row_bytes(pixels);
    if (pixels->pitch == row_bytes)
        return vxr_feed_read(feed, pixels->data, row_bytes * (size_t)pixels->height, got);
    return read_rows(feed, pixels->data, row_bytes, pixels->pitch, (size_t)pixels->height, got);
}
