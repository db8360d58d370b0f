/* .pcd, .ply and .bin files. */
#include <math.h>

#include <voxrig/io/cloud_file.h>

#include "fuzz/fuzz.h"
#include "samples.h"

static void read_as(const char *name, const uint8_t *data, size_t size)
{
    vxr_point_cloud *cloud = NULL;
    if (vxr_cloud_file_decode(name, size ? (const void *)data : "", size, &cloud) != VXR_OK)
        return;
    fuzz_require(cloud->count <= 30 * size && cloud->format);
    for (size_t i = 0; cloud->times && i < cloud->count; i++)
        fuzz_require(isfinite(cloud->times[i]));
    vxr_point_cloud_destroy(&cloud);
}

void fuzz_input(const uint8_t *data, size_t size)
{
    read_as("input.pcd", data, size);
    read_as("input.bin", data, size);
}

void fuzz_make_seeds(void)
{
    for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
        const sample_file file = sample_file_of(kind);
        fuzz_seed(file.bytes, file.size);
    }
    fuzz_seed_text("FIELDS x _ y z\nSIZE 8 1 8 8\nTYPE F U F F\nVIEWPOINT 1 2 3 0 1 0 0\nPOINTS "
                   "2\nDATA ascii\nnan 0 0\n5e5 5e6 1\n");
}
