/* Buffers, images and arrays in your own kernels, on either device.
 *
 *     vxr_image_view view;
 *     VXR_TRY(vxr_image_use(stream, image, VXR_WRITE, &view));
 *     brighten<<<grid, block, 0, vxr_stream_native(stream)>>>(view);
 *     VXR_TRY(vxr_stream_launched(stream, "brighten"));
 *
 * Take the views for each launch: that is what orders it after other streams' work, and keeps the
 * memory from reuse until it ends. Built with -DVXR_CHECKED, the accessors test every index and
 * element size; a bad access touches nothing, and is the error of the next wait or download. */
#ifndef VOXRIG_KERNEL_H
#define VOXRIG_KERNEL_H

#include <voxrig/buffer.h>
#include <voxrig/image_array.h>

VXR_BEGIN_API

/* Where checked accessors leave the first bad access. Private to them and the library. */
typedef struct vxr_trap {
    unsigned char sink[256] __attribute__((aligned(16))); /* what a bad access touches instead */
    uint64_t id;
    int64_t x, y;
    uint32_t element_size, line;
    uint32_t taken, ready;
} vxr_trap;

typedef struct vxr_buffer_view {
    void *data;
    size_t count, element_size;
    vxr_trap *trap;
    uint64_t id;
} vxr_buffer_view;

typedef struct vxr_image_view {
    void *data;
    size_t pitch;
    int width, height;
    vxr_format format;
    vxr_trap *trap;
    uint64_t id;
} vxr_image_view;

typedef struct vxr_array_view {
    const vxr_image_view *members; /* in device memory */
    int count;
    vxr_trap *trap;
    uint64_t id;
} vxr_array_view;

/* A view is for work that you queue on `stream`, until you call vxr_stream_launched or release the
 * memory. */
vxr_status vxr_buffer_use(vxr_stream *stream, vxr_buffer buffer, vxr_access access,
                          vxr_buffer_view *view);
vxr_status vxr_image_use(vxr_stream *stream, vxr_image image, vxr_access access,
                         vxr_image_view *view);
vxr_status vxr_image_array_use(vxr_stream *stream, const vxr_image_array *array, vxr_access access,
                               vxr_array_view *view);

/* Names the work that this thread has just queued, and ends its views on `stream`. Without this
 * call ordering still holds, but other streams wait for all of this one's work. In checked mode it
 * blocks, and blames the work for any fault or stray write. */
#define vxr_stream_launched(stream, name) vxr_stream_launched_at(VXR_HERE, stream, name)
vxr_status vxr_stream_launched_at(const char *site, vxr_stream *stream, const char *name);

/* Lvalues: VXR_AT(float, view, i) = 0. `type` is a whole element or a whole pixel. */
#define VXR_AT(type, view, index)                                                                  \
    (*(type *)vxr_buffer_address(view, (int64_t)(index), sizeof(type), __LINE__))
#define VXR_PIXEL(type, view, x, y) (*(type *)vxr_image_address(view, x, y, sizeof(type), __LINE__))

/* The vxr_image_view of an array's member. */
#define VXR_MEMBER(view, index) vxr_array_member(view, index, __LINE__)

#ifdef VXR_CHECKED
#define VXR_ACCESS_IS_BAD(condition) (condition)
#else
#define VXR_ACCESS_IS_BAD(condition) (0 && (condition))
#endif

VXR_INLINE void *vxr_trap_spring(vxr_trap *trap, uint64_t id, int64_t x, int64_t y, size_t size,
                                 unsigned line)
{
#ifdef __CUDA_ARCH__
    const bool first = !*(volatile uint32_t *)&trap->taken && !atomicExch(&trap->taken, 1);
#else
    const bool first = !__atomic_exchange_n(&trap->taken, 1, __ATOMIC_ACQUIRE);
#endif
    if (first) {
        trap->id = id;
        trap->x = x;
        trap->y = y;
        trap->element_size = (uint32_t)size;
        trap->line = line;
#ifdef __CUDA_ARCH__
        __threadfence_system();
        *(volatile uint32_t *)&trap->ready = 1;
#else
        __atomic_store_n(&trap->ready, 1, __ATOMIC_RELEASE);
#endif
    }
    return trap->sink;
}

VXR_INLINE void *vxr_buffer_address(vxr_buffer_view view, int64_t index, size_t size, unsigned line)
{
    if (VXR_ACCESS_IS_BAD((uint64_t)index >= view.count || size != view.element_size))
        return vxr_trap_spring(view.trap, view.id, index, 0, size, line);
    return (char *)view.data + index * (int64_t)size;
}

VXR_INLINE void *vxr_image_address(vxr_image_view view, int x, int y, size_t size, unsigned line)
{
    if (VXR_ACCESS_IS_BAD(x < 0 || x >= view.width || y < 0 || y >= view.height ||
                          size != vxr_format_size(view.format)))
        return vxr_trap_spring(view.trap, view.id, x, y, size, line);
    return (char *)view.data + y * (int64_t)view.pitch + x * (int64_t)size;
}

VXR_INLINE vxr_image_view vxr_array_member(vxr_array_view view, int index, unsigned line)
{
    if (VXR_ACCESS_IS_BAD(index < 0 || index >= view.count)) {
        void *sink = vxr_trap_spring(view.trap, view.id, index, 0, sizeof(vxr_image_view), line);
        const vxr_image_view nothing = {sink, 0, 0, 0, VXR_U8, view.trap, view.id};
        return nothing;
    }
    vxr_image_view member = view.members[index];
    member.trap = view.trap;
    return member;
}

VXR_END_API

#endif
