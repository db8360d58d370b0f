#include "frame_roles.h"

#include <string.h>
#include <strings.h>

static const char separators[] = "/_-:. ";

bool vxr_name_holds(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words != NULL;
}

static bool has_word(const char *name, const char *word, size_t length)
{
    for (size_t size; *(name += strspn(name, separators)); name += size) {
        size = strcspn(name, separators);
        if (size == length && strncasecmp(name, word, length) == 0)
            return true;
    }
    return false;
}

int vxr_shared_words(const char *name, const char *other)
{
    int count = 0;
    for (size_t size; *(name += strspn(name, separators)); name += size) {
        size = strcspn(name, separators);
        count += has_word(other, name, size);
    }
    return count;
}

vxr_frame_role vxr_frame_role_of(const char *name)
{
    static const char *const lidars[] = {"lidar",     "laser", "velo",   "vlp",    "ouster",
                                         "os_sensor", "livox", "hesai",  "pandar", "sick",
                                         "hokuyo",    "scan",  "mid360", NULL};
    static const char *const cameras[] = {"cam", "depth", "realsense", "kinect",
                                          "zed", "tof",   NULL};
    const char *slash = strrchr(name, '/');
    if (slash)
        name = slash + 1;
    if (strcasestr(name, "optical"))
        return VXR_ROLE_OPTICAL;
    /* LOAM and its descendants call their world camera_init. */
    if (vxr_shared_words(name, "odom odometry") || strcmp(name, "camera_init") == 0)
        return VXR_ROLE_ODOMETRY;
    if (vxr_shared_words(name, "map world earth"))
        return VXR_ROLE_MAP;
    if (vxr_name_holds(name, lidars))
        return VXR_ROLE_LIDAR;
    if (vxr_name_holds(name, cameras))
        return VXR_ROLE_CAMERA;
    return vxr_shared_words(name, "base body chassis") ? VXR_ROLE_BODY : VXR_ROLE_UNKNOWN;
}
