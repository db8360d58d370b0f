/* NumPy's .npy: a Python dictionary that describes an array, then the array. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/formats/image/codec.h"

enum {
    MAGIC_BYTES = 8,
    MAX_HEADER_BYTES = 4096,
    MAX_DIMENSIONS = 4,
    HEADER_ALIGNMENT = 64,
};

typedef struct element_type {
    const char *code;
    vxr_format sample;
    size_t size;
} element_type;

/* The first of each sample format is the one written. */
static const element_type element_types[] = {
    {"u1", VXR_U8, 1},  {"u2", VXR_U16, 2}, {"i2", VXR_S16, 2}, {"u4", VXR_U32, 4},
    {"i4", VXR_S32, 4}, {"f4", VXR_F32, 4}, {"b1", VXR_U8, 1},  {"f2", VXR_F32, 2},
    {"f8", VXR_F32, 8}, {"i8", VXR_S32, 8},
};

typedef struct array {
    const element_type *type;
    bool big_endian, column_major;
    uint64_t height, width, channels;
} array;

/* What follows "'key':", or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    return at + strspn(at, "'\": \t");
}

static vxr_status read_type(const char *header, array *found)
{
    const char *text = value_of(header, "descr");
    found->big_endian = *text == '>';
    text += strspn(text, "<>|=");
    const size_t length = strspn(text, "abcdefimuMOSUV0123456789");
    for (size_t i = 0; i < VXR_COUNT_OF(element_types); i++) {
        found->type = &element_types[i];
        if (length == 2 && memcmp(text, found->type->code, 2) == 0)
            return VXR_OK;
    }
    return vxr_fail(VXR_ERROR_FORMAT,
                    "its dtype '%.*s' is not a pixel's; convert it with astype to uint8, uint16, "
                    "int16, uint32, int32 or float32",
                    (int)VXR_MIN(length, 8), text);
}

static vxr_status read_shape(const char *header, array *found)
{
    const char *text = value_of(header, "shape");
    if (*text++ != '(')
        return vxr_fail(VXR_ERROR_FORMAT, "its header has no shape");
    const char *const listed = text;
    uint64_t sizes[MAX_DIMENSIONS] = {0};
    int count = 0;
    for (text += strspn(text, " "); *text >= '0' && *text <= '9' && count < MAX_DIMENSIONS;
         text += strspn(text, "L, "), count++)
        for (; *text >= '0' && *text <= '9'; text++)
            sizes[count] = VXR_MIN(sizes[count], UINT64_MAX / 16) * 10 + (uint64_t)(*text - '0');

    /* A batch or a channel of one, in front, is common in files saved from tensors. */
    const uint64_t *size = sizes;
    for (; size[0] == 1 && (count == 4 || (count == 3 && size[2] > 4)); count--)
        size++;
    if (*text != ')' || count < 2 || count > 3 || (count == 3 && (size[2] < 1 || size[2] > 4)))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "its shape (%.*s) is not (height, width) or (height, width, 1 to 4)",
                        (int)strspn(listed, "0123456789L, -"), listed);
    found->height = size[0];
    found->width = size[1];
    found->channels = count == 3 ? size[2] : 1;
    return VXR_OK;
}

static vxr_status read_header(const vxr_decoding *file, array *found, size_t *header_end)
{
    if (file->size < MAGIC_BYTES + 4)
        return vxr_fail(VXR_ERROR_FORMAT, "it is cut short in its header");
    const int version = file->bytes[6];
    if (version < 1 || version > 3)
        return vxr_fail(VXR_ERROR_FORMAT, "its version is %d, not 1, 2 or 3", version);
    const size_t start = MAGIC_BYTES + (version == 1 ? 2 : 4);
    size_t length = 0;
    memcpy(&length, file->bytes + MAGIC_BYTES, start - MAGIC_BYTES);
    if (length > MAX_HEADER_BYTES)
        return vxr_fail(VXR_ERROR_LIMIT, "its header of %zu bytes is over the limit of %d", length,
                        MAX_HEADER_BYTES);
    if (length > file->size - start)
        return vxr_fail(VXR_ERROR_FORMAT, "it is cut short in its header");

    char header[MAX_HEADER_BYTES + 1];
    memcpy(header, file->bytes + start, length);
    header[length] = 0;
    *header_end = start + length;
    found->column_major = *value_of(header, "fortran_order") == 'T';
    VXR_TRY(read_type(header, found));
    return read_shape(header, found);
}

