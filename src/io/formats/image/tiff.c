/* TIFF through libtiff, always in memory: libtiff seeks, and pipes cannot. */
#include <stdarg.h>
#include <string.h>
#include <tiffio.h>

#include "io/formats/image/codec.h"

enum {
    LARGEST_TILE = 2048, /* a side, unless the image is larger */
    TILE_STEP = 16,      /* to which sides are rounded up */
};

typedef struct session {
    const uint8_t *bytes;
    uint8_t *written; /* the same as `bytes` while writing */
    size_t size, capacity;
    uint64_t position;
    vxr_status status; /* the first failure, whose message is set */
} session;

static tmsize_t read_bytes(thandle_t handle, void *target, tmsize_t wanted)
{
    session *self = handle;
    if (self->position >= self->size)
        return 0;
    const size_t count = VXR_MIN((size_t)wanted, self->size - self->position);
    memcpy(target, self->bytes + self->position, count);
    self->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t handle, void *source, tmsize_t count)
{
    session *self = handle;
    const size_t end = self->position + (size_t)count;
    if (self->status == VXR_OK)
        self->status = vxr_reserve(&self->written, &self->capacity, end, 1, "a TIFF file");
    if (self->status != VXR_OK)
        return -1;
    if (self->position > self->size)
        memset(self->written + self->size, 0, self->position - self->size);
    memcpy(self->written + self->position, source, (size_t)count);
    self->bytes = self->written;
    self->position = end;
    self->size = VXR_MAX(self->size, end);
    return count;
}

static toff_t seek(thandle_t handle, toff_t offset, int origin)
{
    session *self = handle;
    self->position = offset + (origin == SEEK_CUR   ? self->position
                               : origin == SEEK_END ? self->size
                                                    : 0);
    return self->position;
}

static toff_t measure(thandle_t handle)
{
    return ((const session *)handle)->size;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* Only libtiff 4.5 and later can report to one caller; earlier ones use the process's handlers. */
#if TIFFLIB_VERSION >= 20221213
static int on_error(TIFF *tiff, void *data, const char *module, const char *format, va_list values)
{
    (void)tiff;
    (void)module;
    session *self = data;
    if (self && self->status == VXR_OK) {
        char cause[200];
        vsnprintf(cause, sizeof cause, format, values);
        self->status = vxr_fail(VXR_ERROR_FORMAT, "it is cut short or damaged: %s", cause);
    }
    return 1;
}

static TIFF *open_tiff(session *self, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_error, NULL);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, 2 * VXR_MAX_IMAGE_FILE_BYTES);
    TIFF *tiff = TIFFClientOpenExt("the file", mode, self, read_bytes, write_bytes, seek,
                                   close_nothing, measure, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
#else
static TIFF *open_tiff(session *self, const char *mode)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    return TIFFClientOpen("the file", mode, self, read_bytes, write_bytes, seek, close_nothing,
                          measure, NULL, NULL);
}
#endif

static vxr_status failure(const session *self)
{
    return self->status ? self->status : vxr_fail(VXR_ERROR_FORMAT, "it is cut short or damaged");
}

static const struct {
    vxr_format sample;
    uint16_t kind, bits;
} sample_types[] = {
    {VXR_U8, SAMPLEFORMAT_UINT, 8},     {VXR_U16, SAMPLEFORMAT_UINT, 16},
    {VXR_S16, SAMPLEFORMAT_INT, 16},    {VXR_U32, SAMPLEFORMAT_UINT, 32},
    {VXR_S32, SAMPLEFORMAT_INT, 32},    {VXR_F32, SAMPLEFORMAT_IEEEFP, 32},
    {VXR_F32, SAMPLEFORMAT_IEEEFP, 64},
};

/* A strip is a tile as wide as the image. */
typedef struct layout {
    uint32_t width, height, tile_width, tile_height;
    vxr_format format;
    size_t stored_size; /* bytes a sample */
    int planes;
    bool tiled, compressed;
} layout;

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t otherwise)
{
    TIFFGetField(tiff, tag, &otherwise);
    return otherwise;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag, uint32_t otherwise)
{
    TIFFGetField(tiff, tag, &otherwise);
    return otherwise;
}

static vxr_status read_layout(TIFF *tiff, layout *file)
{
    const int colour = short_field(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    const int compression = short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (colour == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG)
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    else if (colour > PHOTOMETRIC_RGB)
        return vxr_fail(VXR_ERROR_FORMAT, "it has %s; save it as gray or RGB",
                        colour == PHOTOMETRIC_PALETTE ? "a palette" : "another colour space");

    const int bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    const int kind = short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    const int channels = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    size_t type = 0;
    while (type < VXR_COUNT_OF(sample_types) &&
           (sample_types[type].kind != kind || sample_types[type].bits != bits))
        type++;
    if (type == VXR_COUNT_OF(sample_types) || channels < 1 || channels > 4)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "its pixels have %d samples of %d bits; save it with 1 to 4 samples of u8, "
                        "u16, s16, u32, s32, f32 or f64",
                        channels, bits);

    const bool planar = short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    *file = (layout){
        .width = long_field(tiff, TIFFTAG_IMAGEWIDTH, 0),
        .height = long_field(tiff, TIFFTAG_IMAGELENGTH, 0),
        .format = vxr_format_with_channels(sample_types[type].sample, channels),
        .stored_size = (size_t)bits / 8,
        .planes = planar ? channels : 1,
        .tiled = TIFFIsTiled(tiff),
        .compressed = compression != COMPRESSION_NONE,
    };
    const uint32_t rows = long_field(tiff, TIFFTAG_ROWSPERSTRIP, file->height);
    file->tile_width = file->tiled ? long_field(tiff, TIFFTAG_TILEWIDTH, 0) : file->width;
    file->tile_height =
        file->tiled ? long_field(tiff, TIFFTAG_TILELENGTH, 0) : VXR_MIN(rows, file->height);
    if (file->tile_width > VXR_MAX(file->width, LARGEST_TILE) + TILE_STEP ||
        file->tile_height > VXR_MAX(file->height, LARGEST_TILE) + TILE_STEP)
        return vxr_fail(VXR_ERROR_LIMIT, "its tiles of %ux%u are larger than the image and than %d",
                        file->tile_width, file->tile_height, LARGEST_TILE);
    return vxr_check_file_shape(file->tile_width, file->tile_height, file->format);
}

