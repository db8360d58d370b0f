/* Names of files, topics and frames may hold any bytes, and messages repeat them. These make such a
 * string safe to pass on. Each writes at most `size` bytes with a final NUL, and cuts only between
 * characters; three times the string's length, plus one, is always enough. From any thread. */
#ifndef VOXRIG_IO_NAMES_H
#define VOXRIG_IO_NAMES_H

#include <voxrig/base.h>

VXR_BEGIN_API

/* Valid UTF-8, as JSON needs: bytes that form no character become U+FFFD. */
void vxr_name_to_utf8(char *out, size_t size, const char *name);

/* The same, and unable to steer a terminal or break a YAML string: control characters other than
 * newline and tab, and those that reorder a line or break it, become '?'. */
void vxr_name_to_printable(char *out, size_t size, const char *name);

VXR_END_API

#endif
