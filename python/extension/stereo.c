#include "binding.h"

OBJECT_KIND(rectifier, vxr_rectifier_destroy)

enum {
    MOST_SOURCES = 8
};

int to_matching(PyObject *given, void *target)
{
    vxr_stereo_options *options = target;
    *options = VXR_SIZED(vxr_stereo_options);
    return PyArg_ParseTuple(given, "iiiiiiiiiiO&O&O&", &options->method, &options->min_disparity,
                            &options->disparities, &options->paths, &options->p1, &options->p2,
                            &options->window, &options->uniqueness, &options->left_right,
                            &options->speckle, to_bool, &options->whole_pixels, to_bool,
                            &options->fill_holes, to_bool, &options->accurate);
}

int to_stereo_calibration(PyObject *given, void *target)
{
    return copy_bytes(given, target, sizeof(vxr_stereo_calibration));
}

PyObject *tuple_of_pair(const vxr_stereo_calibration *pair)
{
    return Py_BuildValue("NNd", bytes_of(pair, sizeof *pair),
                         tuple_of_intrinsics(&pair->rectified.camera), pair->rectified.baseline);
}

FUNCTION(stereo_match)
{
    vxr_stream *stream;
    vxr_image left, right, disparity, confidence;
    vxr_stereo_options options;
    PARSE("O&KKKKO&", to_stream, &stream, &left.id, &right.id, &disparity.id, &confidence.id,
          to_matching, &options);
    return none_if(CALL(vxr_stereo_match(stream, left, right, disparity, confidence, &options)));
}

FUNCTION(stereo_calibration_read)
{
    PyObject *names;
    int width, height;
    vxr_calibration_options options = {sizeof options, .listener = mailbox, .namer = name_argument};
    PARSE("O!(ii)d", &PyTuple_Type, &names, &width, &height, &options.baseline);
    const char *sources[MOST_SOURCES];
    const Py_ssize_t count = PyTuple_Size(names);
    if (count > MOST_SOURCES)
        return PyErr_Format(PyExc_ValueError, "a pair has at most %d calibration files",
                            MOST_SOURCES);
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(names, i), "y", &sources[i]))
            return NULL;

    vxr_calibration read = VXR_SIZED(vxr_calibration);
    vxr_stereo_calibration *pair = &read.stereo;
    if (!CALL(vxr_calibration_read_stereo(sources, (int)count, &read, &options)))
        return NULL;
    if (!width && !pair->left.width)
        return none();
    if (!CALL(vxr_stereo_calibration_fit(pair, width ? width : pair->left.width,
                                         width ? height : pair->left.height, mailbox)))
        return NULL;
    return tuple_of_pair(pair);
}

FUNCTION(stereo_calibration_fit)
{
    vxr_stereo_calibration pair = {0};
    optional_pose left_to_right;
    PARSE("O&O&O&", to_intrinsics, &pair.left, to_intrinsics, &pair.right, to_pose, &left_to_right);
    pair.right_to_left = vxr_pose_invert(&left_to_right.value);
    if (!CALL(vxr_stereo_calibration_fit(&pair, pair.left.width, pair.left.height, mailbox)))
        return NULL;
    return tuple_of_pair(&pair);
}

FUNCTION(rectifier_create)
{
    vxr_device *device;
    vxr_stereo_calibration calibration;
    PARSE("O&O&", to_device, &device, to_stereo_calibration, &calibration);
    vxr_rectifier *rectifier = NULL;
    if (!CALL(vxr_rectifier_create(&rectifier, device, &calibration)))
        return NULL;
    return capsule_of(&rectifier_kind, rectifier, NULL);
}

FUNCTION(rectify)
{
    vxr_stream *stream;
    vxr_rectifier *rectifier;
    vxr_image left, right, left_out, right_out;
    PARSE("O&O&KKKK", to_stream, &stream, to_rectifier, &rectifier, &left.id, &right.id,
          &left_out.id, &right_out.id);
    return none_if(CALL(vxr_rectify(stream, rectifier, left, right, left_out, right_out)));
}

FUNCTION(rectify_mask)
{
    vxr_stream *stream;
    vxr_rectifier *rectifier;
    vxr_image disparity;
    PARSE("O&O&K", to_stream, &stream, to_rectifier, &rectifier, &disparity.id);
    return none_if(CALL(vxr_rectify_mask(stream, rectifier, disparity, (vxr_image){0})));
}

FUNCTION(disparity_to_depth)
{
    vxr_stream *stream;
    vxr_stereo_calibration pair;
    vxr_image disparity, depth;
    vxr_camera_options options = VXR_SIZED(vxr_camera_options);
    PARSE("O&O&KKd", to_stream, &stream, to_stereo_calibration, &pair, &disparity.id, &depth.id,
          &options.depth_scale);
    return none_if(
        CALL(vxr_disparity_to_depth(stream, &pair.rectified, disparity, depth, &options)));
}

FUNCTION(stereo_range)
{
    vxr_stream *stream;
    vxr_image left, right;
    PARSE("O&KK", to_stream, &stream, &left.id, &right.id);
    vxr_stereo_survey survey = VXR_SIZED(vxr_stereo_survey);
    vxr_stereo_options matcher = VXR_SIZED(vxr_stereo_options);
    const vxr_stereo_range_options options = {sizeof options, .listener = mailbox,
                                              .namer = name_argument};
    if (!CALL(vxr_stereo_inspect(stream, left, right, &survey, mailbox)) ||
        !CALL(vxr_stereo_choose_range(&matcher, &survey, NULL, &options)))
        return NULL;
    return Py_BuildValue("ii", matcher.min_disparity, matcher.disparities);
}

PyMethodDef stereo_functions[] = {ENTRY(stereo_match),
                                  ENTRY(stereo_calibration_read),
                                  ENTRY(stereo_calibration_fit),
                                  ENTRY(rectifier_create),
                                  ENTRY(rectify),
                                  ENTRY(rectify_mask),
                                  ENTRY(disparity_to_depth),
                                  ENTRY(stereo_range),
                                  {0}};
