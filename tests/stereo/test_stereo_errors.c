/* What the matcher refuses, and how it uses memory. */
#include "scene.h"

static const vxr_image no_image = {0};

/* Images that a test makes one by one and releases together. */
typedef struct shelf {
    vxr_device *device;
    vxr_image images[12];
    int count;
    vxr_status status;
} shelf;

static vxr_image put(shelf *on, int width, int height, vxr_format format)
{
    vxr_image *image = &on->images[on->count++];
    if (!on->status)
        on->status = vxr_image_create(image, on->device, width, height, format, NULL);
    if (!on->status)
        on->status = vxr_image_fill(vxr_device_stream(on->device), *image, 7);
    return *image;
}

static void clear(shelf *all)
{
    while (all->count)
        assert_ok(vxr_image_release(&all->images[--all->count]));
}

static void assert_untouched(vxr_stream *stream, vxr_image image)
{
    vxr_pixels pixels = test_download(stream, image);
    for (size_t i = 0; i < pixels.pitch * (size_t)pixels.height; i++)
        assert_int_equal(((const uint8_t *)pixels.data)[i], 7);
    vxr_pixels_destroy(&pixels);
}

#define assert_refused(word, other_word, ...)                                                      \
    assert_fails(vxr_stereo_check(VXR_OPTIONS(vxr_stereo_options, __VA_ARGS__)),                   \
                 VXR_ERROR_ARGUMENT, word, other_word)

static void bad_options_are_named(void **unused)
{
    (void)unused;
    assert_ok(vxr_stereo_check(NULL));
    assert_refused("method", "9", .method = 9);
    assert_refused("disparities is 513", "512", .disparities = 513);
    assert_refused("disparities is -1", "from 1", .disparities = -1);
    assert_refused("min_disparity", "100000", .min_disparity = INT32_MIN);
    assert_refused("paths is 5", "4 or 8", .paths = 5);
    assert_refused("p1 is -3", "from 1", .p1 = -3);
    assert_refused("p2 is 2001", "2000", .p2 = 2001);
    assert_refused("p2 is 30", "below p1", .p1 = 31, .p2 = 30);
    assert_refused("window is 4", "odd", .window = 4);
    assert_refused("window is 33", "31", .window = 33);
    assert_refused("uniqueness is 101", "100", .uniqueness = 101);
    assert_refused("left_right is -2", "off", .left_right = -2);
    assert_refused("speckle is -5", "off", .speckle = -5);

    /* One penalty alone moves the other's default out of its way. */
    assert_ok(vxr_stereo_check(VXR_OPTIONS(vxr_stereo_options, .p1 = 500)));
    assert_ok(vxr_stereo_check(VXR_OPTIONS(vxr_stereo_options, .p2 = 3)));
}

static void bad_images_are_named_and_outputs_kept(void **unused)
{
    (void)unused;
    vxr_stream *stream = test_stream();
    shelf all = {test_device()};
    const vxr_image view = put(&all, 40, 30, VXR_U8), narrow = put(&all, 39, 30, VXR_U8);
    const vxr_image out = put(&all, 40, 30, VXR_F32), short_out = put(&all, 40, 29, VXR_F32);
    const vxr_image pairs = put(&all, 40, 30, VXR_U8C2);
    assert_ok(all.status);

    assert_fails(vxr_stereo_match(stream, view, narrow, out, no_image, NULL), VXR_ERROR_ARGUMENT,
                 "vxr_stereo_match", "left", "40x30", "right", "39x30");
    assert_fails(vxr_stereo_match(stream, view, view, short_out, no_image, NULL),
                 VXR_ERROR_ARGUMENT, "disparity", "40x29");
    assert_fails(vxr_stereo_match(stream, view, view, out, narrow, NULL), VXR_ERROR_ARGUMENT,
                 "confidence", "39x30");
    assert_fails(vxr_stereo_match(stream, out, view, out, no_image, NULL), VXR_ERROR_ARGUMENT,
                 "left is f32", "u8 or u16");
    assert_fails(vxr_stereo_match(stream, view, pairs, out, no_image, NULL), VXR_ERROR_ARGUMENT,
                 "right is u8c2");
    assert_fails(vxr_stereo_match(stream, view, view, view, no_image, NULL), VXR_ERROR_ARGUMENT,
                 "disparity is u8", "f32");
    assert_fails(vxr_stereo_match(stream, view, view, out, pairs, NULL), VXR_ERROR_ARGUMENT,
                 "confidence is u8c2");
    assert_fails(vxr_stereo_match(stream, view, no_image, out, no_image, NULL), VXR_ERROR_HANDLE,
                 "right");
    assert_fails(vxr_stereo_match(stream, view, view, out, no_image,
                                  VXR_OPTIONS(vxr_stereo_options, .paths = 2)),
                 VXR_ERROR_ARGUMENT, "paths is 2");
    vxr_stereo_survey survey = VXR_SIZED(vxr_stereo_survey);
    assert_fails(vxr_stereo_inspect(stream, view, narrow, &survey, (vxr_listener){0}),
                 VXR_ERROR_ARGUMENT, "40x30", "39x30");
    assert_fails(vxr_stereo_inspect(stream, view, view, NULL, (vxr_listener){0}),
                 VXR_ERROR_ARGUMENT, "survey");
    assert_untouched(stream, out);
    clear(&all);
}

