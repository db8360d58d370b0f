/* Frame difference against the device's copy bandwidth, and host frames against the bus's. */
#include <stdio.h>

#include <voxrig/difference.h>

#include "bench.h"

enum {
    MAX_SETS = 64,
    PAST_THE_CACHE = 1 << 29, /* bytes in all the sets together */
    LANES = 4,
};

typedef enum mode {
    SUBTRACT,
    ABSOLUTE,
    RESIDUAL,
    SIGNED_RESIDUAL, /* of u8 */
    MASK,
    MASK_WITH_SUMS,
} mode;

typedef struct test_case {
    const char *name;
    mode mode;
    int width, height;
    vxr_format format;
    vxr_follow follow;
    bool depth;
} test_case;

/* Each set has a reference of its own, so that references do not stay in the cache either. */
typedef struct set {
    vxr_stream *stream;
    vxr_difference *difference;
    vxr_image frame, target, host_frame, host_target;
} set;

typedef struct rotation {
    test_case test;
    int count;
    set sets[MAX_SETS];
    vxr_mask_options mask;
} rotation;

static void upload_noise(vxr_stream *stream, vxr_image image, const test_case *test, uint64_t seed)
{
    vxr_pixels noise = {0};
    BENCH_OK(vxr_pixels_create(&noise, test->width, test->height, test->format));
    for (size_t i = 0; i < noise.pitch * (size_t)noise.height / sizeof(uint32_t); i++)
        ((uint32_t *)noise.data)[i] = (uint32_t)((seed = seed * 6364136223846793005u + 1) >> 32);
    BENCH_OK(vxr_image_upload(stream, &noise, image));
    vxr_pixels_destroy(&noise);
}

static vxr_image make_image(vxr_device *device, const test_case *test, vxr_format format,
                            vxr_memory memory)
{
    vxr_image image = {0};
    BENCH_OK(vxr_image_create(&image, device, test->width, test->height, format,
                              VXR_OPTIONS(vxr_memory_options, .memory = memory)));
    return image;
}

static vxr_format target_format(const test_case *test)
{
    return test->mode >= MASK ? VXR_U8 : test->mode == SIGNED_RESIDUAL ? VXR_S16 : test->format;
}

static void make_sets(rotation *all, vxr_device *device)
{
    const test_case *test = &all->test;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_image reference = make_image(device, test, test->format, VXR_MEMORY_DEVICE);
    upload_noise(stream, reference, test, 1);
    for (set *one = all->sets; one < all->sets + all->count; one++) {
        one->stream = stream;
        one->frame = make_image(device, test, test->format, VXR_MEMORY_DEVICE);
        one->target = make_image(device, test, target_format(test), VXR_MEMORY_DEVICE);
        BENCH_OK(vxr_image_fill(stream, one->target, 0)); /* or its page faults would be timed */
        if (one == all->sets)
            upload_noise(stream, one->frame, test, 2);
        else
            BENCH_OK(vxr_image_copy(stream, all->sets->frame, one->frame));
        BENCH_OK(vxr_difference_create(
            &one->difference, device, test->width, test->height, test->format,
            VXR_OPTIONS(vxr_difference_options, .follow = test->follow, .depth = test->depth)));
        BENCH_OK(vxr_difference_set_reference(stream, one->difference, reference));
    }
    BENCH_OK(vxr_image_release(&reference));

    all->mask = *VXR_OPTIONS(vxr_mask_options, .threshold = 25);
    BENCH_OK(vxr_buffer_create(&all->mask.count, device, uint64_t, 1, NULL));
    if (test->mode == MASK_WITH_SUMS)
        BENCH_OK(vxr_image_create(&all->mask.block_sums, device, (test->width + 15) / 16,
                                  (test->height + 15) / 16, VXR_U32, NULL));
}

