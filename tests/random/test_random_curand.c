/* Against cuRAND's host generator, which needs no GPU. */
#include <stdlib.h>

#include "draws.h"

#ifdef HAVE_CURAND
#include <curand.h>

enum {
    COUNT = 10000000
};

static void compare(uint64_t seed, vxr_ordering ordering, vxr_distribution distribution)
{
    curandGenerator_t peer;
    void *expected = malloc(COUNT * sizeof(uint32_t));
    assert_int_equal(curandCreateGeneratorHost(&peer, CURAND_RNG_PSEUDO_MTGP32), 0);
    assert_int_equal(curandSetPseudoRandomGeneratorSeed(peer, seed), 0);
    if (ordering == VXR_ORDERING_LEGACY)
        assert_int_equal(curandSetGeneratorOrdering(peer, CURAND_ORDERING_PSEUDO_LEGACY), 0);
    assert_int_equal(distribution == VXR_DISTRIBUTION_BITS
                         ? curandGenerate(peer, expected, COUNT)
                         : curandGenerateUniform(peer, expected, COUNT),
                     0);
    assert_int_equal(curandDestroyGenerator(peer), 0);

    void *values = values_at(test_device(), seed, ordering, 0, COUNT, distribution);
    assert_values_equal(values, expected, COUNT);
    free(values);
    free(expected);
}

static void words_are_curands(void **state)
{
    (void)state;
    const uint64_t seeds[] = {0, 1234, 0xffffffa0, 0x9e3779b97f4a7c15, UINT64_MAX};
    for (size_t i = 0; i < sizeof seeds / sizeof *seeds; i++) {
        compare(seeds[i], VXR_ORDERING_DEFAULT, VXR_DISTRIBUTION_BITS);
        compare(seeds[i], VXR_ORDERING_LEGACY, VXR_DISTRIBUTION_BITS);
    }
}

static void uniforms_are_curands(void **state)
{
    (void)state;
    compare(42, VXR_ORDERING_DEFAULT, VXR_DISTRIBUTION_UNIFORM);
    compare(43, VXR_ORDERING_LEGACY, VXR_DISTRIBUTION_UNIFORM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_curands),
        cmocka_unit_test(uniforms_are_curands),
    };
    return test_main(tests);
}
#else
int main(void)
{
    print_message("this build has no cuRAND\n");
    return TEST_SKIPPED;
}
#endif
