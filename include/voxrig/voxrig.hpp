/* voxrig in C++17: owners that move and never copy, errors as exceptions, and OpenCV's matrices.
 * Each owner converts to its C handle, so every C function takes it; see docs/cpp.md.
 *
 *     vxr::check(vxr_median(stream, source, target, nullptr));
 *
 * Options need no struct_size here. Nothing of OpenCV is included or linked. */
#ifndef VOXRIG_VOXRIG_HPP
#define VOXRIG_VOXRIG_HPP

#if __cplusplus < 201703L
#error "voxrig.hpp needs -std=c++17 or later"
#endif

#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <voxrig/voxrig.h>

namespace cv
{
class Mat;
namespace cuda
{
class GpuMat;
}
} // namespace cv

namespace vxr
{

/* Errors */

class error : public std::runtime_error
{
  public:
    error(vxr_status status, const std::string &message) : runtime_error(message), status_(status)
    {
    }

    vxr_status status() const noexcept
    {
        return status_;
    }

  private:
    vxr_status status_;
};

/* Throws a failure, with its message. */
inline void check(vxr_status status)
{
    if (status != VXR_OK)
        throw error(status, vxr_message());
}

/* The way back, for taps and stages: no exception may pass through the library. */
template <class Work>
vxr_status status_of(Work &&work) noexcept
{
    static_assert(std::is_void_v<std::invoke_result_t<Work>>, "pass a status to vxr::check");
    try {
        std::forward<Work>(work)();
        return VXR_OK;
    } catch (const error &failure) {
        return vxr_fail(failure.status(), "%s", failure.what());
    } catch (const std::bad_alloc &) {
        return vxr_fail(VXR_ERROR_MEMORY, "out of host memory");
    } catch (const std::exception &failure) {
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s", failure.what());
    } catch (...) {
        return vxr_fail(VXR_ERROR_ARGUMENT, "an exception of an unknown type was thrown");
    }
}

namespace detail
{

/* The caller's line, as a default argument. The library keeps these texts, so they last. */
struct site {
    const char *line;         /* "app.cpp:12" */
    const char *end_of_owner; /* for a destructor, which has no line of its own */

    static site here(const char *file = __builtin_FILE(), int number = __builtin_LINE())
    {
        static constexpr std::string_view prefix = "the end of the owner from ";
        static std::mutex lock;
        static auto &texts = *new std::map<std::pair<const char *, int>, std::string>;
        const std::lock_guard<std::mutex> held(lock);
        std::string &text = texts[{file, number}];
        if (text.empty())
            text = std::string(prefix) + file + ':' + std::to_string(number);
        return {text.c_str() + prefix.size(), text.c_str()};
    }
};

template <class Result, class Handle>
Handle handle_of(Result (*destroy)(Handle *));
template <class Result, class Handle>
Handle handle_of(Result (*destroy)(const char *site, Handle *));

/* The result lasts to the end of the caller's statement. */
template <class Options>
const Options *sized(const Options &options, Options &&copy = {})
{
    copy = options;
    copy.struct_size = sizeof copy;
    return &copy;
}

template <class Matrix>
constexpr bool is_mat = std::is_base_of_v<cv::Mat, Matrix>;
template <class Matrix>
constexpr bool is_gpu_mat = std::is_base_of_v<cv::cuda::GpuMat, Matrix>;

/* The depths' numbers are the same in OpenCV 4 and 5, as the types' numbers are not. */
inline vxr_format format_of(int depth, int channels)
{
    static constexpr struct {
        const char *name;
        vxr_format format;
    } depths[] = {{"8U", VXR_U8},   {"8S", {}},       {"16U", VXR_U16}, {"16S", VXR_S16},
                  {"32S", VXR_S32}, {"32F", VXR_F32}, {"64F", {}},      {"16F", {}},
                  {"16BF", {}},     {"Bool", {}},     {"64U", {}},      {"64S", {}},
                  {"32U", VXR_U32}};
    const bool is_known = static_cast<size_t>(depth) < std::size(depths);
    if (!is_known || !depths[depth].format || channels > 4)
        check(vxr_fail(VXR_ERROR_ARGUMENT,
                       "the matrix is CV_%sC%d; convert it to 8U, 16U, 16S, 32S or 32F, with at "
                       "most 4 channels",
                       is_known ? depths[depth].name : "?", channels));
    return vxr_format_with_channels(depths[depth].format, channels);
}

template <class Matrix>
vxr_pixels describe(const Matrix &matrix)
{
    static_assert(is_mat<Matrix> || is_gpu_mat<Matrix>, "give a cv::Mat or a cv::cuda::GpuMat");
    if (matrix.empty())
        throw error(VXR_ERROR_ARGUMENT, "the matrix is empty; give it its size and type first");
    if constexpr (is_mat<Matrix>) {
        if (matrix.dims != 2)
            check(vxr_fail(VXR_ERROR_ARGUMENT, "the matrix has %d dimensions; reshape it to 2",
                           matrix.dims));
    }
    return {matrix.data, static_cast<size_t>(matrix.step), matrix.cols, matrix.rows,
            format_of(matrix.depth(), matrix.channels())};
}

} // namespace detail

/* Owners */

/* Any object of either library, by the function that destroys it:
 *
 *     vxr::owner<vxr_mesh_destroy> mesh;
 *     vxr::check(vxr_map_mesh(stream, map, mesh.out(), nullptr)); */
template <auto Destroy>
class owner
{
  public:
    using handle = decltype(detail::handle_of(Destroy));

