/* Calibration files in every format, and so the YAML reader too. A form feed parts two files. */
#include <string.h>

#include <voxrig/io/calibration.h>

#include "fuzz/fuzz.h"
#include "samples.h"

/* What a reader accepts must be usable. */
static void use(vxr_calibration *read)
{
    vxr_intrinsics *lens = &read->intrinsics;
    const int width = lens->width ? lens->width : 640, height = lens->height ? lens->height : 480;
    fuzz_require(read->format && read->depth_scale >= 0 && read->disparities >= 0);
    fuzz_require(vxr_intrinsics_fit(lens, width, height, (vxr_listener){0}) == VXR_OK);
    if (read->is_stereo)
        vxr_stereo_calibration_fit(&read->stereo, width, height, (vxr_listener){0});
}

void fuzz_input(const uint8_t *data, size_t size)
{
    vxr_calibration read = VXR_SIZED(vxr_calibration);
    const uint8_t *cut = size ? memchr(data, '\f', size) : NULL;
    vxr_status status;
    if (cut) {
        const size_t first = (size_t)(cut - data);
        const char *paths[] = {fuzz_file("left", data, first),
                               fuzz_file("right", cut + 1, size - first - 1)};
        status = vxr_calibration_read_stereo(paths, 2, &read, NULL);
    } else {
        status = vxr_calibration_decode("input", size ? data : (const void *)"", size, &read, NULL);
    }
    if (status == VXR_OK)
        use(&read);
}

void fuzz_make_seeds(void)
{
    for (size_t i = 0; i < VXR_COUNT_OF(cameras); i++)
        fuzz_seed_text(cameras[i].content);
    for (size_t i = 0; i < VXR_COUNT_OF(pairs); i++) {
        char both[2000] = "";
        vxr_append(both, sizeof both, pairs[i][1] ? "%s\f%s" : "%s", pairs[i][0], pairs[i][1]);
        fuzz_seed_text(both);
    }
    fuzz_seed_text(ZED_FILE);
    fuzz_seed_text(AZURE_FILE);
    fuzz_seed_text("a: &m " MATRIX "\nb: &n {data: *m}\nK: *n\ndepth_scale: 1000\n");
}
