/* The sequence, and every kind of target. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "draws.h"

static void known_answers(void **state)
{
    (void)state;
    uint32_t *words = values_at(test_device(), 1234, 0, 0, 1000000, VXR_DISTRIBUTION_BITS);
    assert_values_equal(words, (uint32_t[]){0x95130d0d, 0x76af12e1, 0x9d99d21c, 0xff1234b2}, 4);
    assert_int_equal(words[49152], 0x303a95c2);
    assert_int_equal(words[999999], 0x71efc5ed);
    free(words);
}

static void any_split_gives_the_oracles_words(void **state)
{
    (void)state;
    enum {
        COUNT = 1500000
    };
    uint64_t rng = 1;
    for (vxr_ordering ordering = 0; ordering <= VXR_ORDERING_LEGACY; ordering++) {
        const uint64_t seed = test_random(&rng);
        uint32_t *expected = oracle_words(seed, ordering, COUNT);
        const size_t round = round_of(ordering);
        const size_t edges[] = {round, 0, 1, 255, 256, round - 513, 1, 8 * round, round + 1};
        for (vxr_device *const *device = test_variants(); *device; device++) {
            vxr_random *random = generator_at(*device, seed, ordering, 0);
            for (size_t done = 0, call = 0; done < COUNT; call++) {
                size_t count = call < sizeof edges / sizeof *edges
                                   ? edges[call]
                                   : test_random(&rng) % (1U << test_random_between(&rng, 1, 20));
                count = count < COUNT - done ? count : COUNT - done;
                uint32_t *words = next_values(*device, random, count, VXR_DISTRIBUTION_BITS);
                assert_values_equal(words, expected + done, count);
                free(words);
                done += count;
                assert_int_equal(vxr_random_position(random), done);
            }
            vxr_random_destroy(&random);
        }
        free(expected);
    }
}

static void each_short_length_leaves_the_state_right(void **state)
{
    (void)state;
    const size_t round = round_of(VXR_ORDERING_LEGACY);
    uint32_t *expected = oracle_words(3, VXR_ORDERING_LEGACY, 20 * round);
    for (size_t count = 0; count <= 18 * round; count += round / 2) {
        vxr_random *random = generator_at(test_device(), 3, VXR_ORDERING_LEGACY, 0);
        uint32_t *words = next_values(test_device(), random, count, VXR_DISTRIBUTION_BITS);
        uint32_t *more = next_values(test_device(), random, 2 * round, VXR_DISTRIBUTION_BITS);
        assert_values_equal(words, expected, count);
        assert_values_equal(more, expected + count, 2 * round);
        free(words);
        free(more);
        vxr_random_destroy(&random);
    }
    free(expected);
}

static void seeding_again_rewinds(void **state)
{
    (void)state;
    uint32_t *expected = oracle_words(7, 0, 100000), *other = oracle_words(8, 0, 100);
    vxr_random *random = generator_at(test_device(), 7, 0, 0);
    const struct {
        uint64_t seed;
        size_t count;
    } draws[] = {{7, 100}, {7, 100000}, {7, 100}, {8, 100}, {7, 100}};
    for (int i = 0; i < 5; i++) {
        assert_ok(vxr_random_seed(random, draws[i].seed));
        uint32_t *words = next_values(test_device(), random, draws[i].count, VXR_DISTRIBUTION_BITS);
        assert_values_equal(words, draws[i].seed == 7 ? expected : other, draws[i].count);
        free(words);
    }
    vxr_random_destroy(&random);
    free(expected);
    free(other);
}

static void single_draws_equal_one_draw(void **state)
{
    (void)state;
    const uint64_t start = round_of(0) - 500;
    for (vxr_distribution kind = VXR_DISTRIBUTION_BITS; kind <= VXR_DISTRIBUTION_NORMAL; kind++) {
        uint32_t *whole = values_at(test_device(), 5, 0, start, 1000, kind), singles[1000];
        vxr_random *random = generator_at(test_device(), 5, 0, start);
        vxr_buffer all = {0};
        assert_ok(vxr_buffer_create(&all, test_device(), uint32_t, 1000, NULL));
        for (size_t i = 0; i < 1000; i++) {
            vxr_buffer one = {0};
            assert_ok(vxr_buffer_slice(&one, all, i, 1));
            assert_ok(vxr_random_fill(test_stream(), random, one, DISTRIBUTION(kind)));
            assert_ok(vxr_buffer_release(&one));
        }
        assert_ok(vxr_buffer_download(test_stream(), all, singles, sizeof singles));
        assert_values_equal(singles, whole, 1000);
        assert_ok(vxr_buffer_release(&all));
        vxr_random_destroy(&random);
        free(whole);
    }
}

static void uniforms_follow_curands_formula(void **state)
{
    (void)state;
    enum {
        COUNT = 400000
    };
    uint32_t *words = oracle_words(2, 0, COUNT);
    float *expected = malloc(COUNT * sizeof *expected);
    for (int i = 0; i < COUNT; i++)
        expected[i] = (float)words[i] * 0x1p-32F + 0x1p-33F;
    for (vxr_device *const *device = test_variants(); *device; device++) {
        float *values = values_at(*device, 2, 0, 0, COUNT, VXR_DISTRIBUTION_UNIFORM);
        assert_values_equal(values, expected, COUNT);
        free(values);
    }
    free(expected);
    free(words);
}

static void images_are_filled_row_by_row(void **state)
{
    (void)state;
    const struct {
        int width, height;
        vxr_format format;
        vxr_distribution asked, meant;
    } cases[] = {
        {1, 700, VXR_U32, VXR_DISTRIBUTION_DEFAULT, VXR_DISTRIBUTION_BITS},
        {131, 37, VXR_S32C3, VXR_DISTRIBUTION_BITS, VXR_DISTRIBUTION_BITS},
        {60001, 1, VXR_F32, VXR_DISTRIBUTION_DEFAULT, VXR_DISTRIBUTION_UNIFORM},
        {641, 480, VXR_F32C2, VXR_DISTRIBUTION_NORMAL, VXR_DISTRIBUTION_NORMAL},
    };
    uint64_t rng = 2;
    for (vxr_device *const *device = test_variants(); *device; device++) {
        vxr_stream *stream = vxr_device_stream(*device);
        vxr_random *random = generator_at(*device, 9, 0, 77);
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            const size_t count =
                (size_t)cases[i].width * cases[i].height * vxr_format_channels(cases[i].format);
            void *expected =
                values_at(*device, 9, 0, vxr_random_position(random), count, cases[i].meant);
            test_guarded target =
                test_guarded_create(&rng, stream, cases[i].width, cases[i].height, cases[i].format);
            assert_ok(
                vxr_random_fill_image(stream, random, target.image, DISTRIBUTION(cases[i].asked)));
            vxr_pixels pixels = test_download(stream, target.image);
            assert_values_equal(pixels.data, expected, count);
            vxr_pixels_destroy(&pixels);
            test_guarded_release(&target);
            free(expected);
        }
        vxr_random_destroy(&random);
    }
}

static void pinned_targets_are_filled_in_place(void **state)
{
    (void)state;
    const vxr_memory_options *pinned = VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED);
    uint32_t *expected = oracle_words(4, 0, 2000 + 640 * 480);
    vxr_random *random = generator_at(test_device(), 4, 0, 0);
    vxr_buffer pairs = {0};
    vxr_image image = {0};
    assert_ok(vxr_buffer_create(&pairs, test_device(), uint64_t, 1000, pinned));
    assert_ok(vxr_image_create(&image, test_device(), 640, 480, VXR_U32, pinned));
    assert_ok(vxr_random_fill(test_stream(), random, pairs, NULL));
    assert_ok(vxr_random_fill_image(test_stream(), random, image, NULL));

    void *data;
    vxr_pixels pixels;
    assert_ok(vxr_buffer_host(pairs, VXR_READ, &data));
    assert_values_equal(data, expected, 2000);
    assert_ok(vxr_image_host(image, VXR_READ, &pixels));
    for (int y = 0; y < 480; y++)
        assert_values_equal(vxr_pixels_row(&pixels, y), expected + 2000 + 640 * y, 640);
    assert_ok(vxr_buffer_release(&pairs));
    assert_ok(vxr_image_release(&image));
    vxr_random_destroy(&random);
    free(expected);
}

static void sets_do_not_depend_on_their_streams(void **state)
{
    (void)state;
    enum {
        MOST = 1000003
    };
    const struct {
        size_t count;
        int streams;
        vxr_buffer_set_options options;
    } cases[] = {
        {MOST, 1},
        {MOST, 2, {.memory = VXR_MEMORY_PINNED}},
        {MOST, 3, {.one_allocation = true}},
        {MOST, 8, {.granule = 49152}},
        {100, 33},
        {5, 8},
        {0, 4},
    };
    uint32_t *expected = oracle_words(6, 0, 10 + 2 * MOST), *words = malloc(MOST * sizeof *words);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const size_t count = cases[i].count;
        vxr_buffer_set_options options = cases[i].options;
        options.struct_size = sizeof options;
        vxr_buffer_set *set = NULL;
        assert_ok(vxr_buffer_set_create(&set, test_device(), uint32_t, count, cases[i].streams,
                                        &options));
        vxr_random *random = generator_at(test_device(), 6, 0, 10);
        for (size_t turn = 0; turn < 2; turn++) {
            assert_ok(vxr_random_fill_set(random, set, NULL));
            assert_ok(vxr_buffer_set_download(set, words, 4 * count));
            assert_values_equal(words, expected + 10 + turn * count, count);
        }
        vxr_random_destroy(&random);
        vxr_buffer_set_destroy(&set);
    }
    free(words);
    free(expected);
}

enum {
    THREADS = 4,
    CALLS = 10,
    EACH = 20011,
};

typedef struct drawer {
    vxr_random *random;
    vxr_stream *stream;
    vxr_buffer buffer;
    vxr_status status;
    uint32_t words[CALLS][EACH];
} drawer;

static void *draw_in_thread(void *data)
{
    drawer *self = data;
    for (int i = 0; i < CALLS && self->status == VXR_OK; i++) {
        self->status = vxr_random_fill(self->stream, self->random, self->buffer, NULL);
        if (self->status == VXR_OK)
            self->status = vxr_buffer_download(self->stream, self->buffer, self->words[i],
                                               sizeof *self->words);
    }
    return NULL;
}

static void threads_share_a_generator_without_overlap(void **state)
{
    (void)state;
    static drawer drawers[THREADS];
    pthread_t threads[THREADS];
    vxr_random *random = generator_at(test_device(), 11, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        drawers[i].random = random;
        assert_ok(vxr_stream_create(&drawers[i].stream, test_device()));
        assert_ok(vxr_buffer_create(&drawers[i].buffer, test_device(), uint32_t, EACH, NULL));
        assert_int_equal(pthread_create(&threads[i], NULL, draw_in_thread, &drawers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_ok(drawers[i].status);
        assert_ok(vxr_buffer_release(&drawers[i].buffer));
        vxr_stream_destroy(&drawers[i].stream);
    }

    uint32_t *expected = oracle_words(11, 0, (size_t)THREADS * CALLS * EACH);
    for (int piece = 0; piece < THREADS * CALLS; piece++) {
        int takers = 0;
        for (int i = 0; i < THREADS * CALLS; i++)
            takers += !memcmp(drawers[i / CALLS].words[i % CALLS], expected + piece * EACH,
                              EACH * sizeof *expected);
        assert_int_equal(takers, 1);
    }
    free(expected);
    vxr_random_destroy(&random);
}

static void bad_targets_are_refused(void **state)
{
    (void)state;
    vxr_device *device = test_device();
    vxr_stream *stream = test_stream();
    vxr_random *random = generator_at(device, 1234, 0, 0);
    vxr_buffer shorts = {0}, host = {0};
    vxr_image depth = {0}, floats = {0};
    vxr_buffer_set *set = NULL;
    assert_ok(vxr_buffer_create(&shorts, device, uint16_t, 8, NULL));
    assert_ok(vxr_buffer_create(&host, device, uint32_t, 8,
                                VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_HOST)));
    assert_ok(vxr_image_create(&depth, device, 4, 4, VXR_U16, NULL));
    assert_ok(vxr_image_create(&floats, device, 4, 4, VXR_F32, NULL));
    assert_fails(vxr_random_fill(stream, random, shorts, NULL), VXR_ERROR_ARGUMENT, "2 bytes");
    assert_fails(vxr_random_fill(stream, random, host, NULL), VXR_ERROR_WRONG_DEVICE, "PINNED");
    assert_fails(vxr_random_fill(stream, random, (vxr_buffer){0}, NULL), VXR_ERROR_HANDLE,
                 "target");
    assert_fails(vxr_random_fill(stream, NULL, shorts, NULL), VXR_ERROR_ARGUMENT, "random");
    assert_fails(vxr_random_fill_image(stream, random, depth, NULL), VXR_ERROR_ARGUMENT, "u16");
    assert_fails(vxr_random_fill_image(stream, random, floats, DISTRIBUTION(VXR_DISTRIBUTION_BITS)),
                 VXR_ERROR_ARGUMENT, "f32", "u32");

    assert_fails(vxr_buffer_set_create(&set, device, uint32_t, 8, 0, NULL), VXR_ERROR_ARGUMENT,
                 "streams");
    assert_fails(vxr_random_fill_set(random, set, NULL), VXR_ERROR_ARGUMENT, "target");
    assert_ok(vxr_buffer_set_create(&set, device, uint8_t, 8, 2, NULL));
    assert_fails(vxr_random_fill_set(random, set, NULL), VXR_ERROR_ARGUMENT, "32 bits");

    uint32_t *word = next_values(device, random, 1, VXR_DISTRIBUTION_BITS);
    assert_int_equal(*word, 0x95130d0d);
    free(word);
    vxr_buffer_set_destroy(&set);
    assert_ok(vxr_buffer_release(&shorts));
    assert_ok(vxr_buffer_release(&host));
    assert_ok(vxr_image_release(&depth));
    assert_ok(vxr_image_release(&floats));
    vxr_random_destroy(&random);
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    vxr_random *random = NULL;
    assert_fails(vxr_random_create(&random, test_device(), 0, ORDERING(2)), VXR_ERROR_ARGUMENT,
                 "ordering is 2");
    random = generator_at(test_device(), 0, 0, 0);
    assert_fails(vxr_random_create(&random, test_device(), 0, NULL), VXR_ERROR_LEAK, "random");

    const struct {
        vxr_draw_options options;
        const char *words;
    } cases[] = {
        {{.distribution = 9}, "distribution is 9"},
        {{.distribution = VXR_DISTRIBUTION_UNIFORM, .mean = 1}, "NORMAL alone"},
        {{.distribution = VXR_DISTRIBUTION_NORMAL, .deviation = -1}, "deviation -1"},
        {{.distribution = VXR_DISTRIBUTION_NORMAL, .deviation = 1e38}, "fit a float"},
        {{.distribution = VXR_DISTRIBUTION_NORMAL, .mean = NAN}, "mean is nan"},
    };
    vxr_buffer buffer = {0};
    assert_ok(vxr_buffer_create(&buffer, test_device(), float, 8, NULL));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        vxr_draw_options options = cases[i].options;
        options.struct_size = sizeof options;
        assert_fails(vxr_random_fill(test_stream(), random, buffer, &options), VXR_ERROR_ARGUMENT,
                     cases[i].words);
    }
    assert_int_equal(vxr_random_position(random), 0);
    assert_ok(vxr_buffer_release(&buffer));
    vxr_random_destroy(&random);
}

static vxr_status draw_everything(vxr_device *device, void *data)
{
    (void)data;
    vxr_random *random = NULL;
    vxr_buffer_set *set = NULL;
    vxr_image image = {0};
    vxr_status status = vxr_random_create(&random, device, 1, ORDERING(VXR_ORDERING_LEGACY));
    if (status == VXR_OK)
        status = vxr_buffer_set_create(&set, device, uint32_t, 40000, 2, NULL);
    if (status == VXR_OK)
        status = vxr_image_create(&image, device, 9, 9, VXR_F32, NULL);
    if (status == VXR_OK)
        status = vxr_random_fill_set(random, set, NULL);
    if (status == VXR_OK)
        status = vxr_random_skip(random, 100000000);
    if (status == VXR_OK) {
        status = vxr_random_fill_image(vxr_device_stream(device), random, image, NULL);
        assert_int_equal(vxr_random_position(random), 100040000 + (status == VXR_OK ? 81 : 0));
    }
    vxr_image_release(&image);
    vxr_buffer_set_destroy(&set);
    vxr_random_destroy(&random);
    return status;
}

static void running_out_of_memory_leaks_nothing(void **state)
{
    (void)state;
    test_each_allocation_failing(draw_everything, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_answers),
        cmocka_unit_test(any_split_gives_the_oracles_words),
        cmocka_unit_test(each_short_length_leaves_the_state_right),
        cmocka_unit_test(seeding_again_rewinds),
        cmocka_unit_test(single_draws_equal_one_draw),
        cmocka_unit_test(uniforms_follow_curands_formula),
        cmocka_unit_test(images_are_filled_row_by_row),
        cmocka_unit_test(pinned_targets_are_filled_in_place),
        cmocka_unit_test(sets_do_not_depend_on_their_streams),
        cmocka_unit_test(threads_share_a_generator_without_overlap),
        cmocka_unit_test(bad_targets_are_refused),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
