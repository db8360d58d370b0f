#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <voxrig/io/output.h>

#include "io/formats/files/files.h"
#include "io/formats/frames/y4m.h"
#include "io/formats/image/codec.h"

enum {
    INDEX_DIGITS = 6
};

/* "%04d" in a path. */
typedef struct index_field {
    int start, end, digits;
} index_field;

struct vxr_frame_writer {
    vxr_frames_kind kind; /* a FOLDER also for images by index */
    vxr_frame shape;
    vxr_listener listener;
    char path[PATH_MAX];
    char image_name[PATH_MAX]; /* its extension picks an IMAGE's format */
    _Atomic uint64_t written;

    /* One file or pipe */
    vxr_output *output;
    bool is_pipe, replaces, broken;

    /* A file for each frame */
    index_field field; /* all 0 in a plain folder */
    char folder[PATH_MAX];
    bool made_folder;
};

static bool has_raw_extension(const char *path)
{
    static const char *const extensions[] = {".raw", ".bin", ".yuv", ".gray", ".rgb", ".rgba"};
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++)
        if (vxr_path_has_extension(path, extensions[i]))
            return true;
    return false;
}

static index_field find_index_field(const char *path)
{
    for (const char *at = strchr(vxr_path_name(path), '%'); at; at = strchr(at + 1, '%')) {
        const size_t zeros = strspn(at + 1, "0"), digits = strspn(at + 1 + zeros, "123456789");
        const char *letter = at + 1 + zeros + digits;
        if (*letter == 'd' && digits <= 1)
            return (index_field){(int)(at - path), (int)(letter + 1 - path),
                                 digits ? letter[-1] - '0' : 1};
    }
    return (index_field){0};
}

/* `preferred` if its format keeps such pixels exactly, or else one that does. */
static const char *lossless_extension(const char *preferred, vxr_format format)
{
    if (preferred && !vxr_path_has_extension(preferred, ".jpg") &&
        !vxr_path_has_extension(preferred, ".jpeg") &&
        vxr_image_file_check(preferred, format) == VXR_OK)
        return preferred;
    return vxr_image_file_check(".png", format) == VXR_OK ? ".png" : ".tif";
}

static vxr_status choose_kind(vxr_frame_writer *self, const vxr_frames_info *info)
{
    const char *path = self->path;
    struct stat about;
    const bool is_stdout = strcmp(path, "-") == 0, exists = !is_stdout && stat(path, &about) == 0;
    const bool is_folder = exists && S_ISDIR(about.st_mode);
    self->replaces = exists && S_ISREG(about.st_mode);
    self->is_pipe = is_stdout || (exists && !is_folder && !self->replaces);
    memcpy(self->image_name, path, sizeof self->image_name);

    if (!is_folder && vxr_path_has_extension(path, ".y4m")) {
        self->kind = VXR_FRAMES_Y4M;
    } else if (!is_folder && has_raw_extension(path)) {
        self->kind = VXR_FRAMES_RAW;
    } else if (!is_folder && vxr_image_file_named(path)) {
        self->field = find_index_field(path);
        self->kind = self->field.end ? VXR_FRAMES_FOLDER : VXR_FRAMES_IMAGE;
        return vxr_image_file_check(path, self->shape.planes[0].format);
    } else if (self->is_pipe || (self->replaces && strncmp(path, "/dev/", 5) == 0)) {
        self->kind = info->kind == VXR_FRAMES_FOLDER ? VXR_FRAMES_IMAGE : info->kind;
        snprintf(self->image_name, sizeof self->image_name, "output%s",
                 lossless_extension(info->extension, self->shape.planes[0].format));
    } else if (is_folder || (!exists && !*vxr_path_extension(path))) {
        self->kind = VXR_FRAMES_FOLDER;
    } else {
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: frames go to .y4m, .raw, an image (.png, .jpg, .tif, .pgm, .ppm, "
                        ".pfm, .npy) or a folder, whose name may end with /",
                        path);
    }
    return VXR_OK;
}

