/* Picks an image file's format, by its contents for reading and by its name for writing. */
#include <string.h>

#include <voxrig/io/output.h>

#include "io/formats/files/files.h"
#include "io/formats/image/codec.h"

#define BIT(number) (1u << (number))
#define UNSIGNED_SAMPLES (BIT(VXR_U8) | BIT(VXR_U16))
#define ANY (~0u)

typedef struct codec {
    const char *name;
    const char *extensions[3], *signatures[5]; /* each list ends with NULL */
    vxr_decoder *decode;
    vxr_encoder *encode;
    unsigned samples, channels; /* what it can hold, as sets of bits */
    const char *holds;          /* the same in words */
} codec;

/* clang-format off */
static const codec codecs[] = {
    {"PNG", {".png"}, {"\x89PNG"}, vxr_png_decode, vxr_png_encode,
     UNSIGNED_SAMPLES, ANY, "u8 and u16 samples"},
    {"JPEG", {".jpg", ".jpeg"}, {"\xff\xd8\xff"}, vxr_jpeg_decode, vxr_jpeg_encode,
     BIT(VXR_U8), BIT(1) | BIT(3), "u8 and u8c3"},
    {"TIFF", {".tif", ".tiff"}, {"II*", "II+", "MM"}, vxr_tiff_decode, vxr_tiff_encode,
     ANY, ANY, "every format"},
    {"PGM", {".pgm"}, {"P5", "P2"}, vxr_pnm_decode, vxr_pnm_encode,
     UNSIGNED_SAMPLES, BIT(1), "u8 and u16"},
    {"PPM", {".ppm"}, {"P6", "P3"}, vxr_pnm_decode, vxr_pnm_encode,
     UNSIGNED_SAMPLES, BIT(3), "u8c3 and u16c3"},
    {"PFM", {".pfm"}, {"Pf", "PF"}, vxr_pfm_decode, vxr_pfm_encode,
     BIT(VXR_F32), BIT(1) | BIT(3), "f32 and f32c3"},
    {"NPY", {".npy"}, {"\x93NUMPY"}, vxr_npy_decode, vxr_npy_encode,
     ANY, ANY, "every format"},
};
/* clang-format on */

static const codec *codec_of_bytes(const uint8_t *bytes, size_t size)
{
    if (size < 4)
        return NULL;
    /* Two letters alone would match too much text. */
    if (bytes[0] == 'P' && (bytes[2] == 0 || !strchr(" \t\r\n#", bytes[2])))
        return NULL;
    if (bytes[0] == 'M' && (bytes[2] != 0 || (bytes[3] != '*' && bytes[3] != '+')))
        return NULL;
    for (size_t i = 0; i < VXR_COUNT_OF(codecs); i++)
        for (const char *const *signature = codecs[i].signatures; *signature; signature++)
            if (size >= strlen(*signature) && memcmp(bytes, *signature, strlen(*signature)) == 0)
                return &codecs[i];
    return NULL;
}

static const codec *codec_of_name(const char *path)
{
    for (size_t i = 0; i < VXR_COUNT_OF(codecs); i++)
        for (const char *const *extension = codecs[i].extensions; *extension; extension++)
            if (vxr_path_has_extension(path, *extension))
                return &codecs[i];
    return NULL;
}

const char *vxr_image_file_kind(const void *bytes, size_t size)
{
    const codec *found = bytes ? codec_of_bytes(bytes, size) : NULL;
    return found ? found->name : NULL;
}

const char *vxr_image_extension(const uint8_t *bytes, size_t size)
{
    const codec *found = codec_of_bytes(bytes, size);
    return found ? found->extensions[0] : NULL;
}

bool vxr_image_file_named(const char *path)
{
    return path && codec_of_name(path);
}

