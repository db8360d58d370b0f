/* Plays a recording to its end, and keeps what the tests look at. */
#ifndef TESTS_RECORDINGS_PLAYBACK_H
#define TESTS_RECORDINGS_PLAYBACK_H

#include <voxrig/io/recording.h>

#include "support/test.h"

#define OPTIONS(...) VXR_OPTIONS(vxr_recording_options, __VA_ARGS__)

typedef struct played_frame {
    int sensor;
    double time;
    vxr_pose pose;
    double first, last; /* depth samples, or coordinates */
    float point[3];     /* the first */
} played_frame;

typedef struct playback {
    vxr_status status; /* the first failure, whose message stays in vxr_message() */
    int count;
    played_frame frames[200]; /* the first of them */
    uint64_t total, skipped;
    int sensor_count;
    vxr_sensor sensors[8];
    char warnings[4000]; /* one a line */
} playback;

/* The result lasts until the next call. `options` may be NULL. */
const playback *play(const char *path, const vxr_recording_options *options);

/* The same, and it must work. */
#define play_well(path, options) play_well_at(path, options, __FILE__, __LINE__)
const playback *play_well_at(const char *path, const vxr_recording_options *options,
                             const char *file, int line);

/* Opens, plays and summarises with each allocation failing in turn. */
void play_without_memory(const char *path, const vxr_recording_options *options);

#define assert_near(actual, expected) assert_near_at(actual, expected, __FILE__, __LINE__)
void assert_near_at(double actual, double expected, const char *file, int line);

/* The pose has this position, and this turn about z. */
#define assert_pose(pose, x, y, z, yaw) assert_pose_at(pose, x, y, z, yaw, __FILE__, __LINE__)
void assert_pose_at(const vxr_pose *pose, double x, double y, double z, double yaw,
                    const char *file, int line);

#endif
