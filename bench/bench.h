/* What the benchmarks share. Each is a program that prints voxrig beside its peers, on the CPU and,
 * if there is one, on the GPU. An argument "cpu" or "cuda" picks one of the two. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <voxrig/stream.h>

VXR_BEGIN_C

/* Ends the program with the message if the call fails. */
#define BENCH_OK(call) bench_require(call, #call)
void bench_require(vxr_status status, const char *call);

/* Opens "cpu" or "cuda" and prints its name under `title`. NULL if it is absent, or if the command
 * line picked the other. `threads` 0 means all. */
vxr_device *bench_open(int argc, char **argv, const char *title, const char *which, int threads);

/* One unit of work, queued on the stream. `round` rises, for rotating inputs past the cache. */
typedef void bench_work(void *data, int round);

/* Seconds a unit takes on the device: the median of batches that are queued back to back, after a
 * warm-up. It runs for about `budget` seconds, and at least four units. */
double bench_time(vxr_stream *stream, bench_work *work, void *data, double budget);

/* Bytes a second, read plus written, of a large copy on the device. */
double bench_copy_bandwidth(vxr_stream *stream);

/* One line: both times, and how many times as fast voxrig is. `peer` may be NULL, and `target`
 * (the ratio to reach) 0. */
void bench_row(const char *what, double seconds, const char *peer, double peer_seconds,
               double target);

double bench_now(void);
double bench_median(double *values, size_t count); /* sorts them */

/* A path under VOXRIG_DATA, or NULL if it is missing. Lasts until the next call. */
const char *bench_data_path(const char *relative);

VXR_END_C

#endif
