#include "network.h"

#include <stdio.h>
#include <string.h>

#include <voxrig/surface.h>

#include "base/common.h"
#include "map/scenes.h"

static const char *const NAMES[NET_ROBOTS] = {"/rover", "/arm", "/drone"};
static const int BY_NAME[NET_ROBOTS] = {1, 2, 0};

typedef struct net_flight {
    double due;
    bool is_request;
    int to;
    vxr_share_packet packet;
} flight;

network net_create(vxr_device *device, uint64_t seed, bool has_surface)
{
    network net = {device, vxr_device_stream(device), seed, has_surface};
    for (int i = 0; i < NET_ROBOTS; i++)
        net.robots[i].options = *VXR_OPTIONS(vxr_map_sender_options, .name = NAMES[i]);
    return net;
}

static void stop_robot(net_robot *robot)
{
    vxr_map_sender_destroy(&robot->sender);
    vxr_map_destroy(&robot->map);
}

static void stop_station(net_station *station)
{
    vxr_map_merger_destroy(&station->merger);
    vxr_map_destroy(&station->shared);
}

void net_destroy(network *net)
{
    for (int i = 0; i < NET_ROBOTS; i++)
        stop_robot(&net->robots[i]);
    for (int i = 0; i < NET_STATIONS; i++)
        stop_station(&net->stations[i]);
    vxr_free(net->flights);
}

static vxr_map *make_map(const network *net, const vxr_snapshot *saved)
{
    const vxr_map_options *options =
        VXR_OPTIONS(vxr_map_options, .voxel = NET_VOXEL, .surface = net->has_surface);
    vxr_map *map = NULL;
    assert_ok(saved ? vxr_map_restore(&map, net->device, saved, options)
                    : vxr_map_create(&map, net->device, options));
    return map;
}

net_robot *net_start_robot(network *net, int index, const vxr_snapshot *saved)
{
    net_robot *robot = &net->robots[index];
    stop_robot(robot);
    robot->map = make_map(net, saved);
    assert_ok(vxr_map_sender_create(&robot->sender, net->stream, robot->map, &robot->options));
    return robot;
}

net_station *net_start_station(network *net, int index, size_t max_memory)
{
    net_station *station = &net->stations[index];
    stop_station(station);
    station->shared = make_map(net, NULL);
    assert_ok(vxr_map_merger_create(&station->merger, net->stream, station->shared,
                                    VXR_OPTIONS(vxr_map_merger_options, .max_memory = max_memory)));
    return station;
}

static bool happens(network *net, double chance)
{
    return test_random_unit(&net->random) < chance;
}

static double now_of(const network *net)
{
    return net->ticks * NET_TICK;
}

double net_robot_clock(const network *net, int index)
{
    return now_of(net) + 1000.0 * (index - 1);
}

double net_station_clock(const network *net, int index)
{
    return net_robot_clock(net, NET_ROBOTS + index);
}

static void broadcast(network *net, const vxr_share_packet *packet, bool is_request)
{
    assert_in_range(packet->size, 1, VXR_MAX_SHARE_PACKET);
    for (int to = 0; to < (is_request ? NET_ROBOTS : NET_STATIONS); to++) {
        for (bool goes = !happens(net, net->loss); goes; goes = happens(net, net->repeats)) {
            assert_ok(vxr_reserve(&net->flights, &net->flight_capacity, net->flight_count + 1,
                                  sizeof(flight), "packets"));
            const double due = now_of(net) + net->delay * test_random_unit(&net->random);
            net->flights[net->flight_count++] = (flight){due, is_request, to, *packet};
        }
    }
}

static void land(network *net, const flight *it)
{
    if (it->is_request) {
        const net_robot *robot = &net->robots[it->to];
        if (robot->sender && !robot->is_cut_off)
            assert_ok(vxr_map_sender_receive(robot->sender, it->packet.bytes, it->packet.size));
        return;
    }
    net_station *station = &net->stations[it->to];
    if (!station->merger || station->is_cut_off || happens(net, station->own_loss))
        return;
    if (vxr_map_merger_receive(station->merger, it->packet.bytes, it->packet.size,
                               net_station_clock(net, it->to))) {
        station->refusals++;
        snprintf(station->refusal, sizeof station->refusal, "%s", vxr_message());
    }
}

static void land_due(network *net)
{
    size_t left = 0;
    for (size_t i = 0; i < net->flight_count; i++) {
        if (net->flights[i].due <= now_of(net))
            land(net, &net->flights[i]);
        else if (left++ != i)
            net->flights[left - 1] = net->flights[i];
    }
    net->flight_count = left;
}

static void tick(network *net)
{
    const bool updates = net->ticks % 5 == 0;
    vxr_share_packet packet;
    for (int i = 0; i < NET_ROBOTS; i++) {
        const net_robot *robot = &net->robots[i];
        if (robot->sender && updates)
            assert_ok(vxr_map_sender_update(net->stream, robot->sender, net_robot_clock(net, i)));
        while (robot->sender) {
            assert_ok(vxr_map_sender_next(robot->sender, net_robot_clock(net, i), &packet));
            if (!packet.size)
                break;
            if (!robot->is_cut_off)
                broadcast(net, &packet, false);
        }
    }
    land_due(net);
    for (int i = 0; i < NET_STATIONS; i++) {
        const net_station *station = &net->stations[i];
        if (station->merger && updates)
            assert_ok(vxr_map_merger_update(net->stream, station->merger));
        while (station->merger) {
            assert_ok(vxr_map_merger_next(station->merger, net_station_clock(net, i), &packet));
            if (!packet.size)
                break;
            if (!station->is_cut_off && !net->are_requests_lost)
                broadcast(net, &packet, true);
        }
    }
    net->ticks++;
}

