#include "clock_record.h"

#include <math.h>

/* Seconds. A message that is later than this was not just overtaken. */
static const double least_hop = 0.5;

/* Keeps every 2^halvings-th, and halves them when they fill their array. */
static void sample_latency(vxr_clock_record *clock, vxr_tf_moment moment)
{
    if (clock->watch.stamps % (1ULL << clock->halvings) != 0)
        return;
    if (clock->latency_count == VXR_COUNT_OF(clock->latencies)) {
        clock->latency_count /= 2;
        for (size_t i = 0; i < (size_t)clock->latency_count; i++)
            clock->latencies[i] = clock->latencies[2 * i];
        clock->halvings++;
    }
    clock->latencies[clock->latency_count++] = moment.received - moment.time;
}

static void extend(vxr_clock_run *run, vxr_tf_moment moment)
{
    if (run->stamps.count == 0)
        run->first_received = moment.received;
    run->last_received = moment.received;
    vxr_stamps_add(&run->stamps, moment.time);
}

static vxr_status keep_run(vxr_clock_record *clock, const vxr_clock_run *run)
{
    VXR_TRY(vxr_reserve(&clock->runs, &clock->run_capacity, clock->run_count + 1, sizeof *run,
                        "a bag's clocks"));
    clock->runs[clock->run_count++] = *run;
    return VXR_OK;
}

/* A series that starts with a stamp or two far ahead has had no run there. */
static bool was_false_start(const vxr_clock_record *clock)
{
    const vxr_stamps *before = &clock->before_doubt.stamps;
    return before->count < VXR_CLOCK_WITNESSES && before->first > clock->doubted.stamps.last;
}

static vxr_status start_run(vxr_clock_record *clock)
{
    if (clock->run_count + 1 == VXR_MAX_CLOCK_RUNS || was_false_start(clock))
        return VXR_OK;
    const vxr_clock_run *run = &clock->doubted;
    clock->hops -= !run->recorder_went_back && run->from - run->to > least_hop;
    clock->current = *run;
    return keep_run(clock, &clock->before_doubt);
}

vxr_status vxr_clock_record_add(vxr_clock_record *clock, vxr_tf_moment moment)
{
    const uint64_t position = clock->watch.stamps;
    const vxr_tf_moment previous = position ? clock->previous : moment;
    const double step_back = previous.time - moment.time;
    const bool recorder_went_back = previous.received - moment.received > step_back / 2;
    clock->previous = moment;
    clock->repeats += position && step_back == 0;
    if (step_back > least_hop && !recorder_went_back) {
        clock->hops++;
        clock->longest_hop = fmax(clock->longest_hop, step_back);
    }
    sample_latency(clock, moment);

    const vxr_clock_news news = vxr_clock_watch_add(&clock->watch, moment.time);
    if (clock->watch.doubted.count == 1) {
        clock->before_doubt = clock->current;
        clock->doubted = (vxr_clock_run){position, .from = previous.time, .to = moment.time,
                                         .recorder_went_back = recorder_went_back};
    }
    extend(&clock->current, moment);
    if (news != VXR_CLOCK_RUNS_ON)
        extend(&clock->doubted, moment);
    return news == VXR_CLOCK_WENT_BACK ? start_run(clock) : VXR_OK;
}

/* At the end, two stamps must do for witnesses. */
vxr_status vxr_clock_record_finish(vxr_clock_record *clock)
{
    if (clock->watch.doubted.count > 1)
        VXR_TRY(start_run(clock));
    return clock->run_count ? keep_run(clock, &clock->current) : VXR_OK;
}

void vxr_clock_record_destroy(vxr_clock_record *clock)
{
    vxr_free(clock->runs);
}

double vxr_clock_latency(const vxr_clock_record *clock)
{
    double median = INFINITY;
    for (int i = 0; i < clock->latency_count; i++) {
        int not_above = 0;
        for (int k = 0; k < clock->latency_count; k++)
            not_above += clock->latencies[k] <= clock->latencies[i];
        if (2 * not_above >= clock->latency_count)
            median = fmin(median, clock->latencies[i]);
    }
    return median;
}

_Static_assert(VXR_MAX_CLOCK_RUNS <= 1024, "the search below starts with a step of 512");

const vxr_clock_run *vxr_clock_run_of(const vxr_clock_record *clock, uint64_t message)
{
    size_t run = 0;
    for (size_t step = 512; step > 0; step /= 2)
        if (run + step < clock->run_count && clock->runs[run + step].first_message <= message)
            run += step;
    return clock->run_count ? &clock->runs[run] : &clock->current;
}
