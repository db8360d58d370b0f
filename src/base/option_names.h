/* Options in messages, as the caller's users know them. Each text lasts to the end of its
 * statement:
 *
 *     vxr_fail(VXR_ERROR_ARGUMENT, "give %s, or %s", VXR_OPTION_SET(namer, "poses", "FILE"),
 *              VXR_OPTION_SET(namer, "is_static", "true")); */
#ifndef VXR_BASE_OPTION_NAMES_H
#define VXR_BASE_OPTION_NAMES_H

#include <stdio.h>

#include <voxrig/option_namer.h>

typedef struct vxr_option_text {
    char text[320];
} vxr_option_text;

static inline vxr_option_text vxr_name_option(vxr_option_namer *namer, const char *field,
                                              const char *value)
{
    vxr_option_text name = {""};
    if (namer)
        namer(name.text, sizeof name.text, field, value);
    else
        snprintf(name.text, sizeof name.text, "%s%s%s", field, value ? " = " : "",
                 value ? value : "");
    return name;
}

#define VXR_OPTION(namer, field) (vxr_name_option(namer, field, NULL).text)
#define VXR_OPTION_SET(namer, field, value) (vxr_name_option(namer, field, value).text)

#endif
