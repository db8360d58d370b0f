#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <voxrig/io/frames.h>
#include <voxrig/io/image_file.h>

#include "base/common.h"
#include "support/test.h"

#define RAW(w, h, name)                                                                            \
    VXR_OPTIONS(vxr_frame_reader_options, .width = w, .height = h, .layout = name)

static char last_warning[512];

static void hear(void *data, const char *warning)
{
    (void)data;
    snprintf(last_warning, sizeof last_warning, "%s", warning);
}

static vxr_status copy_frames(const char *from, const vxr_frame_reader_options *raw, const char *to)
{
    vxr_frame_reader *reader = NULL;
    vxr_frame_writer *writer = NULL;
    VXR_TRY(vxr_frame_reader_open(&reader, from, raw));
    vxr_status status =
        vxr_frame_writer_create(&writer, to, vxr_frame_reader_describe(reader),
                                VXR_OPTIONS(vxr_frame_writer_options, .listener = {hear}));
    vxr_frame frame = {0};
    for (bool got = true; got && status == VXR_OK;) {
        status = vxr_frame_reader_read(reader, &frame, &got);
        if (got)
            status = vxr_frame_writer_write(writer, &frame);
    }
    vxr_frame_destroy(&frame);
    status = vxr_frame_writer_finish(&writer, status);
    vxr_frame_reader_close(&reader);
    return status;
}

static const char *file_of(const char *name, const char *text)
{
    test_write_text(test_path("%s", name), text);
    return test_path("%s", name);
}

static void every_layout_has_its_planes(void **state)
{
    (void)state;
    static const struct {
        const char *y4m, *ffmpeg;
        int bytes; /* of 5x3 pixels */
    } layouts[] = {
        {"mono", "gray", 15},          {"mono10", "gray10le", 30},
        {"mono16", "gray16le", 30},    {"420jpeg", "yuv420p", 27},
        {"420p10", "yuv420p10le", 54}, {"420mpeg2", NULL, 27},
        {"420paldv", NULL, 27},        {"420", NULL, 27},
        {"411", "yuv411p", 27},        {"422", "yuv422p", 33},
        {"422p12", "yuv422p12le", 66}, {"444", "yuv444p", 45},
        {"444p16", "yuv444p16le", 90}, {"444alpha", "yuva444p", 60},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(layouts); i++) {
        const int bytes = layouts[i].bytes;
        const char *a = test_format("%0*d", bytes, 12345), *b = test_format("%-*d", bytes, 678);
        const char *clip =
            file_of("in.y4m", test_format("YUV4MPEG2 W5 H3 F30:1 Ip A1:1 C%s\nFRAME\n%sFRAME\n%s",
                                          layouts[i].y4m, a, b));
        const char *raw = test_path("out.raw"), *again = test_path("out.y4m");
        assert_ok(copy_frames(clip, NULL, again));
        assert_true(test_files_equal(again, clip));
        assert_ok(copy_frames(clip, NULL, raw));
        assert_string_equal(test_read_file(raw, NULL), test_format("%s%s", a, b));
        if (layouts[i].ffmpeg) {
            assert_ok(copy_frames(raw, RAW(5, 3, layouts[i].ffmpeg), again));
            assert_true(test_files_equal(again, clip));
        }
    }
}

static void tags_come_in_any_order(void **state)
{
    (void)state;
    const char *clip = file_of("tags.y4m", "YUV4MPEG2 XA=b  H2 Im W2 \nFRAME Itpp X\nabcdef");
    assert_ok(copy_frames(clip, NULL, clip));
    assert_string_equal(test_read_file(clip, NULL), "YUV4MPEG2 W2 H2 XA=b I?\nFRAME\nabcdef");
}

#define REFUSED(text, status, ...)                                                                 \
    assert_fails(copy_frames(file_of("bad.y4m", text), NULL, test_path("never.raw")), status,      \
                 "bad.y4m", __VA_ARGS__)

