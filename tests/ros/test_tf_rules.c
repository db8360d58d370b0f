/* Random tf trees, with re-parenting, replaced static transforms, namespaces and mixed rates,
 * against an oracle that follows tf2's rules in the slowest way. Both a bag and a live buffer must
 * agree. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/ros/tf_buffer.h"
#include "recordings/bag_writer.h"
#include "recordings/playback.h"

enum {
    SEEDS = 120,
    MOST_FRAMES = 8,
    SCANS = 25,
    MOST_EVENTS = 8000,
    SCAN = -1,
};

static const double start = 1000, duration = 6;

/* A transform, or a scan in the last frame. */
typedef struct event {
    int space, child, parent;
    bool is_static;
    double time, received;
    bag_pose pose;
} event;

typedef struct drawing {
    event events[MOST_EVENTS]; /* as they are received */
    int count;
    int frames, world;
    int space; /* the sensor's */
} drawing;

/* The oracle */

typedef struct motion {
    double q[4], t[3]; /* w first */
} motion;

static void multiply(const double a[4], const double b[4], double out[4])
{
    const double product[4] = {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
                               a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
                               a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
                               a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
    memcpy(out, product, sizeof product);
}

static motion motion_of(bag_pose pose)
{
    motion m = {{cos(pose.yaw / 2), 0, 0, sin(pose.yaw / 2)}, {pose.x, pose.y, pose.z}};
    multiply(m.q, (double[]){cos(pose.pitch / 2), 0, sin(pose.pitch / 2), 0}, m.q);
    multiply(m.q, (double[]){cos(pose.roll / 2), sin(pose.roll / 2), 0, 0}, m.q);
    return m;
}

/* Forwards or backwards. */
static void move_point(const motion *m, double sign, double point[3])
{
    double v[4] = {0};
    for (int i = 0; i < 3; i++)
        v[1 + i] = point[i] - (sign < 0 ? m->t[i] : 0);
    multiply((double[]){m->q[0], sign * m->q[1], sign * m->q[2], sign * m->q[3]}, v, v);
    multiply(v, (double[]){m->q[0], -sign * m->q[1], -sign * m->q[2], -sign * m->q[3]}, v);
    for (int i = 0; i < 3; i++)
        point[i] = v[1 + i] + (sign > 0 ? m->t[i] : 0);
}

static motion blend(motion a, motion b, double share)
{
    double cosine = 0;
    for (int i = 0; i < 4; i++)
        cosine += a.q[i] * b.q[i];
    const double angle = acos(fabs(cosine));
    for (int i = 0; i < 4; i++)
        a.q[i] = (sin((1 - share) * angle) * a.q[i] +
                  copysign(1, cosine) * sin(share * angle) * b.q[i]) /
                 sin(angle);
    for (int i = 0; i < 3; i++)
        a.t[i] += share * (b.t[i] - a.t[i]);
    return a;
}

/* The child's parent for this scan, or -1. A listener waits for a child's first static transform,
 * and after that has the last one received. */
static int place_child(const drawing *drawn, int child, const event *scan, motion *place)
{
    const event *held = NULL, *older = NULL, *newer = NULL;
    for (const event *e = drawn->events; e < drawn->events + drawn->count; e++) {
        if (e->child != child || e->space != drawn->space)
            continue;
        if (e->is_static)
            held = !held || e->received <= scan->received ? e : held;
        else if (e->time <= scan->time)
            older = !older || e->time > older->time ? e : older;
        else
            newer = !newer || e->time < newer->time ? e : newer;
    }
    if (!held && !(older && newer))
        return -1;
    const event *first = held ? held : older;
    *place = motion_of(first->pose);
    if (!held && older->parent == newer->parent)
        *place = blend(*place, motion_of(newer->pose),
                       (scan->time - older->time) / (newer->time - older->time));
    return first->parent;
}

/* Up from the sensor as far as it goes, and down from there to the world. */
static bool oracle_carry(const drawing *drawn, const event *scan, double point[3])
{
    motion place, down[MOST_FRAMES];
    int top = drawn->frames - 1, steps = 0;
    for (int parent; (parent = place_child(drawn, top, scan, &place)) >= 0; top = parent)
        move_point(&place, 1, point);
    for (int frame = drawn->world; frame != top; steps++)
        if ((frame = place_child(drawn, frame, scan, &down[steps])) < 0)
            return false;
    while (steps > 0)
        move_point(&down[--steps], -1, point);
    return true;
}

/* Drawing */

static double between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * test_random_unit(seed);
}

