#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "io/formats/files/files.h"
#include "io/formats/frames/feed.h"
#include "io/formats/frames/supplier.h"
#include "io/formats/frames/y4m.h"
#include "io/formats/image/codec.h"

enum {
    SIGNATURE_BYTES = sizeof VXR_Y4M_SIGNATURE - 1,
    MARK_BYTES = sizeof VXR_Y4M_FRAME, /* with the letter after it */
};

struct vxr_frame_reader {
    vxr_frames_info info;
    vxr_listener listener;
    bool reconnects;
    char *path;
    vxr_feed feed;
    vxr_paths images; /* a folder's */
    vxr_bytes image;  /* a single one's file */
    char tags[VXR_Y4M_MAX_LINE];
    vxr_short_text colour;
    vxr_frame_supplier *supply; /* or NULL */
    void *supplier;

    pthread_mutex_t lock; /* guards these two, and the place in the feed */
    uint64_t next;
    bool ended;
};

/* Opening */

static vxr_status describe_image(vxr_frame_reader *self, const char *name, const vxr_bytes *file)
{
    vxr_decoding first = {file->data, file->size};
    const vxr_status status = vxr_image_decode(name, &first);
    vxr_pixels *shape = self->info.shape.planes;
    *shape = first.pixels;
    shape->data = NULL;
    vxr_pixels_destroy(&first.pixels);
    VXR_TRY(status);
    if (first.has_more)
        vxr_warn(self->listener,
                 "%s holds several images, and only the first is read; give frames as a folder, "
                 "Y4M or raw",
                 name);
    self->info.shape.plane_count = 1;
    self->info.bits = 8 * (int)vxr_sample_size(shape->format);
    self->info.extension = vxr_image_extension(file->data, file->size);
    return VXR_OK;
}

static bool is_image_file(const char *path)
{
    return vxr_image_file_named(path) && !vxr_is_folder(path);
}

static vxr_status open_folder(vxr_frame_reader *self)
{
    VXR_TRY(vxr_folder_list(self->path, is_image_file, &self->images));
    if (self->images.count == 0)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the folder %s holds no .png, .jpg, .tif, .pgm, .ppm, .pfm or .npy file",
                        self->path);
    self->info.kind = VXR_FRAMES_FOLDER;
    self->info.count = self->images.count;
    vxr_bytes file;
    VXR_TRY(vxr_file_read(self->images.items[0], VXR_LARGEST_IMAGE_FILE, "an image file", &file));
    const vxr_status status = describe_image(self, self->images.items[0], &file);
    vxr_free(file.data);
    return status;
}

static vxr_status open_image(vxr_frame_reader *self, const char *start, size_t size)
{
    self->info.kind = VXR_FRAMES_IMAGE;
    self->info.count = 1;
    self->image = (vxr_bytes){vxr_alloc(size, 1, "an image file"), size};
    if (!self->image.data)
        return VXR_ERROR_MEMORY;
    memcpy(self->image.data, start, size);
    VXR_TRY(vxr_file_read_rest(self->feed.file, self->feed.name, VXR_LARGEST_IMAGE_FILE,
                               "an image file", &self->image));
    return describe_image(self, self->feed.name, &self->image);
}

static vxr_status cut_short(const vxr_frame_reader *self, size_t got)
{
    return vxr_fail(
        VXR_ERROR_FORMAT, "%s is cut short: frame %" PRIu64 " has %zu of its %zu bytes%s",
        self->feed.name, self->next, got, vxr_frame_bytes(&self->info.shape),
        self->info.kind == VXR_FRAMES_RAW ? "; or else the size or layout is wrong" : "");
}

/* Counts a file's frames, and refuses one too small for a single frame before that is allocated. */
static vxr_status count_frames(vxr_frame_reader *self, size_t header_bytes, size_t mark_bytes)
{
    if (!self->feed.regular || self->feed.left <= header_bytes)
        return VXR_OK;
    const uint64_t bytes = self->feed.left - header_bytes;
    self->info.count = bytes / (mark_bytes + vxr_frame_bytes(&self->info.shape));
    return self->info.count ? VXR_OK : cut_short(self, bytes - VXR_MIN(bytes, mark_bytes));
}

/* The rest of a line, without its end. *whole is false if the feed ends first. */
static vxr_status read_line(vxr_feed *feed, char line[VXR_Y4M_MAX_LINE], size_t *length,
                            bool *whole)
{
    for (*length = 0; *length < VXR_Y4M_MAX_LINE; ++*length) {
        size_t got = 0;
        VXR_TRY(vxr_feed_read(feed, line + *length, 1, &got));
        *whole = got == 1;
        if (!*whole || line[*length] == '\n') {
            line[*length] = 0;
            return VXR_OK;
        }
    }
    return vxr_fail(VXR_ERROR_LIMIT, "%s: a line of tags is over the limit of %d bytes", feed->name,
                    VXR_Y4M_MAX_LINE);
}

