/* The tf buffer as a live node uses it: fed serialised messages one at a time, with no file. */
#include <math.h>

#include "io/ros/tf_buffer.h"
#include "recordings/bag_writer.h"
#include "recordings/playback.h"

typedef struct listener {
    vxr_tf_buffer *buffer;
    bag_writer publisher;
    uint64_t ignored;
    vxr_pose pose; /* the last that was found */
} listener;

static void take(void *data, const char *topic, const char *type, double time, bag_bytes bytes)
{
    listener *node = data;
    const vxr_ros_message message = {vxr_message_kind_of(type, topic),
                                     VXR_ENCODING_CDR,
                                     time,
                                     {(const char *)bytes.data, bytes.size}};
    assert_ok(vxr_tf_add_message(node->buffer, &message, &node->ignored));
}

static int set_up(void **state)
{
    static listener node;
    node = (listener){.publisher = bag_begin(NULL, (bag_style){BAG_LIVE})};
    node.publisher.take = take;
    node.publisher.data = *state = &node;
    return (int)vxr_tf_create(&node.buffer, (vxr_tf_options){.history = 10});
}

static int tear_down(void **state)
{
    vxr_tf_destroy(&((listener *)*state)->buffer);
    return 0;
}

static void publish(listener *node, double time, const char *parent, const char *child, double x)
{
    bag_tf(&node->publisher, (bag_stamp){"/tf", parent, time}, child, (bag_pose){x});
}

static void latch(listener *node, double time, const char *parent, const char *child, double x)
{
    bag_tf(&node->publisher, (bag_stamp){"/tf_static", parent, time}, child, (bag_pose){x});
}

static int frame(listener *node, const char *name)
{
    int number;
    assert_ok(vxr_tf_frame(node->buffer, vxr_chars_of(name), &number));
    return number;
}

static vxr_tf_outcome find(listener *node, const char *source, const char *target, double time)
{
    node->pose = vxr_pose_identity();
    return vxr_tf_carry(node->buffer, frame(node, source), frame(node, target),
                        (vxr_tf_moment){time, time + 0.02}, &node->pose)
        .outcome;
}

#define assert_at(node, source, target, time, x)                                                   \
    do {                                                                                           \
        assert_int_equal(find(node, source, target, time), VXR_TF_FOUND);                          \
        assert_pose(&(node)->pose, x, 0, 0, 0);                                                    \
    } while (0)

static void a_pose_is_found_once_its_transforms_have_come(void **state)
{
    listener *node = *state;
    assert_int_equal(find(node, "camera", "odom", 100.05), VXR_TF_APART);
    latch(node, 200, "/base", "camera", 1);
    publish(node, 100, "odom", "base", 0);
    assert_int_equal(find(node, "camera", "odom", 100.05), VXR_TF_NOT_YET);
    publish(node, 100.1, "odom", "base", 4);
    assert_at(node, "camera", "odom", 100.05, 3);
    assert_at(node, "odom", "camera", 100.05, -3);
    assert_at(node, "camera", "base", 7, 1);
    assert_int_equal(find(node, "camera", "odom", 99), VXR_TF_BEFORE_FIRST);
    assert_string_equal(
        vxr_tf_frame_name(node->buffer, vxr_tf_root(node->buffer, frame(node, "camera"))).text,
        "odom");
    vxr_tf_clear(node->buffer);
    assert_int_equal(find(node, "camera", "odom", 100.05), VXR_TF_NOT_YET);
    assert_at(node, "camera", "base", 7, 1);
}

static void a_child_has_one_parent_at_a_time(void **state)
{
    listener *node = *state;
    latch(node, 1, "map", "odom", 100);
    publish(node, 10, "map", "base", 1);
    publish(node, 10.1, "odom", "base", 2);
    publish(node, 10.2, "odom", "base", 4);
    assert_at(node, "base", "map", 10.09, 1);
    assert_at(node, "base", "map", 10.15, 103);
    latch(node, 10.15, "map", "odom", 200);
    assert_at(node, "base", "map", 10.15, 203);
    assert_at(node, "base", "map", 10.1, 102);
}

