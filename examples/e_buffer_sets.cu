/* E. A count that does not divide among the streams. A buffer set owns the streams and the tables,
 * sizes them by their type and drops no remainder; the generator owns its state. */
#include "example.h"

enum {
    COUNT = 100003,
    STREAMS = 4
};

VXR_INLINE void roll_dice(vxr_buffer_view words, int i)
{
    VXR_AT(uint32_t, words, i) = 1 + (uint32_t)((uint64_t)VXR_AT(uint32_t, words, i) * 6 >> 32);
}
KERNEL(roll_dice, vxr_buffer_view)

int main(void)
{
    vxr_device *device = open_device();
    vxr_random *random = NULL;
    vxr_buffer_set *on_device = NULL, *pinned = NULL;
    require(vxr_random_create(&random, device, 1234, NULL));
    require(vxr_buffer_set_create(&on_device, device, uint32_t, COUNT, STREAMS, NULL));
    require(
        vxr_buffer_set_create(&pinned, device, uint32_t, COUNT, STREAMS,
                              VXR_OPTIONS(vxr_buffer_set_options, .memory = VXR_MEMORY_PINNED)));

    require(vxr_random_fill_set(random, on_device, NULL));
    for (int i = 0; i < STREAMS; i++) {
        const vxr_buffer_part part = vxr_buffer_set_part(on_device, i);
        vxr_buffer_view words;
        require(vxr_buffer_use(part.stream, part.buffer, VXR_WRITE, &words));
        require(launch_roll_dice(part.stream, words, (int)part.count));
    }
    require(vxr_buffer_set_copy(on_device, pinned));

    size_t rolls = 0;
    for (int i = 0; i < STREAMS; i++) {
        const vxr_buffer_part part = vxr_buffer_set_part(pinned, i);
        void *dice;
        require(vxr_buffer_host(part.buffer, VXR_READ, &dice)); /* waits for this part alone */
        for (size_t n = 0; n < part.count; n++)
            rolls += ((const uint32_t *)dice)[n] - 1 < 6;
    }
    vxr_buffer_set_destroy(&pinned);
    vxr_buffer_set_destroy(&on_device);
    vxr_random_destroy(&random);
    return finish(device, rolls == COUNT);
}
