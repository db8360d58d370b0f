#include <math.h>

#include <voxrig/io/urdf.h>
#include <voxrig/self_filter.h>

#include "support/test.h"

#define SOLID(name, shape)                                                                         \
    "<link name='" name "'><collision><geometry>" shape "</geometry></collision></link>\n"
#define BALL(name) SOLID(name, "<sphere radius='0.1'/>")
#define JOINT(name, type, parent, child, more)                                                     \
    "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child        \
    "'/>" more "</joint>\n"

static vxr_status read_urdf(vxr_robot **robot, const char *inside)
{
    const char *path = test_path("some_folder/urdf/robot.urdf");
    test_write_text(path,
                    test_format("\n<?xml version='1.0'?><robot name='r'>\n%s</robot>", inside));
    return vxr_urdf_read(path, robot, NULL);
}

/* Of a robot whose joints all have this value. */
static bool holds(const vxr_robot *robot, double value, float x, float y, float z)
{
    vxr_pose links[4];
    vxr_self_filter *filter = NULL;
    vxr_buffer buffer = {0};
    float point[3] = {x, y, z};
    assert_ok(vxr_robot_pose_links(robot, (double[]){value, value, value}, links));
    assert_ok(vxr_self_filter_create(&filter, test_device(), robot));
    assert_ok(vxr_buffer_create(&buffer, test_device(), float[3], 1, NULL));
    assert_ok(vxr_buffer_upload(test_stream(), point, sizeof point, buffer));
    assert_ok(vxr_self_filter_points(test_stream(), filter, links, buffer, NULL));
    assert_ok(vxr_buffer_download(test_stream(), buffer, point, sizeof point));
    assert_ok(vxr_buffer_release(&buffer));
    vxr_self_filter_destroy(&filter);
    return isnan(point[0]);
}

static void origins_axes_and_mimics_place_the_shapes(void **state)
{
    (void)state;
    vxr_robot *robot = NULL;
    assert_ok(read_urdf(
        &robot,
        JOINT("follow", "prismatic", "a", "c",
              "<axis xyz='0 0 2'/><mimic joint='slide' multiplier='-2' offset='-1'/>")
            JOINT("slide", "prismatic", "a", "b", "<origin xyz='1 0 0' rpy='1.5708 0 1.5708'/>")
                SOLID("b", "<capsule radius='0.05' length='0.4'/>")
                    SOLID("c", "<box size='0.2 0.4 0.6'/>") "<link name='a'/>"
                                                            "<transmission><joint "
                                                            "name='slide'/></transmission>"));
    assert_int_equal(vxr_robot_describe(robot)->joint_count, 1);
    /* b's x is the root's y, and its z is the root's x. */
    assert_true(holds(robot, 0.5, 1.26F, 0.5F, 0));
    assert_false(holds(robot, 0.5, 1.28F, 0.5F, 0));
    assert_false(holds(robot, 0.5, 1, 0.5F, 0.1F));
    assert_true(holds(robot, 0.5, 0.11F, 0.2F, -2.3F));
    assert_false(holds(robot, 0.5, 0.13F, 0.2F, -2.3F));
    vxr_robot_destroy(&robot);
}