void net_run(network *net, double seconds)
{
    for (long left = (long)(seconds / NET_TICK + 0.5); left > 0; left--)
        tick(net);
}

vxr_map_sender_stats net_sender_stats(const net_robot *robot)
{
    vxr_map_sender_stats stats = VXR_SIZED(vxr_map_sender_stats);
    assert_ok(vxr_map_sender_measure(robot->sender, &stats));
    return stats;
}

vxr_merged_sender_stats net_merged_stats(const net_station *station, size_t sender)
{
    vxr_merged_sender_stats stats = VXR_SIZED(vxr_merged_sender_stats);
    assert_ok(vxr_map_merger_measure(station->merger, sender, &stats));
    return stats;
}

/* Whether each station has heard from each robot after `since`, and says that it is current. */
static bool is_settled(const network *net, double since)
{
    size_t robots = 0;
    for (int i = 0; i < NET_ROBOTS; i++)
        robots += net->robots[i].sender != NULL;
    for (int i = 0; i < NET_STATIONS; i++) {
        const net_station *station = &net->stations[i];
        if (station->merger && vxr_map_merger_sender_count(station->merger) != robots)
            return false;
        for (size_t j = 0; station->merger && j < robots; j++) {
            const vxr_merged_sender_stats stats = net_merged_stats(station, j);
            if (!stats.is_current || net_station_clock(net, i) - stats.heard > now_of(net) - since)
                return false;
        }
    }
    return true;
}

void net_settle(network *net, double seconds)
{
    /* By then every robot has read its map, and earlier packets have landed. */
    const double start = now_of(net), since = start + 0.7 + net->delay;
    while (!is_settled(net, since)) {
        assert_true(now_of(net) - start < seconds);
        tick(net);
    }
}

bool net_maps_equal(vxr_stream *stream, vxr_map *map, vxr_map *other)
{
    vxr_snapshot *a = scene_snapshot(stream, map), *b = scene_snapshot(stream, other);
    size_t a_count, b_count;
    const vxr_surface_block *a_surface = vxr_snapshot_surface(a, &a_count);
    const vxr_surface_block *b_surface = vxr_snapshot_surface(b, &b_count);
    const bool is_equal =
        a->frames == b->frames && a->count == b->count && a_count == b_count &&
        memcmp(a->blocks, b->blocks, a->count * sizeof *a->blocks) == 0 &&
        (!a_count || memcmp(a_surface, b_surface, a_count * sizeof *a_surface) == 0);
    vxr_snapshot_destroy(&a);
    vxr_snapshot_destroy(&b);
    return is_equal;
}

void net_assert_merged(network *net)
{
    vxr_map *expected = make_map(net, NULL);
    for (int i = 0; i < NET_ROBOTS; i++) {
        vxr_map *map = net->robots[BY_NAME[i]].map;
        vxr_snapshot *saved = map ? scene_snapshot(net->stream, map) : NULL;
        if (saved)
            assert_ok(vxr_map_merge(net->stream, expected, saved));
        vxr_snapshot_destroy(&saved);
    }
    for (int i = 0; i < NET_STATIONS; i++)
        if (net->stations[i].shared)
            assert_true(net_maps_equal(net->stream, net->stations[i].shared, expected));
    vxr_map_destroy(&expected);
}

/* Large values, so that the clamps make the order of merging matter. Now and then a block is all
 * noise, and does not pack. */
static void scribble_block(network *net, vxr_block *block, vxr_surface_block *surface)
{
    uint64_t *random = &net->random;
    const int count = happens(net, 0.03) ? 3000 : test_random_between(random, 1, 30);
    for (int i = 0; i < count; i++) {
        const int cell = test_random_between(random, 0, VXR_BLOCK_VOXELS - 1);
        block->log_odds[cell] = (int16_t)test_random_between(random, -8000, 14000);
        test_random_bytes(random, &surface->voxels.samples[cell], sizeof(vxr_surface_sample));
        test_random_bytes(random, &surface->voxels.colours[cell], sizeof(vxr_surface_colour));
    }
    block->log_odds[0] = happens(net, 0.5) ? -8000 : 14000;
    if (happens(net, 0.2))
        surface->voxels = (vxr_surface_voxels){0};
}

void net_scribble(network *net, vxr_map *map, vxr_voxel corner, int side)
{
    const int count = side * side * side;
    vxr_snapshot *snapshot = NULL;
    vxr_surface_block *surface;
    assert_ok(vxr_snapshot_create(&snapshot, NET_VOXEL, (size_t)count));
    assert_ok(vxr_snapshot_add_surface(snapshot, (size_t)count, &surface));
    size_t surface_count = 0;
    for (int i = 0; i < count; i++) {
        const vxr_voxel place = {corner.x + i % side, corner.y + i / side % side,
                                 corner.z + i / side / side};
        vxr_block block = snapshot->blocks[i];
        vxr_surface_block skin = {0};
        memcpy(&block, &place, sizeof place);
        memcpy(&skin, &place, sizeof place);
        scribble_block(net, &block, &skin);
        if (i == 0 || happens(net, 0.6))
            snapshot->blocks[i] = block;
        if (happens(net, 0.3))
            surface[surface_count++] = skin;
    }
    snapshot->layers->count = surface_count;
    snapshot->frames = (uint64_t)test_random_between(&net->random, 0, 9);
    assert_ok(vxr_snapshot_tidy(snapshot));
    assert_ok(vxr_map_merge(net->stream, map, snapshot));
    vxr_snapshot_destroy(&snapshot);
}
