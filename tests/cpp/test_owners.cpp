/* voxrig.hpp without OpenCV. test_main fails if an owner has leaked. */
#include <array>
#include <numeric>

#include "cpp/throws.hpp"

namespace
{

template <class... Owner>
constexpr bool only_move = ((std::is_nothrow_move_constructible_v<Owner> &&
                             std::is_nothrow_move_assignable_v<Owner> &&
                             !std::is_copy_constructible_v<Owner> &&
                             !std::is_copy_assignable_v<Owner>)&&...);
static_assert(only_move<vxr::device, vxr::stream, vxr::image, vxr::buffer<float>, vxr::camera,
                        vxr::map, vxr::rig, vxr::owner<vxr_mesh_destroy>>);

static_assert(std::is_convertible_v<vxr::map &, vxr_map *>);
static_assert(!std::is_convertible_v<vxr::map, vxr_map *>, "a temporary's pointer would dangle");
static_assert(!std::is_constructible_v<vxr::map, vxr::device>);
static_assert(std::is_convertible_v<vxr::image, vxr_image>);

const vxr_intrinsics lens = {64, 48, 52.5, 52.5, 31.5, 23.5};

std::string line(int number)
{
    return __FILE__ ":" + std::to_string(number);
}

void a_failure_is_an_exception_with_the_status_and_the_message(void **)
{
    try {
        const vxr::device device("abacus");
    } catch (const vxr::error &failure) {
        vxr_fail(VXR_ERROR_IO, "a later failure");
        assert_int_equal(failure.status(), VXR_ERROR_ARGUMENT);
        assert_contains(failure.what(), "\"abacus\" is no device");
        return;
    }
    fail();
}

void an_exception_becomes_a_status(void **)
{
    assert_ok(vxr::status_of([] {}));
    assert_throws(throw std::out_of_range("100% wrong"), VXR_ERROR_ARGUMENT, "100% wrong");
    assert_throws(throw std::bad_alloc(), VXR_ERROR_MEMORY, "memory");
    assert_throws(throw 7, VXR_ERROR_ARGUMENT, "unknown type");
}

void moving_hands_over_and_assigning_releases(void **)
{
    const int made = __LINE__ + 1;
    vxr::image first(test_device(), 4, 3, VXR_U8);
    vxr::image second(test_device(), 8, 6, VXR_U8);
    const vxr_image stale = first;
    first = std::move(second);
    assert_int_equal(first.describe().width, 8);
    /* NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move) */
    assert_throws(second.describe(), VXR_ERROR_HANDLE, "empty");
    assert_fails(vxr_image_fill(test_stream(), stale, 0), VXR_ERROR_HANDLE,
                 ("made at " + line(made)).c_str(),
                 ("released at the end of the owner from " + line(made)).c_str());

    vxr::image &same = first;
    first = std::move(same);
    assert_int_equal(first.describe().width, 8);
    assert_fails(vxr_image_create(first.out(), test_device(), 1, 1, VXR_U8, nullptr),
                 VXR_ERROR_LEAK, "still holds");
    vxr_image mine = first.release();
    first.reset();
    assert_ok(vxr_image_release(&mine));
}

void a_constructor_that_throws_leaks_nothing(void **)
{
    vxr::device device(test_device_name());
    assert_throws(vxr::image(device.stream(), {nullptr, 4, 3, VXR_U8}), VXR_ERROR_ARGUMENT, "NULL");
    device.reset();
}

void a_device_stays_until_its_objects_have_gone(void **)
{
    vxr::device device(test_device_name());
    const int made = __LINE__ + 1;
    vxr::stream stream(device);
    assert_throws(device.reset(), VXR_ERROR_LEAK, line(made).c_str());
    stream.wait();
    stream.reset();
    device.reset();
    assert_null(device.stream());
}

void checked_mode_names_the_owner_of_a_stale_pointer(void **)
{
    const vxr::device device(test_device_name(), {.check = VXR_CHECK_AFTER});
    vxr_map *stale;
    const int made = __LINE__ + 2;
    {
        const vxr::map map(device);
        stale = map;
    }
    vxr::voxels voxels;
    assert_fails(vxr_map_occupied(device.stream(), stale, voxels.out()), VXR_ERROR_HANDLE,
                 ("destroyed at the end of the owner from " + line(made)).c_str());
    vxr::map map(device);
    stale = map;
    map.reset();
    assert_throws(vxr::rig(device, stale), VXR_ERROR_HANDLE,
                  ("destroyed at " + line(__LINE__ - 2)).c_str());
}

void pixels_and_elements_come_back(void **)
{
    std::array<uint8_t, 15> padded, packed{};
    std::iota(padded.begin(), padded.end(), 1);
    const vxr::image image(test_stream(), {padded.data(), 2, 3, VXR_U8, 5});
    image.download(test_stream(), {packed.data(), 2, 3, VXR_U8});
    assert_true((packed == std::array<uint8_t, 15>{1, 2, 6, 7, 11, 12}));

    const std::vector<double> numbers = {1.5, -2, 1e300};
    const vxr::buffer<double> buffer(test_stream(), numbers);
    assert_true(buffer.download(test_stream()) == numbers);
    assert_throws(buffer.upload(test_stream(), {1, 2}), VXR_ERROR_BOUNDS, "vxr::buffer");
    assert_true(vxr::buffer<int>(test_device(), 0).download(test_stream()).empty());
}

void options_reach_the_library(void **)
{
    const vxr::map map(test_device(), {.voxel = 0.5});
    using point = std::array<float, 3>;
    map.add_points(test_stream(), vxr::buffer<point>(test_stream(), {{0.1f, 0.1f, 7.2f}}),
                   vxr_pose_identity(), {.max_range = 8});
    const vxr::voxels voxels = map.occupied(test_stream());
    assert_int_equal(voxels->count, 1);
    assert_int_equal(voxels->voxels[0].z, 14);
}

void a_rig_gives_the_map_that_add_depth_gives(void **)
{
    const std::vector<uint16_t> millimetres(64 * 48, 2020);
    const vxr::pixels wall(millimetres.data(), 64, 48, VXR_U16);
    const vxr::map direct(test_device()), fed(test_device());
    const vxr::camera camera(test_device(), lens);
    direct.add_depth(test_stream(), camera, vxr::image(test_stream(), wall), vxr_pose_identity());
    {
        const vxr::rig rig(test_device(), fed);
        vxr::check(
            vxr_rig_push(rig.join({.intrinsics = &lens, .is_static = true}), &wall, 0, nullptr));
    }
    assert_true(direct.occupied(test_stream())->count > 1000);
    assert_int_equal(fed.occupied(test_stream())->count, direct.occupied(test_stream())->count);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_is_an_exception_with_the_status_and_the_message),
        cmocka_unit_test(an_exception_becomes_a_status),
        cmocka_unit_test(moving_hands_over_and_assigning_releases),
        cmocka_unit_test(a_constructor_that_throws_leaks_nothing),
        cmocka_unit_test(a_device_stays_until_its_objects_have_gone),
        cmocka_unit_test(checked_mode_names_the_owner_of_a_stale_pointer),
        cmocka_unit_test(pixels_and_elements_come_back),
        cmocka_unit_test(options_reach_the_library),
        cmocka_unit_test(a_rig_gives_the_map_that_add_depth_gives),
    };
    return test_main(tests);
}
