/* voxrig median, diff and clean. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <voxrig/io/image_file.h>

#include "support/test.h"

#define assert_exit(outcome, expected, word)                                                       \
    do {                                                                                           \
        const test_outcome ran = (outcome);                                                        \
        assert_contains(ran.err, word);                                                            \
        assert_int_equal(ran.status, expected);                                                    \
    } while (0)

static test_outcome done(test_outcome outcome)
{
    if (outcome.status != 0)
        fail_msg("exit status %d: %s", outcome.status, outcome.err);
    return outcome;
}

static void expect_image(const char *name, int width, int height, vxr_format format, void *samples)
{
    vxr_pixels actual = {0};
    assert_ok(vxr_image_file_read(test_path("%s", name), &actual));
    assert_pixels_equal(
        &actual, (&(vxr_pixels){samples, width * vxr_format_size(format), width, height, format}));
    vxr_pixels_destroy(&actual);
}

enum {
    FRAMES = 60,
    LUMA = 33 * 17,
    FRAME_BYTES = LUMA + 2 * 17 * 9,
};

#define HEADER "YUV4MPEG2 W33 H17 F10:1 Ip A0:0 C420mpeg2 XYSCSS=420MPEG2\n"

static struct {
    char header[sizeof HEADER - 1];
    struct {
        char mark[6];
        uint8_t samples[FRAME_BYTES];
    } frames[FRAMES];
} clip, expected;

static void write_clip(void)
{
    uint64_t random = 1;
    test_random_bytes(&random, &clip, sizeof clip);
    memcpy(clip.header, HEADER, sizeof clip.header);
    for (int i = 0; i < FRAMES; i++)
        memcpy(clip.frames[i].mark, "FRAME\n", sizeof clip.frames[i].mark);
    test_write_file(test_path("clip.y4m"), &clip, sizeof clip);
    expected = clip;
}

static void expect_output(test_outcome outcome, size_t bytes)
{
    assert_int_equal(outcome.out_bytes, bytes);
    assert_int_equal(memcmp(outcome.out, &expected, bytes), 0);
}

static void diff_subtracts_every_plane_and_keeps_frames_before_a_cut(void **state)
{
    (void)state;
    write_clip();
    for (int i = 0; i < FRAMES; i++) {
        for (int k = 0; k < FRAME_BYTES; k++) {
            const int difference = clip.frames[i].samples[k] - clip.frames[0].samples[k];
            expected.frames[i].samples[k] = (uint8_t)(difference > 0 ? difference : 0);
        }
    }
    expect_output(done(test_shell("cat clip.y4m | voxrig diff - -o - -o copy.y4m")), sizeof clip);
    assert_memory_equal(test_read_file(test_path("copy.y4m"), NULL), &expected, sizeof clip);

    const test_outcome cut =
        test_shell("head -c %zu clip.y4m | voxrig diff - -o - -o cut.y4m", sizeof clip - 1);
    const size_t whole = sizeof clip - sizeof *clip.frames;
    assert_exit(cut, 1, "standard input is cut short: frame 59");
    expect_output(cut, whole);
    size_t kept = 0;
    assert_memory_equal(test_read_file(test_path("cut.y4m"), &kept), &expected, whole);
    assert_int_equal(kept, whole);
}

static void masks_follow_the_frames_in_order(void **state)
{
    (void)state;
    write_clip();
    const char *counts = "frame,changed\n";
    for (int i = 0; i < FRAMES; i++) {
        int count = 0;
        for (int k = 0; k < FRAME_BYTES; k++) {
            const bool changed =
                abs(clip.frames[i].samples[k] - clip.frames[i ? i - 1 : 0].samples[k]) > 99;
            expected.frames[i].samples[k] = changed ? 255 : 0;
            count += changed && k < LUMA;
        }
        counts = test_format("%s%d,%d\n", counts, i, count);
    }
    expect_output(done(test_shell("voxrig diff clip.y4m --mode mask --threshold 99 --follow "
                                  "previous --counts counts.csv -o - -o masks")),
                  sizeof clip);
    assert_string_equal(test_read_file(test_path("counts.csv"), NULL), counts);
    expect_image("masks/000059.png", 33, 17, VXR_U8, expected.frames[59].samples);
}

static void deep_video_keeps_its_range(void **state)
{
    (void)state;
    static const char deep[] = "YUV4MPEG2 W1 H1 C444p10 XYSCSS=444P10\n"
                               "FRAME\n\1\1\1\1\1\1FRAME\n\2\1\xff\3\1\1";
    test_write_text(test_path("deep.y4m"), deep);
    test_outcome outcome = done(test_shell("voxrig diff deep.y4m --mode residual -o -"));
    assert_memory_equal(outcome.out + outcome.out_bytes - 6, ((uint16_t[]){513, 254, 512}), 6);
    outcome = done(test_shell("voxrig diff deep.y4m --threshold 0 --luma -o -"));
    assert_memory_equal(outcome.out, "YUV4MPEG2 W1 H1 Cmono\nFRAME\n\0FRAME\n\xff", 36);
}

static const char *y4m_header_for(const char *layout, int bytes)
{
    return done(test_shell(
                    "head -c %d /dev/zero > in.raw && voxrig median in.raw --raw 4x2:%s --size 1 "
                    "-o a.y4m"
                    " && voxrig median a.y4m --size 1 -o b.y4m && cmp a.y4m b.y4m && head -1 b.y4m",
                    bytes, layout))
        .out;
}

/* Its reader has mono9, 10, 12 and 16, and takes video for limited in range unless told. */
static void y4m_is_what_ffmpeg_reads_back(void **state)
{
    (void)state;
    assert_contains(y4m_header_for("gray14le", 16), " Cmono16 XBITS=14\n");
    assert_contains(y4m_header_for("gray12le", 16), " Cmono12\n");
    assert_contains(y4m_header_for("yuv420p14le", 24), " C420p14\n");
    assert_contains(y4m_header_for("yuvj420p", 12), " XCOLORRANGE=FULL\n");
    assert_contains(y4m_header_for("yuvj444p", 24), " XCOLORRANGE=FULL C444\n");
}

