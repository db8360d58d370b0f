/* Calibrations of keys and values, in YAML, JSON, XML, INI or a table: one camera, or a pair. */
#include <string.h>

#include "keys.h"

static vxr_status read_view(const vxr_draft *draft, const vxr_section *section,
                            vxr_draft_camera *camera)
{
    const vxr_yaml *projection = section->parts[VXR_PART_PROJECTION];
    if (!projection)
        return VXR_OK;
    double turn[9] = {0}, values[12];
    VXR_TRY(vxr_yaml_numbers(section->parts[VXR_PART_ROTATION], turn, 9, NULL));
    VXR_TRY(vxr_yaml_numbers(projection, values, 12, NULL));
    VXR_TRY_AT_NODE(projection, vxr_set_view(draft, camera, turn, values));
    return VXR_OK;
}

static vxr_status read_pose(const vxr_yaml *node, vxr_pose *pose)
{
    double values[16] = {[15] = 1};
    int count;
    VXR_TRY(vxr_yaml_numbers(node, values, 16, &count));
    if (count != 12 && count != 16)
        return vxr_yaml_fail(node, "%s has %d numbers, and needs 16", node->key, count);
    VXR_TRY_AT_NODE(node, vxr_pose_from_matrix(pose, values));
    return VXR_OK;
}

/* RealSense gives metres a unit, and the others units a metre. No sensor's unit is over a metre. */
static vxr_status read_depth_scale(vxr_draft *draft, const vxr_yaml *node)
{
    if (!node)
        return VXR_OK;
    double scale = 0;
    VXR_TRY(vxr_yaml_number(node, &scale));
    if (!(scale > 0))
        return vxr_yaml_fail(node, "%s is %g; it must be above 0", node->key, scale);
    draft->depth_scale = scale > 1 ? 1 / scale : scale;
    return VXR_OK;
}

static vxr_status read_camera(vxr_draft *draft, const vxr_section *own, const vxr_section *file,
                              vxr_draft_camera *camera)
{
    const vxr_yaml *mount = own->parts[VXR_PART_MOUNT];
    camera->has_lens = true;
    camera->has_mount |= mount != NULL;
    VXR_TRY(vxr_draft_lens(draft, own, file, &camera->lens));
    VXR_TRY(read_depth_scale(draft, own->parts[VXR_PART_DEPTH_SCALE]));
    if (mount)
        VXR_TRY(read_pose(mount, &camera->mount));
    return read_view(draft, own, camera);
}

/* OpenCV's R, a matrix or a rotation vector, and T take points from camera 1 to camera 2. */
static vxr_status read_r_and_t(const vxr_yaml *r, const vxr_yaml *t, vxr_pose *pose)
{
    double rotation[9], translation[3];
    int count;
    VXR_TRY(vxr_yaml_numbers(r, rotation, 9, &count));
    VXR_TRY(vxr_yaml_numbers(t, translation, 3, NULL));
    if (count != 9 && count != 3)
        return vxr_yaml_fail(r, "%s has %d numbers, and needs 9 or 3", r->key, count);
    VXR_TRY_AT_NODE(r, count == 9 ? vxr_pose_from_parts(pose, rotation, translation)
                                  : vxr_pose_from_rotation_vector(pose, rotation, translation));
    return VXR_OK;
}

/* ORB-SLAM may spell out both cameras of a rectified pair, with only the baseline between them. */
static vxr_status relate_by_baseline(vxr_draft *draft, const vxr_yaml *node)
{
    const vxr_draft_camera *cameras = draft->cameras;
    for (int i = 0; i < 2; i++)
        if (!node || !cameras[i].has_lens || cameras[i].lens.lens != VXR_LENS_PINHOLE ||
            cameras[i].has_mount)
            return VXR_OK;
    double baseline = 0;
    VXR_TRY(vxr_yaml_number(node, &baseline));
    vxr_pose step = vxr_pose_identity();
    step.matrix[0][3] = -baseline;
    vxr_draft_relate(draft, &step);
    return VXR_OK;
}

/* Where the second camera is, in whichever way the file says it. */
static vxr_status read_extrinsics(vxr_draft *draft, const vxr_section *file,
                                  const vxr_section *second)
{
    const vxr_yaml *r = file->parts[VXR_PART_ROTATION], *t = file->parts[VXR_PART_TRANSLATION];
    const vxr_yaml *step = second->parts[VXR_PART_FIRST_TO_SECOND],
                   *back = file->parts[VXR_PART_SECOND_TO_FIRST];
    const vxr_yaml *node = step ? step : back ? back : r ? t : NULL;
    if (!node)
        return relate_by_baseline(draft, file->parts[VXR_PART_BASELINE]);
    if (node == t && draft->cameras[1].has_mount)
        return vxr_yaml_fail(t, "another file already gives the cameras' positions");
    vxr_pose pose;
    VXR_TRY(node == t ? read_r_and_t(r, t, &pose) : read_pose(node, &pose));
    if (node == back)
        pose = vxr_pose_invert(&pose);
    vxr_draft_relate(draft, &pose);
    return VXR_OK;
}

/* Whatever it has of a pair; OpenCV's stereo_calib writes the lenses and the rest to two files. */
static vxr_status read_pair(vxr_draft *draft, const vxr_section *file,
                            const vxr_section *const pair[2])
{
    for (int i = 0; i < 2; i++) {
        vxr_draft_camera *camera = &draft->cameras[i];
        const vxr_yaml *lens = vxr_section_lens(pair[i]);
        if (lens && camera->has_lens)
            return vxr_yaml_fail(lens, "another file already gives camera %d", i + 1);
        if (lens && lens == pair[i]->parts[VXR_PART_MATRIX] && !pair[i]->parts[VXR_PART_DISTORTION])
            return vxr_yaml_fail(lens, "%s has no distortion D%d beside it", lens->key, i + 1);
        VXR_TRY(lens ? read_camera(draft, pair[i], file, camera)
                     : read_view(draft, pair[i], camera));
    }
    vxr_intrinsics size = {.width = draft->width, .height = draft->height};
    VXR_TRY(vxr_section_size(file, &size));
    draft->width = size.width;
    draft->height = size.height;
    return read_extrinsics(draft, file, pair[1]);
}

