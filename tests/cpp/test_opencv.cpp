/* voxrig.hpp with OpenCV's own matrices. It comes first, as it must need nothing of OpenCV. */
#include <voxrig/voxrig.hpp>

#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>

#include "cpp/throws.hpp"

extern "C" {
#include "support/late.h"
}

namespace
{

static_assert(std::is_convertible_v<cv::Mat_<float>, vxr::pixels>);
static_assert(!std::is_convertible_v<cv::cuda::GpuMat, vxr::pixels>, "it is not the host's");
static_assert(!std::is_convertible_v<cv::UMat, vxr::pixels>);

cv::Mat noise(int rows, int columns, int type)
{
    cv::Mat matrix(rows, columns, type);
    cv::RNG(1).fill(matrix, cv::RNG::UNIFORM, 1, 250);
    return matrix;
}

void assert_same(const cv::Mat &actual, const cv::Mat &expected)
{
    assert_true(cv::norm(actual, expected, cv::NORM_INF) == 0);
}

cv::Mat fetch(vxr_stream *stream, const vxr::image &image, int type)
{
    cv::Mat matrix(image.describe().height, image.describe().width, type);
    image.download(stream, matrix);
    return matrix;
}

void every_type_has_its_format_or_is_refused(void **)
{
    const std::pair<int, const char *> depths[] = {
        {CV_8U, "u8"}, {CV_16U, "u16"}, {CV_16S, "s16"}, {CV_32S, "s32"}, {CV_32F, "f32"}};
    for (const auto &[depth, name] : depths) {
        for (int channels = 1; channels <= 4; channels++) {
            const cv::Mat matrix = noise(5, 7, CV_MAKETYPE(depth, channels));
            const vxr::image image(test_stream(), matrix);
            assert_string_equal(vxr_format_name(image.describe().format),
                                channels == 1 ? name : test_format("%sc%d", name, channels));
            assert_same(fetch(test_stream(), image, matrix.type()), matrix);
        }
    }
    const std::pair<int, const char *> refused[] = {{CV_8SC1, "CV_8SC1"},
                                                    {CV_64FC3, "CV_64FC3"},
                                                    {CV_16FC1, "CV_16FC1"},
                                                    {CV_8UC(5), "CV_8UC5"}};
    for (const auto &each : refused)
        assert_throws(vxr::pixels(cv::Mat(2, 2, each.first)), VXR_ERROR_ARGUMENT, each.second);
}

void a_matrix_of_another_shape_is_refused(void **)
{
    const vxr::image depth(test_device(), 7, 5, VXR_U16);
    assert_throws(depth.upload(test_stream(), noise(5, 7, CV_16S)), VXR_ERROR_BOUNDS, "s16", "u16");
    assert_throws(depth.upload(test_stream(), noise(7, 5, CV_16U)), VXR_ERROR_BOUNDS, "5x7", "7x5");
    assert_throws(depth.download(test_stream(), cv::Mat()), VXR_ERROR_ARGUMENT, "empty");
    assert_throws(vxr::view(test_device(), cv::Mat()), VXR_ERROR_ARGUMENT, "empty");
    assert_throws(vxr::pixels(cv::Mat(std::vector<int>{2, 3, 4}, CV_8U)), VXR_ERROR_ARGUMENT,
                  "3 dimensions");
}

void a_region_keeps_its_step(void **)
{
    const cv::Mat whole = noise(20, 30, CV_16UC3);
    const cv::Rect place(3, 2, 11, 9);
    assert_false(whole(place).isContinuous());
    const vxr::image image(test_stream(), whole(place));
    cv::Mat actual = cv::Mat::zeros(20, 30, CV_16UC3), expected = actual.clone();
    image.download(test_stream(), actual(place));
    whole(place).copyTo(expected(place));
    assert_same(actual, expected);

    const cv::Mat square = noise(9, 9, CV_32F);
    assert_same(fetch(test_stream(), {test_stream(), square.diag()}, CV_32F), square.diag());
}

void a_filter_reads_and_writes_views_of_regions(void **)
{
    const vxr::device cpu("cpu");
    const cv::Mat source = noise(20, 30, CV_8U);
    const cv::Rect column(5, 4, 1, 3), place(9, 9, 1, 3);
    cv::Mat target = cv::Mat::zeros(20, 30, CV_8U), sorted;
    vxr::check(vxr_median(cpu.stream(), vxr::view(cpu, source(column)),
                          vxr::view(cpu, target(place)), nullptr));
    cv::sort(source(column), sorted, cv::SORT_EVERY_COLUMN);
    assert_int_equal(target.at<uint8_t>(10, 9), sorted.at<uint8_t>(1));
    assert_int_equal(cv::countNonZero(target), 3);
}

void a_view_shares_the_pixels_until_its_last_region_goes(void **)
{
    const vxr::device cpu("cpu");
    const cv::Mat witness = noise(6, 8, CV_8U);
    cv::Mat matrix = witness;
    vxr::image view = vxr::view(cpu, matrix), region;
    vxr::check(vxr_image_region(region.out(), view, (vxr_rect{2, 1, 4, 3})));
    matrix.create(60, 80, CV_32F);
    view.reset();
    assert_int_equal(witness.u->refcount, 2);
    assert_same(fetch(cpu.stream(), region, CV_8U), witness(cv::Rect(2, 1, 4, 3)));
    region.reset();
    assert_int_equal(witness.u->refcount, 1);

    assert_throws(vxr::view(nullptr, witness), VXR_ERROR_HANDLE, "device is NULL");
    assert_int_equal(witness.u->refcount, 1);
    const vxr::pixels pixels = witness.row(2);
    assert_int_equal(witness.u->refcount, 2);
}

void borrowed_pixels_need_their_owner(void **)
{
    const vxr::device cpu("cpu");
    auto frame = std::make_shared<std::vector<uint16_t>>(12, 2020);
    const std::weak_ptr<void> watch = frame;
    const cv::Mat matrix(3, 4, CV_16U, frame->data());
    assert_throws(vxr::view(cpu, matrix), VXR_ERROR_HANDLE, "does not own", "dangle");

    vxr::image view = vxr::view(cpu, matrix, std::move(frame));
    assert_false(watch.expired());
    assert_same(fetch(cpu.stream(), view, CV_16U), cv::Mat(3, 4, CV_16U, 2020));
    view.reset();
    assert_true(watch.expired());
}

void the_cpu_refuses_a_gpu_mat(void **)
{
    const vxr::device cpu("cpu");
    uint8_t byte;
    assert_throws(vxr::view(cpu, cv::cuda::GpuMat(1, 1, CV_8U, &byte), nullptr),
                  VXR_ERROR_WRONG_DEVICE, "GpuMat");
}

/* An OpenCV without CUDA allocates no GpuMat, so this one lies on an image's memory. Without a GPU,
 * a late device stands in for one. */
void a_region_of_a_gpu_mat(void **)
{
    vxr::owner<vxr_device_destroy> late;
    if (!test_on_gpu()) {
        *late.out() = late_device(0, VXR_CHECK_OFF);
        const_cast<vxr_device_info *>(vxr_device_describe(late))->kind = VXR_DEVICE_CUDA;
    }
    vxr_device *device = test_on_gpu() ? test_device() : late;
    const vxr::stream stream(device);
    const cv::Mat host = noise(20, 30, CV_16U);
    vxr::image memory(stream, host);
    vxr_image_view raw;
    vxr::check(vxr_image_use(stream, memory, VXR_READ, &raw));
    stream.wait();

    const cv::Rect place(3, 2, 11, 9);
    cv::cuda::GpuMat matrix = cv::cuda::GpuMat(20, 30, CV_16U, raw.data, raw.pitch)(place);
    assert_throws(vxr::view(device, matrix), VXR_ERROR_HANDLE, "does not own");
    assert_same(fetch(stream, vxr::view(device, matrix, nullptr), CV_16U), host(place));

    int owners = 1;
    matrix.refcount = &owners;
    vxr::image shared = vxr::view(device, matrix);
    assert_int_equal(owners, 2);
    shared.reset();
    matrix.refcount = nullptr;
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_type_has_its_format_or_is_refused),
        cmocka_unit_test(a_matrix_of_another_shape_is_refused),
        cmocka_unit_test(a_region_keeps_its_step),
        cmocka_unit_test(a_filter_reads_and_writes_views_of_regions),
        cmocka_unit_test(a_view_shares_the_pixels_until_its_last_region_goes),
        cmocka_unit_test(borrowed_pixels_need_their_owner),
        cmocka_unit_test(the_cpu_refuses_a_gpu_mat),
        cmocka_unit_test(a_region_of_a_gpu_mat),
    };
    return test_main(tests);
}
