/* A. One thread a camera, each with a median filter. Cameras stop when they like: the filter never
 * reads outside its image, and released memory is not reused before its work is done. */
#include <pthread.h>

#include "example.h"

enum {
    CAMERAS = 4,
    WIDTH = 160,
    HEIGHT = 120
};

typedef struct camera {
    vxr_device *device;
    int frames;
    bool right;
    uint16_t pixels[HEIGHT][WIDTH];
} camera;

static void *film(void *data)
{
    camera *self = data;
    const vxr_pixels frame = {self->pixels, 0, WIDTH, HEIGHT, VXR_U16};
    vxr_stream *stream = NULL;
    vxr_image depth = {0};
    require(vxr_stream_create(&stream, self->device));
    require(vxr_image_create(&depth, self->device, WIDTH, HEIGHT, VXR_U16, NULL));

    self->right = true;
    for (int n = 0; n < self->frames; n++) {
        for (int i = 0; i < WIDTH * HEIGHT; i++) /* a wall with specks on it */
            self->pixels[i / WIDTH][i % WIDTH] = (uint16_t)(i % 47 == 20 ? 9999 : 1000 + n);
        require(vxr_image_upload(stream, &frame, depth));
        require(vxr_median(stream, depth, depth, VXR_OPTIONS(vxr_median_options, .width = 5)));
        require(vxr_image_download(stream, depth, &frame));
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            self->right &= self->pixels[i / WIDTH][i % WIDTH] == 1000 + n;
    }
    require(vxr_image_release(&depth));
    vxr_stream_destroy(&stream);
    return NULL;
}

int main(void)
{
    static camera cameras[CAMERAS];
    pthread_t threads[CAMERAS];
    vxr_device *device = open_device();
    for (int i = 0; i < CAMERAS; i++) {
        cameras[i].device = device;
        cameras[i].frames = 1 + 10 * i;
        if (pthread_create(&threads[i], NULL, film, &cameras[i]))
            return EXIT_FAILURE;
    }
    bool right = true;
    for (int i = 0; i < CAMERAS; i++) {
        pthread_join(threads[i], NULL);
        right &= cameras[i].right;
    }
    return finish(device, right);
}
