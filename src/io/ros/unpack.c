#include "unpack.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <bzlib.h>
#include <libdeflate.h>
#include <lz4frame.h>
#include <zstd.h>

void vxr_blob_destroy(vxr_blob *blob)
{
    vxr_free(blob->data);
    *blob = (vxr_blob){0};
}

vxr_status vxr_check_record_size(uint64_t size, const char *what)
{
    if (size <= VXR_MAX_RECORD_BYTES)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_LIMIT, "%s claims %s, and the limit is %s", what,
                    vxr_bytes_text(size).text, vxr_bytes_text(VXR_MAX_RECORD_BYTES).text);
}

vxr_status vxr_packing_named(vxr_chars name, vxr_packing *packing)
{
    static const char *const names[] = {"none", "lz4", "zstd", "bz2"};
    for (size_t i = 0; i < VXR_COUNT_OF(names); i++) {
        if (name.length == 0 || vxr_chars_is(name, names[i])) {
            *packing = (vxr_packing)i;
            return VXR_OK;
        }
    }
    return vxr_fail(VXR_ERROR_FORMAT, "a chunk's compression is not lz4, zstd or bz2");
}

bool vxr_starts_as_zstd(const void *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "\x28\xB5\x2F\xFD", 4) == 0;
}

typedef struct unpacker {
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
    bz_stream bz2;
    bool at_end; /* of a frame; another may follow */
} unpacker;

/* Takes from `in`, adds to `out` within its capacity, and returns the fault or NULL. */
typedef const char *stepper(unpacker *state, vxr_chars *in, vxr_blob *out);

static void advance(vxr_chars *in, size_t taken)
{
    *in = (vxr_chars){in->start + taken, in->length - taken};
}

