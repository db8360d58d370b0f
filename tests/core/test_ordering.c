/* Work on different streams, and reuse after release, happen in the order of the calls. Each test
 * runs on the late back end, and on the GPU under test behind a slow host function. */
#include <string.h>
#include <time.h>

#include "stray.h"
#include "support/late.h"

enum {
    BYTES = 4096
};

static vxr_device *device;
static vxr_stream *slow, *fast;
static bool is_late;

static void doze(void *unused)
{
    (void)unused;
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
}

static void hold_up(vxr_stream *stream)
{
    if (!is_late)
        assert_ok(vxr_stream_call(stream, doze, NULL));
}

static vxr_buffer filled(vxr_memory memory, uint8_t byte)
{
    vxr_buffer buffer = {0};
    assert_ok(vxr_buffer_create(&buffer, device, uint32_t, BYTES / 4,
                                VXR_OPTIONS(vxr_memory_options, .memory = memory)));
    assert_ok(vxr_buffer_fill(fast, buffer, byte));
    assert_ok(vxr_stream_wait(fast));
    return buffer;
}

static void assert_bytes(const void *data, uint8_t byte)
{
    uint8_t expected[BYTES];
    assert_memory_equal(data, memset(expected, byte, BYTES), BYTES);
}

static void assert_holds_and_release(vxr_stream *stream, vxr_buffer *buffer, uint8_t byte)
{
    uint8_t bytes[BYTES];
    assert_ok(vxr_buffer_download(stream, *buffer, bytes, BYTES));
    assert_bytes(bytes, byte);
    assert_ok(vxr_buffer_release(buffer));
}

static void a_consumer_sees_a_slow_producers_frame(void **unused)
{
    (void)unused;
    for (vxr_memory memory = VXR_MEMORY_DEVICE; memory <= VXR_MEMORY_HOST; memory++) {
        vxr_buffer source = filled(VXR_MEMORY_DEVICE, 2), frame = filled(memory, 1);
        hold_up(slow);
        assert_ok(vxr_buffer_copy(slow, source, frame));
        assert_holds_and_release(fast, &frame, 2);
        assert_ok(vxr_buffer_release(&source));
    }
}

static void a_writer_waits_for_a_slow_reader(void **unused)
{
    (void)unused;
    vxr_buffer frame = filled(VXR_MEMORY_DEVICE, 1), copy = filled(VXR_MEMORY_DEVICE, 0);
    hold_up(slow);
    assert_ok(vxr_buffer_copy(slow, frame, copy));
    assert_ok(vxr_buffer_fill(fast, frame, 2));
    assert_holds_and_release(fast, &frame, 2);
    assert_holds_and_release(slow, &copy, 1);
}

static void released_memory_waits_for_its_slow_reader(void **unused)
{
    (void)unused;
    for (vxr_memory memory = VXR_MEMORY_DEVICE; memory <= VXR_MEMORY_PINNED; memory++) {
        vxr_buffer frame = filled(memory, 1), copy = filled(VXR_MEMORY_DEVICE, 0);
        vxr_buffer_view old, fresh;
        assert_ok(vxr_buffer_use(fast, frame, VXR_READ, &old));
        assert_ok(vxr_stream_launched(fast, "nothing"));
        hold_up(slow);
        assert_ok(vxr_buffer_copy(slow, frame, copy));
        const long waits = late_count().host_waits;
        assert_ok(vxr_buffer_release(&frame));
        assert_int_equal(late_count().host_waits, waits);

        frame = filled(memory, 2);
        assert_ok(vxr_buffer_use(fast, frame, VXR_READ, &fresh));
        assert_ptr_equal(fresh.data, old.data); /* or the test would prove nothing */
        assert_holds_and_release(fast, &frame, 2);
        assert_holds_and_release(slow, &copy, 1);
    }
}

