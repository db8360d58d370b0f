/* Each sensor's counts on /diagnostics. They come every second even if nothing has changed, since
 * an aggregator takes silence for a fault. */
#include <stdlib.h>

#include <voxrig/io/ros_output.h>

#include "loop.h"
#include "topics.h"

typedef struct diagnostics {
    node *node;
    publisher *publisher;
    vxr_ros_packet packet;
} diagnostics;

static vxr_status encode(diagnostics *self, const vxr_ros_input_stats *input,
                         vxr_ros_sensor_stats *sensors)
{
    const node *node = self->node;
    for (int i = 0; i < input->sensor_count; i++) {
        sensors[i] = VXR_SIZED(vxr_ros_sensor_stats);
        VXR_TRY(vxr_ros_input_measure_sensor(node->input, i, &sensors[i]));
    }
    return vxr_ros_diagnostics_encode(rcl_node_get_fully_qualified_name(&node->rcl) + 1,
                                      node_time(node), input, sensors, &self->packet);
}

static vxr_status report(void *data)
{
    diagnostics *self = data;
    if (!publisher_listeners(self->publisher))
        return VXR_OK;
    vxr_ros_input_stats input = VXR_SIZED(vxr_ros_input_stats);
    VXR_TRY(vxr_ros_input_measure(self->node->input, &input));
    vxr_ros_sensor_stats *sensors = calloc((size_t)input.sensor_count + 1, sizeof *sensors);
    const vxr_status status = sensors ? encode(self, &input, sensors) : out_of_memory();
    free(sensors);
    VXR_TRY(status);
    return publish_bytes(self->publisher, self->packet.bytes, self->packet.size);
}

static vxr_status start(void *data, node *node)
{
    diagnostics *self = data;
    self->node = node;
    VXR_TRY(publisher_create(&self->publisher, node, "/diagnostics",
                             "diagnostic_msgs/msg/DiagnosticArray", qos_reliable(10)));
    return loop_create(&(loop *){NULL}, node, "diagnostics", 1, report, self);
}

static void destroy(void *data)
{
    vxr_ros_packet_destroy(&((diagnostics *)data)->packet);
}

const part diagnostics_part = {sizeof(diagnostics), .start = start, .destroy = destroy};
