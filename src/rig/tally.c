#include "rig/tally.h"

#include <math.h>

#include "base/common.h"

static const double shortest = 1e-6, rate_window = 1;

void vxr_tally_push(vxr_tally *tally, double now)
{
    if (tally->pushed++ == 0)
        tally->older.time = tally->newer.time = now;
}

void vxr_tally_end(vxr_tally *tally, const vxr_ending *ending)
{
    const vxr_fate fate = ending->fate;
    const double now = ending->ended_at;
    if (fate == VXR_FATE_INTEGRATED) {
        tally->mapping_seconds += ending->mapping_seconds;
        tally->batched += ending->was_batched;
        const double latency = VXR_MAX(now - ending->pushed_at, shortest);
        const int bin = (int)(log2(latency / shortest) * VXR_BINS_AN_OCTAVE);
        tally->latencies[VXR_MIN(bin, VXR_LATENCY_BINS - 1)]++;
        tally->slowest = VXR_MAX(tally->slowest, latency);
        if (now - tally->newer.time >= rate_window) {
            tally->older = tally->newer;
            tally->newer.time = now;
            tally->newer.integrated = tally->fates[fate];
        }
    }
    tally->fates[fate]++;
}

/* The latency that this many hundredths of the frames stayed within. */
static double percentile(const vxr_tally *tally, unsigned percent)
{
    const uint64_t wanted = VXR_DIVIDE_UP(tally->fates[VXR_FATE_INTEGRATED] * percent, 100);
    uint64_t seen = 0;
    for (int bin = 0; bin < VXR_LATENCY_BINS - 1; bin++)
        if ((seen += tally->latencies[bin]) >= wanted)
            return fmin(shortest * exp2((bin + 1.0) / VXR_BINS_AN_OCTAVE), tally->slowest);
    return tally->slowest;
}

vxr_rig_stats vxr_tally_read(const vxr_tally *tally, double now)
{
    vxr_rig_stats stats = {
        .pushed = tally->pushed,
        .integrated = tally->fates[VXR_FATE_INTEGRATED],
        .dropped = tally->fates[VXR_FATE_DROPPED],
        .unposed = tally->fates[VXR_FATE_UNPOSED],
        .failed = tally->fates[VXR_FATE_FAILED],
        .latency_median = percentile(tally, 50),
        .latency_p99 = percentile(tally, 99),
        .latency_max = tally->slowest,
        .mapping_seconds = tally->mapping_seconds,
        .batched = tally->batched,
    };
    stats.pending = stats.pushed - stats.integrated - stats.dropped - stats.unposed - stats.failed;
    const bool has_stalled = now - tally->newer.time > 3 * rate_window;
    if (!has_stalled && now > tally->older.time)
        stats.rate =
            (double)(stats.integrated - tally->older.integrated) / (now - tally->older.time);
    return stats;
}
