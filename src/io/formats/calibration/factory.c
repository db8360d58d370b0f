/* Makers' files that hold a calibration for each size of image: ZED's and Azure Kinect's. */
#include <string.h>

#include "keys.h"

/* The size of the images in one of a camera's modes. */
typedef struct camera_mode {
    int width, height;
    const char *name;
    /* Azure Kinect: the whole sensor at this scale, and where the image starts in it. */
    int full[2], crop[2];
} camera_mode;

/* Of the modes that the file has, that of the images' size. With no size to go by it is the first,
 * whose own size then refuses any other images. */
static vxr_status choose_mode(const vxr_draft *draft, const vxr_yaml *root,
                              const camera_mode *const *modes, int count,
                              const camera_mode **chosen)
{
    const int width = draft->options.width, height = draft->options.height;
    char sizes[300] = "";
    for (int i = 0; i < count; i++) {
        *chosen = modes[i];
        if (!width || (modes[i]->width == width && modes[i]->height == height))
            return VXR_OK;
        vxr_append(sizes, sizeof sizes, "%s%dx%d", i ? ", " : "", modes[i]->width,
                   modes[i]->height);
    }
    return vxr_fail(VXR_ERROR_FORMAT, "%s is for images of %s, but the image is %dx%d", root->file,
                    sizes, width, height);
}

/* ZED: SNxxxx.conf */

static const vxr_yaml *get_in_mode(const vxr_yaml *map, const char *stem, const camera_mode *mode)
{
    char key[40];
    snprintf(key, sizeof key, "%s_%s", stem, mode->name);
    return vxr_yaml_get(map, key);
}

/* `finer` is the section with a fuller model of the distortion, for all modes; or NULL. */
static vxr_status read_zed_camera(vxr_draft *draft, const vxr_yaml *map, const vxr_yaml *finer,
                                  const camera_mode *mode)
{
    vxr_section sections[VXR_SECTIONS] = {0}, of_finer[VXR_SECTIONS] = {0};
    VXR_TRY(vxr_sections_gather(sections, map));
    if (!vxr_section_lens(sections))
        return vxr_yaml_fail(map, "%s has no fx", map->key);
    if (finer)
        VXR_TRY(vxr_sections_gather(of_finer, finer));
    const vxr_yaml *first = of_finer->parts[VXR_PART_K1];
    if (first && vxr_holds_nonzero(first))
        for (vxr_part part = VXR_PART_K1; part <= VXR_PART_K6; part++)
            sections->parts[part] = of_finer->parts[part];
    vxr_warn_left_out(draft, of_finer->parts[VXR_PART_UNKNOWN_DISTORTION]);
    vxr_draft_camera *camera;
    VXR_TRY_AT_NODE(map, vxr_draft_next_camera(draft, &camera));
    VXR_TRY(vxr_draft_lens(draft, sections, sections, &camera->lens));
    return vxr_set_size(&camera->lens, mode->width, mode->height);
}

/* OpenCV's R as the vector RX, CV, RZ, and its T as -Baseline, TY, TZ in millimetres. */
static vxr_status read_zed_extrinsics(vxr_draft *draft, const vxr_yaml *stereo,
                                      const camera_mode *mode)
{
    static const char *const keys[] = {"RX", "CV", "RZ", "Baseline", "TY", "TZ"};
    double values[6] = {0};
    for (int i = 0; i < 6; i++) {
        const vxr_yaml *node = get_in_mode(stereo, keys[i], mode);
        VXR_TRY(vxr_yaml_number(node ? node : vxr_yaml_get(stereo, keys[i]), &values[i]));
    }
    const double translation[3] = {-values[3] / 1000, values[4] / 1000, values[5] / 1000};
    vxr_pose pose;
    VXR_TRY_AT_NODE(stereo, vxr_pose_from_rotation_vector(&pose, values, translation));
    vxr_draft_relate(draft, &pose);
    return VXR_OK;
}

