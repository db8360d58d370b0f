/* An input's counts as a diagnostic_msgs/DiagnosticArray. */
#include <stdio.h>

#include <voxrig/io/names.h>

#include "cdr.h"
#include "io/formats/text/text.h"

typedef enum level {
    LEVEL_OK,
    LEVEL_WARN,
    LEVEL_ERROR,
} level;

/* A DiagnosticStatus, but for the figures at its end. */
static void put_status(vxr_cdr *cdr, level level, const char *node, const char *subject,
                       const char *message)
{
    char text[4096];
    VXR_CDR(cdr, uint8_t, (uint8_t)level);
    snprintf(text, sizeof text, "%s: %s", node, subject);
    vxr_cdr_string(cdr, text);
    vxr_name_to_utf8(text, sizeof text, message); /* it may quote a damaged message */
    vxr_cdr_string(cdr, text);
    vxr_cdr_string(cdr, subject); /* hardware_id */
}

typedef struct figure {
    const char *key;
    double value;
    int decimals;
} figure;

static void put_figures(vxr_cdr *cdr, const figure *figures, size_t count)
{
    VXR_CDR(cdr, uint32_t, (uint32_t)count);
    for (const figure *at = figures; at < figures + count; at++) {
        char text[40];
        vxr_format_c(text, sizeof text, "%.*f", at->decimals, at->value);
        vxr_cdr_string(cdr, at->key);
        vxr_cdr_string(cdr, text);
    }
}

static void put_sensor(vxr_cdr *cdr, const char *node, const vxr_ros_sensor_stats *sensor)
{
    static const struct {
        level level;
        const char *message;
    } states[] = {
        [VXR_ROS_SENSOR_WAITING] = {LEVEL_WARN, "waiting for frames, a calibration or poses"},
        [VXR_ROS_SENSOR_MAPPING] = {LEVEL_OK, "mapping"},
        [VXR_ROS_SENSOR_SILENT] = {LEVEL_ERROR, "silent"},
        [VXR_ROS_SENSOR_REPLACED] = {LEVEL_OK, "replaced by a better topic"},
    };
    const bool has_trouble = sensor->trouble[0];
    const level usual = states[sensor->state].level;
    put_status(cdr, has_trouble ? VXR_MAX(usual, LEVEL_WARN) : usual, node, sensor->topic,
               has_trouble ? sensor->trouble : states[sensor->state].message);
    const figure figures[] = {
        {"received", (double)sensor->received},
        {"integrated", (double)sensor->integrated},
        {"bad", (double)sensor->bad},
        {"unposed", (double)sensor->unposed},
        {"dropped", (double)sensor->dropped},
        {"left_out", (double)sensor->left_out},
        {"pending", (double)sensor->pending},
        {"lost", (double)sensor->lost},
        {"colourless", (double)sensor->colourless},
        {"rate", sensor->rate, 1},
        {"latency", sensor->latency, 4},
    };
    put_figures(cdr, figures, VXR_COUNT_OF(figures));
}

static void put_input(vxr_cdr *cdr, const char *node, const vxr_ros_input_stats *input)
{
    if (input->sensor_count)
        put_status(cdr, LEVEL_OK, node, "map", "running");
    else
        put_status(cdr, LEVEL_WARN, node, "map", "no sensor has been found");
    const figure figures[] = {
        {"sensors", input->sensor_count},      {"integrated", (double)input->integrated},
        {"damaged", (double)input->damaged},   {"time_jumps", (double)input->time_jumps},
        {"rebuilds", (double)input->rebuilds}, {"queue_memory", (double)input->queue_memory},
    };
    put_figures(cdr, figures, VXR_COUNT_OF(figures));
}

static vxr_status put_array(vxr_cdr *cdr, const char *node, const vxr_ros_input_stats *given,
                            const vxr_ros_sensor_stats *sensors)
{
    vxr_ros_input_stats input;
    VXR_TRY(VXR_READ_OPTIONS(&input, given));
    if (!node || input.sensor_count < 0 || (input.sensor_count && !sensors))
        return vxr_fail(VXR_ERROR_ARGUMENT, "diagnostics need the node's name, and each sensor");
    vxr_cdr_begin(cdr, "diagnostic_msgs/msg/DiagnosticArray");
    vxr_cdr_header(cdr);
    VXR_CDR(cdr, uint32_t, 1 + (uint32_t)input.sensor_count);
    put_input(cdr, node, &input);
    for (size_t i = 0; i < (size_t)input.sensor_count; i++) {
        vxr_ros_sensor_stats sensor;
        VXR_TRY(VXR_READ_OPTIONS(&sensor, (const char *)sensors + i * sensors->struct_size));
        if (!sensor.topic || (unsigned)sensor.state > VXR_ROS_SENSOR_REPLACED)
            return vxr_fail(VXR_ERROR_ARGUMENT, "sensor %zu has not been measured", i);
        put_sensor(cdr, node, &sensor);
    }
    return VXR_OK;
}

vxr_status vxr_ros_diagnostics_encode(const char *node, double time,
                                      const vxr_ros_input_stats *input,
                                      const vxr_ros_sensor_stats *sensors, vxr_ros_packet *packet)
{
    VXR_REQUIRE(packet);
    vxr_cdr cdr = vxr_cdr_for(packet, time, "");
    return vxr_cdr_finish(&cdr, put_array(&cdr, node, input, sensors));
}