/* In whole milliseconds, and for scans halfway between those, so that no rounding decides. */
static double on_grid(double time)
{
    return round(time * 1000) / 1000;
}

static bag_pose wander(uint64_t *seed, bag_pose pose, double most)
{
    double *const values[] = {&pose.x, &pose.y, &pose.z, &pose.yaw, &pose.pitch, &pose.roll};
    for (size_t i = 0; i < VXR_COUNT_OF(values); i++)
        *values[i] += between(seed, -most, most);
    return pose;
}

static void draw_static(uint64_t *seed, drawing *drawn, event e)
{
    e.is_static = true;
    for (int left = test_random_between(seed, 1, 3); left > 0; left--) {
        e.time = start;
        e.received = start + between(seed, -1, duration);
        e.parent = test_random_between(seed, 0, e.child - 1);
        e.pose = wander(seed, e.pose, 2);
        drawn->events[drawn->count++] = e;
    }
}

static void draw_timed(uint64_t *seed, drawing *drawn, event e)
{
    static const double periods[] = {0.03, 0.05, 0.2, 0.5, 1, 2.5};
    const double period = periods[test_random_between(seed, 0, VXR_COUNT_OF(periods) - 1)];
    const double first = on_grid(start + between(seed, -1, 0.5)),
                 latency = between(seed, -0.1, 0.2);
    const int count = (int)(duration / period) + 1;
    const int changes[2] = {test_random_between(seed, 0, 2 * count),
                            test_random_between(seed, 0, 2 * count)};
    e.pose = wander(seed, e.pose, 2);
    for (int i = 0; i < count; i++) {
        if (i == 0 || i == changes[0] || i == changes[1])
            e.parent = test_random_between(seed, 0, e.child - 1);
        e.time = first + period * i;
        e.received = e.time + latency + between(seed, 0, 0.06); /* so some overtake others */
        e.pose = wander(seed, e.pose, 0.2);
        drawn->events[drawn->count++] = e;
    }
}

static int by_arrival(const void *a, const void *b)
{
    const double difference = ((const event *)a)->received - ((const event *)b)->received;
    return (difference > 0) - (difference < 0);
}

static void draw(uint64_t seed, drawing *drawn)
{
    const int spaces = test_random_between(&seed, 1, 3);
    drawn->count = 0;
    drawn->frames = test_random_between(&seed, 2, MOST_FRAMES);
    drawn->world = test_random(&seed) % 2 ? 0 : test_random_between(&seed, 0, drawn->frames - 2);
    drawn->space = test_random_between(&seed, 0, spaces - 1);
    for (int space = 0; space < spaces; space++)
        for (int child = 1; child < drawn->frames; child++)
            (test_random(&seed) % 3 ? draw_timed : draw_static)(&seed, drawn,
                                                                (event){space, child});
    for (int i = 0; i < SCANS; i++) {
        const double time =
            on_grid(start + duration * (i + between(&seed, 0, 0.9)) / SCANS) + 0.0005;
        drawn->events[drawn->count++] = (event){drawn->space, SCAN, .time = time, time + 0.03};
    }
    qsort(drawn->events, (size_t)drawn->count, sizeof(event), by_arrival);
}

static const char *const frame_names[MOST_FRAMES] = {"f0", "f1", "f2", "f3",
                                                     "f4", "f5", "f6", "f7"};

static void publish(bag_writer *bag, const drawing *drawn, const event *e)
{
    static const char *const topics[][3] = {{"/tf", "/tf_static", "/points"},
                                            {"/a/tf", "/a/tf_static", "/a/front/points"},
                                            {"/b/c/tf", "/b/c/tf_static", "/b/c/points"}};
    bag->latency = e->received - e->time;
    if (e->child == SCAN)
        bag_cloud(bag, (bag_stamp){topics[e->space][2], frame_names[drawn->frames - 1], e->time},
                  (float[]){1, 2, 3}, 1);
    else
        bag_tf(bag, (bag_stamp){topics[e->space][e->is_static], frame_names[e->parent], e->time},
               frame_names[e->child], e->pose);
}

