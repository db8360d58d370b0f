/* use_sim_time. Frames and poses go by their own stamps, so /clock only stamps what has none. */
#include <rosgraph_msgs/msg/clock.h>

#include "loop.h"
#include "parameters.h"
#include "topics.h"

typedef struct sim_clock {
    node *node;
    loop *loop;
    subscription *ticks;
    bool use_sim_time;
    atomic_bool is_wanted; /* the same, for the loop's thread */
} sim_clock;

static vxr_status take_tick(void *data, const message *message)
{
    sim_clock *self = data;
    rosgraph_msgs__msg__Clock tick = {0};
    VXR_TRY(message_decode(message, &tick));
    if (tick.clock.sec >= 0)
        self->node->sim_time = tick.clock.sec * INT64_C(1000000000) + tick.clock.nanosec;
    return VXR_OK;
}

static vxr_status follow_parameter(void *data)
{
    sim_clock *self = data;
    if (!self->is_wanted) {
        loop_unsubscribe(&self->ticks);
        self->node->sim_time = -1;
    } else if (!self->ticks) {
        self->node->sim_time = 0;
        return loop_subscribe(&self->ticks, self->loop, "/clock", "rosgraph_msgs/msg/Clock",
                              qos_best_effort(1), take_tick, self);
    }
    return VXR_OK;
}

static vxr_status on_set(void *data)
{
    sim_clock *self = data;
    self->is_wanted = self->use_sim_time;
    loop_wake(self->loop);
    return VXR_OK;
}

static vxr_status configure(void *data, node *node)
{
    sim_clock *self = data;
    const parameter row = {"use_sim_time",      PARAMETER_BOOL,
                           &self->use_sim_time, "take the time from /clock",
                           .on_set = on_set,    .data = self};
    return parameters_declare(node, &row, 1);
}

static vxr_status start(void *data, node *node)
{
    sim_clock *self = data;
    self->node = node;
    self->is_wanted = self->use_sim_time;
    VXR_TRY(loop_create(&self->loop, node, "clock", 60, follow_parameter, self));
    return follow_parameter(self);
}

const part clock_part = {sizeof(sim_clock), configure, start};
