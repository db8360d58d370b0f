#include "part.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/formats/files/files.h"

typedef struct opening {
    char bytes[16];
    size_t size;
} opening;

static opening opening_of(int file)
{
    opening start = {0};
    const ssize_t size = pread(file, start.bytes, sizeof start.bytes, 0);
    start.size = (size_t)VXR_MAX(size, 0);
    return start;
}

static const vxr_container *container_of(const opening *start)
{
    static const vxr_container *const containers[] = {&vxr_mcap_container, &vxr_ros1_container,
                                                      &vxr_sqlite_container, NULL};
    for (size_t i = 0; containers[i]; i++)
        if (memcmp(start->bytes, containers[i]->magic, strlen(containers[i]->magic)) == 0)
            return containers[i];
    return NULL;
}

bool vxr_part_recognised(const char *path)
{
    const int file = vxr_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    const opening start = opening_of(file);
    close(file);
    return container_of(&start) || vxr_starts_as_zstd(start.bytes, start.size);
}

/* Leaves *temporary set if there is a file to remove. */
static vxr_status switch_to_unpacked(vxr_part *part, char **temporary)
{
    const char *folder = secure_getenv("TMPDIR");
    char *path = vxr_path_join(folder && *folder ? folder : "/tmp", "voxrig-bag-XXXXXX");
    if (!path)
        return VXR_ERROR_MEMORY;
    const int packed = part->file, file = mkostemp(path, O_CLOEXEC);
    if (file < 0) {
        const vxr_status status = vxr_file_failure("unpack it to", path);
        vxr_free(path);
        return status;
    }
    *temporary = path;
    part->file = file;
    const vxr_status status = vxr_unpack_zstd_file(packed, file);
    close(packed);
    return status;
}

static vxr_status open_container(vxr_part *part, const char *path, char **temporary)
{
    struct stat about;
    if (fstat(part->file, &about) != 0 || !S_ISREG(about.st_mode))
        return vxr_fail(VXR_ERROR_IO, "a bag must be a regular file, since it is read twice");
    opening start = opening_of(part->file);
    if (vxr_starts_as_zstd(start.bytes, start.size)) {
        VXR_TRY(switch_to_unpacked(part, temporary));
        path = *temporary;
        start = opening_of(part->file);
    }
    part->size = (uint64_t)lseek(part->file, 0, SEEK_END);
    part->container = container_of(&start);
    if (part->container)
        return part->container->open(part, path);
    return vxr_fail(VXR_ERROR_FORMAT,
                    "%s; a recording is a folder of depth images, or a .bag, .mcap or .db3 file",
                    start.size ? "it is not a bag" : "it is empty");
}

vxr_status vxr_part_open(vxr_part *part, const char *path, int threads, bool skips_damage)
{
    *part = (vxr_part){.file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                       .threads = threads,
                       .skips_damage = skips_damage};
    if (part->file < 0)
        return vxr_fail(VXR_ERROR_IO, "cannot open it: %s", strerror(errno));
    char *temporary = NULL;
    const vxr_status status = open_container(part, path, &temporary);
    if (temporary)
        unlink(temporary);
    vxr_free(temporary);
    if (!part->container)
        close(part->file);
    if (status != VXR_OK)
        vxr_part_close(part);
    return status;
}

void vxr_part_close(vxr_part *part)
{
    if (part->container) {
        part->container->close(part);
        close(part->file);
    }
    *part = (vxr_part){0};
}

vxr_status vxr_part_read(const vxr_part *part, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(part->file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return vxr_fail(VXR_ERROR_IO, "cannot read it: %s",
                            got ? strerror(errno) : "it has become shorter");
        done += (size_t)VXR_MAX(got, 0);
    }
    return VXR_OK;
}