static void bad_headers_are_named(void **state)
{
    (void)state;
    REFUSED("", VXR_ERROR_FORMAT, "empty");
    REFUSED("YUV4", VXR_ERROR_FORMAT, "cut short");
    REFUSED("YUV4MPEG2 W2 H2", VXR_ERROR_FORMAT, "cut short");
    REFUSED("YUV4MPEG2 W2\n", VXR_ERROR_FORMAT, "no height");
    REFUSED("YUV4MPEG2 W-2 H2\n", VXR_ERROR_FORMAT, "W-2");
    REFUSED("YUV4MPEG2 W0 H10\n", VXR_ERROR_FORMAT, "0x10");
    REFUSED("YUV4MPEG2 W2 H2 Crgb\n", VXR_ERROR_FORMAT, "Crgb");
    REFUSED("YUV4MPEG2 W2 H2\r\n", VXR_ERROR_FORMAT, "text mode");
    REFUSED("YUV4MPEG2 W99999 H99999\n", VXR_ERROR_LIMIT, "limit");
    REFUSED("YUV4MPEG2 W30000 H30000\nFRAME\nab", VXR_ERROR_FORMAT, "frame 0 has 2 of");
    REFUSED(test_format("YUV4MPEG2 W2 H2 X%2000d\n", 1), VXR_ERROR_LIMIT, "1024");
    REFUSED("....ftypisom", VXR_ERROR_FORMAT, "ffmpeg");
    assert_false(test_file_exists(test_path("never.raw")));

    vxr_frame_reader *reader = NULL;
    const char *raw = file_of("some.raw", "abcd");
    assert_fails(vxr_frame_reader_open(&reader, raw, RAW(2, 2, "p010")), VXR_ERROR_ARGUMENT,
                 "p010");
    assert_fails(vxr_frame_reader_open(&reader, raw, RAW(2, 0, "u8")), VXR_ERROR_ARGUMENT, "2x0");
    assert_fails(vxr_frame_reader_open(&reader, raw, RAW(2, 2, "z16")), VXR_ERROR_FORMAT, "layout");
}

static void whole_frames_outlive_a_failure(void **state)
{
    (void)state;
    static const char good[] = "YUV4MPEG2 W2 H1 Cmono\nFRAME\nabFRAME\ncd";
    static const char *const endings[][2] = {
        {"FRA", "frame 2 has 0 of its 2"},       {"FRAME\n", "frame 2 has 0 of its 2"},
        {"FRAME Ip", "frame 2 has 0 of its 2"},  {"FRAME\ne", "frame 2 has 1 of its 2"},
        {"xxFRAME\nef", "not start with FRAME"}, {"YUV4MPEG2 W4 H4\n", "another stream"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(endings); i++) {
        const char *whole = test_format("%s%s", good, endings[i][0]);
        const char *cut = file_of("cut.y4m", whole), *kept = test_path("kept%zu.y4m", i);
        assert_fails(copy_frames(cut, NULL, kept), VXR_ERROR_FORMAT, "cut.y4m", endings[i][1]);
        assert_string_equal(test_read_file(kept, NULL), good);
        assert_contains(last_warning, "only the first 2 frames");

        assert_fails(copy_frames(cut, NULL, cut), VXR_ERROR_FORMAT, endings[i][1]);
        assert_string_equal(test_read_file(cut, NULL), whole);
        assert_contains(last_warning, "left as it was");
    }
}

static void folders_go_in_natural_order_and_keep_their_names(void **state)
{
    (void)state;
    file_of("in/10.pgm", "P5 2 1 255 cd");
    file_of("in/2.PGM", "P5 2 1 255 ab");
    file_of("in/depth.txt", "");
    const char *in = test_path("in");
    assert_ok(copy_frames(in, NULL, test_path("joined.raw")));
    assert_string_equal(test_read_file(test_path("joined.raw"), NULL), "abcd");
    assert_ok(copy_frames(in, NULL, test_format("%s/b.c/", test_path("a"))));
    assert_contains(test_read_file(test_path("a/b.c/2.PGM"), NULL), "ab");
    assert_ok(copy_frames(in, NULL, test_path("100%%s/%%s-%%03d.pgm")));
    assert_contains(test_read_file(test_path("100%%s/%%s-001.pgm"), NULL), "cd");
    assert_ok(copy_frames(test_path("joined.raw"), RAW(2, 1, "u8"), test_path("numbered")));
    assert_true(test_file_exists(test_path("numbered/000001.png")));

    assert_fails(copy_frames(in, NULL, test_path("one.png")), VXR_ERROR_ARGUMENT, "one image");
    assert_fails(copy_frames(in, NULL, test_path("x.mp4")), VXR_ERROR_ARGUMENT, "x.mp4", ".y4m");
    assert_fails(copy_frames(test_path("a"), NULL, "-"), VXR_ERROR_FORMAT, "holds no .png");
    file_of("in/11.pgm", "P5 1 2 255 ef");
    assert_fails(copy_frames(in, NULL, test_path("mixed.y4m")), VXR_ERROR_ARGUMENT, "11.pgm", "1x2",
                 "2x1");
    assert_fails(copy_frames(file_of("rgb.ppm", "P6 1 1 255 abc"), NULL, test_path("rgb.y4m")),
                 VXR_ERROR_ARGUMENT, "u8c3");
    assert_false(test_file_exists(test_path("rgb.y4m")));
}

static void a_jpeg_becomes_a_png_and_takes_no_neighbours_name(void **state)
{
    (void)state;
    const vxr_pixels pixel = {(uint8_t[]){9}, 0, 1, 1, VXR_U8};
    static const char *const names[][2] = {
        {"a.jpg", "a.png"}, {"b.jpg", "b.jpg.png"}, {"b.png", "b.png"}};
    for (int i = 0; i < 3; i++)
        assert_ok(vxr_image_file_write(test_path("photos/%s", names[i][0]), &pixel));
    assert_ok(copy_frames(test_path("photos"), NULL, test_path("lossless")));
    for (int i = 0; i < 3; i++)
        assert_true(test_file_exists(test_path("lossless/%s", names[i][1])));
}

static void images_in_a_row_are_not_dropped_in_silence(void **state)
{
    (void)state;
    static const char *const names[] = {"row.png", "row.jpg", "row.pgm", "row.npy"};
    const vxr_frame_reader_options *options =
        VXR_OPTIONS(vxr_frame_reader_options, .listener = {hear});
    for (size_t i = 0; i < VXR_COUNT_OF(names); i++) {
        const char *path = test_path("%s", names[i]);
        for (int count = 1; count <= 2; count++) {
            FILE *file = fopen(path, "ab");
            assert_ok(
                vxr_image_file_encode(path, &(vxr_pixels){(uint8_t[]){9}, 0, 1, 1, VXR_U8}, file));
            fclose(file);
            last_warning[0] = 0;
            assert_ok(copy_frames(path, options, test_path("first.raw")));
            assert_int_equal(strstr(last_warning, "several images") != NULL, count == 2);
        }
    }
}

enum {
    WIDE = 7,
    TALL = 300,
};

typedef struct camera {
    const char *path;
    const uint8_t *frame;
    vxr_frame_reader *reader;
    pthread_barrier_t frame_read;
    int file;
} camera;

/* One frame in ragged pieces, a part of the next, and then silence until the stop. */
static void *send_frames(void *data)
{
    camera *self = data;
    self->file = open(self->path, O_WRONLY);
    for (ssize_t sent = 0; sent < WIDE * TALL + 10; usleep(100))
        sent += write(self->file, self->frame + sent % (WIDE * TALL), 100);
    pthread_barrier_wait(&self->frame_read);
    usleep(20000);
    vxr_frame_reader_stop(self->reader);
    return NULL;
}

static void a_fifo_fills_pitched_pixels_and_can_be_stopped(void **state)
{
    (void)state;
    uint64_t random = 1;
    vxr_pixels sent = test_random_pixels(&random, WIDE, TALL, VXR_U8);
    camera source = {test_path("camera"), sent.data};
    assert_int_equal(mkfifo(source.path, 0600), 0);
    assert_ok(vxr_frame_reader_open(&source.reader, source.path, RAW(WIDE, TALL, "u8")));
    pthread_barrier_init(&source.frame_read, NULL, 2);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, send_frames, &source), 0);

    uint8_t rows[TALL][WIDE + 1] = {0};
    vxr_frame frame = {1, {{rows, WIDE + 1, WIDE + 1, TALL, VXR_U8}}};
    bool got = true;
    assert_fails(vxr_frame_reader_read(source.reader, &frame, &got), VXR_ERROR_ARGUMENT, "8x300");
    frame.planes[0].width = WIDE;
    assert_ok(vxr_frame_reader_read(source.reader, &frame, &got));
    assert_true(got);
    assert_pixels_equal(frame.planes, &sent);
    for (int y = 0; y < TALL; y++)
        assert_int_equal(rows[y][WIDE], 0);

    pthread_barrier_wait(&source.frame_read);
    assert_ok(vxr_frame_reader_read(source.reader, &frame, &got));
    assert_false(got);
    pthread_join(thread, NULL);
    close(source.file);
    vxr_frame_reader_close(&source.reader);
    vxr_pixels_destroy(&sent);
}

