#include "stray.h"

#include <stdlib.h>

#include "support/test.h"

static void write_and_free(void *data)
{
    stray_write(*(stray *)data);
    free(data);
}

void stray_launch(vxr_stream *stream, stray write)
{
    if (VXR_HAVE_CUDA && vxr_device_describe(vxr_stream_device(stream))->kind == VXR_DEVICE_CUDA) {
        stray_launch_cuda(stream, write);
        return;
    }
    stray *kept = malloc(sizeof *kept);
    if (!kept)
        abort();
    *kept = write;
    assert_ok(vxr_stream_call(stream, write_and_free, kept));
}
