/* Messages often name the option that would mend a failure. The library knows options only as its
 * structs' fields; a program whose users know them as flags or keys supplies a namer. */
#ifndef VOXRIG_OPTION_NAMER_H
#define VOXRIG_OPTION_NAMER_H

#include <voxrig/base.h>

VXR_BEGIN_API

/* Writes into `text` how a user gives the option `field`, such as "depth_scale". `value` is NULL to
 * name the option alone, "true" for a switch, or else what to set it to: "0.001", "ros", "FILE".
 * It may be called from any thread. Without a namer, messages say "depth_scale = 0.001". */
typedef void vxr_option_namer(char *text, size_t size, const char *field, const char *value);

VXR_END_API

#endif