    owner() noexcept = default;

    owner(owner &&other) noexcept : handle_(other.release()), end_(other.end_)
    {
    }

    owner &operator=(owner &&other) noexcept
    {
        owner taken(std::move(other));
        std::swap(handle_, taken.handle_);
        std::swap(end_, taken.end_);
        return *this;
    }

    /* It cannot throw, so it prints a failure: a device that has objects yet, or a stray write. */
    ~owner()
    {
        if (destroy(end_) != VXR_OK)
            std::fprintf(stderr, "voxrig: %s\n", vxr_message());
    }

    /* Destroys the object now, and throws a failure. */
    void reset(detail::site site = detail::site::here())
    {
        check(destroy(site.line));
    }

    /* For the C function that makes the object, which refuses to overwrite a live one. */
    handle *out(detail::site site = detail::site::here()) &noexcept
    {
        end_ = site.end_of_owner;
        return &handle_;
    }

    /* Hands the object over to the caller. */
    [[nodiscard]] handle release() noexcept
    {
        return std::exchange(handle_, handle{});
    }

    operator handle() const &noexcept
    {
        return handle_;
    }

    operator handle() const && = delete; /* a temporary's pointer would dangle */

    handle operator->() const noexcept
    {
        return handle_;
    }

  private:
    vxr_status destroy([[maybe_unused]] const char *site) noexcept
    {
        const auto call = [&] {
            if constexpr (std::is_invocable_v<decltype(Destroy), handle *>)
                return Destroy(&handle_);
            else
                return Destroy(site, &handle_);
        };
        if constexpr (std::is_void_v<decltype(call())>)
            return call(), VXR_OK;
        else
            return call();
    }

    handle handle_{};
    const char *end_ = nullptr;
};

/* Declare it before its objects. Unlike the other owners, it is not empty by default. */
class device : public owner<vxr_device_destroy>
{
  public:
    explicit device(const char *which = "auto", const vxr_device_options &options = {})
    {
        check(vxr_device_create(out(), which, detail::sized(options)));
    }

    vxr_stream *stream() const &noexcept
    {
        return vxr_device_stream(*this);
    }

    vxr_stream *stream() const && = delete;
};

class stream : public owner<vxr_stream_destroy_at>
{
  public:
    stream() = default;

    explicit stream(vxr_device *on, detail::site site = detail::site::here())
    {
        check(vxr_stream_create_at(site.line, out(site), on));
    }

