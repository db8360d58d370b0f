/* If time goes back on every series at once, as when a simulator starts again, their runs pair up,
 * and are laid end to end. Otherwise nothing says which poses belong to which frames. */
#include "timeline.h"

#include <inttypes.h>
#include <math.h>

/* Seconds. Up to this, a step is a clock being set right, and only the frames near it are lost. */
static const double longest_correction = 1;
static const double between_runs = 1, most_latency = 0.5;

static vxr_edge_label label_of(const vxr_series *series)
{
    if (series->edge)
        return vxr_label_edge(series->edge);
    vxr_edge_label label = {""};
    vxr_append(label.text, sizeof label.text, "%s", series->topic);
    return label;
}

void vxr_timeline_destroy(vxr_timeline *timeline)
{
    vxr_free(timeline->shifts);
    vxr_free(timeline->doubtful);
}

static void warn_of_hops(const vxr_series *series, vxr_listener listener)
{
    const vxr_clock_record *clock = series->clock;
    if (clock->hops >= VXR_CLOCK_WITNESSES)
        vxr_warn(listener,
                 "the time on %s jumps back and forth, %" PRIu64 " times and by up to %.3f s, as "
                 "if two clocks stamped it; frames may get wrong poses",
                 label_of(series).text, clock->hops, clock->longest_hop);
}

/* Whether any run has times that an earlier one had. */
static bool runs_overlap(const vxr_clock_record *clock)
{
    double earliest = INFINITY;
    for (size_t i = 0; i < clock->run_count; i++) {
        if (clock->runs[i].stamps.last >= earliest)
            return true;
        earliest = clock->runs[i].stamps.first;
    }
    return false;
}

static bool is_only_file_order(const vxr_clock_record *clock)
{
    for (size_t i = 1; i < clock->run_count; i++)
        if (!clock->runs[i].recorder_went_back)
            return false;
    return true;
}

/* Whether a run was recorded after the one before the leader's run k, and before the one after. */
static bool lies_in(const vxr_clock_run *run, const vxr_clock_record *leader, size_t k)
{
    const vxr_clock_run *runs = leader->runs;
    return (k == 0 || run->first_received > runs[k - 1].last_received - most_latency) &&
           (k + 1 == leader->run_count ||
            run->last_received < runs[k + 1].first_received + most_latency);
}

/* Numbers a series' runs as those of the series that has most. One that was silent for a whole run
 * is placed by the recorder's clock, if that is steady. */
static bool pair_runs(vxr_clock_record *clock, const vxr_clock_record *leader)
{
    const size_t count = vxr_clock_run_count(clock);
    for (size_t k = 1; k < leader->run_count && count < leader->run_count; k++)
        if (leader->runs[k].recorder_went_back)
            return false;
    vxr_clock_run *runs = vxr_clock_runs(clock);
    for (size_t i = 0, k = 0; i < count; i++, k++) {
        while (count < leader->run_count && k < leader->run_count && !lies_in(&runs[i], leader, k))
            k++;
        if (k == leader->run_count)
            return false;
        runs[i].number = (int)k;
    }
    return true;
}

static void restate(const vxr_series *series, const double *shifts)
{
    const vxr_clock_run *runs = vxr_clock_runs(series->clock);
    vxr_stamps *stamps = series->stamps;
    stamps->first = runs[0].stamps.first + shifts[runs[0].number];
    stamps->lateness = 0;
    for (size_t i = 0; i < vxr_clock_run_count(series->clock); i++) {
        stamps->last = runs[i].stamps.last + shifts[runs[i].number];
        stamps->lateness = fmax(stamps->lateness, runs[i].stamps.lateness);
        stamps->longest_step = fmax(stamps->longest_step, runs[i].stamps.longest_step);
    }
}