/* Comparing */

/* `pose` is NULL where voxrig found none. */
static void assert_agrees(const drawing *drawn, const event *scan, const vxr_pose *pose,
                          uint64_t seed)
{
    for (int axis = 0; axis < 3; axis++) {
        double point[3] = {0};
        point[axis] = 2;
        const bool found = oracle_carry(drawn, scan, point);
        if (found != (pose != NULL))
            fail_msg("seed %d at %.4f: tf2 finds %s pose", (int)seed, scan->time,
                     found ? "a" : "no");
        for (int i = 0; pose && i < 3; i++)
            if (fabs(2 * pose->matrix[i][axis] + pose->matrix[i][3] - point[i]) > 1e-6)
                fail_msg("seed %d at %.4f: the pose is not tf2's", (int)seed, scan->time);
    }
}

static drawing drawn;

static void a_bag_agrees_with_tf2(void **state)
{
    (void)state;
    int posed = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        draw(seed, &drawn);
        bag_writer bag =
            bag_begin(test_path("drawn.bag"), (bag_style){seed % 2 ? BAG_MCAP : BAG_ROS1, ""});
        for (int i = 0; i < drawn.count; i++)
            publish(&bag, &drawn, &drawn.events[i]);
        bag_end(&bag);
        const playback *played =
            play_well(bag.path, OPTIONS(.world_frame = frame_names[drawn.world], .threads = 1));
        const played_frame *frame = played->frames;
        for (const event *e = drawn.events; e < drawn.events + drawn.count; e++) {
            const bool is_given =
                frame < played->frames + played->count && fabs(frame->time - e->time) < 1e-6;
            if (e->child == SCAN)
                assert_agrees(&drawn, e, is_given ? &frame++->pose : NULL, seed);
        }
        posed += played->count;
    }
    assert_in_range(posed, SEEDS * SCANS / 2, SEEDS * SCANS - 100);
}

static void take(void *buffer, const char *topic, const char *type, double time, bag_bytes bytes)
{
    uint64_t ignored = 0;
    const vxr_ros_message message = {vxr_message_kind_of(type, topic),
                                     VXR_ENCODING_CDR,
                                     time,
                                     {(const char *)bytes.data, bytes.size}};
    assert_ok(vxr_tf_add_message(buffer, &message, &ignored));
    assert_int_equal(ignored, 0);
}

static void a_live_buffer_agrees_with_tf2(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        draw(seed, &drawn);
        vxr_tf_buffer *buffer = NULL;
        assert_ok(vxr_tf_create(&buffer, (vxr_tf_options){.history = 10}));
        bag_writer publisher = bag_begin(NULL, (bag_style){BAG_LIVE});
        publisher.take = take;
        publisher.data = buffer;
        const event *end = drawn.events + drawn.count;
        for (const event *e = drawn.events; e < end; e++)
            if (e->child != SCAN && e->space == drawn.space)
                publish(&publisher, &drawn, e);

        int sensor, world;
        assert_ok(vxr_tf_frame(buffer, vxr_chars_of(frame_names[drawn.frames - 1]), &sensor));
        assert_ok(vxr_tf_frame(buffer, vxr_chars_of(frame_names[drawn.world]), &world));
        for (const event *e = drawn.events; e < end; e++) {
            vxr_pose pose = vxr_pose_identity();
            if (e->child != SCAN)
                continue;
            const vxr_tf_result result =
                vxr_tf_carry(buffer, sensor, world, (vxr_tf_moment){e->time, e->received}, &pose);
            assert_agrees(&drawn, e, result.outcome == VXR_TF_FOUND ? &pose : NULL, seed);
        }
        vxr_tf_destroy(&buffer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bag_agrees_with_tf2),
        cmocka_unit_test(a_live_buffer_agrees_with_tf2),
    };
    return test_main(tests);
}