/* With its parents. */
static vxr_status make_folder(vxr_frame_writer *self)
{
    char *folder = self->folder;
    const size_t length =
        self->field.end ? (size_t)(vxr_path_name(self->path) - self->path) : strlen(self->path);
    memcpy(folder, length ? self->path : ".", VXR_MAX(length, 1));
    self->made_folder = !vxr_is_folder(folder);
    for (size_t end = 1; self->made_folder && end <= length; end++) {
        if (end < length && folder[end] != '/')
            continue;
        const char next = folder[end];
        folder[end] = 0;
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return vxr_file_failure("make the folder", folder);
        folder[end] = next;
    }
    return access(folder, W_OK | X_OK) == 0 ? VXR_OK : vxr_file_failure("write in", folder);
}

static vxr_status too_many_frames(const vxr_frame_writer *self)
{
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "%s holds one image, but there are more frames; write a folder, .y4m, or "
                    "images by index, as in %%04d.png",
                    self->path);
}

static vxr_status open_output(vxr_frame_writer *self, const vxr_frames_info *info)
{
    VXR_TRY(choose_kind(self, info));
    if (self->kind == VXR_FRAMES_IMAGE && !self->is_pipe && info->count > 1)
        return too_many_frames(self);
    if ((self->kind == VXR_FRAMES_IMAGE || self->kind == VXR_FRAMES_FOLDER) &&
        info->shape.plane_count > 1)
        vxr_warn(self->listener, "%s gets only each frame's luma; .y4m keeps every plane",
                 self->path);
    if (self->kind == VXR_FRAMES_FOLDER)
        return make_folder(self);

    VXR_TRY(vxr_output_create(&self->output, self->path));
    const vxr_status status = self->kind == VXR_FRAMES_Y4M
                                  ? vxr_y4m_write_header(info, vxr_output_file(self->output))
                                  : VXR_OK;
    return status ? vxr_fail(status, "%s: %s", self->path, vxr_message()) : VXR_OK;
}

static vxr_status read_info(vxr_frames_info *info, const vxr_frames_info *given)
{
    VXR_TRY(VXR_READ_OPTIONS(info, given));
    if (info->shape.plane_count < 1 || info->shape.plane_count > VXR_MAX_PLANES)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the shape has %d planes; it must have 1 to %d",
                        info->shape.plane_count, VXR_MAX_PLANES);
    for (int i = 0; i < info->shape.plane_count; i++) {
        const vxr_pixels *plane = &info->shape.planes[i];
        VXR_TRY(vxr_check_shape(plane->width, plane->height, plane->format));
    }
    if (info->kind < VXR_FRAMES_IMAGE || info->kind > VXR_FRAMES_RAW)
        info->kind = VXR_FRAMES_RAW;
    if (info->bits == 0)
        info->bits = 8 * (int)vxr_sample_size(info->shape.planes[0].format);
    return VXR_OK;
}

vxr_status vxr_frame_writer_create(vxr_frame_writer **writer, const char *path,
                                   const vxr_frames_info *info,
                                   const vxr_frame_writer_options *options)
{
    VXR_REQUIRE_EMPTY(writer);
    VXR_REQUIRE(path);
    VXR_REQUIRE(info);
    vxr_frames_info frames;
    vxr_frame_writer_options chosen;
    VXR_TRY(read_info(&frames, info));
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    if (!*path || strlen(path) >= PATH_MAX)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the output's path is %s",
                        *path ? "too long" : "empty");

    vxr_frame_writer *self = vxr_alloc(1, sizeof *self, "a frame writer");
    if (!self)
        return VXR_ERROR_MEMORY;
    self->shape = frames.shape;
    self->listener = chosen.listener;
    snprintf(self->path, sizeof self->path, "%s", path);
    const vxr_status status = open_output(self, &frames);
    if (status != VXR_OK)
        return vxr_frame_writer_finish(&self, status);
    *writer = self;
    return VXR_OK;
}

bool vxr_frame_writer_separate(const vxr_frame_writer *writer)
{
    return writer && writer->kind == VXR_FRAMES_FOLDER;
}

/* How much of a source's name comes before `extension`. That is all of it if a neighbour already
 * has the name that would result, since the two would meet in the output. */
static int stem_length(const char *source, const char *extension)
{
    const char *name = vxr_path_name(source), *old = vxr_path_extension(source);
    char neighbour[PATH_MAX];
    snprintf(neighbour, sizeof neighbour, "%.*s%s", (int)(old - source), source, extension);
    return old != extension && vxr_is_file(neighbour) ? (int)strlen(name) : (int)(old - name);
}