/* ORB-SLAM gives a rectified pair as one camera and a baseline. */
static vxr_status read_single(vxr_draft *draft, const vxr_section *own, const vxr_section *file)
{
    vxr_draft_camera *camera;
    VXR_TRY_AT_NODE(vxr_section_lens(own), vxr_draft_next_camera(draft, &camera));
    VXR_TRY(read_camera(draft, own, file, camera));
    double times_fx = 0;
    VXR_TRY(vxr_yaml_number(file->parts[VXR_PART_BASELINE_TIMES_FX], &times_fx));
    draft->baseline = times_fx / camera->lens.fx;
    return vxr_yaml_number(file->parts[VXR_PART_BASELINE], &draft->baseline);
}

/* For messages only: the tool that is known for such keys. */
static const char *likely_tool(const vxr_section *own, const vxr_section *sections)
{
    const vxr_yaml *lens = vxr_section_lens(own), *model = sections->parts[VXR_PART_CAMERA_MODEL];
    if (!lens)
        return "OpenCV";
    if (strchr(lens->key, '.'))
        return "ORB-SLAM";
    if (lens == own->parts[VXR_PART_PINHOLE])
        return own == sections ? "EuRoC" : "Kalibr";
    if (model && strcmp(model->key, "model_type") == 0)
        return "VINS";
    if (lens == own->parts[VXR_PART_FX])
        return own->parts[VXR_PART_WIDTH] && !own->parts[VXR_PART_WIDTH]->key[1] ? "Replica"
                                                                                 : "RealSense";
    if (own == sections && own->parts[VXR_PART_PROJECTION])
        return "ROS camera_info";
    return vxr_chars_is(vxr_chars_of(lens->key), "intrinsic_matrix") ? "Open3D" : "OpenCV";
}

/* Such as a D1 with no K1. */
static void warn_of_stray_distortion(const vxr_draft *draft, const vxr_section *sections)
{
    for (const vxr_section *section = sections + 1; section < sections + VXR_SECTIONS; section++)
        for (vxr_part part = VXR_PART_DISTORTION; part <= VXR_PART_K6 && !vxr_section_lens(section);
             part++)
            vxr_warn_left_out(draft, section->parts[part]);
}

static vxr_status read_sections(vxr_draft *draft, const vxr_section *sections, const char *name)
{
    static const vxr_section_kind singles[] = {
        VXR_SECTION_DEPTH,    VXR_SECTION_FILE,  VXR_SECTION_CAMERA_0, VXR_SECTION_CAMERA_1,
        VXR_SECTION_CAMERA_2, VXR_SECTION_OTHER, VXR_SECTION_COLOUR};
    const vxr_section *file = &sections[VXR_SECTION_FILE], *single = NULL;
    for (size_t i = 0; !single && i < VXR_COUNT_OF(singles); i++)
        single = vxr_section_lens(&sections[singles[i]]) ? &sections[singles[i]] : NULL;

    /* Cameras count from 0 or from 1, and ORB-SLAM calls them Camera and Camera2. */
    const bool from_zero = vxr_section_lens(&sections[VXR_SECTION_CAMERA_0]) != NULL;
    const vxr_section *pair[2] = {&sections[VXR_SECTION_CAMERA_1 - from_zero],
                                  &sections[VXR_SECTION_CAMERA_2 - from_zero]};
    if (!vxr_section_lens(pair[0]) && vxr_section_lens(file))
        pair[0] = file;
    const bool has_two = vxr_section_lens(pair[0]) && vxr_section_lens(pair[1]);
    if (!single && !pair[0]->parts[VXR_PART_PROJECTION] &&
        !(file->parts[VXR_PART_ROTATION] && file->parts[VXR_PART_TRANSLATION]))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s is not a calibration: it has none of the keys camera_matrix, K, M1, "
                        "intrinsics, intrinsic_matrix and fx",
                        name);

    const bool is_pair = !single || (has_two && single != &sections[VXR_SECTION_DEPTH]);
    const vxr_section *first = is_pair ? pair[0] : single;
    draft->format = likely_tool(first, sections);
    VXR_TRY(read_depth_scale(draft, file->parts[VXR_PART_DEPTH_SCALE]));
    warn_of_stray_distortion(draft, sections);
    if (first != file)
        vxr_warn_left_out(draft, file->parts[VXR_PART_UNKNOWN_DISTORTION]);
    if (first == &sections[VXR_SECTION_DEPTH] && vxr_section_lens(&sections[VXR_SECTION_COLOUR]))
        vxr_warn(draft->options.listener,
                 "%s has a depth and a colour camera, and the depth camera is taken; if the depth "
                 "was aligned to the colour, keep only the colour camera",
                 name);
    return is_pair ? read_pair(draft, file, pair) : read_single(draft, single, file);
}

vxr_status vxr_draft_tree(vxr_draft *draft, const vxr_yaml *root)
{
    bool found;
    VXR_TRY(vxr_draft_factory(draft, root, &found));
    if (found)
        return VXR_OK;
    vxr_section sections[VXR_SECTIONS] = {0};
    VXR_TRY(vxr_sections_gather(sections, root));
    return read_sections(draft, sections, root->file);
}