static vxr_status open_y4m(vxr_frame_reader *self)
{
    self->info.kind = VXR_FRAMES_Y4M;
    size_t length = 0;
    bool whole = false;
    VXR_TRY(read_line(&self->feed, self->tags, &length, &whole));
    if (!whole)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is cut short in its header", self->feed.name);
    const vxr_status status = vxr_y4m_parse_header(self->tags, &self->colour, &self->info);
    if (status != VXR_OK)
        return vxr_fail(status, "%s (Y4M): %s", self->feed.name, vxr_message());
    return count_frames(self, SIGNATURE_BYTES + length + 1, MARK_BYTES);
}

static vxr_status open_raw(vxr_frame_reader *self, const vxr_frame_reader_options *options)
{
    if (options->width < 1 || options->height < 1 || !options->layout)
        return vxr_fail(VXR_ERROR_ARGUMENT, "raw frames need a size and a layout, not %dx%d and %s",
                        options->width, options->height,
                        options->layout ? options->layout : "none");
    if (vxr_is_folder(self->path) || vxr_image_file_named(self->path) ||
        vxr_path_has_extension(self->path, ".y4m"))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s is not raw frames and tells its own size and layout; leave those out",
                        self->path);
    self->info.kind = VXR_FRAMES_RAW;
    VXR_TRY(vxr_raw_layout(options->layout, options->width, options->height, &self->info));
    VXR_TRY(vxr_feed_open(&self->feed, self->path));
    self->reconnects = options->reconnect && self->feed.is_fifo;
    return count_frames(self, 0, 0);
}

