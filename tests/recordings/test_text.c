#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <voxrig/io/names.h>

#include "io/formats/yaml/tree.h"
#include "support/test.h"

static void assert_decodes(const void *bytes, size_t size, const char *expected)
{
    vxr_text text;
    assert_ok(vxr_text_decode(&text, "notes.txt", bytes, size));
    assert_string_equal(text.data, expected);
    vxr_text_destroy(&text);
}

#define DECODES(literal, expected) assert_decodes(literal, sizeof(literal) - 1, expected)

static void encodings_and_line_ends_become_utf8(void **state)
{
    (void)state;
    DECODES("", "");
    DECODES("a\r\nb\rc\n\r\nd", "a\nb\nc\n\nd");
    DECODES("\xEF\xBB\xBFone\n\xEF\xBB\xBFtwo\x1A", "one\ntwo");
    DECODES("caf\xC3\xA9", "caf\xC3\xA9");
    DECODES("# the caf\xE9, 5 \x80\n1 2", "# the caf\xC3\xA9, 5 \xE2\x82\xAC\n1 2");
    DECODES("# K\xFC"
            "che, 20\xB0\n1 2",
            "# K\xC3\xBC"
            "che, 20\xC2\xB0\n1 2");
    DECODES("\xFF\xFEx\0\xE9\0\r\0\n\0\x3D\xD8\x00\xDE", "x\xC3\xA9\n\xF0\x9F\x98\x80");
    DECODES("\xFE\xFF\0x\0y", "xy");
    DECODES("1\0 \0"
            "2\0 \0"
            "3\0 \0"
            "4\0\n\0",
            "1 2 3 4\n");
    DECODES("\0"
            "1\0 \0"
            "2\0 \0"
            "3\0 \0"
            "4\0\n",
            "1 2 3 4\n");
    DECODES("x\xC2\xA0\xE2\x88\x92y", "x -y");
}

static void binary_and_oversized_files_are_refused(void **state)
{
    (void)state;
    vxr_text text;
    assert_fails(vxr_text_decode(&text, "poses.txt", "12\n3\0", 5), VXR_ERROR_FORMAT, "poses.txt",
                 "line 2", "binary");
    const char *wordless = "# 20\xB0\n525 0 319.5\n0 525 239.5\n0 0 1\n";
    assert_fails(vxr_text_decode(&text, "k.txt", wordless, strlen(wordless)), VXR_ERROR_FORMAT,
                 "k.txt", "encoding", "save it as UTF-8");
    assert_fails(vxr_text_read(&text, test_path("absent.txt")), VXR_ERROR_IO, "absent.txt",
                 "No such file");
    assert_fails(vxr_text_read(&text, "/"), VXR_ERROR_IO, "directory");
    const char *path = test_path("huge.txt");
    test_write_text(path, "");
    assert_int_equal(truncate(path, VXR_MAX_TEXT_BYTES + 1), 0);
    assert_fails(vxr_text_read(&text, path), VXR_ERROR_LIMIT, "huge.txt", "1.0 GiB");
}

static void a_rig_file_from_an_old_windows_editor_opens(void **state)
{
    (void)state;
    const char *path = test_path("rig.yaml");
    test_write_text(path, "# Roboter im B\xFC"
                          "ro, Kamera um 15\xB0 geneigt\r\nmap:\r\n  voxel: 0.05\r\ncameras:\r\n"
                          "  - name: K\xFC"
                          "che\r\n    recording: depth\r\n    filters:\r\n      - median: 5\r\n");
    vxr_yaml *root = NULL;
    assert_ok(vxr_yaml_read(&root, path));
    assert_string_equal(vxr_yaml_get(vxr_yaml_get(root, "cameras")->items, "name")->text,
                        "K\xC3\xBC"
                        "che");
    vxr_yaml_destroy(&root);
}

static void names_stay_text(void **state)
{
    (void)state;
    const char *name =
        "a\033\xC2\x9B\xE9\xC3\xA9\xE2\x80\xAE\n"; /* NOLINT(misc-misleading-bidirectional) */
    char out[32];
    vxr_name_to_printable(out, sizeof out, name);
    assert_string_equal(out, "a??\xEF\xBF\xBD\xC3\xA9?\n");
    vxr_name_to_utf8(out, 9, name);
    assert_string_equal(out, "a\033\xC2\x9B\xEF\xBF\xBD");
}

