/* What the host's processor is and can do. */
#ifndef VXR_BASE_PROCESSOR_H
#define VXR_BASE_PROCESSOR_H

#include <voxrig/device.h>

void vxr_processor_name(char *name, size_t size);
int vxr_processor_cores(void); /* that this process may use */
vxr_isa vxr_processor_isa(void);

#endif
