/* Skipping, saved states, and the long draws that a GPU cuts up by leaping. */
#include <stdlib.h>
#include <string.h>

#include "draws.h"
#include "random/polynomial.h"

enum {
    WINDOW = 50000 /* covers every twister */
};

static void assert_next_equal(vxr_device *device, vxr_random *random, const void *expected)
{
    void *words = next_values(device, random, WINDOW, VXR_DISTRIBUTION_BITS);
    assert_values_equal(words, expected, WINDOW);
    free(words);
}

static void short_skips_equal_the_oracle(void **state)
{
    (void)state;
    uint32_t *expected = oracle_words(3, 0, 2000000);
    const uint64_t skips[] = {0, 1, 255, 49152, 8 * 49152, 900001};
    for (vxr_device *const *device = test_variants(); *device; device++) {
        vxr_random *random = generator_at(*device, 3, 0, 0);
        for (size_t i = 0; i < sizeof skips / sizeof *skips; i++) {
            assert_ok(vxr_random_skip(random, skips[i]));
            assert_next_equal(*device, random, expected + vxr_random_position(random));
        }
        vxr_random_destroy(&random);
    }
    free(expected);
}

/* In pieces too short for any leap. */
static void draw_and_discard(vxr_random *random, size_t count)
{
    enum {
        PIECE = 1 << 20
    };
    vxr_buffer buffer = {0};
    for (size_t done = 0; done < count; done += PIECE) {
        const size_t piece = count - done < PIECE ? count - done : PIECE;
        assert_ok(vxr_buffer_ensure(&buffer, test_device(), uint32_t, piece, NULL));
        assert_ok(vxr_random_fill(test_stream(), random, buffer, NULL));
    }
    assert_ok(vxr_buffer_release(&buffer));
}

static void long_skips_equal_drawing(void **state)
{
    (void)state;
    for (vxr_ordering ordering = 0; ordering <= VXR_ORDERING_LEGACY; ordering++) {
        /* Far enough for a polynomial on the CPU, and for each of a GPU's leaps. */
        const size_t distance = 4801 * round_of(ordering) + 1234;
        vxr_random *drawn = generator_at(test_device(), 5, ordering, 0);
        draw_and_discard(drawn, distance);
        void *expected = next_values(test_device(), drawn, WINDOW, VXR_DISTRIBUTION_BITS);
        for (vxr_device *const *device = test_variants(); *device; device++) {
            vxr_random *skipped = generator_at(*device, 5, ordering, distance);
            assert_next_equal(*device, skipped, expected);
            vxr_random_destroy(&skipped);
        }
        free(expected);
        vxr_random_destroy(&drawn);
    }
}

static void far_skips_add_up_on_every_device(void **state)
{
    (void)state;
    const uint64_t first = 0x3456789abcdef123, second = 0xb000000000054321;
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", NULL));
    void *expected =
        values_at(cpu, 8, VXR_ORDERING_LEGACY, first + 7 + second, WINDOW, VXR_DISTRIBUTION_BITS);
    assert_ok(vxr_device_destroy(&cpu));

    vxr_random *random = generator_at(test_device(), 8, VXR_ORDERING_LEGACY, first);
    free(next_values(test_device(), random, 7, VXR_DISTRIBUTION_BITS));
    assert_ok(vxr_random_skip(random, second));
    assert_next_equal(test_device(), random, expected);
    vxr_random_destroy(&random);
    free(expected);
}

static void powers_equal_repeated_multiplication(void **state)
{
    (void)state;
    for (int twister = 0; twister < VXR_MAX_TWISTERS; twister += 47) {
        const vxr_polynomial *modulus = &vxr_characteristics[twister];
        vxr_polynomial slow = {{1}}, quick;
        for (uint64_t exponent = 0; exponent < 100000; exponent++) {
            if (exponent % 11213 == 0 || exponent % 11213 == 11212) {
                vxr_polynomial_power(modulus, exponent, &quick);
                assert_memory_equal(&quick, &slow, sizeof slow);
            }
            const uint64_t overflows = -(slow.limbs[11212 / 64] >> 11212 % 64 & 1);
            for (int i = VXR_POLYNOMIAL_LIMBS - 1; i >= 0; i--)
                slow.limbs[i] = (slow.limbs[i] << 1 | (i ? slow.limbs[i - 1] >> 63 : 0)) ^
                                (modulus->limbs[i] & overflows);
        }
    }
}

/* Against short draws from a second generator. */
static void assert_part_equal(vxr_buffer_part part, vxr_random *patient)
{
    enum {
        PIECE = 1 << 22
    };
    uint32_t *words = malloc(PIECE * sizeof *words);
    for (size_t done = 0; done < part.count; done += PIECE) {
        const size_t count = part.count - done < PIECE ? part.count - done : PIECE;
        vxr_buffer piece = {0};
        assert_ok(vxr_buffer_slice(&piece, part.buffer, done, count));
        assert_ok(vxr_buffer_download(part.stream, piece, words, count * sizeof *words));
        void *expected = next_values(test_device(), patient, count, VXR_DISTRIBUTION_BITS);
        assert_values_equal(words, expected, count);
        free(expected);
        assert_ok(vxr_buffer_release(&piece));
    }
    free(words);
}

