/* Random clips through random calls, against the oracle, inside guards. */
#include <math.h>

#include "oracle.h"
#include "support/test.h"

typedef struct trial {
    uint64_t random;
    vxr_stream *stream;
    vxr_pixels shape;
    oracle oracle;
    vxr_difference *difference;
} trial;

static bool one_in(trial *self, int count)
{
    return test_random_between(&self->random, 1, count) == 1;
}

/* Half are in guards, at odd addresses; the others are aligned, which the GPU treats apart. */
static test_guarded make_image(trial *self, const vxr_pixels *shape)
{
    if (one_in(self, 2))
        return test_guarded_create(&self->random, self->stream, shape->width, shape->height,
                                   shape->format);
    vxr_pixels noise =
        test_random_pixels(&self->random, shape->width, shape->height, shape->format);
    const test_guarded plain = {.image = test_upload(self->stream, &noise)};
    vxr_pixels_destroy(&noise);
    return plain;
}

static test_guarded upload(trial *self, const vxr_pixels *pixels)
{
    const test_guarded made = make_image(self, pixels);
    assert_ok(vxr_image_upload(self->stream, pixels, made.image));
    return made;
}

static void release(test_guarded *image)
{
    if (image->outer.id)
        test_guarded_release(image);
    else
        assert_ok(vxr_image_release(&image->image));
}

static void expect(const trial *self, vxr_image image, const vxr_pixels *expected)
{
    vxr_pixels actual = test_download(self->stream, image);
    assert_pixels_equal(&actual, expected);
    vxr_pixels_destroy(&actual);
}

static vxr_pixels zeros(const vxr_pixels *size, vxr_format format)
{
    vxr_pixels pixels = {0};
    assert_ok(vxr_pixels_create(&pixels, size->width, size->height, format));
    return pixels;
}

/* Extremes, values near the reference, and anything else. */
static vxr_pixels make_frame(trial *self)
{
    const bool is_float = vxr_format_sample(self->shape.format) == VXR_F32;
    const double top = is_float ? 8 : ldexp(1, self->oracle.options.bits) - 1;
    const double extremes[] = {0,         1,    top,   top - 1, NAN,  INFINITY,
                               -INFINITY, -0.0, -3e38, 3e38,    1e-42};
    vxr_pixels frame = zeros(&self->shape, self->shape.format);
    for (size_t i = 0; i < oracle_samples(&frame); i++) {
        double value = test_random_unit(&self->random) * top;
        if (one_in(self, 6))
            value = extremes[test_random_between(&self->random, 0, is_float ? 10 : 3)];
        else if (self->oracle.reference.data && one_in(self, 2))
            value = fmin(fmax(oracle_get(&self->oracle.reference, i) +
                                  test_random_between(&self->random, -4, 4),
                              0),
                         top);
        oracle_put(&frame, i, value);
    }
    return frame;
}

typedef vxr_status call(vxr_stream *, vxr_difference *, vxr_image, vxr_image);

/* In place, now and then. */
static void check_call(trial *self, call *function, const vxr_pixels *input,
                       const vxr_pixels *expected)
{
    test_guarded in = upload(self, input), out = make_image(self, expected);
    const bool in_place = input->format == expected->format && one_in(self, 3);
    const vxr_image target = in_place ? in.image : out.image;
    assert_ok(function(self->stream, self->difference, in.image, target));
    expect(self, target, expected);
    if (!in_place)
        expect(self, in.image, input);
    release(&in);
    release(&out);
}

static void check_plain(trial *self, const vxr_pixels *frame, bool absolute)
{
    vxr_pixels expected = zeros(frame, frame->format);
    (absolute ? oracle_absolute : oracle_subtract)(&self->oracle, frame, &expected);
    check_call(self, absolute ? vxr_difference_absolute : vxr_difference_subtract, frame,
               &expected);
    vxr_pixels_destroy(&expected);
}

static void check_residual(trial *self, const vxr_pixels *frame, bool restores)
{
    const vxr_format wide = vxr_format_sample(frame->format) == VXR_U8 ? VXR_S16 : VXR_S32;
    vxr_pixels residual =
        zeros(frame, one_in(self, 2)
                         ? frame->format
                         : vxr_format_with_channels(wide, vxr_format_channels(frame->format)));
    oracle_residual(&self->oracle, frame, &residual);
    if (restores)
        check_call(self, vxr_difference_restore, &residual, frame);
    else
        check_call(self, vxr_difference_residual, frame, &residual);
    vxr_pixels_destroy(&residual);
}