static void the_host_waits_for_pinned_memory(void **unused)
{
    (void)unused;
    vxr_buffer pinned = filled(VXR_MEMORY_PINNED, 1), frame = filled(VXR_MEMORY_DEVICE, 0);
    void *data;
    hold_up(slow);
    assert_ok(vxr_buffer_copy(slow, pinned, frame));
    assert_ok(vxr_buffer_host(pinned, VXR_WRITE, &data));
    memset(data, 2, BYTES);

    hold_up(slow);
    assert_ok(vxr_buffer_copy(slow, frame, pinned));
    assert_ok(vxr_buffer_host(pinned, VXR_READ, &data));
    assert_bytes(data, 1);

    /* An upload promises that its source may be reused, even one that the device reads late. */
    hold_up(slow);
    assert_ok(vxr_buffer_upload(slow, memset(data, 3, BYTES), BYTES, frame));
    memset(data, 4, BYTES);
    assert_holds_and_release(slow, &frame, 3);
    assert_ok(vxr_buffer_release(&pinned));
}

static void a_users_kernel_is_ordered_with_or_without_launched(void **unused)
{
    (void)unused;
    for (int announced = 0; announced < 2; announced++) {
        for (int released = 0; released < 2; released++) {
            vxr_buffer frame = filled(VXR_MEMORY_DEVICE, 0);
            stray write = {STRAY_ELEMENT};
            assert_ok(vxr_buffer_use(slow, frame, VXR_WRITE, &write.buffer));
            vxr_fence early; /* a mark from before the launch must not pass for it */
            assert_ok(vxr_stream_fence(slow, &early));
            hold_up(slow);
            stray_launch(slow, write);
            if (announced)
                assert_ok(vxr_stream_launched(slow, "stray"));
            if (released) {
                assert_ok(vxr_buffer_release(&frame));
                frame = filled(VXR_MEMORY_DEVICE, 0);
                assert_ok(vxr_stream_wait(slow));
            }
            uint32_t words[BYTES / 4];
            assert_ok(vxr_buffer_download(fast, frame, words, BYTES));
            assert_int_equal(words[0], released ? 0 : STRAY_VALUE);
            assert_ok(vxr_buffer_release(&frame));
        }
    }
}

static void many_readers_hold_up_one_writer(void **unused)
{
    (void)unused;
    enum {
        READERS = 9
    };
    vxr_stream *streams[READERS] = {0};
    vxr_buffer frame = filled(VXR_MEMORY_DEVICE, 1), copies[READERS];
    for (int i = 0; i < READERS; i++) {
        assert_ok(vxr_stream_create(&streams[i], device));
        copies[i] = filled(VXR_MEMORY_DEVICE, 0);
    }
    for (int i = 0; i < READERS; i++) {
        if (i % 4 == 0)
            hold_up(streams[i]);
        assert_ok(vxr_buffer_copy(streams[i], frame, copies[i]));
    }
    assert_ok(vxr_buffer_fill(fast, frame, 2));
    assert_holds_and_release(fast, &frame, 2);
    for (int i = 0; i < READERS; i++) {
        vxr_stream_destroy(&streams[i]);
        assert_holds_and_release(fast, &copies[i], 1);
    }
}

