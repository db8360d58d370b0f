#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <voxrig/status.h>

enum {
    MESSAGE_SIZE = 4096
};

static _Thread_local char message[MESSAGE_SIZE];

const char *vxr_message(void)
{
    return message;
}

vxr_status vxr_fail(vxr_status status, const char *format, ...)
{
    char text[MESSAGE_SIZE]; /* the old message may be an argument */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    return status;
}

void vxr_warn(vxr_listener listener, const char *format, ...)
{
    if (!listener.hear)
        return;
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    listener.hear(listener.data, text);
}

const char *vxr_status_name(vxr_status status)
{
#define NAME(value)                                                                                \
    case value:                                                                                    \
        return #value
    switch (status) {
        NAME(VXR_OK);
        NAME(VXR_ERROR_ARGUMENT);
        NAME(VXR_ERROR_HANDLE);
        NAME(VXR_ERROR_WRONG_DEVICE);
        NAME(VXR_ERROR_BOUNDS);
        NAME(VXR_ERROR_LEAK);
        NAME(VXR_ERROR_MEMORY);
        NAME(VXR_ERROR_LIMIT);
        NAME(VXR_ERROR_NO_DEVICE);
        NAME(VXR_ERROR_DRIVER);
        NAME(VXR_ERROR_FAULT);
        NAME(VXR_ERROR_FORKED);
        NAME(VXR_ERROR_IO);
        NAME(VXR_ERROR_FORMAT);
    }
#undef NAME
    return "not a vxr_status";
}

const char *vxr_version(void)
{
    return VXR_VERSION;
}