static void a_reference_must_match(void **state)
{
    (void)state;
    test_write_text(test_path("now.pgm"), "P2 3 1 65535 1000 0 900");
    test_write_text(test_path("before.pgm"), "P2 3 1 65535 1200 700 900");
    test_write_text(test_path("small.pgm"), "P2 2 1 65535 1 2");
    done(test_shell("voxrig diff now.pgm --reference before.pgm --mode absolute --depth -o d.png"));
    expect_image("d.png", 3, 1, VXR_U16, (uint16_t[]){200, 0, 0});
    assert_exit(test_shell("voxrig diff now.pgm --reference small.pgm -o no.png"), 1,
                "small.pgm is 2x1 u16, but the frames are 3x1 u16");
    assert_false(test_file_exists(test_path("no.png")));
}

static void median_takes_folders_of_any_shapes_and_diff_does_not(void **state)
{
    (void)state;
    for (int i = 1; i <= 10; i++)
        test_write_text(test_path("in/%d.pgm", i),
                        i < 10 ? "P2 4 1 255 1 9 2 3" : "P2 1 2 999 7 7");
    const test_outcome outcome = done(test_shell("voxrig median in --size 3x1 --json -o out"));
    assert_int_equal(test_json_number(outcome.out, "frames"), 10);
    expect_image("out/9.pgm", 4, 1, VXR_U8, (uint8_t[]){1, 2, 3, 3});
    expect_image("out/10.pgm", 1, 2, VXR_U16, (uint16_t[]){7, 7});

    assert_exit(test_shell("voxrig diff in -o changes"), 1, "10.pgm (PGM): it is 1x2 u16");
    expect_image("changes/9.pgm", 4, 1, VXR_U8, (uint8_t[]){0, 0, 0, 0});
}

static void median_passes_its_options_on(void **state)
{
    (void)state;
    test_write_file(test_path("row.raw"), (uint16_t[]){5, 0, 0, 9, 7}, 10);
    const char *median = "voxrig median - --raw 5x1:gray16le --size 3x1 -o - < row.raw";
    assert_memory_equal(done(test_shell("%s --ignore-zero", median)).out,
                        ((uint16_t[]){5, 5, 9, 7, 7}), 10);
    assert_memory_equal(done(test_shell("%s --depth --even mean", median)).out,
                        ((uint16_t[]){5, 5, 9, 8, 7}), 10);
    assert_memory_equal(
        done(test_shell("%s --border constant --border-value 300 --anchor 0,0", median)).out,
        ((uint16_t[]){0, 0, 7, 9, 300}), 10);
    done(test_shell("echo P2 1 1 255 4 | voxrig median - --size 3 -o - > piped.pgm"));
    expect_image("piped.pgm", 1, 1, VXR_U8, (uint8_t[]){4});
}

