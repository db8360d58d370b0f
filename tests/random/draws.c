#include "draws.h"

#include <stdlib.h>
#include <string.h>

#include "random/twister.h"

size_t round_of(vxr_ordering ordering)
{
    return ordering == VXR_ORDERING_LEGACY ? 64 * 256 : 192 * 256;
}

vxr_random *generator_at(vxr_device *device, uint64_t seed, vxr_ordering ordering,
                         uint64_t position)
{
    vxr_random *random = NULL;
    assert_ok(vxr_random_create(&random, device, seed, ORDERING(ordering)));
    assert_ok(vxr_random_skip(random, position));
    return random;
}

void *next_values(vxr_device *device, vxr_random *random, size_t count,
                  vxr_distribution distribution)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_buffer buffer = {0};
    void *values = malloc(4 * count + 1);
    assert_ok(vxr_buffer_create(&buffer, device, uint32_t, count, NULL));
    assert_ok(vxr_buffer_fill(stream, buffer, 0xff));
    assert_ok(vxr_random_fill(stream, random, buffer, DISTRIBUTION(distribution)));
    assert_ok(vxr_buffer_download(stream, buffer, values, 4 * count));
    assert_ok(vxr_buffer_release(&buffer));
    return values;
}

void *values_at(vxr_device *device, uint64_t seed, vxr_ordering ordering, uint64_t position,
                size_t count, vxr_distribution distribution)
{
    vxr_random *random = generator_at(device, seed, ordering, position);
    void *values = next_values(device, random, count, distribution);
    vxr_random_destroy(&random);
    return values;
}

static uint32_t times_matrix(uint32_t word, const uint32_t rows[4])
{
    return (word & 1) * rows[0] ^ (word >> 1 & 1) * rows[1] ^ (word >> 2 & 1) * rows[2] ^
           (word >> 3 & 1) * rows[3];
}

static void oracle_seed(const vxr_twister_parameters *set, uint32_t seed, uint32_t *x)
{
    const uint32_t hidden = set->recursion[2] ^ (set->recursion[3] << 16);
    uint32_t filler = hidden;
    filler += filler >> 16;
    filler += filler >> 8;
    x[0] = seed;
    for (uint32_t i = 1; i < 351; i++) {
        x[i] = i == 1 ? hidden : (filler & 0xff) * 0x01010101;
        x[i] ^= 1812433253U * (x[i - 1] ^ (x[i - 1] >> 30)) + i;
    }
}

static uint32_t oracle_step(const vxr_twister_parameters *set, uint32_t *x)
{
    uint32_t t = x[1] ^ (x[0] >> 19 << 19);
    t ^= t << set->left_shift;
    const uint32_t u = t ^ (x[set->middle] >> set->right_shift);
    x[351] = u ^ times_matrix(u, set->recursion);
    t = x[set->middle - 1];
    t ^= t >> 16;
    t ^= t >> 8;
    return x[351] ^ times_matrix(t, set->tempering);
}

uint32_t *oracle_words(uint64_t seed, vxr_ordering ordering, size_t count)
{
    const size_t round = round_of(ordering), steps = (count / round + 1) * 256;
    uint32_t *words = calloc(count + 1, 4), *x = calloc(351 + steps, 4);
    for (uint32_t p = 0; p < round / 256; p++) {
        oracle_seed(&vxr_twister_sets[p], ((uint32_t)seed ^ (uint32_t)(seed >> 32)) + p + 1, x);
        for (size_t n = 0; n < steps; n++) {
            const uint32_t word = oracle_step(&vxr_twister_sets[p], x + n);
            const size_t index = n / 256 * round + p * 256 + n % 256;
            if (index < count)
                words[index] = word;
        }
    }
    free(x);
    return words;
}

void assert_values_equal(const void *actual, const void *expected, size_t count)
{
    if (memcmp(actual, expected, 4 * count) == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        uint32_t got, wanted;
        memcpy(&got, (const char *)actual + 4 * i, 4);
        memcpy(&wanted, (const char *)expected + 4 * i, 4);
        if (got != wanted)
            fail_msg("value %zu of %zu is %08x, not %08x", i, count, got, wanted);
    }
}