static vxr_status open_any(vxr_frame_reader *self, const vxr_frame_reader_options *options)
{
    if (options->width || options->height || options->layout)
        return open_raw(self, options);
    if (strcmp(self->path, "-") != 0 && vxr_is_folder(self->path))
        return open_folder(self);

    char start[SIGNATURE_BYTES];
    size_t size = 0;
    VXR_TRY(vxr_feed_open(&self->feed, self->path));
    VXR_TRY(vxr_feed_read(&self->feed, start, sizeof start, &size));
    if (size == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is empty", self->feed.name);
    if (memcmp(start, VXR_Y4M_SIGNATURE, size) == 0)
        return open_y4m(self);
    if (vxr_image_file_kind(start, size) || vxr_image_file_named(self->path))
        return open_image(self, start, size);
    return vxr_fail(VXR_ERROR_FORMAT,
                    "%s is not an image or Y4M. Raw frames need their size and layout; other video "
                    "can be piped from `ffmpeg -i VIDEO -f yuv4mpegpipe -`",
                    self->feed.name);
}

vxr_status vxr_frame_reader_open(vxr_frame_reader **reader, const char *path,
                                 const vxr_frame_reader_options *options)
{
    VXR_REQUIRE_EMPTY(reader);
    VXR_REQUIRE(path);
    vxr_frame_reader_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    vxr_frame_reader *self = vxr_alloc(1, sizeof *self, "a frame reader");
    if (!self)
        return VXR_ERROR_MEMORY;
    pthread_mutex_init(&self->lock, NULL);
    self->info.struct_size = sizeof self->info;
    self->listener = chosen.listener;
    self->path = vxr_strdup(path);
    const vxr_status status = self->path ? open_any(self, &chosen) : VXR_ERROR_MEMORY;
    if (status != VXR_OK)
        vxr_frame_reader_close(&self);
    *reader = self;
    return status;
}

vxr_status vxr_frame_reader_create(vxr_frame_reader **reader, const vxr_frames_info *info,
                                   vxr_frame_supplier *supply, void *data)
{
    vxr_frame_reader *self = *reader = vxr_alloc(1, sizeof *self, "a frame reader");
    if (!self) {
        vxr_free(data);
        return VXR_ERROR_MEMORY;
    }
    pthread_mutex_init(&self->lock, NULL);
    self->info = *info;
    self->supply = supply;
    self->supplier = data;
    return VXR_OK;
}

void vxr_frame_reader_close(vxr_frame_reader **reader)
{
    if (!reader || !*reader)
        return;
    vxr_frame_reader *self = *reader;
    vxr_feed_close(&self->feed);
    vxr_paths_destroy(&self->images);
    vxr_free(self->image.data);
    vxr_free(self->path);
    vxr_free(self->supplier);
    pthread_mutex_destroy(&self->lock);
    vxr_free(self);
    *reader = NULL;
}

const vxr_frames_info *vxr_frame_reader_describe(const vxr_frame_reader *reader)
{
    return reader ? &reader->info : NULL;
}

void vxr_frame_reader_stop(vxr_frame_reader *reader)
{
    if (reader)
        vxr_feed_stop(&reader->feed);
}

/* Reading */

/* *found is false where the stream ends between frames. */
static vxr_status read_mark(vxr_frame_reader *self, bool *found)
{
    char mark[MARK_BYTES], tags[VXR_Y4M_MAX_LINE];
    size_t size = 0;
    VXR_TRY(vxr_feed_read(&self->feed, mark, sizeof mark, &size));
    *found = size > 0;
    if (memcmp(mark, VXR_Y4M_FRAME "\n", size) == 0)
        return VXR_OK;
    bool whole = false;
    if (memcmp(mark, VXR_Y4M_FRAME " ", size) == 0)
        return read_line(&self->feed, tags, &size, &whole);
    const vxr_pixels *luma = self->info.shape.planes;
    return vxr_fail(VXR_ERROR_FORMAT, "%s: frame %" PRIu64 " does not start with FRAME; %s %dx%d",
                    self->feed.name, self->next,
                    memcmp(mark, VXR_Y4M_SIGNATURE, size) == 0
                        ? "another stream starts there, after frames of"
                        : "the stream is damaged, or the frame before was not",
                    luma->width, luma->height);
}

static vxr_status allocate_planes(vxr_frame *frame, const vxr_frame *shape)
{
    for (; frame->plane_count < shape->plane_count; frame->plane_count++) {
        const vxr_pixels *plane = &shape->planes[frame->plane_count];
        VXR_TRY(vxr_pixels_create(&frame->planes[frame->plane_count], plane->width, plane->height,
                                  plane->format));
    }
    return VXR_OK;
}

static vxr_status read_pixels(vxr_frame_reader *self, const vxr_frame *frame, size_t *bytes)
{
    for (;;) {
        size_t wanted = *bytes = 0;
        for (int i = 0; i < frame->plane_count && *bytes == wanted; i++) {
            wanted += vxr_row_bytes(&frame->planes[i]) * (size_t)frame->planes[i].height;
            VXR_TRY(vxr_feed_read_pixels(&self->feed, &frame->planes[i], bytes));
        }
        if (*bytes == wanted || !self->reconnects || self->feed.stopped)
            return VXR_OK;
        VXR_TRY(vxr_feed_reopen(&self->feed));
        vxr_warn(self->listener, "%s has lost its writer%s; waiting for another", self->feed.name,
                 *bytes ? " in the middle of a frame, which is dropped" : "");
    }
}

static vxr_status read_planes(vxr_frame_reader *self, vxr_frame *frame, bool *got)
{
    bool started = false;
    VXR_TRY(allocate_planes(frame, &self->info.shape));
    if (self->supply)
        return self->supply(self->supplier, frame, got);
    if (self->info.kind == VXR_FRAMES_Y4M) {
        VXR_TRY(read_mark(self, &started));
        if (!started)
            return VXR_OK;
    }
    size_t bytes = 0;
    VXR_TRY(read_pixels(self, frame, &bytes));
    *got = bytes == vxr_frame_bytes(frame);
    const bool at_end = !started && bytes == 0;
    return *got || at_end || self->feed.stopped ? VXR_OK : cut_short(self, bytes);
}

static vxr_status read_image(const vxr_frame_reader *self, vxr_frame *frame)
{
    const bool own = frame->plane_count == 0;
    frame->plane_count = 1;
    if (self->info.kind == VXR_FRAMES_FOLDER) {
        frame->path = self->images.items[frame->index];
        return own ? vxr_image_file_read(frame->path, frame->planes)
                   : vxr_image_file_read_into(frame->path, frame->planes);
    }
    const vxr_bytes *file = &self->image;
    frame->path = self->feed.regular && !self->feed.is_stdin ? self->path : NULL;
    return own ? vxr_image_file_decode(self->feed.name, file->data, file->size, frame->planes)
               : vxr_image_file_decode_into(self->feed.name, file->data, file->size, frame->planes);
}

static vxr_status read_next(vxr_frame_reader *self, vxr_frame *frame, bool *got)
{
    const bool is_stream =
        self->supply || self->info.kind == VXR_FRAMES_Y4M || self->info.kind == VXR_FRAMES_RAW;
    vxr_status status = VXR_OK;
    pthread_mutex_lock(&self->lock);
    frame->index = self->next;
    frame->path = NULL;
    if (!self->ended && !self->feed.stopped) {
        if (is_stream)
            status = read_planes(self, frame, got);
        else
            *got = self->next < self->info.count;
    }
    self->ended = !*got;
    self->next += *got;
    pthread_mutex_unlock(&self->lock);
    return is_stream || !*got ? status : read_image(self, frame);
}

vxr_status vxr_frame_reader_read(vxr_frame_reader *reader, vxr_frame *frame, bool *got)
{
    VXR_REQUIRE(reader);
    VXR_REQUIRE(frame);
    VXR_REQUIRE(got);
    *got = false;
    const bool own = frame->plane_count == 0;
    vxr_frame next = {0};
    if (!own)
        VXR_TRY(vxr_read_frame(&next, frame, &reader->info.shape));

    const vxr_status status = read_next(reader, &next, got);
    *got = *got && status == VXR_OK;
    frame->index = next.index;
    frame->path = next.path;
    if (own && *got)
        *frame = next;
    else if (own)
        vxr_frame_destroy(&next);
    return status;
}
