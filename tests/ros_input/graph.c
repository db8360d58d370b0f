#include "graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/source/bag/bag.h"

static const double tick = 0.02;

static void hear(void *data, const char *warning)
{
    graph *ros = data;
    pthread_mutex_lock(&ros->lock);
    vxr_append(ros->warnings, sizeof ros->warnings, "%s\n", warning);
    pthread_mutex_unlock(&ros->lock);
}

static int offer(graph *ros, const char *topic, const char *type, bool is_cdr)
{
    const int package = (int)strcspn(type, "/");
    char full[200];
    snprintf(full, sizeof full, "%.*s%s%s", package, type, is_cdr ? "/msg" : "", type + package);
    int number;
    assert_ok(vxr_ros_input_offer(ros->input, topic, full, &number));
    return number;
}

int graph_offer(graph *ros, const char *topic, const char *type)
{
    return offer(ros, topic, type, true);
}

bool graph_wants(graph *ros, const char *topic, const char *type)
{
    return vxr_ros_input_wants(ros->input, graph_offer(ros, topic, type));
}

/* Waiting for the mapper keeps a slow machine from dropping frames. */
static void deliver(graph *ros, int topic, const void *bytes, size_t size)
{
    if (!vxr_ros_input_wants(ros->input, topic))
        return;
    assert_ok(vxr_ros_input_take(ros->input, topic, bytes, size, ros->now));
    if (size > 1000)
        assert_ok(vxr_ros_input_flush(ros->input));
}

static void publish(void *data, const char *topic, const char *type, double time, bag_bytes message)
{
    (void)time;
    deliver(data, graph_offer(data, topic, type), message.data, message.size);
}

static vxr_rig_player_options with_map(const vxr_rig_player_options *given)
{
    static const vxr_map_options coarse = {sizeof coarse, 0.1};
    vxr_rig_player_options player = given ? *given : VXR_SIZED(vxr_rig_player_options);
    player.map = player.map ? player.map : &coarse;
    player.no_moving = !player.map->moving;
    return player;
}

graph *graph_start(const vxr_ros_input_options *options)
{
    static graph ros;
    vxr_ros_input_destroy(&ros.input); /* after a failed test */
    ros = (graph){.bag = bag_begin(NULL, (bag_style){BAG_LIVE}),
                  .now = 500,
                  .lock = PTHREAD_MUTEX_INITIALIZER};
    ros.bag.take = publish;
    ros.bag.data = &ros;
    vxr_ros_input_options input = options ? *options : VXR_SIZED(vxr_ros_input_options);
    vxr_rig_player_options player = with_map(input.player);
    vxr_recording_options recording =
        player.recording ? *player.recording : VXR_SIZED(vxr_recording_options);
    recording.listener = (vxr_listener){hear, &ros};
    player.recording = &recording;
    input.player = &player;
    assert_ok(vxr_ros_input_create(&ros.input, test_device(), &input));
    assert_ok(vxr_ros_input_tick(ros.input, ros.now));
    return &ros;
}

void graph_end(graph *ros)
{
    vxr_ros_input_destroy(&ros->input);
}

void graph_wait(graph *ros, double seconds)
{
    for (const double end = ros->now + seconds; ros->now < end;) {
        ros->now = fmin(ros->now + tick, end);
        assert_ok(vxr_ros_input_tick(ros->input, ros->now));
    }
    assert_ok(vxr_ros_input_flush(ros->input));
}

vxr_ros_input_stats graph_counts(graph *ros)
{
    vxr_ros_input_stats stats = VXR_SIZED(vxr_ros_input_stats);
    assert_ok(vxr_ros_input_measure(ros->input, &stats));
    return stats;
}

vxr_ros_sensor_stats graph_sensor(graph *ros, const char *topic)
{
    vxr_ros_sensor_stats stats = VXR_SIZED(vxr_ros_sensor_stats);
    for (int i = 0; !stats.topic || strcmp(stats.topic, topic) != 0; i++)
        assert_ok(vxr_ros_input_measure_sensor(ros->input, i, &stats));
    assert_in_range(stats.pending, 0, stats.received);
    return stats;
}