static void place_row(const layout *file, const uint8_t *stored, uint8_t *target, size_t count)
{
    const size_t size = vxr_sample_size(file->format);
    if (file->planes == 1 && size == file->stored_size) {
        memcpy(target, stored, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++, stored += file->stored_size, target += size * file->planes) {
        if (size == file->stored_size) {
            memcpy(target, stored, size);
        } else {
            double wide;
            memcpy(&wide, stored, sizeof wide);
            memcpy(target, &(float){(float)wide}, size);
        }
    }
}

static bool read_tiles(TIFF *tiff, const layout *file, int plane, uint8_t *tile,
                       const vxr_pixels *pixels)
{
    const size_t channels = (size_t)(vxr_format_channels(file->format) / file->planes);
    const size_t pitch = file->tile_width * channels * file->stored_size;
    for (uint32_t y = 0; y < file->height; y += file->tile_height) {
        const size_t rows = VXR_MIN(file->tile_height, file->height - y);
        const tmsize_t bytes = (tmsize_t)(rows * pitch);
        for (uint32_t x = 0; x < file->width; x += file->tile_width) {
            const tmsize_t got =
                file->tiled
                    ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), tile, bytes)
                    : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), tile, bytes);
            if (got != bytes)
                return false;
            const size_t offset =
                x * vxr_format_size(file->format) + plane * vxr_sample_size(file->format);
            for (size_t row = 0; row < rows; row++)
                place_row(file, tile + row * pitch,
                          (uint8_t *)vxr_pixels_row(pixels, (ptrdiff_t)(y + row)) + offset,
                          VXR_MIN(file->tile_width, file->width - x) * channels);
        }
    }
    return true;
}

static vxr_status read_image(session *self, TIFF *tiff, vxr_decoding *decoding)
{
    layout file = {0};
    VXR_TRY(read_layout(tiff, &file));
    const size_t pixel_size = file.stored_size * (size_t)vxr_format_channels(file.format);
    VXR_TRY(vxr_decoding_begin(decoding, file.width, file.height, file.format,
                               file.compressed ? 0 : pixel_size * file.width * file.height));
    uint8_t *tile = vxr_alloc((size_t)file.tile_width * file.tile_height, pixel_size, "a tile");
    if (!tile)
        return VXR_ERROR_MEMORY;
    self->status = VXR_OK; /* libtiff also reports tags that it can do without */
    bool whole = true;
    for (int plane = 0; whole && plane < file.planes; plane++)
        whole = read_tiles(tiff, &file, plane, tile, &decoding->pixels);
    vxr_free(tile);
    decoding->has_more = !TIFFLastDirectory(tiff);
    return whole ? VXR_OK : failure(self);
}

vxr_status vxr_tiff_decode(vxr_decoding *decoding)
{
    session self = {.bytes = decoding->bytes, .size = decoding->size};
    TIFF *tiff = open_tiff(&self, "rm");
    if (!tiff)
        return failure(&self);
    const vxr_status status = read_image(&self, tiff, decoding);
    TIFFClose(tiff);
    return status;
}

static bool write_image(TIFF *tiff, const vxr_pixels *pixels)
{
    size_t type = 0;
    while (sample_types[type].sample != vxr_format_sample(pixels->format))
        type++;
    const int channels = vxr_format_channels(pixels->format);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, pixels->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, pixels->height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, sample_types[type].bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_types[type].kind);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    if (channels % 2 == 0)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA});
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));

    /* With no compression and in our own byte order, libtiff leaves the rows as they are. */
    for (int y = 0; y < pixels->height; y++)
        if (TIFFWriteScanline(tiff, vxr_pixels_row(pixels, y), (uint32_t)y, 0) < 0)
            return false;
    return TIFFFlush(tiff);
}

vxr_status vxr_tiff_encode(const vxr_pixels *pixels, FILE *file)
{
    session self = {0};
    TIFF *tiff = open_tiff(&self, "w");
    const bool whole = tiff && write_image(tiff, pixels);
    if (tiff)
        TIFFClose(tiff);
    const vxr_status status = whole ? self.status : failure(&self);
    if (status == VXR_OK)
        fwrite(self.written, 1, self.size, file);
    vxr_free(self.written);
    return status;
}
