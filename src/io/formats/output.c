#include <voxrig/io/output.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"

struct vxr_output {
    FILE *file;
    int descriptor;
    int error; /* of the first write that failed */
    bool direct;
    char name[PATH_MAX];      /* as the caller gave it */
    char target[PATH_MAX];    /* with links followed */
    char temporary[PATH_MAX]; /* empty while the file has no name */
};

static vxr_status cannot_write(const char *name, int error)
{
    return vxr_fail(VXR_ERROR_IO, "cannot write %s: %s", strcmp(name, "-") ? name : "to stdout",
                    error == ENOENT ? "its folder does not exist" : strerror(error));
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static void name_temporary(vxr_output *output)
{
    static atomic_uint serial;
    snprintf(output->temporary, sizeof output->temporary, "%.*s.voxrig-%ld-%u.tmp",
             (int)folder_length(output->target), output->target, (long)getpid(), serial++);
}

static int open_folder(const vxr_output *output, int flags)
{
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", (int)folder_length(output->target), output->target);
    return open(folder, flags | O_CLOEXEC, 0666);
}

/* A file with no name leaves nothing behind when the process is killed. */
static int open_temporary(vxr_output *output)
{
    int descriptor = access("/proc/self/fd", X_OK) ? -1 : open_folder(output, O_TMPFILE | O_RDWR);
    while (descriptor < 0) {
        name_temporary(output);
        descriptor = open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != EEXIST) {
            output->temporary[0] = '\0';
            break;
        }
    }
    return descriptor;
}

/* Returns an errno. With `trying`, a pipe is not opened, since its reader would see an end. */
static int open_output(vxr_output *output, bool trying)
{
    struct stat old;
    const bool is_stdout = strcmp(output->name, "-") == 0;
    const bool exists = !is_stdout && stat(output->name, &old) == 0;
    if (exists && S_ISDIR(old.st_mode))
        return EISDIR;
    if (exists && access(output->name, W_OK))
        return errno;
    if (!is_stdout && !exists && errno != ENOENT)
        return errno;
    output->direct = is_stdout || (exists && !S_ISREG(old.st_mode));
    if (output->direct && trying)
        return 0;

    if (output->direct) {
        output->descriptor = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(output->name, O_WRONLY | O_CLOEXEC);
    } else {
        if (!exists || !realpath(output->name, output->target))
            memcpy(output->target, output->name, sizeof output->target);
        output->descriptor = open_temporary(output);
        if (output->descriptor >= 0 && exists)
            fchmod(output->descriptor, old.st_mode & 0777);
    }
    return output->descriptor < 0 ? errno : 0;
}

/* stdio goes through these, so that the cause of a failed fprintf is not lost. */
static ssize_t write_all(void *cookie, const char *data, size_t bytes)
{
    vxr_output *output = cookie;
    size_t done = 0;
    while (done < bytes && !output->error) {
        const ssize_t written = write(output->descriptor, data + done, bytes - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            output->error = errno;
    }
    return (ssize_t)done;
}

static int seek(void *cookie, off64_t *offset, int whence)
{
    const off64_t position = lseek64(((vxr_output *)cookie)->descriptor, *offset, whence);
    if (position < 0)
        return -1;
    *offset = position;
    return 0;
}

static void discard(vxr_output *output)
{
    if (output->file)
        fclose(output->file);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary[0])
        unlink(output->temporary);
    vxr_free(output);
}

static vxr_status start(vxr_output **out, const char *path, bool trying)
{
    if (!*path)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the output's name is empty");
    if (strlen(path) >= PATH_MAX - 64)
        return cannot_write(path, ENAMETOOLONG);
    vxr_output *output = vxr_alloc(1, sizeof *output, "an output");
    if (!output)
        return VXR_ERROR_MEMORY;
    output->descriptor = -1;
    memcpy(output->name, path, strlen(path));
    int error = open_output(output, trying);
    const cookie_io_functions_t functions = {.write = write_all, .seek = seek};
    if (!error && !trying && !(output->file = fopencookie(output, "w", functions)))
        error = errno;
    if (error || trying)
        discard(output);
    else
        *out = output;
    return error ? cannot_write(path, error) : VXR_OK;
}

vxr_status vxr_output_create(vxr_output **output, const char *path)
{
    VXR_REQUIRE_EMPTY(output);
    VXR_REQUIRE(path);
    return start(output, path, false);
}

vxr_status vxr_output_check(const char *path)
{
    VXR_REQUIRE(path);
    return start(NULL, path, true);
}

FILE *vxr_output_file(vxr_output *output)
{
    return output ? output->file : NULL;
}

vxr_status vxr_output_write(vxr_output *output, const void *data, size_t bytes)
{
    VXR_REQUIRE(output);
    if (bytes)
        fwrite(data, 1, bytes, output->file);
    return output->error ? cannot_write(output->name, output->error) : VXR_OK;
}

static int give_temporary_name(vxr_output *output)
{
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    do {
        name_temporary(output);
        if (linkat(AT_FDCWD, self, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0)
            return 0;
    } while (errno == EEXIST);
    output->temporary[0] = '\0';
    return errno;
}

/* Returns an errno. */
static int publish(vxr_output *output)
{
    fflush(output->file);
    if (output->error || output->direct)
        return output->error;
    if (fsync(output->descriptor) && errno != EINVAL)
        return errno;
    const int error = output->temporary[0] ? 0 : give_temporary_name(output);
    if (error)
        return error;
    if (rename(output->temporary, output->target))
        return errno;
    output->temporary[0] = '\0';
    return 0;
}

vxr_status vxr_output_finish(vxr_output **output, vxr_status status)
{
    if (!output || !*output)
        return status;
    const int error = status ? (*output)->error : publish(*output);
    if (error && (!status || status == VXR_ERROR_IO))
        status = cannot_write((*output)->name, error);
    discard(*output);
    *output = NULL;
    return status;
}
