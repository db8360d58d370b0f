/* How sharing goes, for the log and for /diagnostics. For one thread. */
#ifndef VOXRIG_ROS_SHARE_STATUS_H
#define VOXRIG_ROS_SHARE_STATUS_H

#include <voxrig/io/map_share.h>

#include "node.h"

typedef struct share_status share_status;

/* For a part's start. It lasts as long as the node. */
vxr_status share_status_create(share_status **status, node *node);

/* Takes the result of receiving a packet. Refusals may come by the thousand, and in turns. */
void share_status_note(share_status *status, vxr_status result);

/* Either may be NULL. */
vxr_status share_status_tell(share_status *status, const vxr_map_sender *sender,
                             const vxr_map_merger *merger);

#endif