static float float_of_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexpf((float)fraction, -24)
                                       : ldexpf((float)(fraction + 1024), exponent - 25);
    return bits >> 15 ? -size : size;
}

static vxr_status convert(const array *file, const uint8_t *stored, uint8_t *target)
{
    const size_t size = file->type->size;
    uint64_t bits = 0;
    memcpy(&bits, stored, size);
    if (file->big_endian)
        bits = __builtin_bswap64(bits) >> (64 - 8 * size);

    if (file->type->sample == VXR_F32 && size != sizeof(float)) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(target, &(float){size == 2 ? float_of_half(bits) : (float)wide}, sizeof(float));
        return VXR_OK;
    }
    if (size == 8 && (int64_t)bits != (int32_t)bits)
        return vxr_fail(VXR_ERROR_FORMAT, "it holds %" PRId64 ", which needs more than 32 bits",
                        (int64_t)bits);
    memcpy(target, &bits, vxr_format_size(file->type->sample));
    return VXR_OK;
}

static vxr_status read_row(const array *file, const uint8_t *data, size_t y, uint8_t *row)
{
    const size_t size = file->type->size, target_size = vxr_format_size(file->type->sample);
    if (!file->column_major && size == target_size) {
        const size_t bytes = file->width * file->channels * size;
        vxr_swap_samples(row, data + y * bytes, bytes, file->big_endian ? size : 1);
        return VXR_OK;
    }
    for (size_t x = 0; x < file->width; x++) {
        for (size_t c = 0; c < file->channels; c++, row += target_size) {
            const size_t index = file->column_major ? (c * file->width + x) * file->height + y
                                                    : (y * file->width + x) * file->channels + c;
            VXR_TRY(convert(file, data + index * size, row));
        }
    }
    return VXR_OK;
}

vxr_status vxr_npy_decode(vxr_decoding *decoding)
{
    array file = {0};
    size_t start = 0;
    VXR_TRY(read_header(decoding, &file, &start));
    const uint64_t end = start + file.width * file.height * file.channels * file.type->size;
    VXR_TRY(vxr_decoding_begin(decoding, file.width, file.height,
                               vxr_format_with_channels(file.type->sample, (int)file.channels),
                               end));
    decoding->rest = decoding->bytes + end;
    for (int y = 0; y < decoding->pixels.height; y++)
        VXR_TRY(read_row(&file, decoding->bytes + start, (size_t)y,
                         vxr_pixels_row(&decoding->pixels, y)));
    return VXR_OK;
}

vxr_status vxr_npy_encode(const vxr_pixels *pixels, FILE *file)
{
    const element_type *type = element_types;
    while (type->sample != vxr_format_sample(pixels->format))
        type++;
    char channels[16] = "", header[2 * HEADER_ALIGNMENT];
    if (vxr_format_channels(pixels->format) > 1)
        snprintf(channels, sizeof channels, ", %d", vxr_format_channels(pixels->format));
    snprintf(header, sizeof header,
             "{'descr': '%c%s', 'fortran_order': False, 'shape': (%d, %d%s), }",
             type->size == 1 ? '|' : '<', type->code, pixels->height, pixels->width, channels);

    const int length = (int)sizeof header - MAGIC_BYTES - 2;
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length, 0, length - 1, header);
    for (int y = 0; y < pixels->height; y++)
        fwrite(vxr_pixels_row(pixels, y), 1, vxr_row_bytes(pixels), file);
    return VXR_OK;
}