static vxr_status read_zed(vxr_draft *draft, const vxr_yaml *root, bool *found)
{
    static const camera_mode all[] = {{1280, 720, "HD"},       {2208, 1242, "2K"},
                                      {1920, 1080, "FHD"},     {672, 376, "VGA"},
                                      {1920, 1200, "FHD1200"}, {960, 600, "SVGA"}};
    const camera_mode *modes[VXR_COUNT_OF(all)], *mode;
    int count = 0;
    for (size_t i = 0; i < VXR_COUNT_OF(all); i++)
        if (get_in_mode(root, "LEFT_CAM", &all[i]))
            modes[count++] = &all[i];
    if (!(*found = count > 0))
        return VXR_OK;
    draft->format = "ZED";
    draft->is_for_raw_pairs = true;
    VXR_TRY(choose_mode(draft, root, modes, count, &mode));
    const vxr_yaml *right = get_in_mode(root, "RIGHT_CAM", mode),
                   *stereo = vxr_yaml_get(root, "STEREO");
    VXR_TRY(read_zed_camera(draft, get_in_mode(root, "LEFT_CAM", mode),
                            vxr_yaml_get(root, "LEFT_DISTO"), mode));
    if (right)
        VXR_TRY(read_zed_camera(draft, right, vxr_yaml_get(root, "RIGHT_DISTO"), mode));
    return stereo ? read_zed_extrinsics(draft, stereo, mode) : VXR_OK;
}

/* Azure Kinect: the raw calibration, as its SDK and its recordings give it */

static const vxr_yaml *find_kinect_lens(const vxr_yaml *cameras, const camera_mode *mode)
{
    for (int i = 0; i < cameras->count; i++) {
        const vxr_yaml *place = vxr_yaml_get(&cameras->items[i], "Location");
        if (place && place->text && strstr(place->text, mode->name))
            return vxr_yaml_get(&cameras->items[i], "Intrinsics");
    }
    return NULL;
}

/* Depth of a colour image's size has been aligned to the colour camera. */
static vxr_status read_azure_kinect(vxr_draft *draft, const vxr_yaml *root, const vxr_yaml *cameras)
{
    static const camera_mode all[] = {
        {640, 576, "D0", {1024, 1024}, {192, 180}},
        {320, 288, "D0", {512, 512}, {96, 90}},
        {512, 512, "D0", {512, 512}},
        {1024, 1024, "D0", {1024, 1024}},
        {1280, 720, "PV0", {1280, 960}, {0, 120}},
        {1920, 1080, "PV0", {1920, 1440}, {0, 180}},
        {2560, 1440, "PV0", {2560, 1920}, {0, 240}},
        {2048, 1536, "PV0", {2048, 1536}},
        {3840, 2160, "PV0", {3840, 2880}, {0, 360}},
        {4096, 3072, "PV0", {4096, 3072}},
    };
    const camera_mode *modes[VXR_COUNT_OF(all)], *mode;
    int count = 0;
    for (size_t i = 0; i < VXR_COUNT_OF(all); i++)
        if (vxr_yaml_get(find_kinect_lens(cameras, &all[i]), "ModelParameters"))
            modes[count++] = &all[i];
    if (!count)
        return vxr_yaml_fail(cameras, "no camera has ModelParameters");
    draft->format = "Azure Kinect";
    VXR_TRY(choose_mode(draft, root, modes, count, &mode));
    const vxr_yaml *lens = find_kinect_lens(cameras, mode), *type = vxr_yaml_get(lens, "ModelType");
    const vxr_yaml *list = vxr_yaml_get(lens, "ModelParameters");

    /* cx cy fx fy as shares of the sensor, k1 to k6, a centre of distortion, p2 and p1. */
    double v[14];
    VXR_TRY(vxr_yaml_numbers(list, v, 14, NULL));
    if ((type && !(type->text && strstr(type->text, "BrownConrady"))) || v[10] != 0 || v[11] != 0)
        return vxr_yaml_fail(list, "only Brown-Conrady lenses with no codx and cody are supported");
    const double pinhole[4] = {v[2] * mode->full[0], v[3] * mode->full[1],
                               v[0] * mode->full[0] - mode->crop[0] - 0.5,
                               v[1] * mode->full[1] - mode->crop[1] - 0.5};
    const double distortion[8] = {v[4], v[5], v[13], v[12], v[6], v[7], v[8], v[9]};
    vxr_draft_camera *camera;
    VXR_TRY_AT_NODE(list, vxr_draft_next_camera(draft, &camera));
    VXR_TRY_AT_NODE(list, vxr_set_pinhole(&camera->lens, pinhole));
    VXR_TRY_AT_NODE(list,
                    vxr_intrinsics_set_lens(&camera->lens, "rational_polynomial", distortion, 8));
    return vxr_set_size(&camera->lens, mode->width, mode->height);
}

vxr_status vxr_draft_factory(vxr_draft *draft, const vxr_yaml *root, bool *found)
{
    const vxr_yaml *cameras = vxr_yaml_get(vxr_yaml_get(root, "CalibrationInformation"), "Cameras");
    *found = cameras != NULL;
    return cameras ? read_azure_kinect(draft, root, cameras) : read_zed(draft, root, found);
}
