/* Inside the image, the median equals NPP's. */
#include "base/common.h"
#include "npp.h"
#include "oracle.h"

enum {
    MARGIN = 32
};

static void compare(uint64_t *state, vxr_format format, const vxr_median_options *options)
{
    vxr_stream *stream = test_stream();
    const vxr_rect inside = {MARGIN, MARGIN, 150, 70};
    vxr_pixels pixels =
        test_random_pixels(state, inside.width + 2 * MARGIN, inside.height + 2 * MARGIN, format);
    vxr_image parent = test_upload(stream, &pixels), source = {0}, ours = {0}, theirs = {0};
    vxr_buffer scratch = {0};
    assert_ok(vxr_image_region(&source, parent, inside));
    assert_ok(vxr_image_create(&ours, test_device(), inside.width, inside.height, format, NULL));
    assert_ok(vxr_image_create(&theirs, test_device(), inside.width, inside.height, format, NULL));
    assert_ok(vxr_median(stream, source, ours, options));
    assert_ok(npp_median(stream, source, theirs, options, &scratch));

    vxr_pixels expected = test_download(stream, theirs);
    assert_image_equals(stream, ours, &expected);
    vxr_pixels_destroy(&expected);
    vxr_pixels_destroy(&pixels);
    assert_ok(vxr_buffer_release(&scratch));
    assert_ok(vxr_image_release(&source));
    assert_ok(vxr_image_release(&parent));
    assert_ok(vxr_image_release(&ours));
    assert_ok(vxr_image_release(&theirs));
}

static void compare_formats(int width, int height, int anchor_x, int anchor_y)
{
    static const vxr_format formats[] = {VXR_U16,  VXR_U8,    VXR_S16,   VXR_F32,
                                         VXR_U8C3, VXR_U16C4, VXR_S16C3, VXR_F32C4};
    uint64_t state = 1;
    for (size_t i = 0; i < VXR_COUNT_OF(formats); i++)
        compare(&state, formats[i],
                VXR_OPTIONS(vxr_median_options, .width = width, .height = height, .anchored = true,
                            .anchor_x = anchor_x, .anchor_y = anchor_y, .use_parent = true));
}

static void odd_windows_agree(void **unused)
{
    (void)unused;
    static const int windows[][2] = {{3, 3},   {5, 5},   {7, 7}, {9, 9},
                                     {15, 15}, {31, 31}, {3, 1}, {5, 11}};
    for (size_t i = 0; i < VXR_COUNT_OF(windows); i++)
        compare_formats(windows[i][0], windows[i][1], windows[i][0] / 2, windows[i][1] / 2);
}

static void even_windows_agree(void **unused)
{
    (void)unused;
    compare_formats(2, 2, 1, 1);
    compare_formats(4, 3, 2, 1);
    compare_formats(12, 12, 6, 6);
}

static void anchors_agree(void **unused)
{
    (void)unused;
    compare_formats(3, 3, 0, 0);
    compare_formats(5, 5, 4, 1);
    compare_formats(7, 9, 1, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_windows_agree),
        cmocka_unit_test(even_windows_agree),
        cmocka_unit_test(anchors_agree),
    };
    return test_on_gpu() ? test_main(tests) : TEST_SKIPPED;
}
