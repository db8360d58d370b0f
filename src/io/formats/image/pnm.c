/* PGM and PPM, binary or plain, and PFM: a header of words, then the samples. */
#include <inttypes.h>
#include <string.h>

#include "io/formats/image/codec.h"

typedef struct cursor {
    const uint8_t *next, *end;
} cursor;

static bool is_space(uint8_t letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

static bool is_digit(uint8_t letter)
{
    return letter >= '0' && letter <= '9';
}

static void skip_comment(cursor *text)
{
    if (text->next < text->end && *text->next == '#')
        while (text->next < text->end && *text->next != '\n' && *text->next != '\r')
            text->next++;
}

static vxr_status take_word(cursor *text, const char *what, cursor *word)
{
    for (skip_comment(text); text->next < text->end && is_space(*text->next); skip_comment(text))
        text->next++;
    if (text->next == text->end)
        return vxr_fail(VXR_ERROR_FORMAT, "it is cut short: %s is missing", what);
    word->next = text->next;
    while (text->next < text->end && !is_space(*text->next) && *text->next != '#')
        text->next++;
    word->end = text->next;
    return VXR_OK;
}

static vxr_status take_number(cursor *text, const char *what, uint64_t *number)
{
    cursor word;
    VXR_TRY(take_word(text, what, &word));
    for (*number = 0; word.next < word.end; word.next++) {
        if (!is_digit(*word.next))
            return vxr_fail(VXR_ERROR_FORMAT, "%s is not a whole number", what);
        if (*number > UINT64_MAX / 10 - 1)
            return vxr_fail(VXR_ERROR_LIMIT, "%s has too many digits", what);
        *number = *number * 10 + (*word.next - '0');
    }
    return VXR_OK;
}

/* Binary samples follow one space. A writer on Windows may have put CR LF there, which shows in the
 * file's length. */
static vxr_status begin_raster(vxr_decoding *decoding, cursor *text, uint64_t width,
                               uint64_t height, vxr_format format)
{
    skip_comment(text);
    const uint64_t bytes = width * height * vxr_format_size(format);
    const size_t left = (size_t)(text->end - text->next);
    const size_t gap = left > 2 && left - 2 == bytes && memcmp(text->next, "\r\n", 2) == 0 ? 2 : 1;
    VXR_TRY(
        vxr_decoding_begin(decoding, width, height, format, decoding->size - left + gap + bytes));
    text->next += gap;
    decoding->rest = text->next + bytes;
    return VXR_OK;
}

static vxr_status read_plain(cursor *text, uint64_t maximum, const vxr_pixels *pixels)
{
    const size_t size = vxr_sample_size(pixels->format);
    for (int y = 0; y < pixels->height; y++) {
        uint8_t *row = vxr_pixels_row(pixels, y);
        for (size_t x = 0; x < vxr_row_bytes(pixels); x += size) {
            uint64_t sample;
            VXR_TRY(take_number(text, "a sample", &sample));
            if (sample > maximum)
                return vxr_fail(VXR_ERROR_FORMAT,
                                "row %d holds %" PRIu64 ", above the header's maximum of %" PRIu64,
                                y, sample, maximum);
            memcpy(row + x, &sample, size);
        }
    }
    return VXR_OK;
}

vxr_status vxr_pnm_decode(vxr_decoding *decoding)
{
    const uint8_t kind = decoding->bytes[1];
    cursor text = {decoding->bytes + 2, decoding->bytes + decoding->size};
    uint64_t width, height, maximum;
    VXR_TRY(take_number(&text, "the width", &width));
    VXR_TRY(take_number(&text, "the height", &height));
    VXR_TRY(take_number(&text, "the maximum", &maximum));
    if (maximum < 1 || maximum > UINT16_MAX)
        return vxr_fail(VXR_ERROR_FORMAT, "the maximum is %" PRIu64 ", not from 1 to 65535",
                        maximum);
    const int channels = kind == '3' || kind == '6' ? 3 : 1;
    const vxr_format format = vxr_format_with_channels(maximum > 255 ? VXR_U16 : VXR_U8, channels);
    const vxr_pixels *pixels = &decoding->pixels;

    if (kind == '2' || kind == '3') {
        VXR_TRY(vxr_decoding_begin(decoding, width, height, format, 2 * width * height * channels));
        return read_plain(&text, maximum, pixels);
    }
    VXR_TRY(begin_raster(decoding, &text, width, height, format));
    const size_t bytes = vxr_row_bytes(pixels);
    for (int y = 0; y < pixels->height; y++, text.next += bytes)
        vxr_swap_samples(vxr_pixels_row(pixels, y), text.next, bytes, vxr_sample_size(format));
    return VXR_OK;
}

/* Only the sign of PFM's scale counts. */
static vxr_status take_byte_order(cursor *text, bool *little_endian)
{
    cursor word;
    VXR_TRY(take_word(text, "the scale", &word));
    if (text->next == text->end)
        return vxr_fail(VXR_ERROR_FORMAT, "it is cut short in its header");
    *little_endian = *word.next == '-';
    bool has_digit = false, numeric = true;
    for (; word.next < word.end; word.next++) {
        has_digit |= is_digit(*word.next);
        numeric &= is_digit(*word.next) || (*word.next && strchr("+-.,eE", *word.next));
    }
    return has_digit && numeric ? VXR_OK : vxr_fail(VXR_ERROR_FORMAT, "the scale is not a number");
}

vxr_status vxr_pfm_decode(vxr_decoding *decoding)
{
    cursor text = {decoding->bytes + 2, decoding->bytes + decoding->size};
    uint64_t width, height;
    bool little_endian;
    VXR_TRY(take_number(&text, "the width", &width));
    VXR_TRY(take_number(&text, "the height", &height));
    VXR_TRY(take_byte_order(&text, &little_endian));
    VXR_TRY(begin_raster(decoding, &text, width, height,
                         decoding->bytes[1] == 'F' ? VXR_F32C3 : VXR_F32));

    const vxr_pixels *pixels = &decoding->pixels;
    const size_t bytes = vxr_row_bytes(pixels);
    for (int y = pixels->height - 1; y >= 0; y--, text.next += bytes)
        vxr_swap_samples(vxr_pixels_row(pixels, y), text.next, bytes, little_endian ? 1 : 4);
    return VXR_OK;
}

vxr_status vxr_pnm_encode(const vxr_pixels *pixels, FILE *file)
{
    const size_t size = vxr_sample_size(pixels->format), bytes = vxr_row_bytes(pixels);
    fprintf(file, "P%d\n%d %d\n%d\n", vxr_format_channels(pixels->format) == 1 ? 5 : 6,
            pixels->width, pixels->height, size == 1 ? 255 : 65535);
    for (int y = 0; y < pixels->height; y++) {
        uint8_t piece[4096];
        for (size_t x = 0; x < bytes; x += sizeof piece) {
            const size_t count = VXR_MIN(sizeof piece, bytes - x);
            vxr_swap_samples(piece, (const uint8_t *)vxr_pixels_row(pixels, y) + x, count, size);
            fwrite(piece, 1, count, file);
        }
    }
    return VXR_OK;
}

vxr_status vxr_pfm_encode(const vxr_pixels *pixels, FILE *file)
{
    fprintf(file, "P%c\n%d %d\n-1.0\n", pixels->format == VXR_F32 ? 'f' : 'F', pixels->width,
            pixels->height);
    for (int y = pixels->height - 1; y >= 0; y--)
        fwrite(vxr_pixels_row(pixels, y), 1, vxr_row_bytes(pixels), file);
    return VXR_OK;
}