static void meshes_are_found_and_scaled(void **state)
{
    (void)state;
    test_write_text(test_path("some_folder/package.xml"),
                    "<package><name>\n parts\n</name><depend/><depend/></package>");
    test_write_text(test_path("some_folder/m.obj"),
                    "v 0 0 50\nv 100 0 50\nv 0 100 50\nv 100 100 50\nf 1 2 4 3\n");
    test_write_text(test_path("some_folder/m.STL"),
                    "solid s\nfacet normal 0 0 1\nouter loop\nvertex 0 0 .05\nvertex .1 0 .05\n"
                    "vertex 0 .1 .05\nendloop\nendfacet\nendsolid s\n");
    test_write_text(
        test_path("some_folder/m.dae"),
        "<COLLADA version='1.4.1'><asset><unit meter='0.01'/><up_axis>Z_UP</up_axis></asset>"
        "<library_geometries><geometry id='g'><mesh><source id='s'><float_array id='f' count='9'>"
        "0 0 0 10 0 0 0 10 0</float_array><technique_common><accessor source='#f' count='3' "
        "stride='3'><param name='X'/><param name='Y'/><param name='Z'/></accessor>"
        "</technique_common></source><vertices id='v'><input semantic='POSITION' source='#s'/>"
        "</vertices><triangles count='1'><input semantic='VERTEX' source='#v' offset='0'/>"
        "<p>0 1 2</p></triangles></mesh></geometry></library_geometries><library_visual_scenes>"
        "<visual_scene id='w'><node><translate>0 0 5</translate><instance_geometry url='#g'/>"
        "</node></visual_scene></library_visual_scenes><scene><instance_visual_scene url='#w'/>"
        "</scene></COLLADA>");
    const char *const meshes[] = {
        "filename='package://parts/m.obj' scale='.001 .001 .001'", "filename='../m.STL'",
        test_format("filename='file://%s'", test_path("some_folder/m.dae"))};
    for (int i = 0; i < 3; i++) {
        vxr_robot *robot = NULL;
        assert_ok(read_urdf(&robot, test_format(SOLID("a", "<mesh %s/>"), meshes[i])));
        assert_true(holds(robot, 0, 0.08F, 0.01F, 0.068F));
        assert_false(holds(robot, 0, 0.08F, 0.01F, 0.072F));
        vxr_robot_destroy(&robot);
    }
}

static void each_fault_is_named(void **state)
{
    (void)state;
    test_write_text(test_path("some_folder/urdf/bad.stl"), "version https://git-lfs");
    static const char *const faults[][3] = {
        {SOLID("a", "<mesh filename='package://some_folder/no.stl'/>"), "line 3",
         "no.stl is missing"},
        {SOLID("a", "<mesh filename='package://absent/a.stl'/>"), "absent", "ROS_PACKAGE_PATH"},
        {SOLID("a", "<mesh filename='bad.stl'/>"), "bad.stl", "cannot be read"},
        {SOLID("a", "<cone/>"), "line 3", "<cone>"},
        {SOLID("a", "<box size='1 2'/>"), "size", "3 numbers"},
        {SOLID("a", "<box size='100 200 50'/>"), "100 m", "millimetres"},
        {SOLID("a", "<sphere radius='${r}'/>"), "radius", "xacro"},
        {SOLID("knob", "<sphere radius='-1'/>"), "knob", "-2 m"},
        {SOLID("a", "<cylinder radius='1'/>"), "<cylinder>", "no length"},
        {BALL("a") "<xacro:arm/>", "line 4", "xacro"},
        {BALL("a") "<link>", "line 4", "not valid XML"},
        {"<link name='a'/>", "<collision>", "no body"},
        {BALL("a") BALL("a"), "two links", "named a"},
        {BALL("a") BALL("b"), "a nor b", "one root"},
        {BALL("a") JOINT("j", "fixed", "a", "z", ""), "joint j", "\"z\""},
        {BALL("a") JOINT("j", "fixed", "a", "a", ""), "link a", "circle"},
        {BALL("a") BALL("b") JOINT("j", "ball", "a", "b", ""), "line 5", "\"ball\""},
        {BALL("a") BALL("b") JOINT("j", "revolute", "a", "b", "<axis xyz='0 0 0'/>"), "j:", "axis"},
        {BALL("a") BALL("b") JOINT("j", "revolute", "a", "b", "<mimic joint='k'/>"), "j:", "\"k\""},
        {BALL("a") BALL("b") JOINT("j", "revolute", "a", "b", "<mimic joint='j'/>"),
         "j:", "circle"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        vxr_robot *robot = NULL;
        assert_int_not_equal(read_urdf(&robot, faults[i][0]), VXR_OK);
        assert_null(robot);
        assert_contains(vxr_message(), "robot.urdf");
        assert_contains(vxr_message(), faults[i][1]);
        assert_contains(vxr_message(), faults[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(origins_axes_and_mimics_place_the_shapes),
        cmocka_unit_test(meshes_are_found_and_scaled),
        cmocka_unit_test(each_fault_is_named),
    };
    return test_main(tests);
}