static void long_draws_equal_short_ones(void **state)
{
    (void)state;
    const struct {
        vxr_ordering ordering;
        size_t rounds;
        int streams;
    } cases[] = {{VXR_ORDERING_DEFAULT, 2800, 1},
                 {VXR_ORDERING_LEGACY, 5000, 1},
                 {VXR_ORDERING_LEGACY, 6000, 2}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        /* The CPU has only one way to draw, so there a short run says as much. */
        const size_t count =
            cases[i].rounds * round_of(cases[i].ordering) / (test_on_gpu() ? 1 : 16) + 99;
        vxr_random *random = generator_at(test_device(), 2, cases[i].ordering, 301);
        vxr_random *patient = generator_at(test_device(), 2, cases[i].ordering, 301);
        vxr_buffer_set *set = NULL;
        assert_ok(
            vxr_buffer_set_create(&set, test_device(), uint32_t, count, cases[i].streams, NULL));
        assert_ok(vxr_random_fill_set(random, set, NULL));
        for (int part = 0; part < cases[i].streams; part++)
            assert_part_equal(vxr_buffer_set_part(set, part), patient);

        void *expected = next_values(test_device(), patient, WINDOW, VXR_DISTRIBUTION_BITS);
        assert_next_equal(test_device(), random, expected);
        free(expected);
        vxr_buffer_set_destroy(&set);
        vxr_random_destroy(&patient);
        vxr_random_destroy(&random);
    }
}

static void an_overflowing_count_is_refused(void **state)
{
    (void)state;
    vxr_random *random = generator_at(test_device(), 1, VXR_ORDERING_LEGACY, UINT64_MAX - 7);
    vxr_buffer_set *set = NULL;
    assert_ok(vxr_buffer_set_create(&set, test_device(), uint32_t, 16, 2, NULL));
    assert_fails(vxr_random_skip(random, 8), VXR_ERROR_LIMIT, "count of 8 overflows");
    assert_fails(vxr_random_fill_set(random, set, NULL), VXR_ERROR_LIMIT, "count of 16 overflows");
    assert_fails(vxr_random_fill(test_stream(), random, vxr_buffer_set_part(set, 0).buffer, NULL),
                 VXR_ERROR_LIMIT, "count of 8 overflows");
    free(next_values(test_device(), random, 7, VXR_DISTRIBUTION_BITS));
    assert_int_equal(vxr_random_position(random), UINT64_MAX);
    vxr_buffer_set_destroy(&set);
    vxr_random_destroy(&random);
}

/* Seed 0x0102030405060708, legacy ordering, position 70000. The checksum is from zlib. */
static const char saved[VXR_RANDOM_STATE_BYTES + 1] =
    "voxrig mtgp\n\1\0\0\0\1\0\0\0\10\7\6\5\4\3\2\1\x70\x11\1\0\0\0\0\0\xe8\x25\xb6\x67";

static void a_saved_state_goes_on_where_it_stopped(void **state)
{
    (void)state;
    const uint64_t seed = 0x0102030405060708;
    char bytes[VXR_RANDOM_STATE_BYTES];
    vxr_random *random = generator_at(test_device(), seed, VXR_ORDERING_LEGACY, 0);
    free(next_values(test_device(), random, 70000, VXR_DISTRIBUTION_NORMAL));
    assert_ok(vxr_random_save(random, bytes, sizeof bytes));
    assert_memory_equal(bytes, saved, sizeof bytes);
    assert_fails(vxr_random_save(random, bytes, 8), VXR_ERROR_ARGUMENT, "bytes is 8", "40");
    vxr_random_destroy(&random);

    /* Into a generator of the other ordering, and then backwards in the same one. */
    uint32_t *expected = oracle_words(seed, VXR_ORDERING_LEGACY, 70000 + WINDOW);
    random = generator_at(test_device(), seed, VXR_ORDERING_DEFAULT, 0);
    free(next_values(test_device(), random, 1, VXR_DISTRIBUTION_BITS));
    for (int turn = 0; turn < 2; turn++) {
        assert_ok(vxr_random_restore(random, bytes, sizeof bytes));
        assert_next_equal(test_device(), random, expected + 70000);
    }
    vxr_random_destroy(&random);
    free(expected);
}

static void a_corrupt_state_is_refused(void **state)
{
    (void)state;
    vxr_random *random = generator_at(test_device(), 1, 0, 17);
    char bytes[VXR_RANDOM_STATE_BYTES];
    for (int bit = 0; bit < 8 * VXR_RANDOM_STATE_BYTES; bit++) {
        memcpy(bytes, saved, sizeof bytes);
        bytes[bit / 8] ^= (char)(1 << bit % 8);
        assert_fails(vxr_random_restore(random, bytes, sizeof bytes), VXR_ERROR_FORMAT,
                     bit < 8 * 12   ? "not a generator's"
                     : bit < 8 * 16 ? "version"
                                    : "checksum");
    }
    for (size_t size = 0; size <= sizeof saved; size++)
        if (size != VXR_RANDOM_STATE_BYTES)
            assert_fails(vxr_random_restore(random, saved, size), VXR_ERROR_FORMAT,
                         test_format("%zu bytes", size));
    const char *ordering_7 =
        "voxrig mtgp\n\1\0\0\0\7\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x82\x9c\xa5\xc1";
    assert_fails(vxr_random_restore(random, ordering_7, sizeof bytes), VXR_ERROR_FORMAT,
                 "ordering, 7");
    assert_int_equal(vxr_random_position(random), 17);
    vxr_random_destroy(&random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_skips_equal_the_oracle),
        cmocka_unit_test(long_skips_equal_drawing),
        cmocka_unit_test(far_skips_add_up_on_every_device),
        cmocka_unit_test(powers_equal_repeated_multiplication),
        cmocka_unit_test(long_draws_equal_short_ones),
        cmocka_unit_test(an_overflowing_count_is_refused),
        cmocka_unit_test(a_saved_state_goes_on_where_it_stopped),
        cmocka_unit_test(a_corrupt_state_is_refused),
    };
    return test_main(tests);
}
