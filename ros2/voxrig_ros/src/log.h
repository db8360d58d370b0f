/* Messages for the console, the log file and /rosout, from any thread. */
#ifndef VOXRIG_ROS_LOG_H
#define VOXRIG_ROS_LOG_H

#include "node.h"

vxr_status log_open(const rcl_context_t *context);
vxr_status log_attach(rcl_node_t *node); /* takes the node's name, and starts /rosout */
void log_detach(rcl_node_t *node);
void log_close(void);

void log_info(const char *format, ...) VXR_PRINTF(1);
void log_warning(const char *format, ...) VXR_PRINTF(1);

/* Unless `status` is VXR_OK, logs vxr_message() as an error. A thread that fails in the same way
 * again and again says so every ten seconds. Returns `status`. */
vxr_status log_failure(vxr_status status);

/* These pass on the library's warnings and notes. */
extern const vxr_listener log_listener, log_notes;

#endif
