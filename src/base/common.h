/* Small things that all of the library's host code uses. */
#ifndef VXR_BASE_COMMON_H
#define VXR_BASE_COMMON_H

#include <voxrig/pixels.h>

VXR_BEGIN_C

#define VXR_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define VXR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VXR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define VXR_CLAMP(value, low, high) VXR_MIN(VXR_MAX(value, low), high)
#define VXR_DIVIDE_UP(value, step) (((value) + (step)-1) / (step))
#define VXR_ROUND_UP(value, step) (VXR_DIVIDE_UP(value, step) * (step))

/* Shows the compiler and the analyser that a failure is never VXR_OK. */
static inline vxr_status vxr_never_ok(vxr_status status)
{
    if (status == VXR_OK)
        __builtin_unreachable();
    return status;
}
#define vxr_fail(...) vxr_never_ok(vxr_fail(__VA_ARGS__))

/* Host memory. Everything goes through these, so that tests can fail each allocation and count
 * leaks. On failure they set the message, naming `what`; return VXR_ERROR_MEMORY then. */
void *vxr_alloc(size_t count, size_t size, const char *what); /* zeroed */
void *vxr_realloc(void *old, size_t count, size_t size, const char *what);
char *vxr_strdup(const char *text);
void vxr_free(void *pointer);

/* Makes room for `count` items in a growing array; `items` is the address of its pointer. */
vxr_status vxr_reserve(void *items, size_t *capacity, size_t count, size_t size, const char *what);

/* For tests: the allocation (host or pool) after `successes` more fails; -1 cancels. */
void vxr_allocation_fail_after(long successes);
bool vxr_allocation_failure_pending(void);
long vxr_live_host_allocations(void);
void vxr_allocation_kept_for_good(void); /* one will never be freed, and is no leak */
bool vxr_allocation_must_fail(void);

/* Copies the caller's options, which may be NULL, older or newer, into a struct of today's size. */
#define VXR_READ_OPTIONS(local, given) vxr_read_options(local, sizeof *(local), given)
vxr_status vxr_read_options(void *local, size_t size, const void *given);

/* Fills as much of the caller's sized struct as it has. */
#define VXR_WRITE_RESULT(given, local) vxr_write_result(given, local, sizeof *(local))
vxr_status vxr_write_result(void *given, const void *local, size_t size);

/* Refuses a NULL pointer by its name. */
#define VXR_REQUIRE(pointer)                                                                       \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return vxr_fail(VXR_ERROR_ARGUMENT, "%s: %s is NULL", __func__, #pointer);             \
    } while (0)

/* Refuses to make an object into a variable that already holds one. */
#define VXR_REQUIRE_EMPTY(out)                                                                     \
    do {                                                                                           \
        VXR_REQUIRE(out);                                                                          \
        if (*(out))                                                                                \
            return vxr_fail(VXR_ERROR_LEAK,                                                        \
                            "%s: *%s is not NULL, and what it holds would be lost; destroy that "  \
                            "first, or initialise the variable to NULL",                           \
                            __func__, #out);                                                       \
    } while (0)

/* Refuses a size or format that no image can have. */
vxr_status vxr_check_shape(int width, int height, vxr_format format);

/* Checks pixels that a caller described, and gives them a real pitch. */
vxr_status vxr_read_pixels(vxr_pixels *local, const vxr_pixels *given);

VXR_INLINE size_t vxr_row_bytes(const vxr_pixels *pixels)
{
    return (size_t)pixels->width * vxr_format_size(pixels->format);
}

/* Bytes from the first pixel to just after the last. */
size_t vxr_pixels_extent(const vxr_pixels *pixels);

/* Refuses, by their roles, images that differ in width or height. */
vxr_status vxr_require_same_size(const char *role, const vxr_pixels *pixels, const char *other_role,
                                 const vxr_pixels *other);

/* Whether any byte belongs to a pixel of both. */
bool vxr_pixels_overlap(const vxr_pixels *a, const vxr_pixels *b);

static inline const char *vxr_site_or_unknown(const char *site)
{
    return site ? site : "an unknown place";
}

/* Puts the operation's name in front of a failure's message. */
void vxr_message_prefix(const char *operation);

static inline vxr_status vxr_blame(const char *operation, vxr_status status)
{
    if (status)
        vxr_message_prefix(operation);
    return status;
}

/* printf onto the end of a string, cut to its buffer. */
void vxr_append(char *text, size_t size, const char *format, ...) VXR_PRINTF(3);

/* "1.5 MiB", for messages: vxr_bytes_text(n).text lasts to the end of the statement. */
typedef struct vxr_short_text {
    char text[24];
} vxr_short_text;

vxr_short_text vxr_bytes_text(size_t bytes);

/* Monotonic seconds. */
double vxr_now(void);

VXR_END_C

#endif
