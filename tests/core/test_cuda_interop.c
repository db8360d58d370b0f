/* Living with the caller's own CUDA: contexts, streams, memory and NPP. Needs a GPU. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cuda.h>
#include <cuda_runtime_api.h>
#ifdef HAVE_NPP
#include <nppi.h>
#endif

#include <voxrig/median.h>

#include "support/test.h"

#define assert_cuda(call) assert_int_equal(call, 0)

static void the_callers_context_stays_current(void **unused)
{
    (void)unused;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    assert_non_null(library);
    CUresult (*create)(CUcontext *, unsigned, CUdevice), (*current)(CUcontext *),
        (*destroy)(CUcontext);
    *(void **)&create = dlsym(library, "cuCtxCreate_v2");
    *(void **)&current = dlsym(library, "cuCtxGetCurrent");
    *(void **)&destroy = dlsym(library, "cuCtxDestroy_v2");
    CUcontext mine, now;
    (void)test_device();
    assert_cuda(create(&mine, 0, 0));

    vxr_device *device = NULL;
    assert_ok(vxr_device_create(&device, "cuda:0", NULL));
    vxr_stream *stream = vxr_device_stream(device);
    vxr_image image = {0};
    assert_ok(vxr_image_create(&image, device, 40, 30, VXR_U8, NULL));
    assert_ok(vxr_image_fill(stream, image, 9));
    assert_ok(vxr_median(stream, image, image, NULL));
    vxr_pixels pixels = test_download(stream, image);
    assert_int_equal(((uint8_t *)pixels.data)[40 * 30 - 1], 9);

    cudaStream_t native;
    vxr_stream *wrapper = NULL;
    assert_cuda(cudaStreamCreate(&native));
    assert_fails(vxr_stream_wrap(&wrapper, device, native), VXR_ERROR_WRONG_DEVICE, "context");
    assert_cuda(cudaStreamDestroy(native));
    vxr_pixels_destroy(&pixels);
    assert_ok(vxr_image_release(&image));
    assert_ok(vxr_device_destroy(&device));
    assert_cuda(current(&now));
    assert_ptr_equal(now, mine);
    assert_cuda(destroy(mine));
}

static void foreign_memory_and_streams_are_wrapped(void **unused)
{
    (void)unused;
    vxr_pixels mat = {.width = 100, .height = 50, .format = VXR_U16};
    assert_cuda(cudaMallocPitch(&mat.data, &mat.pitch, 200, 50));
    for (int legacy = 0; legacy < 2; legacy++) {
        cudaStream_t native = NULL;
        if (!legacy)
            assert_cuda(cudaStreamCreate(&native));
        vxr_stream *stream = NULL;
        vxr_image image = {0};
        assert_ok(vxr_stream_wrap(&stream, test_device(), native));
        assert_ok(vxr_image_wrap(&image, test_device(), &mat, NULL));
        assert_cuda(cudaMemset2DAsync(mat.data, mat.pitch, 3 + legacy, 200, 50, native));
        assert_ok(vxr_median(stream, image, image, NULL));
        vxr_pixels pixels = test_download(test_stream(), image);
        assert_int_equal(((uint16_t *)pixels.data)[4999], 0x0101 * (3 + legacy));
        assert_fails(vxr_image_upload(stream, &mat, image), VXR_ERROR_WRONG_DEVICE,
                     "device memory");
        vxr_pixels_destroy(&pixels);
        assert_ok(vxr_image_release(&image));
        vxr_stream_destroy(&stream);
        assert_cuda(native ? cudaStreamDestroy(native) : 0);
    }

    vxr_pointer_info info = VXR_SIZED(vxr_pointer_info);
    assert_ok(vxr_pointer_describe(test_device(), mat.data, &info));
    assert_true(info.kind == VXR_POINTER_FOREIGN && info.memory == VXR_MEMORY_DEVICE);
    vxr_image image = {0};
    mat.height = 51;
    assert_fails(vxr_image_wrap(&image, test_device(), &mat, NULL), VXR_ERROR_BOUNDS,
                 "allocation ends");
    assert_cuda(cudaFree(mat.data));

    uint16_t on_the_stack[4] = {0};
    assert_ok(
        vxr_image_wrap(&image, test_device(), &(vxr_pixels){on_the_stack, 0, 2, 2, VXR_U16}, NULL));
    assert_fails(vxr_median(test_stream(), image, image, NULL), VXR_ERROR_WRONG_DEVICE,
                 "host memory");
    assert_ok(vxr_image_release(&image));
}

static void the_callers_cuda_error_is_left_to_the_caller(void **unused)
{
    (void)unused;
    vxr_buffer buffer = {0};
    assert_ok(vxr_buffer_create(&buffer, test_device(), char, 8, NULL));
    assert_int_equal(cudaSetDevice(999), cudaErrorInvalidDevice);
    assert_ok(vxr_buffer_fill(test_stream(), buffer, 0));
    assert_int_equal(cudaGetLastError(), cudaErrorInvalidDevice);
    assert_ok(vxr_buffer_release(&buffer));
}

#ifdef HAVE_NPP
/* NPP's filter reads half a window beyond the region that it is given. */
static int filter_one_frame_with_npp(void)
{
    vxr_stream *stream = test_stream();
    vxr_image depth = {0}, filtered = {0};
    vxr_buffer scratch = {0};
    assert_ok(vxr_image_create(&depth, test_device(), 848, 480, VXR_U16, NULL));
    assert_ok(vxr_image_create(&filtered, test_device(), 848, 480, VXR_U16, NULL));
    assert_ok(vxr_image_fill(stream, depth, 1));

    const vxr_device_info *gpu = vxr_device_describe(test_device());
    const NppStreamContext context = {
        .hStream = vxr_stream_native(stream),
        .nMultiProcessorCount = gpu->multiprocessors,
        .nMaxThreadsPerMultiProcessor = 1024,
        .nMaxThreadsPerBlock = 1024,
        .nSharedMemPerBlock = 48 << 10,
        .nCudaDevAttrComputeCapabilityMajor = gpu->compute_capability / 10,
        .nCudaDevAttrComputeCapabilityMinor = gpu->compute_capability % 10,
        .nStreamFlags = cudaStreamNonBlocking};
    const NppiSize size = {848, 480}, window = {5, 5};
    Npp32u bytes = 0;
    assert_cuda(nppiFilterMedianGetBufferSize_16u_C1R_Ctx(size, window, &bytes, context));
    assert_ok(vxr_buffer_create(&scratch, test_device(), char, bytes, NULL));

    vxr_image_view in, out;
    vxr_buffer_view work;
    assert_ok(vxr_image_use(stream, depth, VXR_READ, &in));
    assert_ok(vxr_image_use(stream, filtered, VXR_WRITE, &out));
    assert_ok(vxr_buffer_use(stream, scratch, VXR_WRITE, &work));
    nppiFilterMedian_16u_C1R_Ctx(in.data, (int)in.pitch, out.data, (int)out.pitch, size, window,
                                 (NppiPoint){2, 2}, work.data, context);
    const vxr_status status = vxr_stream_launched(stream, "nppiFilterMedian_16u_C1R");
    printf("%s: %s\n", vxr_status_name(status), vxr_message());
    return EXIT_SUCCESS;
}
#endif

static void case_a_npp_reading_outside_is_caught_on_the_first_frame(void **unused)
{
    (void)unused;
#ifndef HAVE_NPP
    skip();
#endif
    char *self = realpath("/proc/self/exe", NULL);
    for (int before = 0; before < 2; before++) {
        const char *said =
            test_shell("VOXRIG_CHECK=%s '%s' npp", before ? "before" : "1", self).out;
        print_message("%s", said);
        assert_contains(said, "VXR_ERROR_FAULT");
        assert_contains(said, "first failing operation is \"nppiFilterMedian_16u_C1R\"");
        assert_contains(said, "image \"depth\" (made at " __FILE__);
        assert_contains(said, "must restart");
    }
    free(self);
}

int main(int argc, char **argv)
{
    (void)argc, (void)argv;
#ifdef HAVE_NPP
    if (argc > 1)
        return filter_one_frame_with_npp();
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_context_stays_current),
        cmocka_unit_test(foreign_memory_and_streams_are_wrapped),
        cmocka_unit_test(the_callers_cuda_error_is_left_to_the_caller),
        cmocka_unit_test(case_a_npp_reading_outside_is_caught_on_the_first_frame),
    };
    return test_on_gpu() ? test_main(tests) : TEST_SKIPPED;
}