    /* As vxr_stream_wrap. */
    stream(vxr_device *on, CUstream_st *native, detail::site site = detail::site::here())
    {
        check(vxr_stream_wrap_at(site.line, out(site), on, native));
    }

    void wait() const
    {
        check(vxr_stream_wait(*this));
    }
};

/* Pixels in host memory. Those of a cv::Mat stay alive as long as a copy of the matrix would keep
 * them, and a region keeps its step. */
class pixels : public vxr_pixels
{
  public:
    pixels(const vxr_pixels &described) : vxr_pixels(described)
    {
    }

    pixels(const void *first, int columns, int rows, vxr_format type, size_t step = 0)
        : pixels(vxr_pixels{const_cast<void *>(first), step, columns, rows, type})
    {
    }

    template <class Matrix, std::enable_if_t<detail::is_mat<Matrix>, int> = 0>
    pixels(const Matrix &matrix)
        : vxr_pixels(detail::describe(matrix)), matrix_(std::make_shared<Matrix>(matrix))
    {
    }

  private:
    std::shared_ptr<const void> matrix_;
};

class image : public owner<vxr_image_release_at>
{
  public:
    image() = default;

    image(vxr_device *on, int width, int height, vxr_format format,
          const vxr_memory_options &options = {}, detail::site site = detail::site::here())
    {
        check(vxr_image_create_at(site.line, "vxr::image", out(site), on, width, height, format,
                                  detail::sized(options)));
    }

    /* A copy of host pixels. */
    image(vxr_stream *on, const pixels &source, const vxr_memory_options &options = {},
          detail::site site = detail::site::here())
        : image(vxr_stream_device(on), source.width, source.height, source.format, options, site)
    {
        upload(on, source);
    }

    /* A temporary will do: released memory waits for its work, and a stale handle is refused. */
    operator vxr_image() const noexcept
    {
        return owner::operator vxr_image();
    }

    vxr_image_info describe() const
    {
        vxr_image_info info = VXR_SIZED(vxr_image_info);
        check(vxr_image_describe(*this, &info));
        return info;
    }

    /* Both sides must have the same size and format. These two block. */
    void upload(vxr_stream *on, const pixels &source) const
    {
        check(vxr_image_upload(on, &source, *this));
    }

    void download(vxr_stream *on, const pixels &target) const
    {
        check(vxr_image_download(on, *this, &target));
    }
};

/* An image on the pixels of a cv::cuda::GpuMat, or on the CPU device of a cv::Mat, with no copy.
 * `keeper` is whatever keeps them alive. It goes when the image, its regions and their work are
 * done. nullptr leaves that to the caller. */
template <class Matrix, class Keeper>
image view(vxr_device *on, const Matrix &matrix, Keeper keeper,
           detail::site site = detail::site::here())
{
    const vxr_pixels described = detail::describe(matrix);
    const vxr_device_info *info = vxr_device_describe(on);
    if (detail::is_gpu_mat<Matrix> && info && info->kind == VXR_DEVICE_CPU)
        throw error(VXR_ERROR_WRONG_DEVICE, "the CPU device cannot reach a cv::cuda::GpuMat; "
                                            "download it, or make the device with \"cuda\"");
    using kept = std::pair<Matrix, Keeper>;
    auto both = std::make_unique<kept>(matrix, std::move(keeper));
    const vxr_wrap_options options = {
        sizeof options, nullptr, [](void *data) { delete static_cast<kept *>(data); }, both.get()};
    image result;
    check(vxr_image_wrap_at(site.line, detail::is_mat<Matrix> ? "cv::Mat" : "cv::cuda::GpuMat",
                            result.out(site), on, &described, &options));
    static_cast<void>(both.release()); /* NOLINT(bugprone-unused-return-value): the image has it */
    return result;
}

/* The same for a matrix that owns its pixels, which the image then shares. */
template <class Matrix>
image view(vxr_device *on, const Matrix &matrix, detail::site site = detail::site::here())
{
    bool owns = false;
    if constexpr (detail::is_mat<Matrix>)
        owns = matrix.u != nullptr;
    else if constexpr (detail::is_gpu_mat<Matrix>)
        owns = matrix.refcount != nullptr;
    if (!owns && !matrix.empty())
        throw error(VXR_ERROR_HANDLE,
                    "the matrix does not own its pixels, so a view of it could dangle; give "
                    "vxr::view their owner too, or clone or upload the matrix");
    return view(on, matrix, nullptr, site);
}

template <class Element>
class buffer : public owner<vxr_buffer_release_at>
{
    static_assert(std::is_standard_layout_v<Element> && std::is_trivially_destructible_v<Element>,
                  "elements are copied as bytes");