/* Whatever the calls, the result is that of doing them one after another. */
static void random_programs_act_in_call_order(void **unused)
{
    (void)unused;
    enum {
        BUFFERS = 6,
        STREAMS = 4,
        PARTS = 4,
        PART = BYTES / 4 / PARTS
    };
    uint64_t state = 5;
    vxr_stream *streams[STREAMS] = {0};
    vxr_buffer buffers[BUFFERS];
    uint8_t model[BUFFERS][PARTS] = {{0}};
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = filled(i % 3, 0);
    for (int step = 0; step < 6000; step++) {
        vxr_stream **stream = &streams[test_random_between(&state, 0, STREAMS - 1)];
        if (!*stream)
            assert_ok(vxr_stream_create(stream, device));
        int which[2], part[2];
        vxr_buffer slices[2] = {{0}};
        for (int i = 0; i < 2; i++) {
            which[i] = test_random_between(&state, 0, BUFFERS - 1);
            part[i] = test_random_between(&state, 0, PARTS - 1);
            assert_ok(
                vxr_buffer_slice(&slices[i], buffers[which[i]], (size_t)part[i] * PART, PART));
        }
        const int action = test_random_between(&state, 0, 99);
        uint8_t *value = &model[which[0]][part[0]];
        if (action < 30) {
            assert_ok(vxr_buffer_fill(*stream, slices[0], *value = (uint8_t)step));
        } else if (action < 80 && value != &model[which[1]][part[1]]) {
            assert_ok(vxr_buffer_copy(*stream, slices[1], slices[0]));
            *value = model[which[1]][part[1]];
        } else if (action < 90) {
            uint8_t bytes[PART * 4];
            assert_ok(vxr_buffer_download(*stream, slices[0], bytes, sizeof bytes));
            assert_int_equal(bytes[step % sizeof bytes], *value);
        } else if (action < 98) {
            vxr_buffer *whole = &buffers[which[0]];
            assert_ok(vxr_buffer_release(whole));
            assert_ok(vxr_buffer_create(whole, device, uint32_t, BYTES / 4,
                                        VXR_OPTIONS(vxr_memory_options, .memory = step % 3)));
            assert_ok(vxr_buffer_fill(*stream, *whole, (uint8_t)step));
            memset(model[which[0]], (uint8_t)step, PARTS);
        } else {
            vxr_stream_destroy(stream);
        }
        for (int i = 0; i < 2; i++)
            assert_ok(vxr_buffer_release(&slices[i]));
    }
    for (int i = 0; i < STREAMS; i++)
        vxr_stream_destroy(&streams[i]);
    for (int i = 0; i < BUFFERS; i++)
        assert_ok(vxr_buffer_release(&buffers[i]));
}

static void a_fence_marks_its_point(void **unused)
{
    (void)unused;
    vxr_buffer pinned = filled(VXR_MEMORY_PINNED, 1);
    void *data;
    vxr_fence fence;
    assert_ok(vxr_buffer_host(pinned, VXR_READ, &data));
    hold_up(slow);
    assert_ok(vxr_buffer_fill(slow, pinned, 2));
    assert_ok(vxr_stream_fence(slow, &fence));
    assert_false(is_late && vxr_fence_reached(fence));
    assert_ok(vxr_fence_wait(fence));
    assert_true(vxr_fence_reached(fence));
    assert_bytes(data, 2);
    assert_ok(vxr_buffer_release(&pinned));
}

/* The rest counts what the late back end was made to do. */

static void unrelated_work_is_not_waited_for(void **unused)
{
    (void)unused;
    vxr_buffer frame = filled(VXR_MEMORY_DEVICE, 1), copy = filled(VXR_MEMORY_DEVICE, 0);
    vxr_buffer halves[2] = {{0}};
    for (int i = 0; i < 2; i++)
        assert_ok(vxr_buffer_slice(&halves[i], copy, (size_t)i * BYTES / 8, BYTES / 8));
    const late_counts before = late_count();
    for (int i = 0; i < 100; i++)
        assert_ok(vxr_buffer_fill(slow, halves[0], 7));
    assert_in_range(late_count().records - before.records, 0, 8); /* it has just changed streams */

    assert_ok(vxr_buffer_fill(fast, halves[1], 8));
    assert_ok(vxr_stream_wait(fast));
    assert_int_equal(late_count().pending, 100);

    assert_ok(vxr_buffer_copy(slow, frame, copy));
    assert_holds_and_release(fast, &frame, 1); /* two readers */
    assert_int_equal(late_count().pending, 101);
    for (int i = 0; i < 2; i++)
        assert_ok(vxr_buffer_release(&halves[i]));
    assert_holds_and_release(fast, &copy, 1);
}

