/* Images and buffers: made, wrapped, copied and released. */
#include "binding.h"

static PyObject *id_if(bool worked, const uint64_t *id)
{
    return worked ? PyLong_FromUnsignedLongLong(*id) : NULL;
}

FUNCTION(image_create)
{
    vxr_device *device;
    const char *name;
    vxr_pixels shape;
    PARSE("O&sO&", to_device, &device, &name, to_pixels, &shape);
    vxr_image image = {0};
    return id_if(
        CALL(vxr_image_create_at("Python", name, &image, device, shape.width, shape.height,
                                 shape.format, VXR_OPTIONS(vxr_memory_options, .name = name))),
        &image.id);
}

FUNCTION(image_wrap)
{
    vxr_device *device;
    const char *name;
    vxr_pixels pixels;
    PARSE("O&sO&", to_device, &device, &name, to_pixels, &pixels);
    vxr_image image = {0};
    return id_if(CALL(vxr_image_wrap_at("Python", name, &image, device, &pixels,
                                        VXR_OPTIONS(vxr_wrap_options, .name = name))),
                 &image.id);
}

FUNCTION(image_upload)
{
    vxr_stream *stream;
    vxr_pixels pixels;
    vxr_image image;
    PARSE("O&O&K", to_stream, &stream, to_pixels, &pixels, &image.id);
    return none_if(CALL(vxr_image_upload(stream, &pixels, image)));
}

FUNCTION(image_download)
{
    vxr_stream *stream;
    vxr_image image;
    vxr_pixels pixels;
    PARSE("O&KO&", to_stream, &stream, &image.id, to_pixels, &pixels);
    return none_if(CALL(vxr_image_download(stream, image, &pixels)));
}

FUNCTION(image_describe)
{
    vxr_image image;
    PARSE("K", &image.id);
    vxr_image_info info = VXR_SIZED(vxr_image_info);
    if (!CALL(vxr_image_describe(image, &info)))
        return NULL;
    return Py_BuildValue("iii", info.width, info.height, info.format);
}

FUNCTION(image_release)
{
    vxr_image image;
    PARSE("K", &image.id);
    return none_if(CALL(vxr_image_release_at("Python", &image)));
}

FUNCTION(buffer_create)
{
    vxr_device *device;
    const char *name;
    size_t element_size, count;
    PARSE("O&skk", to_device, &device, &name, &element_size, &count);
    vxr_buffer buffer = {0};
    return id_if(CALL(vxr_buffer_create_at("Python", name, &buffer, device, element_size, count,
                                           VXR_OPTIONS(vxr_memory_options, .name = name))),
                 &buffer.id);
}

FUNCTION(buffer_wrap)
{
    vxr_device *device;
    const char *name;
    void *data;
    size_t element_size, count;
    PARSE("O&sO&kk", to_device, &device, &name, to_address, &data, &element_size, &count);
    vxr_buffer buffer = {0};
    return id_if(CALL(vxr_buffer_wrap_at("Python", name, &buffer, device, data, element_size, count,
                                         VXR_OPTIONS(vxr_wrap_options, .name = name))),
                 &buffer.id);
}

FUNCTION(buffer_upload)
{
    vxr_stream *stream;
    void *data;
    size_t bytes;
    vxr_buffer buffer;
    PARSE("O&O&kK", to_stream, &stream, to_address, &data, &bytes, &buffer.id);
    return none_if(CALL(vxr_buffer_upload(stream, data, bytes, buffer)));
}

FUNCTION(buffer_download)
{
    vxr_stream *stream;
    vxr_buffer buffer;
    void *data;
    size_t bytes;
    PARSE("O&KO&k", to_stream, &stream, &buffer.id, to_address, &data, &bytes);
    return none_if(CALL(vxr_buffer_download(stream, buffer, data, bytes)));
}

FUNCTION(buffer_release)
{
    vxr_buffer buffer;
    PARSE("K", &buffer.id);
    return none_if(CALL(vxr_buffer_release_at("Python", &buffer)));
}

PyMethodDef memory_functions[] = {
    ENTRY(image_create),   ENTRY(image_wrap),      ENTRY(image_upload),   ENTRY(image_download),
    ENTRY(image_describe), ENTRY(image_release),   ENTRY(buffer_create),  ENTRY(buffer_wrap),
    ENTRY(buffer_upload),  ENTRY(buffer_download), ENTRY(buffer_release), {0}};