vxr_status vxr_image_decode(const char *name, vxr_decoding *decoding)
{
    static const char lfs[] = "version https://git-lfs";
    if (decoding->size == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is empty", name);
    if (decoding->size >= sizeof lfs && memcmp(decoding->bytes, lfs, sizeof lfs - 1) == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is only a Git LFS pointer; run `git lfs pull`", name);
    const codec *found = codec_of_bytes(decoding->bytes, decoding->size);
    if (!found)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is not a PNG, JPEG, TIFF, PGM, PPM, PFM or NPY image",
                        name);
    const vxr_status status = found->decode(decoding);
    if (status != VXR_OK)
        return vxr_fail(status, "%s (%s): %s", name, found->name, vxr_message());
    const uint8_t *rest = decoding->rest, *end = decoding->bytes + decoding->size;
    decoding->has_more |= rest && codec_of_bytes(rest, (size_t)(end - rest)) == found;
    return VXR_OK;
}

vxr_status vxr_image_file_decode(const char *name, const void *bytes, size_t size,
                                 vxr_pixels *pixels)
{
    VXR_REQUIRE(name);
    VXR_REQUIRE(pixels);
    if (size)
        VXR_REQUIRE(bytes);
    if (pixels->data)
        return vxr_fail(VXR_ERROR_LEAK,
                        "%s: the variable for its pixels already holds some, which would be lost; "
                        "destroy those first, or initialise it to {0}",
                        name);
    vxr_decoding decoding = {bytes, size};
    const vxr_status status = vxr_image_decode(name, &decoding);
    if (status == VXR_OK)
        *pixels = decoding.pixels;
    else
        vxr_pixels_destroy(&decoding.pixels);
    return status;
}

vxr_status vxr_image_file_decode_into(const char *name, const void *bytes, size_t size,
                                      const vxr_pixels *target)
{
    VXR_REQUIRE(name);
    VXR_REQUIRE(target);
    if (size)
        VXR_REQUIRE(bytes);
    vxr_decoding decoding = {bytes, size};
    VXR_TRY(vxr_read_pixels(&decoding.pixels, target));
    return vxr_image_decode(name, &decoding);
}

vxr_status vxr_image_file_read(const char *path, vxr_pixels *pixels)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE(pixels);
    vxr_bytes file;
    VXR_TRY(vxr_file_read(path, VXR_LARGEST_IMAGE_FILE, "an image file", &file));
    const vxr_status status =
        vxr_image_file_decode(vxr_input_name(path), file.data, file.size, pixels);
    vxr_free(file.data);
    return status;
}

vxr_status vxr_image_file_read_into(const char *path, const vxr_pixels *target)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE(target);
    vxr_bytes file;
    VXR_TRY(vxr_file_read(path, VXR_LARGEST_IMAGE_FILE, "an image file", &file));
    const vxr_status status =
        vxr_image_file_decode_into(vxr_input_name(path), file.data, file.size, target);
    vxr_free(file.data);
    return status;
}

vxr_status vxr_image_file_check(const char *path, vxr_format format)
{
    VXR_REQUIRE(path);
    VXR_TRY(vxr_check_shape(1, 1, format));
    const codec *found = codec_of_name(path);
    if (!found)
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "%s: an image's name must end in .png, .jpg, .tif, .pgm, .ppm, .pfm or .npy", path);
    if (!(found->samples & BIT(vxr_format_sample(format))) ||
        !(found->channels & BIT(vxr_format_channels(format))))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: %s holds %s, not %s; .tif and .npy hold every format", path,
                        found->name, found->holds, vxr_format_name(format));
    return VXR_OK;
}

vxr_status vxr_image_file_encode(const char *name, const vxr_pixels *pixels, FILE *file)
{
    VXR_REQUIRE(name);
    VXR_REQUIRE(pixels);
    VXR_REQUIRE(file);
    vxr_pixels source;
    VXR_TRY(vxr_read_pixels(&source, pixels));
    VXR_TRY(vxr_image_file_check(name, source.format));

    /* Whatever is written can be read again. */
    vxr_status status = vxr_check_file_shape(source.width, source.height, source.format);
    if (status == VXR_OK)
        status = codec_of_name(name)->encode(&source, file);
    if (ferror(file))
        return vxr_file_failure("write", name);
    return status ? vxr_fail(status, "%s: %s", name, vxr_message()) : VXR_OK;
}

vxr_status vxr_image_file_write(const char *path, const vxr_pixels *pixels)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE(pixels);
    VXR_TRY(vxr_image_file_check(path, pixels->format));
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    const vxr_status status = vxr_image_file_encode(path, pixels, vxr_output_file(output));
    return vxr_output_finish(&output, status);
}
