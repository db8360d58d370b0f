#include <stdlib.h>
#include <string.h>

#include "draws.h"

static void assert_prints(test_outcome outcome, const void *values, size_t count)
{
    assert_int_equal(outcome.status, 0);
    assert_int_equal(outcome.out_bytes, 4 * count);
    assert_values_equal(outcome.out, values, count);
}

static void any_streams_write_the_same_words(void **state)
{
    (void)state;
    enum {
        COUNT = 4500001 /* more than one batch */
    };
    uint32_t *words = oracle_words(1234, 0, COUNT);
    assert_prints(test_shell("voxrig random --seed 1234 --count %d -o - -o a.bin", COUNT), words,
                  COUNT);
    const test_outcome outcome =
        test_shell("voxrig random --seed 1234 --count %d --streams 7 -o b.bin --json", COUNT);
    assert_int_equal(test_json_number(outcome.out, "count"), COUNT);
    assert_true(test_files_equal(test_path("a.bin"), test_path("b.bin")));
    assert_prints(test_shell("voxrig random --count 0"), words, 0);
    free(words);
}

static void options_reach_the_generator(void **state)
{
    (void)state;
    float *values =
        values_at(test_device(), 0xff, VXR_ORDERING_LEGACY, 20000, 9, VXR_DISTRIBUTION_UNIFORM);
    assert_prints(test_shell("voxrig random --seed 0xff --ordering legacy --skip 20000 --count 9 "
                             "--distribution uniform"),
                  values, 9);
    free(values);

    values = values_at(test_device(), 0, 0, 0, 9, VXR_DISTRIBUTION_NORMAL);
    for (int i = 0; i < 9; i++)
        values[i] = 2 * values[i] - 5;
    assert_prints(
        test_shell("voxrig random --count 9 --distribution normal --mean -5 --deviation 2"), values,
        9);
    free(values);
}

static void without_a_count_it_ends_with_the_pipe(void **state)
{
    (void)state;
    uint32_t *words = oracle_words(0, 0, 1000);
    test_outcome outcome = test_shell("(voxrig random --quiet; echo $? >&2) | head -c 4000");
    assert_prints(outcome, words, 1000);
    assert_string_equal(outcome.err, "0\n");

    outcome = test_shell("(voxrig random --count 100000000; echo status $? >&2) | head -c 4");
    assert_contains(outcome.err, "Broken pipe");
    assert_contains(outcome.err, "status 1");
    free(words);
}

static void a_resumed_run_goes_on(void **state)
{
    (void)state;
    uint32_t *words = oracle_words(3, VXR_ORDERING_LEGACY, 30100);
    assert_prints(test_shell("voxrig random --seed 3 --ordering legacy --count 30000 --save s && "
                             "voxrig random --resume s --save s --count 60 --device cpu && "
                             "voxrig random --resume - --count 40 --device cpu < s"),
                  words, 30100);
    free(words);
}

static void mistakes_are_named_and_lose_nothing(void **state)
{
    (void)state;
    const struct {
        const char *arguments;
        int status;
        const char *words;
    } cases[] = {
        {"--count 1 --streams 0", 2, "--streams"},
        {"--count 1 --streams 5000", 2, "1 to 1024"},
        {"--count -1", 2, "--count"},
        {"--count 18446744073709551616", 2, "--count"},
        {"--count 4611686018427387904", 2, "overflows"},
        {"--count 2 --skip 18446744073709551614", 1, "overflows"},
        {"", 2, "without --count"},
        {"--count 1 --distribution poisson", 2, "normal"},
        {"--count 1 --mean 3", 2, "--distribution normal"},
        {"--count 1 --distribution normal --deviation 1e39", 1, "fit a float"},
        {"--count 1 -o - --json", 2, "stdout"},
        {"--count 1 --save kept", 2, "both name"},
        {"--count 1 --save nowhere/s", 1, "nowhere/s"},
        {"--count 1 --resume bad --seed 1", 2, "its own seed"},
        {"--count 1 --resume missing", 1, "cannot read missing"},
        {"--count 1 --resume .", 1, "directory"},
        {"--count 1 --resume bad", 1, "bad: the saved state is corrupt"},
        {"--count 100000 -o /dev/full", 1, "No space"},
    };
    test_write_text(test_path("kept"), "earlier");
    test_write_file(test_path("bad"), "voxrig mtgp\n\1\0\0\0 and twenty-four more...", 40);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const test_outcome outcome =
            test_shell("voxrig random --device cpu %s -o kept", cases[i].arguments);
        assert_contains(outcome.err, cases[i].words);
        assert_int_equal(outcome.status, cases[i].status);
        assert_string_equal(test_read_file(test_path("kept"), NULL), "earlier");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_streams_write_the_same_words),
        cmocka_unit_test(options_reach_the_generator),
        cmocka_unit_test(without_a_count_it_ends_with_the_pipe),
        cmocka_unit_test(a_resumed_run_goes_on),
        cmocka_unit_test(mistakes_are_named_and_lose_nothing),
    };
    return test_main(tests);
}
