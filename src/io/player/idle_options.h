/* Options and keys that were given, and that can have no effect on this recording. */
#ifndef VXR_IO_PLAYER_IDLE_OPTIONS_H
#define VXR_IO_PLAYER_IDLE_OPTIONS_H

#include <voxrig/io/rig_player.h>

#include "recording.h"

typedef struct vxr_idle_rule {
    const char *field;
    bool is_idle;
    const char *since;
} vxr_idle_rule;

/* The list ends with a rule that has no field. */
void vxr_warn_by_idle_rules(vxr_listener listener, vxr_option_namer *namer,
                            const vxr_idle_rule *rules);

/* For a recording whose plan has had the options laid over it. A limit that is not reached, or a
 * request for what is so anyway, is not idle. */
vxr_status vxr_warn_of_idle_options(const vxr_recording *recording,
                                    const vxr_rig_player_options *options);

#endif
