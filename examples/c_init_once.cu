/* C. Memory that is made once and used for every frame, from any function and thread. Handles are
 * plain values, and vxr_image_ensure makes a second init harmless and a larger frame fit. */
#include <pthread.h>
#include <string.h>

#include "example.h"

typedef struct frame_pair {
    vxr_image_view frame, reference;
} frame_pair;

VXR_INLINE void subtract(frame_pair work, int i)
{
    const int x = i % work.frame.width, y = i / work.frame.width;
    const int difference =
        VXR_PIXEL(uint8_t, work.frame, x, y) - VXR_PIXEL(const uint8_t, work.reference, x, y);
    VXR_PIXEL(uint8_t, work.frame, x, y) = (uint8_t)(difference > 0 ? difference : 0);
}
KERNEL(subtract, frame_pair)

static struct {
    vxr_device *device;
    vxr_image frame, reference;
    bool right;
} encoder;

static void init(int width, int height)
{
    require(vxr_image_ensure(&encoder.frame, encoder.device, width, height, VXR_U8, NULL));
    require(vxr_image_ensure(&encoder.reference, encoder.device, width, height, VXR_U8, NULL));
    require(vxr_image_fill(vxr_device_stream(encoder.device), encoder.reference, 30));
}

static void encode(vxr_stream *stream, const vxr_pixels *pixels)
{
    frame_pair work;
    require(vxr_image_upload(stream, pixels, encoder.frame));
    require(vxr_image_use(stream, encoder.frame, VXR_WRITE, &work.frame));
    require(vxr_image_use(stream, encoder.reference, VXR_READ, &work.reference));
    require(launch_subtract(stream, work, pixels->width * pixels->height));
    require(vxr_image_download(stream, encoder.frame, pixels));
}

static void *encode_clip(void *unused)
{
    vxr_stream *stream = NULL;
    require(vxr_stream_create(&stream, encoder.device));
    encoder.right = true;
    for (int n = 0; n < 6; n++) {
        static uint8_t frame[640 * 480];
        const vxr_pixels pixels = {frame, 0, n < 3 ? 320 : 640, n < 3 ? 240 : 480, VXR_U8};
        if (n == 3)
            init(pixels.width, pixels.height);
        memset(frame, 100 + n, sizeof frame);
        encode(stream, &pixels);
        encoder.right &= frame[0] == 70 + n && frame[pixels.width * pixels.height - 1] == 70 + n;
    }
    vxr_stream_destroy(&stream);
    return unused;
}

int main(void)
{
    encoder.device = open_device();
    init(320, 240);
    init(320, 240);
    pthread_t thread;
    if (pthread_create(&thread, NULL, encode_clip, NULL) || pthread_join(thread, NULL))
        return EXIT_FAILURE;
    require(vxr_image_release(&encoder.frame));
    require(vxr_image_release(&encoder.reference));
    return finish(encoder.device, encoder.right);
}