static void slow_links_are_interpolated_and_dropouts_are_not(void **state)
{
    listener *node = *state;
    for (int i = 0; i < 4; i++) {
        publish(node, 10 + 2 * i, "map", "odom", i);
        publish(node, i < 3 ? 10 + 0.1 * i : 12, "odom", "base", i);
    }
    assert_at(node, "odom", "map", 13, 1.5);
    publish(node, 12.1, "odom", "base", 4);
    assert_int_equal(find(node, "base", "odom", 11), VXR_TF_IN_GAP);
}

static void history_is_bounded(void **state)
{
    listener *node = *state;
    for (int i = 1; i <= 1000; i++)
        publish(node, 0.1 * i, "odom", "base", i);
    assert_at(node, "base", "odom", 90.05, 900.5);
    assert_int_equal(find(node, "base", "odom", 89), VXR_TF_BEFORE_FIRST);
}

static void one_stamp_far_ahead_is_dropped(void **state)
{
    listener *node = *state;
    for (int i = 0; i < 10; i++)
        publish(node, i == 5 ? 3700 : 100 + 0.1 * i, "odom", "base", i);
    assert_at(node, "base", "odom", 100.15, 1.5);
    assert_at(node, "base", "odom", 100.85, 8.5);
    assert_int_equal(find(node, "base", "odom", 101), VXR_TF_NOT_YET);
    const vxr_tf_repairs repairs = vxr_tf_count_repairs(node->buffer);
    assert_true(repairs.strays == 1 && repairs.restarts == 0);
}

static void a_link_starts_again_when_time_goes_back(void **state)
{
    listener *node = *state;
    for (int i = 0; i < 30; i++)
        publish(node, 100 + 0.1 * i, "odom", "base", i);
    publish(node, 100.55, "odom", "base", 5.5);
    publish(node, 103, "odom", "base", 30);
    assert_at(node, "base", "odom", 102.05, 20.5);

    for (int i = 0; i < 3; i++) {
        publish(node, 100.05 + 0.1 * i, "odom", "base", 50 + i);
        assert_int_equal(find(node, "base", "odom", 100.1), i < 2 ? VXR_TF_NOT_YET : VXR_TF_FOUND);
    }
    assert_at(node, "base", "odom", 100.1, 50.5);
    assert_int_equal(find(node, "base", "odom", 102), VXR_TF_NOT_YET);
    assert_int_equal(vxr_tf_count_repairs(node->buffer).restarts, 1);
}

static void nonsense_is_ignored_and_loops_end(void **state)
{
    listener *node = *state;
    publish(node, 1, "a", "a", 1);
    publish(node, 1, "", "a", 1);
    publish(node, 1, "b", "a", NAN);
    take(node, "/tf", "tf2_msgs/msg/TFMessage", 1, (bag_bytes){(uint8_t[9]){0, 1, 0, 0, 7}, 9});
    assert_int_equal(node->ignored, 4);
    latch(node, 1, "a", "b", 1);
    latch(node, 1, "b", "a", 1);
    assert_int_equal(find(node, "a", "map", 1), VXR_TF_TOO_DEEP);
}

#define LIVE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE_TEST(a_pose_is_found_once_its_transforms_have_come),
        LIVE_TEST(a_child_has_one_parent_at_a_time),
        LIVE_TEST(slow_links_are_interpolated_and_dropouts_are_not),
        LIVE_TEST(history_is_bounded),
        LIVE_TEST(one_stamp_far_ahead_is_dropped),
        LIVE_TEST(a_link_starts_again_when_time_goes_back),
        LIVE_TEST(nonsense_is_ignored_and_loops_end),
    };
    return test_main(tests);
}