static vxr_status lay_end_to_end(vxr_timeline *timeline, const vxr_series *series, size_t count,
                                 size_t run_count)
{
    double *shifts = timeline->shifts = vxr_alloc(run_count, sizeof *shifts, "a bag's clocks");
    if (!shifts)
        return VXR_ERROR_MEMORY;
    vxr_interval spans[VXR_MAX_CLOCK_RUNS];
    for (size_t k = 0; k < VXR_MAX_CLOCK_RUNS; k++)
        spans[k] = (vxr_interval){INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        const vxr_clock_run *run = vxr_clock_runs(series[i].clock);
        for (size_t left = vxr_clock_run_count(series[i].clock); left > 0; left--, run++)
            spans[run->number] = (vxr_interval){fmin(spans[run->number].from, run->stamps.first),
                                                fmax(spans[run->number].to, run->stamps.last)};
    }
    for (size_t k = 1; k < run_count; k++)
        shifts[k] = shifts[k - 1] + spans[k - 1].to + between_runs - spans[k].from;
    for (size_t i = 0; i < count; i++)
        restate(&series[i], shifts);
    return VXR_OK;
}

static vxr_status doubt_overlaps(vxr_timeline *timeline, const vxr_series *series,
                                 const vxr_series *steady)
{
    const vxr_clock_record *clock = series->clock;
    for (size_t i = 1; i < clock->run_count; i++) {
        const vxr_clock_run *run = &clock->runs[i];
        if (run->from - run->to > longest_correction)
            return vxr_fail(VXR_ERROR_FORMAT,
                            "time went back from %.3f to %.3f s on %s, but not then on %s, so "
                            "frames and poses cannot be paired; cut the bag there",
                            run->from, run->to, label_of(series).text,
                            steady ? label_of(steady).text : "the pose file");
        VXR_TRY(vxr_reserve(&timeline->doubtful, &timeline->doubtful_capacity,
                            timeline->doubtful_count + 1, sizeof(vxr_interval), "a bag's clocks"));
        timeline->doubtful[timeline->doubtful_count++] = (vxr_interval){run->to, run->from};
    }
    return VXR_OK;
}

static void warn_of_step(const vxr_series *series, const char *consequence, vxr_listener listener)
{
    const vxr_clock_record *clock = series->clock;
    char others[64] = "";
    if (clock->run_count > 2)
        vxr_append(others, sizeof others, ", and %zu more times", clock->run_count - 2);
    vxr_warn(listener, "time went back from %.3f to %.3f s on %s%s; %s", clock->runs[1].from,
             clock->runs[1].to, label_of(series).text, others, consequence);
}

vxr_status vxr_timeline_make(vxr_timeline *timeline, const vxr_series *series, size_t count,
                             bool has_poses, bool has_file, vxr_listener listener)
{
    const vxr_series *most = series, *unpaired = NULL;
    bool is_file_order = true, overlaps = false;
    for (size_t i = 0; i < count; i++) {
        const vxr_clock_record *clock = series[i].clock;
        warn_of_hops(&series[i], listener);
        most = clock->run_count > most->clock->run_count ? &series[i] : most;
        is_file_order &= is_only_file_order(clock);
        overlaps |= runs_overlap(clock);
    }
    if (is_file_order && !overlaps)
        return VXR_OK;
    for (size_t i = 0; i < count && !unpaired; i++)
        if (!pair_runs(series[i].clock, most->clock))
            unpaired = &series[i];
    if (!unpaired && !has_file) {
        warn_of_step(most, "the runs follow each other, each with its own poses", listener);
        return lay_end_to_end(timeline, series, count, most->clock->run_count);
    }
    if (is_file_order || !has_poses) {
        warn_of_step(most, "messages are taken in the order of their stamps", listener);
        return VXR_OK;
    }
    for (size_t i = 0; i < count; i++)
        VXR_TRY(doubt_overlaps(timeline, &series[i], has_file ? NULL : unpaired));
    warn_of_step(most, "frames from the time that came twice are skipped", listener);
    return VXR_OK;
}

int vxr_timeline_run(const vxr_timeline *timeline, const vxr_clock_record *clock, uint64_t message)
{
    return timeline->shifts ? vxr_clock_run_of(clock, message)->number : 0;
}

double vxr_timeline_shift(const vxr_timeline *timeline, int run)
{
    return run ? timeline->shifts[run] : 0;
}

bool vxr_timeline_is_doubtful(const vxr_timeline *timeline, double time)
{
    for (size_t i = 0; i < timeline->doubtful_count; i++)
        if (time >= timeline->doubtful[i].from && time <= timeline->doubtful[i].to)
            return true;
    return false;
}
