#include <pthread.h>

#include <voxrig/trajectory.h>

#include "base/common.h"
#include "lenses.h"

/* A motion that interpolation reproduces. Its quaternion changes sign on every turn. */
static vxr_pose truth(double time)
{
    return turned(0.6 * time, 0, 0.8 * time, time, -2 * time, 3);
}

static vxr_status add(vxr_trajectory *trajectory, double time)
{
    const vxr_pose pose = truth(time);
    return vxr_trajectory_add(trajectory, time, &pose);
}

static void assert_found(vxr_trajectory *trajectory, double time, double tolerance)
{
    vxr_pose pose;
    assert_int_equal(vxr_trajectory_find(trajectory, time, &pose), VXR_LOOKUP_FOUND);
    assert_poses_near(pose, truth(time), tolerance);
}

static void tells_apart_the_reasons_for_no_pose(void **state)
{
    (void)state;
    vxr_trajectory *trajectory = NULL;
    assert_ok(
        vxr_trajectory_create(&trajectory, VXR_OPTIONS(vxr_trajectory_options, .max_gap = 0.13)));
    vxr_pose pose = truth(9);
    assert_int_equal(vxr_trajectory_find(trajectory, 1, &pose), VXR_LOOKUP_NOT_YET);
    assert_ok(add(trajectory, 1));
    assert_ok(add(trajectory, 1.13));
    assert_ok(add(trajectory, 2));
    assert_int_equal(vxr_trajectory_find(trajectory, 0.99, &pose), VXR_LOOKUP_BEFORE_FIRST);
    assert_int_equal(vxr_trajectory_find(trajectory, NAN, &pose), VXR_LOOKUP_BEFORE_FIRST);
    assert_int_equal(vxr_trajectory_find(trajectory, 1.5, &pose), VXR_LOOKUP_IN_GAP);
    assert_int_equal(vxr_trajectory_find(trajectory, 2.01, &pose), VXR_LOOKUP_NOT_YET);
    assert_poses_near(pose, truth(9), 0);

    assert_found(trajectory, 1.1, 1e-13);
    assert_found(trajectory, 1, 0);
    assert_found(trajectory, 1.13, 0);
    assert_found(trajectory, 2, 0);
    assert_found(trajectory, 1 - 5e-7, 2e-6);
    assert_found(trajectory, 2 + 5e-7, 2e-6);
    vxr_trajectory_destroy(&trajectory);
    assert_null(trajectory);
}

static void any_order_gives_the_same_and_the_last_of_a_time_holds(void **state)
{
    (void)state;
    const int count = 50000, strides[] = {1, count - 1, 7919};
    for (size_t order = 0; order < VXR_COUNT_OF(strides); order++) {
        vxr_trajectory *trajectory = NULL;
        assert_ok(vxr_trajectory_create(&trajectory, NULL));
        const vxr_pose wrong = vxr_pose_identity();
        for (int64_t i = 0; i < 2 * count; i++) {
            const double time = (double)(i * strides[order] % count) / 100;
            assert_ok(i < count ? vxr_trajectory_add(trajectory, time, &wrong)
                                : add(trajectory, time));
        }
        double first, last;
        assert_int_equal(vxr_trajectory_span(trajectory, &first, &last), count);
        assert_true(first == 0 && last == 499.99);
        for (int i = 0; i < 2000; i++)
            assert_found(trajectory, i * 0.2437, 1e-9);
        vxr_trajectory_destroy(&trajectory);
    }
}

static void dropping_keeps_what_later_look_ups_need(void **state)
{
    (void)state;
    vxr_trajectory *trajectory = NULL;
    assert_ok(
        vxr_trajectory_create(&trajectory, VXR_OPTIONS(vxr_trajectory_options, .history = 10.1)));
    for (int i = 0; i <= 4000; i++)
        assert_ok(add(trajectory, i / 4.0));
    double first;
    assert_int_equal(vxr_trajectory_span(trajectory, &first, NULL), 42);
    assert_true(first == 989.75);

    vxr_trajectory_drop_before(trajectory, 995.1);
    assert_found(trajectory, 995.1, 1e-9);
    assert_int_equal(vxr_trajectory_find(trajectory, 994.9, NULL), VXR_LOOKUP_BEFORE_FIRST);
    vxr_trajectory_drop_before(trajectory, INFINITY);
    assert_int_equal(vxr_trajectory_span(trajectory, NULL, NULL), 1);
    vxr_trajectory_destroy(&trajectory);
}

typedef struct worker {
    vxr_trajectory *trajectory;
    int index, faults;
} worker;

static void *add_and_find(void *data)
{
    worker *self = data;
    for (int i = 0; i < 2000; i++) {
        const double time = (4 * i + self->index) / 100.0;
        vxr_pose pose;
        self->faults += add(self->trajectory, time) != VXR_OK;
        if (i > 0)
            self->faults +=
                vxr_trajectory_find(self->trajectory, time - 0.015, &pose) != VXR_LOOKUP_FOUND ||
                fabs(pose.matrix[0][3] - (time - 0.015)) > 1e-9;
    }
    return NULL;
}

static void threads_may_share_it(void **state)
{
    (void)state;
    vxr_trajectory *trajectory = NULL;
    assert_ok(vxr_trajectory_create(&trajectory, NULL));
    worker workers[4];
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        workers[i] = (worker){trajectory, i, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, add_and_find, &workers[i]), 0);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++)
        assert_int_equal(workers[i].faults, 0);
    assert_int_equal(vxr_trajectory_span(trajectory, NULL, NULL), 8000);
    vxr_trajectory_destroy(&trajectory);
}

static void bad_arguments_change_nothing(void **state)
{
    (void)state;
    vxr_trajectory *trajectory = NULL;
    assert_fails(
        vxr_trajectory_create(&trajectory, VXR_OPTIONS(vxr_trajectory_options, .max_gap = -1)),
        VXR_ERROR_ARGUMENT, "max_gap");
    assert_ok(vxr_trajectory_create(&trajectory, NULL));
    assert_fails(vxr_trajectory_create(&trajectory, NULL), VXR_ERROR_LEAK, "not NULL");
    const vxr_pose good = truth(0), singular = {0};
    assert_fails(vxr_trajectory_add(trajectory, NAN, &good), VXR_ERROR_ARGUMENT, "time");
    assert_fails(vxr_trajectory_add(trajectory, 0, &singular), VXR_ERROR_ARGUMENT, "singular");
    assert_int_equal(vxr_trajectory_span(trajectory, NULL, NULL), 0);
    vxr_trajectory_destroy(&trajectory);
}

static vxr_status grow(vxr_device *device, void *data)
{
    (void)device, (void)data;
    vxr_trajectory *trajectory = NULL;
    vxr_status status = vxr_trajectory_create(&trajectory, NULL);
    for (int i = 0; i < 100 && status == VXR_OK; i++)
        status = add(trajectory, i);
    vxr_trajectory_destroy(&trajectory);
    return status;
}

static void survives_running_out_of_memory(void **state)
{
    (void)state;
    test_each_allocation_failing(grow, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_apart_the_reasons_for_no_pose),
        cmocka_unit_test(any_order_gives_the_same_and_the_last_of_a_time_holds),
        cmocka_unit_test(dropping_keeps_what_later_look_ups_need),
        cmocka_unit_test(threads_may_share_it),
        cmocka_unit_test(bad_arguments_change_nothing),
        cmocka_unit_test(survives_running_out_of_memory),
    };
    return test_main(tests);
}