  public:
    buffer() = default;

    buffer(vxr_device *on, size_t count, const vxr_memory_options &options = {},
           detail::site site = detail::site::here())
    {
        check(vxr_buffer_create_at(site.line, "vxr::buffer", out(site), on, sizeof(Element), count,
                                   detail::sized(options)));
    }

    /* A copy of host elements. */
    buffer(vxr_stream *on, const std::vector<Element> &source,
           const vxr_memory_options &options = {}, detail::site site = detail::site::here())
        : buffer(vxr_stream_device(on), source.size(), options, site)
    {
        upload(on, source);
    }

    /* A temporary will do, as for an image. */
    operator vxr_buffer() const noexcept
    {
        return owner::operator vxr_buffer();
    }

    size_t size() const
    {
        vxr_buffer_info info = VXR_SIZED(vxr_buffer_info);
        check(vxr_buffer_describe(*this, &info));
        return info.count;
    }

    /* The sizes must be the same. These two block. */
    void upload(vxr_stream *on, const std::vector<Element> &source) const
    {
        check(vxr_buffer_upload(on, source.data(), source.size() * sizeof(Element), *this));
    }

    std::vector<Element> download(vxr_stream *on) const
    {
        std::vector<Element> target(size());
        check(vxr_buffer_download(on, *this, target.data(), target.size() * sizeof(Element)));
        return target;
    }
};

class camera : public owner<vxr_camera_destroy_at>
{
  public:
    camera() = default;

    camera(vxr_device *on, const vxr_intrinsics &lens, const vxr_camera_options &options = {},
           detail::site site = detail::site::here())
    {
        check(vxr_camera_create(out(site), on, &lens, detail::sized(options)));
    }
};

using voxels = owner<vxr_voxels_destroy>;

class map : public owner<vxr_map_destroy_at>
{
  public:
    map() = default;

    explicit map(vxr_device *on, const vxr_map_options &options = {},
                 detail::site site = detail::site::here())
    {
        check(vxr_map_create(out(site), on, detail::sized(options)));
    }

    void add_depth(vxr_stream *on, const vxr_camera *seen_by, vxr_image depth, const vxr_pose &pose,
                   const vxr_ray_options &options = {}) const
    {
        check(vxr_map_add_depth(on, *this, seen_by, depth, &pose, detail::sized(options)));
    }

    void add_points(vxr_stream *on, vxr_buffer points, const vxr_pose &pose,
                    const vxr_ray_options &options = {}) const
    {
        check(vxr_map_add_points(on, *this, points, &pose, detail::sized(options)));
    }

    voxels occupied(vxr_stream *on) const
    {
        voxels result;
        check(vxr_map_occupied(on, *this, result.out()));
        return result;
    }
};

/* Declare it after its map. */
class rig : public owner<vxr_rig_destroy_at>
{
  public:
    rig() = default;

    rig(vxr_device *on, vxr_map *fed, const vxr_rig_options &options = {},
        detail::site site = detail::site::here())
    {
        check(vxr_rig_create(out(site), on, fed, detail::sized(options)));
    }

    /* The camera belongs to the rig, and goes with it. */
    vxr_rig_camera *join(const vxr_rig_camera_options &options) const
    {
        vxr_rig_camera *joined = nullptr;
        check(vxr_rig_join(&joined, *this, detail::sized(options)));
        return joined;
    }
};

} // namespace vxr

#endif