static void check_mask(trial *self, const vxr_pixels *frame)
{
    static const double thresholds[] = {0, 1, 2.5, 3, 0.1, 127, 128, 254, 255, 256, 40000, 1e99};
    vxr_mask_options options = VXR_SIZED(vxr_mask_options);
    options.threshold = thresholds[test_random_between(&self->random, 0, 11)];
    options.block = 8 << test_random_between(&self->random, 0, 3);
    const vxr_pixels blocks = {.width = (frame->width + options.block - 1) / options.block,
                               .height = (frame->height + options.block - 1) / options.block};
    vxr_pixels expected[] = {zeros(frame, VXR_U8), zeros(&blocks, VXR_U32),
                             zeros(&blocks, VXR_U32)};
    const uint64_t count = oracle_mask(&self->oracle, frame, options.threshold, options.block,
                                       &expected[0], &expected[1], &expected[2]);

    test_guarded in = upload(self, frame), outputs[3] = {0};
    for (int i = 0; i < (vxr_format_sample(frame->format) == VXR_F32 ? 2 : 3); i++)
        if (!one_in(self, 4))
            outputs[i] = make_image(self, &expected[i]);
    options.block_counts = outputs[1].image;
    options.block_sums = outputs[2].image;
    if (!one_in(self, 4))
        assert_ok(
            vxr_buffer_create(&options.count, vxr_stream_device(self->stream), uint64_t, 1, NULL));
    const bool in_place = frame->format == VXR_U8 && !outputs[0].image.id && one_in(self, 2);
    assert_ok(vxr_difference_mask(self->stream, self->difference, in.image,
                                  in_place ? in.image : outputs[0].image, &options));

    expect(self, in.image, in_place ? &expected[0] : frame);
    for (int i = 0; i < 3; i++) {
        if (outputs[i].image.id)
            expect(self, outputs[i].image, &expected[i]);
        release(&outputs[i]);
        vxr_pixels_destroy(&expected[i]);
    }
    if (options.count.id) {
        uint64_t actual = 0;
        assert_ok(vxr_buffer_download(self->stream, options.count, &actual, sizeof actual));
        assert_int_equal(actual, count);
    }
    assert_ok(vxr_buffer_release(&options.count));
    release(&in);
}

static void take_step(trial *self)
{
    vxr_pixels frame = make_frame(self);
    const bool first = !self->oracle.reference.data;
    const bool has_residuals = vxr_format_sample(frame.format) != VXR_F32;
    const int choice = test_random_between(&self->random, 0, has_residuals ? 6 : 4);
    if (first || choice == 0)
        oracle_set_reference(&self->oracle, &frame);

    test_guarded image = upload(self, &frame);
    if (choice == 0)
        assert_ok(vxr_difference_set_reference(self->stream, self->difference, image.image));
    else if (choice <= 2)
        check_plain(self, &frame, choice == 2);
    else if (choice <= 4)
        check_mask(self, &frame);
    else
        check_residual(self, &frame, choice == 6 && !first);
    if (choice != 0)
        oracle_follow(&self->oracle, &frame);

    assert_ok(vxr_difference_get_reference(self->stream, self->difference, image.image));
    expect(self, image.image, &self->oracle.reference);
    release(&image);
    vxr_pixels_destroy(&frame);
}

static void run_trial(vxr_device *device, uint64_t seed, int width, int height)
{
    static const vxr_format samples[] = {VXR_U8, VXR_U16, VXR_F32};
    static const double rates[] = {1.0 / 4096, 0.0625, 0.3, 1};
    trial self = {seed, vxr_device_stream(device)};
    const vxr_format sample = samples[seed % 3];
    const int channels = one_in(&self, 2) ? 1 : test_random_between(&self.random, 2, 4);
    self.shape = (vxr_pixels){NULL, 0, width, height, vxr_format_with_channels(sample, channels)};

    vxr_difference_options *options = &self.oracle.options;
    *options = VXR_SIZED(vxr_difference_options);
    options->follow = (vxr_follow)(seed / 3 % 3);
    options->rate = rates[test_random_between(&self.random, 0, 3)];
    options->depth = sample != VXR_U8 && channels == 1 && one_in(&self, 2);
    options->bits = sample == VXR_U8 ? 8 : one_in(&self, 4) ? 10 : 16;
    assert_ok(
        vxr_difference_create(&self.difference, device, width, height, self.shape.format, options));
    for (int step = 0; step < 6; step++)
        take_step(&self);
    vxr_difference_destroy(&self.difference);
    oracle_destroy(&self.oracle);
}

static void every_small_width_equals_the_oracle(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (vxr_device *const *device = test_variants(); *device; device++)
        for (int round = 0; round < (test_on_gpu() ? 3 : 1); round++)
            for (int width = 1; width <= 130; width++, seed++)
                run_trial(*device, seed, width, 1 + (int)(seed * 7 % 19));
}

/* Wider than a piece or a tile, and tall enough for several threads and rows of blocks. */
static void larger_frames_equal_the_oracle(void **state)
{
    (void)state;
    uint64_t seed = 5000;
    for (vxr_device *const *device = test_variants(); *device; device++)
        for (int i = 0; i < (test_on_gpu() ? 27 : 3); i++, seed++)
            run_trial(*device, seed, 505 + (int)(seed * 13 % 40), 125 + (int)(seed * 5 % 16));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_width_equals_the_oracle),
        cmocka_unit_test(larger_frames_equal_the_oracle),
    };
    return test_main(tests);
}
