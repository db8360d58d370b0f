#include "source_kind.h"

#include <unistd.h>

#include <voxrig/io/cloud_file.h>

#include "io/source/bag/bag_source.h"
#include "io/source/folder.h"
#include "io/source/kinds.h"

bool vxr_recording_recognised(const char *path)
{
    return path &&
           (vxr_is_folder(path) || vxr_bag_recognised(path) || vxr_cloud_file_readable(path));
}

vxr_status vxr_folder_has_images(const char *path, bool *found)
{
    vxr_folder folder = {0};
    const vxr_status status = vxr_folder_read(&folder, path);
    vxr_folder_destroy(&folder);
    *found = status == VXR_OK;
    return status == VXR_ERROR_MEMORY ? status : VXR_OK;
}

/* Images that were taken out of a bag often lie beside it. */
static vxr_status holds_bag(const char *folder, bool *is_bag)
{
    VXR_TRY(vxr_bag_in_folder(folder, is_bag));
    char *images = NULL;
    if (*is_bag)
        VXR_TRY(vxr_folder_find(folder, (const char *[]){"depth.txt", "depth", NULL}, &images));
    *is_bag &= !images;
    vxr_free(images);
    return VXR_OK;
}

/* So does depth beside the views that it was made from. */
static vxr_status holds_pair(const char *folder, bool *is_pair)
{
    bool has_depth = false;
    VXR_TRY(vxr_stereo_in_folder(folder, is_pair));
    if (*is_pair)
        VXR_TRY(vxr_folder_has_images(folder, &has_depth));
    *is_pair &= !has_depth;
    return VXR_OK;
}

/* A finished cloud may lie beside depth images, and a picture of the map beside scans. */
static vxr_status holds_scans(const char *path, bool *found)
{
    size_t scans;
    VXR_TRY(vxr_scans_in_folder(path, &scans));
    vxr_folder images = {0};
    const vxr_status status = scans ? vxr_folder_read(&images, path) : VXR_OK;
    *found = scans > images.count;
    vxr_folder_destroy(&images);
    return status == VXR_ERROR_MEMORY ? status : VXR_OK;
}

vxr_status vxr_source_open(vxr_source **opened, const vxr_source *base)
{
    if (access(base->path, R_OK) != 0)
        return vxr_file_failure("open", base->path);
    if (vxr_cloud_file_readable(base->path) && !vxr_is_folder(base->path) &&
        !vxr_bag_recognised(base->path))
        return vxr_scan_source_open(opened, base);
    bool is_bag = true, is_pair, is_scans = false;
    if (vxr_is_folder(base->path))
        VXR_TRY(holds_bag(base->path, &is_bag));
    if (is_bag)
        return vxr_bag_source_open(opened, base);
    VXR_TRY(holds_pair(base->path, &is_pair));
    if (!is_pair)
        VXR_TRY(holds_scans(base->path, &is_scans));
    if (is_scans)
        return vxr_scan_source_open(opened, base);
    return is_pair ? vxr_stereo_source_open(opened, base, NULL)
                   : vxr_folder_source_open(opened, base);
}