static void release_sets(rotation *all)
{
    for (set *one = all->sets; one < all->sets + all->count; one++) {
        vxr_difference_destroy(&one->difference);
        BENCH_OK(vxr_image_release(&one->frame));
        BENCH_OK(vxr_image_release(&one->target));
        BENCH_OK(vxr_image_release(&one->host_frame));
        BENCH_OK(vxr_image_release(&one->host_target));
    }
    BENCH_OK(vxr_buffer_release(&all->mask.count));
    BENCH_OK(vxr_image_release(&all->mask.block_sums));
}

static void compare(void *data, int round)
{
    const rotation *all = data;
    const set *one = &all->sets[round % all->count];
    const mode chosen = all->test.mode;
    if (chosen >= MASK)
        BENCH_OK(
            vxr_difference_mask(one->stream, one->difference, one->frame, one->target, &all->mask));
    else
        BENCH_OK((chosen == SUBTRACT   ? vxr_difference_subtract
                  : chosen == ABSOLUTE ? vxr_difference_absolute
                                       : vxr_difference_residual)(one->stream, one->difference,
                                                                  one->frame, one->target));
}

/* The fewest that must be read and written. */
static double bytes_moved(const test_case *test)
{
    const double size = (double)vxr_format_size(test->format);
    const double following = test->follow == VXR_FOLLOW_AVERAGE ? size + 2 * sizeof(uint32_t)
                             : test->follow                     ? size
                                                                : 0;
    return (2 * size + (double)vxr_format_size(target_format(test)) + following) * test->width *
           test->height;
}

static void time_on_device(vxr_device *device, const test_case *test, double copy_bandwidth)
{
    const double bytes = bytes_moved(test);
    const int wanted = 1 + (int)(PAST_THE_CACHE / bytes);
    rotation all = {*test, wanted < MAX_SETS ? wanted : MAX_SETS};
    make_sets(&all, device);
    const double seconds = bench_time(vxr_device_stream(device), compare, &all, 0.06);
    printf("  %-22s %4dx%-4d %-4s %9.1f us %7.1f GB/s %4.0f%% of copying\n", test->name,
           test->width, test->height, vxr_format_name(test->format), seconds * 1e6,
           bytes / seconds / 1e9, 100 * bytes / seconds / copy_bandwidth);
    release_sets(&all);
}

/* The bus alone: uploads on one stream and, at the same time, downloads on another. */
static void only_copy(void *data, int round)
{
    (void)round;
    const set *sets = ((const rotation *)data)->sets;
    BENCH_OK(vxr_image_copy(sets[0].stream, sets[0].host_frame, sets[0].frame));
    BENCH_OK(vxr_image_copy(sets[1].stream, sets[1].target, sets[1].host_target));
}

static void only_upload(void *data, int round)
{
    (void)round;
    const set *one = ((const rotation *)data)->sets;
    BENCH_OK(vxr_image_copy(one->stream, one->host_frame, one->frame));
}

/* As `voxrig diff` does it: a stream for each lane, one reference, and a wait for each result. */
static void stream_frame(void *data, int round)
{
    const rotation *all = data;
    const set *lane = &all->sets[round % LANES];
    vxr_pixels result;
    BENCH_OK(vxr_image_host(lane->host_target, VXR_READ, &result));
    BENCH_OK(vxr_image_copy(lane->stream, lane->host_frame, lane->frame));
    BENCH_OK(
        vxr_difference_subtract(lane->stream, all->sets->difference, lane->frame, lane->target));
    BENCH_OK(vxr_image_copy(lane->stream, lane->target, lane->host_target));
}

/* Bytes a second in each direction, by the host's clock. */
static double transfer_rate(rotation *all, bench_work *work)
{
    const double bytes = bytes_moved(&all->test) / 3;
    const int rounds = LANES + (int)(5e8 / bytes);
    double seconds[5];
    for (int run = 0; run < 5; run++) {
        const double start = bench_now();
        for (int round = 0; round < rounds; round++)
            work(all, round);
        for (int i = 0; i < LANES; i++)
            BENCH_OK(vxr_stream_wait(all->sets[i].stream));
        seconds[run] = bench_now() - start;
    }
    return bytes * rounds / bench_median(seconds, 5);
}

