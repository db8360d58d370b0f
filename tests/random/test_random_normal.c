/* Normals: each is the quantile of its word, and together they pass the usual tests. */
#include <math.h>
#include <stdlib.h>

#include "draws.h"
#include "random/distribution.h"

static double below(double z)
{
    return erfc(-z / sqrt(2)) / 2;
}

/* How far z is from the word's true quantile, by one step of Newton's method. */
static double quantile_error(uint32_t word, double z)
{
    const bool upper = word >> 31;
    const double wanted = ((upper ? ~word : word) + 0.5) * 0x1p-32;
    return fabs(below(upper ? -z : z) - wanted) / (exp(-z * z / 2) / sqrt(2 * M_PI));
}

#define TOLERANCE 4e-6

static float normal_of(uint32_t word)
{
    return vxr_normal_is_tail(word) ? vxr_normal_tail(word) : vxr_normal_centre(word);
}

static void the_whole_range_is_accurate(void **state)
{
    (void)state;
    double worst = 0;
    for (uint32_t word = 0; word < 1U << 31; word += 1 + word / 30000) {
        worst = fmax(worst, quantile_error(word, normal_of(word)));
        worst = fmax(worst, quantile_error(~word, normal_of(~word)));
    }
    print_message("largest error %.2g\n", worst);
    assert_true(worst < TOLERANCE);
    assert_true(normal_of(0) < -6.33F && normal_of(UINT32_MAX) == -normal_of(0));
}

static void every_device_gives_the_same_quantiles(void **state)
{
    (void)state;
    const size_t count = test_on_gpu() ? 10000000 : 500000;
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", NULL));
    float *expected = values_at(cpu, 1, 0, 0, count, VXR_DISTRIBUTION_NORMAL);
    assert_ok(vxr_device_destroy(&cpu));
    uint32_t *words = oracle_words(1, 0, count);
    for (size_t i = 0; i < count; i++)
        if (!(quantile_error(words[i], expected[i]) < TOLERANCE))
            fail_msg("word %08x gives %.9g", words[i], expected[i]);
    for (vxr_device *const *device = test_variants(); *device; device++) {
        float *values = values_at(*device, 1, 0, 0, count, VXR_DISTRIBUTION_NORMAL);
        assert_values_equal(values, expected, count);
        free(values);
    }
    free(words);
    free(expected);
}

static void mean_and_deviation_apply(void **state)
{
    (void)state;
    enum {
        COUNT = 20000
    };
    static float values[COUNT];
    float *expected = values_at(test_device(), 2, 0, 0, COUNT, VXR_DISTRIBUTION_NORMAL);
    for (int i = 0; i < COUNT; i++)
        expected[i] = fmaf(expected[i], 0.3F, -7);
    vxr_random *random = generator_at(test_device(), 2, 0, 0);
    vxr_buffer buffer = {0};
    assert_ok(vxr_buffer_create(&buffer, test_device(), float, COUNT, NULL));
    assert_ok(vxr_random_fill(test_stream(), random, buffer,
                              VXR_OPTIONS(vxr_draw_options, .distribution = VXR_DISTRIBUTION_NORMAL,
                                          .mean = -7, .deviation = 0.3)));
    assert_ok(vxr_buffer_download(test_stream(), buffer, values, sizeof values));
    assert_values_equal(values, expected, COUNT);
    assert_ok(vxr_buffer_release(&buffer));
    vxr_random_destroy(&random);
    free(expected);
}

static void assert_within_chance(const char *what, double value, double expected, double deviation)
{
    if (!(fabs(value - expected) < 4 * deviation))
        fail_msg("%s is %g, where %g +- %g is expected", what, value, expected, deviation);
}

static void moments_are_a_normals(void **state)
{
    (void)state;
    enum {
        COUNT = 10000000
    };
    const double moments[] = {1, 0, 1, 0, 3, 0, 15, 0, 105, 0, 945, 0, 10395};
    float *values = values_at(test_device(), 3, 0, 0, COUNT, VXR_DISTRIBUTION_NORMAL);
    double sums[7] = {0}, neighbours = 0;
    for (int i = 0; i < COUNT; i++) {
        double power = 1;
        for (int order = 1; order <= 6; order++)
            sums[order] += power *= values[i];
        neighbours += (double)values[i] * values[(i + 1) % COUNT];
    }
    for (int order = 1; order <= 6; order++)
        assert_within_chance(test_format("moment %d", order), sums[order] / COUNT, moments[order],
                             sqrt((moments[2 * order] - moments[order] * moments[order]) / COUNT));
    assert_within_chance("the correlation of neighbours", neighbours / COUNT, 0, 1 / sqrt(COUNT));
    free(values);
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Kolmogorov and Smirnov's test against a normal cut off above `limit`, at the 0.1% level. */
static void assert_normal_below(float *values, size_t count, double limit)
{
    qsort(values, count, sizeof *values, compare_floats);
    double gap = 0;
    for (size_t i = 0; i < count; i++) {
        const double share = below(values[i]) / below(limit) * (double)count;
        gap = fmax(gap, fmax(share - (double)i, (double)i + 1 - share));
    }
    if (!(gap / sqrt((double)count) < 1.95))
        fail_msg("below %g, %zu values give %g", limit, count, gap / sqrt((double)count));
}

static void the_body_passes_kolmogorov_smirnov(void **state)
{
    (void)state;
    float *values = values_at(test_device(), 4, 0, 0, 1000000, VXR_DISTRIBUTION_NORMAL);
    assert_normal_below(values, 1000000, INFINITY);
    free(values);
}

static void both_tails_pass_kolmogorov_smirnov(void **state)
{
    (void)state;
    enum {
        PIECE = 1 << 20,
        PIECES = 64,
        ROOM = 100000,
    };
    static float tails[2][ROOM]; /* the upper one is mirrored */
    size_t counts[2] = {0};
    vxr_random *random = generator_at(test_device(), 5, 0, 0);
    for (int piece = 0; piece < PIECES; piece++) {
        float *values = next_values(test_device(), random, PIECE, VXR_DISTRIBUTION_NORMAL);
        for (int i = 0; i < PIECE; i++)
            if (fabsf(values[i]) > 3 && counts[values[i] > 0] < ROOM)
                tails[values[i] > 0][counts[values[i] > 0]++] = -fabsf(values[i]);
        free(values);
    }
    vxr_random_destroy(&random);

    for (int side = 0; side < 2; side++) {
        for (int limit = -3; limit >= -5; limit--) {
            size_t count = limit == -3 ? counts[side] : 0; /* the first test sorts them */
            while (count < counts[side] && tails[side][count] < (float)limit)
                count++;
            const double expected = below(limit) * PIECE * PIECES;
            assert_within_chance(test_format("the count beyond %d", -limit), (double)count,
                                 expected, sqrt(expected));
            assert_normal_below(tails[side], count, limit);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_range_is_accurate),
        cmocka_unit_test(every_device_gives_the_same_quantiles),
        cmocka_unit_test(mean_and_deviation_apply),
        cmocka_unit_test(moments_are_a_normals),
        cmocka_unit_test(the_body_passes_kolmogorov_smirnov),
        cmocka_unit_test(both_tails_pass_kolmogorov_smirnov),
    };
    return test_main(tests);
}