static void bad_cost_arrays_are_named(void **unused)
{
    (void)unused;
    vxr_stream *stream = test_stream();
    shelf all = {test_device()};
    const vxr_image view = put(&all, 40, 30, VXR_U8), out = put(&all, 40, 30, VXR_F32);
    const vxr_image bytes = put(&all, 40, 30, VXR_U8), deep = put(&all, 40, 30, VXR_U16);
    const vxr_image narrow = put(&all, 39, 30, VXR_U8), floats = put(&all, 40, 30, VXR_F32);
    const struct {
        vxr_image members[2];
        int disparities;
        const char *writing, *reading;
    } cases[] = {
        {{bytes, narrow}, 0, "member 1 of costs is 39x30", "member 1 of costs is 39x30"},
        {{bytes, deep}, 0, "member 1 of costs is u16", "member 1 of costs is u16"},
        {{floats, floats}, 0, "costs are f32; they must be u8", "must be u8 or u16"},
        {{bytes, bytes}, 3, "costs holds 2", "disparities is 3"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const vxr_stereo_options *options =
            VXR_OPTIONS(vxr_stereo_options, .disparities = cases[i].disparities);
        vxr_image_array *costs = NULL;
        assert_ok(vxr_image_array_create(&costs, cases[i].members, 2));
        assert_fails(vxr_stereo_differences(stream, view, view, costs, options), VXR_ERROR_ARGUMENT,
                     cases[i].writing);
        assert_fails(vxr_stereo_select(stream, costs, out, no_image, options), VXR_ERROR_ARGUMENT,
                     cases[i].reading);
        vxr_image_array_destroy(&costs);
    }

    vxr_image_array *usable = NULL;
    assert_ok(vxr_image_array_create(&usable, &bytes, 1));
    assert_fails(vxr_stereo_select(stream, usable, out, no_image,
                                   VXR_OPTIONS(vxr_stereo_options, .accurate = true)),
                 VXR_ERROR_ARGUMENT, "accurate is for vxr_stereo_match");
    vxr_image_array_destroy(&usable);

    vxr_image_array *too_many = NULL;
    assert_ok(vxr_image_array_stack(&too_many, test_device(), 40, 30, VXR_U8, 513, NULL));
    assert_fails(vxr_stereo_select(stream, too_many, out, no_image, NULL), VXR_ERROR_ARGUMENT,
                 "count of costs is 513");
    vxr_image_array_destroy(&too_many);
    assert_int_not_equal(vxr_stereo_select(stream, NULL, out, no_image, NULL), VXR_OK);
    assert_contains(vxr_message(), "costs");
    assert_untouched(stream, out);
    assert_untouched(stream, bytes);
    clear(&all);
}

static void a_volume_that_cannot_fit_is_explained(void **unused)
{
    (void)unused;
    shelf all = {0};
    assert_ok(
        vxr_device_create(&all.device, test_device_name(),
                          VXR_OPTIONS(vxr_device_options, .max_memory = 64 << 20, .threads = 2)));
    vxr_stream *stream = vxr_device_stream(all.device);
    const vxr_image view = put(&all, 640, 240, VXR_U8), out = put(&all, 640, 240, VXR_F32);
    assert_fails(vxr_stereo_match(stream, view, view, out, no_image,
                                  VXR_OPTIONS(vxr_stereo_options, .disparities = 512)),
                 VXR_ERROR_LIMIT, "640x240", "512 disparities", "MiB", "fewer disparities");
    assert_fails(
        vxr_stereo_match(stream, view, view, out, no_image,
                         VXR_OPTIONS(vxr_stereo_options, .disparities = 512, .accurate = true)),
        VXR_ERROR_LIMIT, "512 disparities");
    assert_untouched(stream, out);
    /* The CPU has room for one volume of this size, but not for two. */
    assert_ok(
        vxr_stereo_match(stream, view, view, out, no_image,
                         VXR_OPTIONS(vxr_stereo_options, .disparities = test_on_gpu() ? 128 : 192,
                                     .accurate = true)));
    assert_ok(vxr_stereo_match(stream, view, view, out, no_image,
                               VXR_OPTIONS(vxr_stereo_options, .disparities = 16)));

    const vxr_image tall = put(&all, 1, 524000, VXR_U8), tall_out = put(&all, 1, 524000, VXR_F32);
    assert_fails(vxr_stereo_match(stream, tall, tall, tall_out, no_image, NULL), VXR_ERROR_LIMIT,
                 "1x524000", "too many");
    clear(&all);
    assert_ok(vxr_device_destroy(&all.device));
}

static void later_frames_do_not_reach_the_driver(void **unused)
{
    (void)unused;
    shelf all = {0};
    assert_ok(vxr_device_create(&all.device, test_device_name(),
                                VXR_OPTIONS(vxr_device_options, .check = VXR_CHECK_OFF)));
    const vxr_image view = put(&all, 200, 100, VXR_U8), out = put(&all, 200, 100, VXR_F32);
    vxr_pool_stats first = VXR_SIZED(vxr_pool_stats), later = first;
    for (int frame = 0; frame < 10; frame++) {
        assert_ok(vxr_stereo_match(vxr_device_stream(all.device), view, view, out, no_image, NULL));
        assert_ok(vxr_pool_measure(all.device, VXR_MEMORY_DEVICE, frame ? &later : &first));
    }
    assert_int_equal(later.driver_allocations, first.driver_allocations);
    assert_int_equal(later.live, first.live);
    clear(&all);
    assert_ok(vxr_device_destroy(&all.device));
}

static vxr_status use_every_call(vxr_stream *stream, const vxr_image images[3],
                                 const vxr_image_array *costs, const scene *pair)
{
    vxr_stereo_survey survey = VXR_SIZED(vxr_stereo_survey);
    VXR_TRY(vxr_image_upload(stream, &pair->left, images[0]));
    VXR_TRY(vxr_image_upload(stream, &pair->right, images[1]));
    VXR_TRY(vxr_stereo_match(stream, images[0], images[1], images[2], no_image, NULL));
    VXR_TRY(vxr_stereo_match(stream, images[0], images[1], images[2], no_image,
                             VXR_OPTIONS(vxr_stereo_options, .disparities = 8, .accurate = true)));
    VXR_TRY(vxr_stereo_differences(stream, images[0], images[1], costs, NULL));
    VXR_TRY(vxr_stereo_select(stream, costs, images[2], no_image, NULL));
    VXR_TRY(vxr_stereo_inspect(stream, images[0], images[1], &survey, (vxr_listener){0}));
    assert_true(survey.conclusive);
    return VXR_OK;
}

static vxr_status scenario(vxr_device *device, void *pair)
{
    shelf all = {device};
    for (int i = 0; i < 3; i++)
        put(&all, 48, 30, i < 2 ? VXR_U8 : VXR_F32);
    vxr_image_array *costs = NULL;
    vxr_status status = all.status;
    if (!status)
        status = vxr_image_array_stack(&costs, device, 48, 30, VXR_U8, 4, NULL);
    if (!status)
        status = use_every_call(vxr_device_stream(device), all.images, costs, pair);
    vxr_image_array_destroy(&costs);
    clear(&all);
    return status;
}

static void each_allocation_may_fail(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    scene pair = scene_of_wall(&state, 48, 30, 3, 0);
    test_each_allocation_failing(scenario, &pair);
    scene_destroy(&pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(bad_images_are_named_and_outputs_kept),
        cmocka_unit_test(bad_cost_arrays_are_named),
        cmocka_unit_test(a_volume_that_cannot_fit_is_explained),
        cmocka_unit_test(later_frames_do_not_reach_the_driver),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return test_main(tests);
}
