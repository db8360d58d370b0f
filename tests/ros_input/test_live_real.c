/* Real bags, taken live. */
#include "graph.h"

static void tum_with_tf(void **state)
{
    (void)state;
    graph *ros = assert_maps_as_bag(test_data_path("bags/ros2_tum_converted"), NULL, 1);
    assert_string_equal(ros->warnings, "");
    assert_int_equal(graph_counts(ros).integrated, 4);
    graph_end(ros);
}

static void a_realsense_with_its_own_units_and_colour(void **state)
{
    (void)state;
    graph *ros = assert_maps_as_bag(
        test_data_path("bags/realsense/single_depth_color_640x480.bag"),
        INPUT(.player = PLAYER(.map = VXR_OPTIONS(vxr_map_options, .voxel = 0.05, .surface = true),
                               .recording = RECORDING(.is_static = true))),
        2);
    assert_int_equal(graph_counts(ros).integrated, 2);
    graph_end(ros);
}

static void compressed_depth_among_pictures(void **state)
{
    (void)state;
    const vxr_ros_input_options *options =
        INPUT(.player = PLAYER(.recording =
                                   RECORDING(.is_static = true, .calibration = "210,210,212,120")));
    graph_end(assert_maps_as_bag(test_data_path("bags/ros1_spot/compressedDepth.bag"), options, 3));
    graph_end(assert_maps_as_bag(test_data_path("bags/ros1_spot/compressed.bag"), options, 4));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tum_with_tf),
        cmocka_unit_test(a_realsense_with_its_own_units_and_colour),
        cmocka_unit_test(compressed_depth_among_pictures),
    };
    return test_has_data() ? test_main(tests) : TEST_SKIPPED;
}
