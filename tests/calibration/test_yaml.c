#include <string.h>

#include "io/formats/yaml/tree.h"
#include "support/test.h"

static vxr_status parse(vxr_yaml **root, const char *content)
{
    test_write_text(test_path("a.yaml"), content);
    return vxr_yaml_read(root, test_path("a.yaml"));
}

static const char sample[] = "\xEF\xBB\xBF%YAML:1.0\r\n"
                             "---\r\n"
                             "Voxel: 0.05  # metres\r\n"
                             "\t\r\n"
                             "lens: &lens !!opencv-matrix\r\n"
                             "  data: [1., -2e0,\r\n"
                             "         3]\r\n"
                             "cameras:\r\n"
                             "  - {name: \"caf\xC3\xA9\", lens: *lens, live: Yes}\r\n"
                             "  - rows: [[1, 2], [3, x]]\r\n"
                             "    empty:";

static void values_come_with_their_lines(void **state)
{
    (void)state;
    vxr_yaml *root = NULL;
    assert_ok(parse(&root, sample));
    double number = 0, numbers[4];
    assert_ok(vxr_yaml_number(vxr_yaml_get(root, "voxel"), &number));
    assert_ok(vxr_yaml_number(vxr_yaml_get(root, "absent"), &number));
    assert_true(number == 0.05);

    const vxr_yaml *cameras = vxr_yaml_get(root, "cameras"), *first = &cameras->items[0];
    assert_true(cameras->kind == VXR_YAML_LIST && cameras->count == 2 && first->line == 9);
    const char *name = NULL;
    bool live = false;
    assert_ok(vxr_yaml_text(vxr_yaml_get(first, "name"), &name));
    assert_ok(vxr_yaml_flag(vxr_yaml_get(first, "live"), &live));
    assert_ok(vxr_yaml_numbers(vxr_yaml_get(first, "lens"), numbers, 3, NULL));
    assert_string_equal(name, "caf\xC3\xA9");
    assert_true(live && numbers[0] == 1 && numbers[1] == -2 && numbers[2] == 3);

    int whole;
    assert_fails(vxr_yaml_numbers(vxr_yaml_get(first + 1, "rows"), numbers, 4, NULL),
                 VXR_ERROR_FORMAT, "a.yaml, line 10", "rows", "\"x\"");
    assert_fails(vxr_yaml_numbers(vxr_yaml_get(root, "lens"), numbers, 4, NULL), VXR_ERROR_FORMAT,
                 "line 5", "3 numbers");
    assert_fails(vxr_yaml_numbers(vxr_yaml_get(root, "lens"), numbers, 2, NULL), VXR_ERROR_FORMAT,
                 "more than 2");
    assert_fails(vxr_yaml_text(vxr_yaml_get(first + 1, "empty"), &name), VXR_ERROR_FORMAT,
                 "line 11", "is empty");
    assert_fails(vxr_yaml_integer(vxr_yaml_get(root, "voxel"), 0, 9, &whole), VXR_ERROR_FORMAT,
                 "line 3", "whole number");
    assert_fails(vxr_yaml_flag(cameras, &live), VXR_ERROR_FORMAT, "a list", "true or false");
    assert_fails(vxr_yaml_only_keys(root, (const char *[]){"voxel", "cameras", NULL}),
                 VXR_ERROR_FORMAT, "line 5", "\"lens\"", "voxel, cameras");
    vxr_yaml_destroy(&root);
}

static void faults_name_their_lines(void **state)
{
    (void)state;
    char deep[200] = "a: ";
    memset(deep + 3, '[', 150);
    const char *const cases[][3] = {
        {"a: 1\nb: [1, 2\nc: 3\n", "line 3", "from line 2"},
        {"a: 1\nb: 2\na: 3\n", "line 3", "already given on line 1"},
        {"a: 1\nb: &x [*x]\n", "line 2", "no earlier anchor"},
        {"a: 1\nb: \x7F\n", "line 2", "control characters"},
        {"a:\n\tb: 1\n", "line 2", "indented with a tab"},
        {"[1]: 2\n", "line 1", "plain text"},
        {"# nothing\n", "a.yaml", "empty"},
        {deep, "line 1", "nested"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        vxr_yaml *root = NULL;
        assert_fails(parse(&root, cases[i][0]), VXR_ERROR_FORMAT, cases[i][1], cases[i][2]);
        assert_null(root);
    }
}

static vxr_status parse_sample(vxr_device *device, void *data)
{
    (void)device, (void)data;
    vxr_yaml *root = NULL;
    const vxr_status status = parse(&root, sample);
    vxr_yaml_destroy(&root);
    return status;
}

static void survives_running_out_of_memory(void **state)
{
    (void)state;
    test_each_allocation_failing(parse_sample, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_with_their_lines),
        cmocka_unit_test(faults_name_their_lines),
        cmocka_unit_test(survives_running_out_of_memory),
    };
    return test_main(tests);
}
