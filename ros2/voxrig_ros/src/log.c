#include "log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <rcl/logging.h>
#include <rcl/logging_rosout.h>
#include <rcutils/logging.h>
#include <voxrig/io/names.h>

enum {
    LONGEST = 4096
};

/* Until Jazzy, rcl started and ended a node's /rosout by itself. */
static const bool owns_rosout = RCL_MAJOR >= 7;

/* rcl's handlers are for one thread at a time, and may log in turn. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static char logger[256] = "voxrig";
static bool is_open, has_rosout;

static void hand_over(const rcutils_log_location_t *location, int severity, const char *name,
                      rcutils_time_point_value_t time, const char *format, va_list *arguments)
{
    pthread_mutex_lock(&lock);
    rcl_logging_multiple_output_handler(location, severity, name, time, format, arguments);
    pthread_mutex_unlock(&lock);
}

vxr_status log_open(const rcl_context_t *context)
{
    static rcl_allocator_t allocator;
    allocator = rcl_get_default_allocator();
    VXR_TRY(rcl_checked(rcl_logging_configure_with_output_handler(&context->global_arguments,
                                                                  &allocator, hand_over),
                        "start the log"));
    is_open = true;
    return VXR_OK;
}

vxr_status log_attach(rcl_node_t *node)
{
    snprintf(logger, sizeof logger, "%s", rcl_node_get_logger_name(node));
    if (!owns_rosout || !rcl_logging_rosout_enabled())
        return VXR_OK;
    VXR_TRY(rcl_checked(rcl_logging_rosout_init_publisher_for_node(node), "publish /rosout"));
    has_rosout = true;
    return VXR_OK;
}

void log_detach(rcl_node_t *node)
{
    if (has_rosout)
        rcl_cleaned(rcl_logging_rosout_fini_publisher_for_node(node));
}

void log_close(void)
{
    if (is_open)
        rcl_cleaned(rcl_logging_fini());
}

/* Names of topics and frames come from the network, and must not steer a terminal. */
static void say(int severity, const char *text)
{
    static const rcutils_log_location_t nowhere = {"", "", 0};
    char printable[LONGEST];
    vxr_name_to_printable(printable, sizeof printable, text);
    RCUTILS_LOGGING_AUTOINIT;
    rcutils_log(&nowhere, severity, logger, "%s", printable);
}

static void say_formatted(int severity, const char *format, va_list arguments)
{
    char text[LONGEST];
    vsnprintf(text, sizeof text, format, arguments);
    say(severity, text);
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(RCUTILS_LOG_SEVERITY_INFO, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(RCUTILS_LOG_SEVERITY_WARN, format, arguments);
    va_end(arguments);
}

vxr_status log_failure(vxr_status status)
{
    static _Thread_local char last[LONGEST];
    static _Thread_local double last_time;
    if (status == VXR_OK || (strcmp(last, vxr_message()) == 0 && steady_time() - last_time < 10))
        return status;
    snprintf(last, sizeof last, "%s", vxr_message());
    last_time = steady_time();
    say(RCUTILS_LOG_SEVERITY_ERROR, last);
    return status;
}

static void hear_warning(void *data, const char *text)
{
    (void)data;
    say(RCUTILS_LOG_SEVERITY_WARN, text);
}

static void hear_note(void *data, const char *text)
{
    (void)data;
    say(RCUTILS_LOG_SEVERITY_INFO, text);
}

const vxr_listener log_listener = {hear_warning}, log_notes = {hear_note};