static const char *step_zstd(unpacker *state, vxr_chars *in, vxr_blob *out)
{
    ZSTD_inBuffer source = {in->start, in->length, 0};
    ZSTD_outBuffer target = {out->data, out->capacity, out->size};
    const size_t result = ZSTD_decompressStream(state->zstd, &target, &source);
    advance(in, source.pos);
    out->size = target.pos;
    state->at_end = result == 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *step_lz4(unpacker *state, vxr_chars *in, vxr_blob *out)
{
    size_t made = out->capacity - out->size, taken = in->length;
    const size_t result =
        LZ4F_decompress(state->lz4, out->data + out->size, &made, in->start, &taken, NULL);
    if (LZ4F_isError(result))
        return LZ4F_getErrorName(result);
    advance(in, taken);
    out->size += made;
    state->at_end = result == 0;
    return NULL;
}

static const char *step_bz2(unpacker *state, vxr_chars *in, vxr_blob *out)
{
    bz_stream *stream = &state->bz2;
    stream->next_in = (char *)in->start;
    stream->avail_in = (unsigned)in->length;
    stream->next_out = (char *)out->data + out->size;
    stream->avail_out = (unsigned)(out->capacity - out->size);
    const int result = BZ2_bzDecompress(stream);
    state->at_end = result == BZ_STREAM_END;
    advance(in, in->length - (state->at_end ? 0 : stream->avail_in));
    out->size = out->capacity - stream->avail_out;
    return result < 0 ? "bzip2 refuses it" : NULL;
}

static vxr_status begin(unpacker *state, vxr_packing packing)
{
    *state = (unpacker){0};
    bool ready;
    if (packing == VXR_PACKING_ZSTD)
        ready = (state->zstd = ZSTD_createDCtx()) != NULL;
    else if (packing == VXR_PACKING_LZ4)
        ready = !LZ4F_isError(LZ4F_createDecompressionContext(&state->lz4, LZ4F_VERSION));
    else
        ready = BZ2_bzDecompressInit(&state->bz2, 0, 0) == BZ_OK;
    return ready ? VXR_OK : vxr_fail(VXR_ERROR_MEMORY, "out of memory for a decompressor");
}

static void end(unpacker *state)
{
    ZSTD_freeDCtx(state->zstd);
    LZ4F_freeDecompressionContext(state->lz4);
    if (state->bz2.state)
        BZ2_bzDecompressEnd(&state->bz2);
}

static vxr_status damaged(const char *fault)
{
    return vxr_fail(VXR_ERROR_FORMAT, "the compressed data are damaged (%s)", fault);
}

/* Room for one byte over the limit shows whether the data end there. */
static vxr_status make_room(vxr_blob *out, size_t packed, size_t limit)
{
    if (out->size < out->capacity)
        return VXR_OK;
    const size_t capacity = VXR_MIN(VXR_MAX(2 * out->size, 16 * packed + 4096), limit + 1);
    uint8_t *data = vxr_realloc(out->data, capacity, 1, "unpacked data");
    if (!data)
        return VXR_ERROR_MEMORY;
    *out = (vxr_blob){data, out->size, capacity};
    return VXR_OK;
}

static vxr_status run(unpacker *state, stepper *step, vxr_chars in, size_t limit, vxr_blob *out)
{
    const size_t packed = in.length;
    while (in.length || !state->at_end) {
        VXR_TRY(make_room(out, packed, limit));
        const size_t had = in.length, size = out->size;
        const char *fault = step(state, &in, out);
        if (fault)
            return damaged(fault);
        if (out->size > limit)
            return damaged("they unpack to more than they may");
        if (in.length == had && out->size == size && !state->at_end)
            return damaged("they end too early");
    }
    return VXR_OK;
}

vxr_status vxr_unpack(vxr_packing packing, vxr_chars in, size_t limit, vxr_blob *out)
{
    static stepper *const steps[] = {
        [VXR_PACKING_LZ4] = step_lz4, [VXR_PACKING_ZSTD] = step_zstd, [VXR_PACKING_BZ2] = step_bz2};
    unpacker state;
    out->size = 0;
    VXR_TRY(begin(&state, packing));
    const vxr_status status = run(&state, steps[packing], in, limit, out);
    end(&state);
    return status;
}

/* libdeflate needs all of its room at once, so it tries again with more. */
static vxr_status inflate(struct libdeflate_decompressor *state, vxr_chars in, vxr_blob *out)
{
    const bool is_gzip = in.length > 0 && *in.start == '\x1F';
    enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
    for (out->size = 0; result == LIBDEFLATE_INSUFFICIENT_SPACE;) {
        if (out->size > VXR_MAX_RECORD_BYTES)
            return damaged("they unpack to more than they may");
        VXR_TRY(make_room(out, in.length, VXR_MAX_RECORD_BYTES));
        out->size = out->capacity;
        result = (is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
            state, in.start, in.length, out->data, out->capacity, &out->size);
    }
    return result == LIBDEFLATE_SUCCESS ? VXR_OK : damaged("they are not zstd, gzip or zlib");
}

vxr_status vxr_unpack_payload(vxr_chars in, vxr_blob *out)
{
    if (vxr_starts_as_zstd(in.start, in.length))
        return vxr_unpack(VXR_PACKING_ZSTD, in, VXR_MAX_RECORD_BYTES, out);
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    if (!state)
        return vxr_fail(VXR_ERROR_MEMORY, "out of memory for a decompressor");
    const vxr_status status = inflate(state, in, out);
    libdeflate_free_decompressor(state);
    return status;
}

static vxr_status write_all(int file, const vxr_blob *blob)
{
    for (size_t done = 0; done < blob->size;) {
        const ssize_t written = write(file, blob->data + done, blob->size - done);
        if (written < 0 && errno != EINTR)
            return vxr_fail(VXR_ERROR_IO, "cannot unpack it (%s); TMPDIR names where that goes",
                            strerror(errno));
        done += (size_t)VXR_MAX(written, 0);
    }
    return VXR_OK;
}

static vxr_status pump(unpacker *state, int in, int out, uint8_t *buffers, size_t size)
{
    for (ssize_t got; (got = read(in, buffers, size)) != 0;) {
        if (got < 0 && errno != EINTR)
            return vxr_fail(VXR_ERROR_IO, "cannot read it: %s", strerror(errno));
        vxr_chars packed = {(const char *)buffers, (size_t)VXR_MAX(got, 0)};
        vxr_blob plain = {buffers + size, 0, size};
        while (packed.length || plain.size == size) {
            plain.size = 0;
            const char *fault = step_zstd(state, &packed, &plain);
            if (fault)
                return damaged(fault);
            VXR_TRY(write_all(out, &plain));
        }
    }
    return VXR_OK;
}

vxr_status vxr_unpack_zstd_file(int in, int out)
{
    unpacker state;
    VXR_TRY(begin(&state, VXR_PACKING_ZSTD));
    const size_t size = ZSTD_DStreamOutSize();
    uint8_t *buffers = vxr_alloc(2, size, "unpacked data");
    const vxr_status status = buffers ? pump(&state, in, out, buffers, size) : VXR_ERROR_MEMORY;
    vxr_free(buffers);
    end(&state);
    return status;
}
