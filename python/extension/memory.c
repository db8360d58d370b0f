/* Copies to and from the images and buffers that a rig lends to a stage. */
#include "binding.h"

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

PyMethodDef memory_functions[] = {ENTRY(image_upload),    ENTRY(image_download),
                                  ENTRY(image_describe),  ENTRY(buffer_upload),
                                  ENTRY(buffer_download), {0}};