static void a_ring_of_buffers_keeps_overlapping(void **unused)
{
    (void)unused;
    enum {
        RING = 3
    };
    vxr_buffer ring[RING], frame = filled(VXR_MEMORY_DEVICE, 0);
    for (int i = 0; i < RING; i++)
        ring[i] = filled(VXR_MEMORY_PINNED, 0);
    for (int i = 0; i < 200; i++) {
        void *data;
        assert_ok(vxr_buffer_host(ring[i % RING], VXR_WRITE, &data));
        if (i >= 2 * RING)
            assert_int_equal(late_count().pending, RING - 1);
        assert_ok(vxr_buffer_copy(slow, ring[i % RING], frame));
    }
    for (int i = 0; i < RING; i++)
        assert_ok(vxr_buffer_release(&ring[i]));
    assert_holds_and_release(fast, &frame, 0);
}

static void note_pending(void *data)
{
    *(long *)data = late_count().pending;
}

static void wrapped_memory_is_returned_only_when_done_with(void **unused)
{
    (void)unused;
    uint32_t mine[BYTES / 4] = {0};
    long pending = -1;
    vxr_buffer frame = filled(VXR_MEMORY_DEVICE, 5), wrapper = {0}, slice = {0};
    assert_ok(
        vxr_buffer_wrap(&wrapper, device, mine, BYTES / 4,
                        VXR_OPTIONS(vxr_wrap_options, .released = note_pending, .data = &pending)));
    assert_ok(vxr_buffer_slice(&slice, wrapper, 0, 1));
    assert_ok(vxr_buffer_copy(slow, frame, wrapper));
    assert_ok(vxr_buffer_release(&wrapper));
    assert_int_equal(pending, -1);
    assert_ok(vxr_buffer_release(&slice));
    assert_int_equal(pending, 0);
    assert_bytes(mine, 5);
    assert_ok(vxr_buffer_release(&frame));
}

static int open_streams(void **unused)
{
    (void)unused;
    if (is_late)
        device = late_device(0, VXR_CHECK_OFF);
    else
        assert_ok(vxr_device_create(&device, test_device_name(),
                                    VXR_OPTIONS(vxr_device_options, .check = VXR_CHECK_OFF)));
    assert_ok(vxr_stream_create(&slow, device));
    assert_ok(vxr_stream_create(&fast, device));
    return 0;
}

static int close_streams(void **unused)
{
    (void)unused;
    vxr_stream_destroy(&slow);
    vxr_stream_destroy(&fast);
    return vxr_device_destroy(&device);
}

#define WITH_STREAMS(test) cmocka_unit_test_setup_teardown(test, open_streams, close_streams)

int main(void)
{
    const struct CMUnitTest anywhere[] = {
        WITH_STREAMS(a_consumer_sees_a_slow_producers_frame),
        WITH_STREAMS(a_writer_waits_for_a_slow_reader),
        WITH_STREAMS(released_memory_waits_for_its_slow_reader),
        WITH_STREAMS(the_host_waits_for_pinned_memory),
        WITH_STREAMS(a_users_kernel_is_ordered_with_or_without_launched),
        WITH_STREAMS(many_readers_hold_up_one_writer),
        WITH_STREAMS(random_programs_act_in_call_order),
        WITH_STREAMS(a_fence_marks_its_point),
    };
    const struct CMUnitTest counted[] = {
        WITH_STREAMS(unrelated_work_is_not_waited_for),
        WITH_STREAMS(a_ring_of_buffers_keeps_overlapping),
        WITH_STREAMS(wrapped_memory_is_returned_only_when_done_with),
    };
    if (test_on_gpu() && test_device() && test_main(anywhere))
        return 1;
    is_late = true;
    return test_main(anywhere) | test_main(counted);
}
