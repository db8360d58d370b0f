/* Robots and merging stations on a simulated network, which loses, repeats and delays packets. */
#ifndef TESTS_SHARE_NETWORK_H
#define TESTS_SHARE_NETWORK_H

#include <voxrig/io/map_share.h>
#include <voxrig/map_edit.h>

#include "support/test.h"

enum {
    NET_ROBOTS = 3,
    NET_STATIONS = 2,
};

#define NET_VOXEL 0.125 /* so that a block is a metre */
#define NET_TICK 0.1

typedef struct net_robot {
    vxr_map *map;
    vxr_map_sender *sender; /* NULL while it is off */
    vxr_map_sender_options options;
    bool is_cut_off;
} net_robot;

typedef struct net_station {
    vxr_map *shared;
    vxr_map_merger *merger; /* likewise */
    bool is_cut_off;
    double own_loss; /* of what it should hear, beside the network's */
    int refusals;
    char refusal[256]; /* the latest */
} net_station;

typedef struct network {
    vxr_device *device;
    vxr_stream *stream;
    uint64_t random;
    bool has_surface;
    double loss, repeats, delay; /* two shares, and the most seconds */
    bool are_requests_lost;

    int ticks;
    net_robot robots[NET_ROBOTS];
    net_station stations[NET_STATIONS];
    struct net_flight *flights;
    size_t flight_count, flight_capacity;
} network;

network net_create(vxr_device *device, uint64_t seed, bool has_surface);
void net_destroy(network *net);

/* Both stop what ran there before. `saved` may be NULL. The robots' names are not in the order of
 * their numbers. */
net_robot *net_start_robot(network *net, int index, const vxr_snapshot *saved);
net_station *net_start_station(network *net, int index, size_t max_memory);

/* The machines' clocks are far apart. */
double net_robot_clock(const network *net, int index);
double net_station_clock(const network *net, int index);

void net_run(network *net, double seconds);

/* Runs until every station says that it is current, and fails if that takes too long. */
void net_settle(network *net, double seconds);

/* Each station's map is what vxr_map_merge makes of the robots' maps. */
void net_assert_merged(network *net);

/* Every layer, and the count of frames. */
bool net_maps_equal(vxr_stream *stream, vxr_map *map, vxr_map *other);

/* Merges random blocks into the map, at some of the places from `corner` to `side` - 1 further. */
void net_scribble(network *net, vxr_map *map, vxr_voxel corner, int side);

vxr_map_sender_stats net_sender_stats(const net_robot *robot);
vxr_merged_sender_stats net_merged_stats(const net_station *station, size_t sender);

#endif