static const char *fields_of(const char *line)
{
    vxr_row row;
    vxr_row_split(&row, vxr_chars_of(line));
    const char *joined = "";
    for (int i = 0; i < row.count; i++)
        joined = test_format("%s<%.*s>", joined, VXR_CHARS(row.fields[i]));
    return joined;
}

static void rows_split_at_every_usual_separator(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {" 1\t2  3 ", "<1><2><3>"},
        {"1,2,3", "<1><2><3>"},
        {"1, 2, 3,,", "<1><2><3>"},
        {"1;2;3;", "<1><2><3>"},
        {"1,5;2,5", "<1,5><2,5>"},
        {"1,5 2,5 a.png", "<1,5><2,5><a.png>"},
        {"1,5", "<1><5>"},
        {"[1,2,3; 4,5,6]", "<1><2><3><4><5><6>"},
        {"\"1,5\",\"a b\"", "<1,5><a b>"},
        {";;;", ""},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++)
        assert_string_equal(fields_of(cases[i][0]), cases[i][1]);
}

static vxr_status read_numbers(const char *contents, double *values, int *count)
{
    vxr_text text;
    VXR_TRY(vxr_text_decode(&text, "k.txt", contents, strlen(contents)));
    const vxr_status status = vxr_text_numbers(&text, values, 4, count);
    vxr_text_destroy(&text);
    return status;
}

static void titles_and_comments_are_passed_over_but_mistakes_are_not(void **state)
{
    (void)state;
    double values[4];
    int count = 0;
    assert_ok(read_numbers("Camera 2 of 3\n7 Scenes\n\n# 9\na b\n1 2 # 9\n% 9\n// 9\n3;4", values,
                           &count));
    assert_int_equal(count, 4);
    assert_memory_equal(values, ((double[]){1, 2, 3, 4}), sizeof values);
    assert_fails(read_numbers("\n1O 2 3\n", values, &count), VXR_ERROR_FORMAT, "k.txt, line 2",
                 "\"1O\"");
    assert_fails(read_numbers("1 2 3\n4 5", values, &count), VXR_ERROR_FORMAT, "more than 4");
}

static void check_numbers(void)
{
    static const struct {
        const char *text;
        double value;
    } good[] = {{"0.1", 0.1},        {"0,1", 0.1},        {"+.5E+1", 5},
                {"1,234.5", 1234.5}, {"1.234,5", 1234.5}, {"-inf", -INFINITY}};
    static const char *const bad[] = {"",      "1 ",     "1m", "0x10", "1,2,3",
                                      "1.2.3", "1,23.4", "-",  "1e"};
    double value;
    for (size_t i = 0; i < VXR_COUNT_OF(good); i++)
        assert_true(vxr_chars_number(vxr_chars_of(good[i].text), &value) && value == good[i].value);
    for (size_t i = 0; i < VXR_COUNT_OF(bad); i++)
        assert_false(vxr_chars_number(vxr_chars_of(bad[i]), &value));
    assert_string_equal(vxr_number_format(0.05).text, "0.05");
    assert_string_equal(vxr_number_format(0.1 + 0.2).text, "0.30000000000000004");
}

static void numbers_are_read_whole_or_not_at_all(void **state)
{
    (void)state;
    check_numbers();
    int64_t value;
    assert_true(vxr_chars_integer(vxr_chars_of("-9223372036854775808"), &value) &&
                value == INT64_MIN);
    assert_false(vxr_chars_integer(vxr_chars_of("9223372036854775808"), &value));
    assert_false(vxr_chars_integer(vxr_chars_of("+"), &value));
}

static void a_locale_with_decimal_commas_changes_nothing(void **state)
{
    (void)state;
    const char *source = test_path("comma");
    test_write_text(source, "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\n"
                            "END LC_NUMERIC\n");
    test_shell("localedef -c -i '%s' '%s'", source, test_path("locales/xx_XX"));
    setenv("LOCPATH", test_path("locales"), 1);
    if (!setlocale(LC_NUMERIC, "xx_XX"))
        skip();
    assert_string_equal(test_format("%.1f", 0.5), "0,5");
    check_numbers();
    setlocale(LC_NUMERIC, "C");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodings_and_line_ends_become_utf8),
        cmocka_unit_test(binary_and_oversized_files_are_refused),
        cmocka_unit_test(a_rig_file_from_an_old_windows_editor_opens),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(rows_split_at_every_usual_separator),
        cmocka_unit_test(titles_and_comments_are_passed_over_but_mistakes_are_not),
        cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
        cmocka_unit_test(a_locale_with_decimal_commas_changes_nothing),
    };
    return test_main(tests);
}