static void clean_decimates_and_reports_the_new_lens(void **state)
{
    (void)state;
    test_write_text(test_path("depth.pgm"),
                    "P2 6 2 65535  10 30 0 0 900 900  20 0 0 65535 900 900");
    const test_outcome outcome = done(
        test_shell("voxrig clean depth.pgm --depth-scale 0.01 --max-depth 5 --decimate 2 --fill "
                   "left --fill-radius 1 --intrinsics 6,4,2.5,0.5 --json -o small.png"));
    expect_image("small.png", 3, 1, VXR_U16, (uint16_t[]){20, 20, 0});
    assert_true(test_json_number(outcome.out, "fx") == 3 &&
                test_json_number(outcome.out, "cx") == 1);
    assert_exit(test_shell("echo P2 1 1 255 4 | voxrig clean - -o x.png"), 1, "u16 or f32, not u8");
}

static void wrong_usage_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"median clip.y4m --size 0 -o x.y4m", "--size"},
        {"median clip.y4m --size 257 -o x.y4m", "255"},
        {"median clip.y4m --size 3 --anchor 3,0 -o x.y4m", "anchor"},
        {"median clip.y4m --size 3 --border-value 1 -o x.y4m", "--border constant"},
        {"median clip.y4m --size 3 -o x.png", "one image"},
        {"diff clip.y4m -o x.mp4", ".y4m"},
        {"diff clip.y4m -o - -o -", "only once"},
        {"diff clip.y4m --mode absolute --threshold 3 -o x.y4m", "--mode mask"},
        {"diff clip.y4m --mode restore -o x.y4m", "--reference"},
        {"diff clip.y4m --raw 2x2:u8 -o x.y4m", "not raw"},
        {"diff - --raw 2x2 -o x.y4m", "640x480:gray16le"},
        {"clean clip.y4m --decimate 9 -o x.y4m", "1 to 8"},
        {"clean clip.y4m --min-depth 3 --max-depth 1 -o x.y4m", "beyond"},
    };
    write_clip();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_exit(test_shell("voxrig %s --device cpu", cases[i][0]), 2, cases[i][1]);
    assert_false(test_file_exists(test_path("x.y4m")));
}

static void pipes_that_end_early_or_never(void **state)
{
    (void)state;
    assert_exit(test_shell("voxrig diff - --raw 2x2:u8 -o none.raw < /dev/null"), 1, "no frames");
    assert_false(test_file_exists(test_path("none.raw")));
    assert_exit(test_shell("voxrig diff /dev/zero --raw 99x99:u8 -o - | head -c 1"), 0,
                "Broken pipe");

    /* The first frame comes out while the input is still open, and a signal then ends the wait. */
    assert_exit(
        test_shell("mkfifo camera screen && exec 3<> camera 4<> screen && printf abcde >&3 "
                   "&& { voxrig median camera --raw 2x2:u8 --size 1 -o live.raw -o screen & "
                   "timeout 60 head -c 4 <&4 && kill $! && wait $!; }"),
        1, "interrupted after 1 frame");
    assert_string_equal(test_read_file(test_path("live.raw"), NULL), "abcd");
}

static long peak_kilobytes(int frames)
{
    const test_outcome outcome = done(test_shell(
        "head -c %d /dev/zero | voxrig diff - --raw 320x240:u8 -o - | wc -c", frames * 320 * 240));
    assert_int_equal(strtol(outcome.out, NULL, 10), frames * 320 * 240);
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    return children.ru_maxrss;
}

static void memory_does_not_grow_with_the_clip(void **state)
{
    (void)state;
    const long brief = peak_kilobytes(20);
    assert_true(peak_kilobytes(2000) < brief + 16 * 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(diff_subtracts_every_plane_and_keeps_frames_before_a_cut),
        cmocka_unit_test(masks_follow_the_frames_in_order),
        cmocka_unit_test(deep_video_keeps_its_range),
        cmocka_unit_test(y4m_is_what_ffmpeg_reads_back),
        cmocka_unit_test(a_reference_must_match),
        cmocka_unit_test(median_takes_folders_of_any_shapes_and_diff_does_not),
        cmocka_unit_test(median_passes_its_options_on),
        cmocka_unit_test(clean_decimates_and_reports_the_new_lens),
        cmocka_unit_test(wrong_usage_is_named),
        cmocka_unit_test(pipes_that_end_early_or_never),
        cmocka_unit_test(memory_does_not_grow_with_the_clip),
    };
    return test_main(tests);
}
