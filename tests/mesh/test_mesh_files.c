/* What the mesh writers refuse and say. test_mesh_peers.py reads what they write. */
#include <math.h>
#include <string.h>

#include <voxrig/io/mesh_file.h>

#include "map_files/maps.h"

static const char *const names[] = {"one.ply", "one.GLB", "one.obj", "one.stl"};

typedef struct triangle {
    vxr_mesh mesh;
    float positions[3][3], normals[3][3];
    uint8_t colours[3][4];
    uint32_t corners[1][3];
} triangle;

static void make_triangle(triangle *one)
{
    *one = (triangle){
        {0.05, {0}, 3, 1, one->positions, one->normals, one->colours, one->corners},
        {{0, 0, 0}, {1, 0, 0}, {0, -0.5F, 2}},
        {{0, 0, 1}, {0, 1, 0}, {1, 0, 0}},
        {{255, 0, 51, 255}, {200, 200, 200, 0}, {0, 0, 0, 255}},
        {{0, 1, 2}},
    };
}

static vxr_status write_as(const char *name, const triangle *one)
{
    return vxr_mesh_file_write(
        test_path("%s", name), &one->mesh,
        VXR_OPTIONS(vxr_mesh_write_options, .listener = test_hear_warnings()));
}

static void colours_are_written_only_if_one_was_seen(void **state)
{
    (void)state;
    triangle one;
    make_triangle(&one);
    assert_ok(write_as("one.obj", &one));
    assert_contains(test_read_file(test_path("one.obj"), NULL),
                    "v 0.00000 0.00000 0.00000 1.0000 0.0000 0.2000\nvn 0.0000 0.0000 1.0000\n");
    assert_string_equal(test_warnings(), "");
    memset(one.colours, 0, sizeof one.colours);
    for (int i = 0; i < 3; i++)
        assert_ok(write_as(names[i], &one));
    assert_null(strstr(test_read_file(test_path("one.ply"), NULL), "red"));
    assert_null(strstr(test_read_file(test_path("one.GLB"), NULL) + 20, "COLOR"));
    assert_contains(test_read_file(test_path("one.obj"), NULL),
                    "v 0.00000 -0.50000 2.00000\nvn 1.0000 0.0000 0.0000\nf 1//1 2//2 3//3\n");
}

static void what_a_reader_could_round_is_said(void **state)
{
    (void)state;
    static const char *const warnings[] = {"64-bit", "", "32 bits", "from the point 0 5000000.5 0"};
    triangle one;
    for (int i = 0; i < 4; i++) {
        make_triangle(&one);
        one.mesh.origin[1] = 5000000.5;
        assert_ok(write_as(names[i], &one));
        assert_contains(test_warnings(), warnings[i]);
        make_triangle(&one);
        one.positions[1][0] = -20000;
        assert_ok(write_as(names[i], &one));
        assert_contains(test_warnings(), "rounded by up to 1.2 mm");
    }
}

static void a_bad_mesh_leaves_the_old_file(void **state)
{
    (void)state;
    triangle one;
    for (int i = 0; i < 4; i++) {
        test_write_text(test_path("%s", names[i]), "old");
        make_triangle(&one);
        one.mesh.triangle_count = 0;
        assert_fails(write_as(names[i], &one), VXR_ERROR_FORMAT, names[i], "no triangles");
        make_triangle(&one);
        one.corners[0][2] = 3;
        assert_fails(write_as(names[i], &one), VXR_ERROR_ARGUMENT, "has vertex 3");
        make_triangle(&one);
        one.positions[2][1] = NAN;
        assert_fails(write_as(names[i], &one), VXR_ERROR_ARGUMENT, "vertex 2 is not finite");
        assert_string_equal(test_read_file(test_path("%s", names[i]), NULL), "old");
    }
    assert_fails(vxr_mesh_file_check("one.pcd"), VXR_ERROR_ARGUMENT, ".ply, .glb, .obj or .stl");
    assert_fails(vxr_mesh_file_check(test_format("%s/one.ply", test_path("absent"))), VXR_ERROR_IO,
                 "absent");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_are_written_only_if_one_was_seen),
        cmocka_unit_test(what_a_reader_could_round_is_said),
        cmocka_unit_test(a_bad_mesh_leaves_the_old_file),
    };
    return test_main(tests);
}
