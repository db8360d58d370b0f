#include <string.h>

#include "io/formats/files/files.h"
#include "support/test.h"

static void names_sort_as_people_count(void **state)
{
    (void)state;
    static const char *const sorted[] = {
        "02.png",
        "2.png",
        "10.png",
        "1305031102.05.png",
        "1305031102.125.png",
        "1305031102.2.png",
        "99999999999999999999999.png",
        "a",
        "A1.9",
        "a1.10",
        "B",
        "b",
        "frame-9b",
        "frame-10a",
    };
    for (size_t i = 0; i < VXR_COUNT_OF(sorted); i++) {
        for (size_t k = 0; k < VXR_COUNT_OF(sorted); k++) {
            const int order = vxr_natural_compare(sorted[i], sorted[k]);
            assert_int_equal((order > 0) - (order < 0), (i > k) - (i < k));
        }
    }
}

static bool is_png(const char *path)
{
    return vxr_path_has_extension(path, ".png");
}

static void a_folder_gives_the_wanted_files_in_order(void **state)
{
    (void)state;
    static const char *const names[] = {"10.png", "notes.txt", "._2.png", "2.PNG", "png", "3.pngx"};
    for (size_t i = 0; i < VXR_COUNT_OF(names); i++)
        test_write_text(test_path("folder/%s", names[i]), "");
    vxr_paths paths = {0};
    assert_ok(vxr_folder_list(test_path("folder"), is_png, &paths));
    assert_int_equal(paths.count, 2);
    assert_string_equal(paths.items[0], test_path("folder/2.PNG"));
    assert_string_equal(paths.items[1], test_path("folder/10.png"));
    vxr_paths_destroy(&paths);
    assert_fails(vxr_folder_list(test_path("absent"), NULL, &paths), VXR_ERROR_IO, "absent");
    assert_string_equal(vxr_path_extension("a.b/c"), "");
}

static void a_file_is_read_up_to_its_limit(void **state)
{
    (void)state;
    const char *path = test_path("five");
    test_write_text(path, "12345");
    vxr_bytes bytes = {0};
    assert_fails(vxr_file_read(path, 4, "a note", &bytes), VXR_ERROR_LIMIT, "five", "a note");
    assert_fails(vxr_file_read("/dev/zero", 200000, "a note", &bytes), VXR_ERROR_LIMIT, "limit");
    assert_fails(vxr_file_read(test_path("."), 1 << 20, "a note", &bytes), VXR_ERROR_IO,
                 "directory");
    assert_ok(vxr_file_read(path, 5, "a note", &bytes));
    assert_int_equal(bytes.size, 5);
    assert_string_equal((char *)bytes.data, "12345");
    vxr_free(bytes.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_sort_as_people_count),
        cmocka_unit_test(a_folder_gives_the_wanted_files_in_order),
        cmocka_unit_test(a_file_is_read_up_to_its_limit),
    };
    return test_main(tests);
}
