/* Y4M and raw frames. Whole frames are written as Y4M, which must then read without a fault. */
#include <string.h>
#include <unistd.h>

#include <voxrig/io/frames.h>

#include "fuzz/fuzz.h"

/* Gives the number of whole frames. */
static uint64_t read_all(vxr_frame_reader *reader, vxr_frame_writer *writer, vxr_status *status)
{
    vxr_frame frame = {0};
    uint64_t count = 0;
    for (bool got = true; got; count += got) {
        *status = vxr_frame_reader_read(reader, &frame, &got);
        fuzz_require(frame.index == count);
        if (got && writer)
            fuzz_require(vxr_frame_writer_write(writer, &frame) == VXR_OK);
    }
    vxr_frame_destroy(&frame);
    return count;
}

static void copy_and_read_again(vxr_frame_reader *reader)
{
    const char *copy = fuzz_path("copy.y4m");
    vxr_frame_writer *writer = NULL;
    vxr_status status = VXR_OK;
    const bool fits_y4m =
        vxr_frame_writer_create(&writer, copy, vxr_frame_reader_describe(reader), NULL) == VXR_OK;
    const uint64_t count = read_all(reader, writer, &status);
    fuzz_require(vxr_frame_writer_finish(&writer, VXR_OK) == VXR_OK);
    if (!fits_y4m)
        return;
    vxr_frame_reader *again = NULL;
    fuzz_require(vxr_frame_reader_open(&again, copy, NULL) == VXR_OK);
    fuzz_require(read_all(again, NULL, &status) == count && status == VXR_OK);
    vxr_frame_reader_close(&again);
    unlink(copy);
}

/* An input that does not start with Y is a width, a height, a layout and its NUL, and raw frames.
 */
void fuzz_input(const uint8_t *data, size_t size)
{
    vxr_frame_reader_options options = VXR_SIZED(vxr_frame_reader_options);
    if (size > 2 && data[0] != 'Y') {
        if (!memchr(data + 2, 0, size - 2))
            return;
        options.width = data[0];
        options.height = data[1];
        options.layout = (const char *)data + 2;
    }
    vxr_frame_reader *reader = NULL;
    if (vxr_frame_reader_open(&reader, fuzz_file("input", data, size), &options) == VXR_OK)
        copy_and_read_again(reader);
    vxr_frame_reader_close(&reader);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text(
        "YUV4MPEG2 W3 H1 F25:1 Im A1:1 XYSCSS=420JPEG\nFRAME\nabcdefgFRAME Itpp\nabcdefg");
    fuzz_seed_text("YUV4MPEG2 W1 H1 C444alpha\nFRAME\nabcdYUV4MPEG2 W2");
    fuzz_seed_text("YUV4MPEG2 H2 W1 C422p10\nFRAME\n0123456789abFRAME\n01");
    fuzz_seed_text("YUV4MPEG2 W2 H1 Cmono16\nFRAME\nabcd");
    fuzz_seed_text("YUV4MPEG2x W1 H1 Cmono\nFRAME\na");
    fuzz_seed("\1\2yuv420p10le\0abcdefgh", 22);
    fuzz_seed("\2\1u16c3\0abcdefgh", 16);
}