int graph_told(graph *ros, const char *words)
{
    int count = 0;
    pthread_mutex_lock(&ros->lock);
    for (const char *at = ros->warnings; (at = strstr(at, words)); at++)
        count++;
    if (getenv("TEST_WARNINGS"))
        print_message("%s", ros->warnings);
    pthread_mutex_unlock(&ros->lock);
    return count;
}

/* Bags */

typedef struct arrival {
    double time;
    size_t position;
    int topic;
    bag_bytes bytes;
} arrival;

static int by_time(const void *left, const void *right)
{
    const arrival *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->position > b->position) - (a->position < b->position);
}

/* A topic's messages keep their order. */
static size_t read_arrivals(graph *ros, const char *path, uint64_t seed, arrival **arrivals)
{
    enum {
        MOST_TOPICS = 256
    };
    double latencies[MOST_TOPICS], latest[MOST_TOPICS] = {0}, start = NAN;
    for (int i = 0; i < MOST_TOPICS; i++)
        latencies[i] = 0.15 * test_random_unit(&seed);
    vxr_bag bag = {0};
    assert_ok(vxr_bag_open(&bag, path, RECORDING(.threads = 1)));
    size_t count = 0;
    for (vxr_bag_message message; vxr_bag_next(&bag, &message) == VXR_OK && message.topic >= 0;
         count++) {
        assert_ok(vxr_bag_unpack(&bag, &message));
        assert_in_range(message.topic, 0, MOST_TOPICS - 1);
        const vxr_bag_topic *topic = &bag.topics[message.topic];
        start = isnan(start) ? message.ros.received : start;
        double *time = &latest[message.topic];
        *time = fmax(*time, message.ros.received - start + latencies[message.topic] +
                                0.05 * test_random_unit(&seed));
        arrival *all = realloc(*arrivals, (count + 1) * sizeof *all);
        assert_non_null(all);
        *arrivals = all;
        all[count] =
            (arrival){*time, count,
                      offer(ros, topic->name, topic->type, topic->encoding == VXR_ENCODING_CDR)};
        bag_put(&all[count].bytes, message.ros.data.start, message.ros.data.length);
    }
    vxr_bag_close(&bag);
    if (count)
        qsort(*arrivals, count, sizeof **arrivals, by_time);
    return count;
}

static void save_as_player(const char *path, const vxr_rig_player_options *given,
                           const char *output)
{
    const vxr_rig_player_options options = with_map(given);
    vxr_rig_player *player = NULL;
    vxr_map *map = NULL;
    assert_ok(vxr_rig_player_open(&player, path, &options));
    assert_ok(vxr_map_create(&map, test_device(), vxr_rig_player_describe(player)->map));
    assert_ok(vxr_rig_player_start(player, test_device(), map));
    assert_ok(vxr_rig_player_finish(player));
    vxr_rig_player_close(&player);
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    assert_ok(vxr_map_measure(test_stream(), map, &stats));
    assert_true(stats.occupied > 20);
    assert_ok(vxr_map_save(&output, 1, test_stream(), map, NULL));
    vxr_map_destroy(&map);
}

graph *assert_maps_as_bag(const char *path, const vxr_ros_input_options *options, uint64_t seed)
{
    const char *expected = test_path("bag.vxm"), *actual = test_path("live.vxm");
    save_as_player(path, options ? options->player : NULL, expected);
    graph *ros = graph_start(options);
    arrival *arrivals = NULL;
    const size_t count = read_arrivals(ros, path, seed, &arrivals);
    const double start = ros->now;
    for (size_t i = 0; i < count; i++) {
        ros->now = start + arrivals[i].time;
        deliver(ros, arrivals[i].topic, arrivals[i].bytes.data, arrivals[i].bytes.size);
        free(arrivals[i].bytes.data);
    }
    free(arrivals);
    assert_ok(vxr_ros_input_finish(ros->input));
    assert_ok(vxr_ros_input_save(ros->input, &actual, 1, NULL));
    if (!test_files_equal(actual, expected))
        fail_msg("the live map differs from that of %s, after %d frames and these warnings:\n%s",
                 path, (int)graph_counts(ros).integrated, ros->warnings);
    return ros;
}