static vxr_status write_own_file(const vxr_frame_writer *self, const vxr_frame *frame)
{
    const char *extension = lossless_extension(frame->path ? vxr_path_extension(frame->path) : NULL,
                                               frame->planes[0].format);
    const char *slash = *vxr_path_name(self->path) ? "/" : "";
    char path[2 * PATH_MAX];
    if (self->field.end)
        snprintf(path, sizeof path, "%.*s%0*" PRIu64 "%s", self->field.start, self->path,
                 self->field.digits, frame->index, self->path + self->field.end);
    else if (frame->path)
        snprintf(path, sizeof path, "%s%s%.*s%s", self->path, slash,
                 stem_length(frame->path, extension), vxr_path_name(frame->path), extension);
    else
        snprintf(path, sizeof path, "%s%s%0*" PRIu64 "%s", self->path, slash, INDEX_DIGITS,
                 frame->index, extension);
    return vxr_image_file_write(path, frame->planes);
}

static vxr_status write_plane(vxr_output *output, const vxr_pixels *plane)
{
    const size_t row_bytes = vxr_row_bytes(plane);
    if (plane->pitch == row_bytes)
        return vxr_output_write(output, plane->data, row_bytes * (size_t)plane->height);
    for (int y = 0; y < plane->height; y++)
        VXR_TRY(vxr_output_write(output, vxr_pixels_row(plane, y), row_bytes));
    return VXR_OK;
}

static vxr_status append(vxr_frame_writer *self, const vxr_frame *frame)
{
    FILE *file = vxr_output_file(self->output);
    if (self->kind == VXR_FRAMES_IMAGE) {
        if (self->written && !self->is_pipe)
            return too_many_frames(self);
        VXR_TRY(vxr_image_file_encode(self->image_name, frame->planes, file));
    } else {
        if (self->kind == VXR_FRAMES_Y4M)
            fputs(VXR_Y4M_FRAME "\n", file);
        for (int i = 0; i < frame->plane_count; i++)
            VXR_TRY(write_plane(self->output, &frame->planes[i]));
    }
    return self->is_pipe && fflush(file) != 0 ? vxr_file_failure("write", self->path) : VXR_OK;
}

vxr_status vxr_frame_writer_write(vxr_frame_writer *writer, const vxr_frame *frame)
{
    VXR_REQUIRE(writer);
    VXR_REQUIRE(frame);
    const bool separate = vxr_frame_writer_separate(writer);
    vxr_frame checked;
    vxr_status status = vxr_read_frame(&checked, frame, separate ? NULL : &writer->shape);
    if (status != VXR_OK)
        return vxr_fail(status, "%s: %s", frame->path ? frame->path : writer->path, vxr_message());
    if (writer->broken)
        return vxr_fail(VXR_ERROR_IO, "%s: an earlier frame could not be written", writer->path);

    status = separate ? write_own_file(writer, &checked) : append(writer, &checked);
    if (status == VXR_OK)
        writer->written++;
    else if (!separate)
        writer->broken = true;
    return status;
}

static vxr_status close_output(vxr_frame_writer *self, vxr_status status)
{
    const uint64_t written = self->written;
    if (status == VXR_OK && self->broken)
        status = vxr_fail(VXR_ERROR_IO, "%s: a frame could not be written", self->path);
    if (status == VXR_OK && self->kind == VXR_FRAMES_IMAGE && !written)
        status = vxr_fail(VXR_ERROR_ARGUMENT, "%s: there was no frame to write", self->path);
    const bool partial = status != VXR_OK && written && !self->broken && !self->is_pipe;

    if (self->output) {
        const vxr_status closed =
            vxr_output_finish(&self->output, partial && !self->replaces ? VXR_OK : status);
        if (!partial || (closed != VXR_OK && !self->replaces))
            return closed;
    } else if (!written && self->made_folder) {
        rmdir(self->folder);
    }
    if (partial && self->replaces)
        vxr_warn(self->listener,
                 "%s is left as it was; write to a new name to keep the frames before the failure",
                 self->path);
    else if (partial)
        vxr_warn(self->listener, "%s holds only the first %" PRIu64 " frame%s", self->path, written,
                 written == 1 ? "" : "s");
    return status;
}

vxr_status vxr_frame_writer_finish(vxr_frame_writer **writer, vxr_status status)
{
    if (!writer || !*writer)
        return status;
    status = close_output(*writer, status);
    vxr_free(*writer);
    *writer = NULL;
    return status;
}