static void time_host_frames(vxr_device *device, const test_case *test)
{
    rotation all = {*test, LANES};
    make_sets(&all, device);
    for (set *lane = all.sets; lane < all.sets + LANES; lane++) {
        lane->stream = NULL;
        BENCH_OK(vxr_stream_create(&lane->stream, device));
        lane->host_frame = make_image(device, test, test->format, VXR_MEMORY_PINNED);
        lane->host_target = make_image(device, test, test->format, VXR_MEMORY_PINNED);
        BENCH_OK(vxr_image_copy(lane->stream, lane->frame, lane->host_frame));
    }
    const double upload = transfer_rate(&all, only_upload), both = transfer_rate(&all, only_copy);
    const double streamed = transfer_rate(&all, stream_frame);
    printf("  host frames %4dx%-4d %-4s %5.1f GB/s each way: %3.0f%% of copying both ways (%.1f), "
           "%3.0f%% of uploading alone (%.1f)\n",
           test->width, test->height, vxr_format_name(test->format), streamed / 1e9,
           100 * streamed / both, both / 1e9, 100 * streamed / upload, upload / 1e9);
    for (int i = 0; i < LANES; i++)
        vxr_stream_destroy(&all.sets[i].stream);
    release_sets(&all);
}

int main(int argc, char **argv)
{
    static const test_case tests[] = {
        {"subtract", SUBTRACT, 7680, 4320, VXR_U8},
        {"subtract", SUBTRACT, 7680, 4320, VXR_U16},
        {"absolute", ABSOLUTE, 7680, 4320, VXR_U8},
        {"absolute, depth", ABSOLUTE, 7680, 4320, VXR_U16, .depth = true},
        {"residual", RESIDUAL, 7680, 4320, VXR_U8},
        {"signed residual", SIGNED_RESIDUAL, 7680, 4320, VXR_U8},
        {"absolute", ABSOLUTE, 7680, 4320, VXR_F32},
        {"residual, previous", RESIDUAL, 7680, 4320, VXR_U16, VXR_FOLLOW_PREVIOUS},
        {"absolute, average", ABSOLUTE, 7680, 4320, VXR_U8, VXR_FOLLOW_AVERAGE},
        {"absolute, average", ABSOLUTE, 7680, 4320, VXR_U16, VXR_FOLLOW_AVERAGE},
        {"mask, count, average", MASK, 7680, 4320, VXR_U8, VXR_FOLLOW_AVERAGE},
        {"mask, count", MASK, 7680, 4320, VXR_U8},
        {"mask, count, sums", MASK_WITH_SUMS, 7680, 4320, VXR_U8},
        {"mask, count, depth", MASK, 7680, 4320, VXR_U16, .depth = true},
        {"mask, count, sums", MASK_WITH_SUMS, 7680, 4320, VXR_U16},
        {"mask, count", MASK, 7680, 4320, VXR_U8C3},
        {"subtract", SUBTRACT, 3840, 2160, VXR_U16},
        {"subtract", SUBTRACT, 1920, 1080, VXR_U8},
        {"mask, count, depth", MASK, 848, 480, VXR_U16, VXR_FOLLOW_PREVIOUS, true},
    };
    static const test_case streams[] = {
        {"", SUBTRACT, 848, 480, VXR_U16},
        {"", SUBTRACT, 1920, 1080, VXR_U8},
        {"", SUBTRACT, 3840, 2160, VXR_U16},
    };
    for (int gpu = 0; gpu < 2; gpu++) {
        vxr_device *device =
            bench_open(argc, argv, "Frame difference", gpu ? "cuda" : "cpu", gpu ? 0 : 1);
        if (!device)
            continue;
        const double copy_bandwidth = bench_copy_bandwidth(vxr_device_stream(device));
        printf("  copying moves %.1f GB/s; the targets are 85%% of that, and 80%% of the bus\n",
               copy_bandwidth / 1e9);
        for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
            time_on_device(device, &tests[i], copy_bandwidth);
        for (size_t i = 0; gpu && i < sizeof streams / sizeof *streams; i++)
            time_host_frames(device, &streams[i]);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return 0;
}