static vxr_status each_kind(vxr_device *device, void *data)
{
    (void)device;
    (void)data;
    VXR_TRY(
        copy_frames(file_of("k.y4m", "YUV4MPEG2 W1 H1\nFRAME\nabc"), NULL, test_path("k/%%d.pgm")));
    VXR_TRY(copy_frames(test_path("k"), NULL, test_path("k.raw")));
    VXR_TRY(copy_frames(test_path("k.raw"), RAW(1, 1, "u8"), test_path("k.pgm")));
    return copy_frames(test_path("k.pgm"), NULL, test_path("k.y4m"));
}

static void running_out_of_memory_leaks_nothing(void **state)
{
    (void)state;
    test_each_allocation_failing(each_kind, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_has_its_planes),
        cmocka_unit_test(tags_come_in_any_order),
        cmocka_unit_test(bad_headers_are_named),
        cmocka_unit_test(whole_frames_outlive_a_failure),
        cmocka_unit_test(folders_go_in_natural_order_and_keep_their_names),
        cmocka_unit_test(a_jpeg_becomes_a_png_and_takes_no_neighbours_name),
        cmocka_unit_test(images_in_a_row_are_not_dropped_in_silence),
        cmocka_unit_test(a_fifo_fills_pitched_pixels_and_can_be_stopped),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
