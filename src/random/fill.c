/* Filling buffers, images and sets. */
#include <float.h>
#include <math.h>

#include "random/generator.h"

static vxr_status read_options(const vxr_draw_options *options, vxr_distribution usual,
                               vxr_values *values)
{
    vxr_draw_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    if ((unsigned)chosen.distribution > VXR_DISTRIBUTION_NORMAL)
        return vxr_fail(VXR_ERROR_ARGUMENT, "distribution is %d, which is no vxr_distribution",
                        (int)chosen.distribution);
    if (chosen.distribution != VXR_DISTRIBUTION_NORMAL && (chosen.mean || chosen.deviation))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "a mean and a deviation are for VXR_DISTRIBUTION_NORMAL alone");
    if (!(chosen.deviation >= 0 && fabs(chosen.mean) + 7 * chosen.deviation <= FLT_MAX))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the mean is %g and the deviation %g; the deviation must be above 0, and "
                        "the values must fit a float",
                        chosen.mean, chosen.deviation);
    values->distribution = chosen.distribution ? chosen.distribution : usual;
    values->mean = (float)chosen.mean;
    values->deviation = chosen.deviation ? (float)chosen.deviation : 1;
    return VXR_OK;
}

static vxr_status check_element(size_t size)
{
    if (size % sizeof(uint32_t))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "target has elements of %zu bytes, but values are 32 bits: make it of "
                        "uint32_t or float",
                        size);
    return VXR_OK;
}

static vxr_status claim_buffer(vxr_job *job, vxr_buffer target, const vxr_draw_options *options,
                               vxr_values *values)
{
    const vxr_span span = vxr_job_buffer(job, "target", target, VXR_WRITE);
    VXR_TRY(job->status);
    VXR_TRY(check_element(span.element_size));
    if ((uintptr_t)span.data % sizeof(uint32_t))
        return vxr_fail(VXR_ERROR_ARGUMENT, "target starts at %p, which is not a multiple of 4",
                        span.data);
    const size_t count = span.count * (span.element_size / sizeof(uint32_t));
    *values = (vxr_values){span.data, count, count, count};
    return read_options(options, VXR_DISTRIBUTION_BITS, values);
}

static vxr_status claim_image(vxr_job *job, vxr_image target, const vxr_draw_options *options,
                              vxr_values *values)
{
    const vxr_pixels pixels = vxr_job_image(job, "target", target, VXR_WRITE);
    VXR_TRY(job->status);
    const vxr_format sample = vxr_format_sample(pixels.format);
    const size_t width = (size_t)pixels.width * (size_t)vxr_format_channels(pixels.format);
    const size_t count = width * (size_t)pixels.height, pitch = pixels.pitch / sizeof(uint32_t);
    *values = (vxr_values){pixels.data, count, pitch == width ? count : width, pitch};
    VXR_TRY(read_options(
        options, sample == VXR_F32 ? VXR_DISTRIBUTION_UNIFORM : VXR_DISTRIBUTION_BITS, values));
    const bool bits = values->distribution == VXR_DISTRIBUTION_BITS;
    if (bits ? sample != VXR_U32 && sample != VXR_S32 : sample != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "target is %s, but %s", vxr_format_name(pixels.format),
                        bits ? "random bits need u32 or s32 samples" : "floats need f32 samples");
    return VXR_OK;
}

/* Fills the image, or the buffer if `image` is NULL. */
static vxr_status fill_one(const char *operation, vxr_stream *stream, vxr_random *random,
                           vxr_buffer buffer, const vxr_image *image,
                           const vxr_draw_options *options)
{
    vxr_job job;
    vxr_values values = {0};
    pthread_mutex_lock(&random->lock);
    vxr_job_begin(&job, operation, stream);
    vxr_status status = image ? claim_image(&job, *image, options, &values)
                              : claim_buffer(&job, buffer, options, &values);
    if (status == VXR_OK)
        status = vxr_place_check_room(random->place, values.count);
    if (status == VXR_OK && values.count)
        status = vxr_engine_draw(&job, &random->engine, random->place, &values, 1);
    status = vxr_job_end(&job, status);
    if (status == VXR_OK)
        random->place.position += values.count;
    else
        random->engine.seeded = false; /* it may have moved */
    pthread_mutex_unlock(&random->lock);
    return status;
}

vxr_status vxr_random_fill(vxr_stream *stream, vxr_random *random, vxr_buffer target,
                           const vxr_draw_options *options)
{
    VXR_REQUIRE(random);
    return fill_one(__func__, stream, random, target, NULL, options);
}

vxr_status vxr_random_fill_image(vxr_stream *stream, vxr_random *random, vxr_image target,
                                 const vxr_draw_options *options)
{
    VXR_REQUIRE(random);
    return fill_one(__func__, stream, random, (vxr_buffer){0}, &target, options);
}

typedef struct set_fill {
    const char *operation;
    vxr_random *random;
    const vxr_buffer_set *set;
    const vxr_draw_options *options;
    size_t element_values;
    int parts;          /* that are not empty */
    vxr_engine *copies; /* on a GPU, one for each part */
} set_fill;

static vxr_place place_of_part(const set_fill *fill, vxr_buffer_part part)
{
    vxr_place place = fill->random->place;
    place.position += part.first * fill->element_values;
    return place;
}

static vxr_status hand_over_part(const set_fill *fill, int index)
{
    const vxr_buffer_part part = vxr_buffer_set_part(fill->set, index);
    vxr_engine *copy = &fill->copies[index];
    VXR_TRY(vxr_engine_create(copy, vxr_stream_device(part.stream)));
    vxr_job job;
    vxr_job_begin(&job, fill->operation, part.stream);
    return vxr_job_end(
        &job, vxr_engine_hand_over(&job, &fill->random->engine, place_of_part(fill, part), copy));
}

static vxr_status draw_part(const set_fill *fill, int index)
{
    const vxr_buffer_part part = vxr_buffer_set_part(fill->set, index);
    vxr_engine *engine = fill->copies ? &fill->copies[index] : &fill->random->engine;
    vxr_job job;
    vxr_values values = {0};
    vxr_job_begin(&job, fill->operation, part.stream);
    vxr_status status = claim_buffer(&job, part.buffer, fill->options, &values);
    if (status == VXR_OK)
        status = vxr_engine_draw(&job, engine, place_of_part(fill, part), &values, fill->parts);
    return vxr_job_end(&job, status);
}

/* The generator's twisters leap from part to part and leave a copy at each. All of that is queued
 * before any draw, so that no stream waits for another's draw. */
static vxr_status fill_side_by_side(set_fill *fill)
{
    fill->copies = vxr_alloc((size_t)fill->parts, sizeof *fill->copies, "a set's generators");
    if (!fill->copies)
        return VXR_ERROR_MEMORY;
    vxr_status status = VXR_OK;
    for (int i = 0; i < fill->parts && status == VXR_OK; i++)
        status = hand_over_part(fill, i);
    for (int i = 0; i < fill->parts && status == VXR_OK; i++)
        status = draw_part(fill, i);

    /* The last copy is where the next draw starts. */
    vxr_engine *own = &fill->random->engine, *last = &fill->copies[fill->parts - 1];
    if (status == VXR_OK) {
        const vxr_buffer spare = own->twisters;
        own->twisters = last->twisters;
        own->place = last->place;
        last->twisters = spare;
    }
    for (int i = 0; i < fill->parts; i++)
        vxr_engine_destroy(&fill->copies[i]);
    vxr_free(fill->copies);
    return status;
}

static vxr_status fill_set(set_fill *fill)
{
    vxr_buffer_info info = VXR_SIZED(vxr_buffer_info);
    vxr_values checked;
    VXR_TRY(vxr_buffer_describe(vxr_buffer_set_part(fill->set, 0).buffer, &info));
    VXR_TRY(check_element(info.element_size));
    VXR_TRY(read_options(fill->options, VXR_DISTRIBUTION_BITS, &checked));
    fill->element_values = info.element_size / sizeof(uint32_t);
    const size_t count = vxr_buffer_set_count(fill->set) * fill->element_values;
    VXR_TRY(vxr_place_check_room(fill->random->place, count));
    while (vxr_buffer_set_part(fill->set, fill->parts).count)
        fill->parts++;

    if (fill->parts > 1 && vxr_device_describe(info.device)->kind == VXR_DEVICE_CUDA)
        VXR_TRY(fill_side_by_side(fill));
    else
        for (int i = 0; i < fill->parts; i++)
            VXR_TRY(draw_part(fill, i));
    fill->random->place.position += count;
    return VXR_OK;
}

vxr_status vxr_random_fill_set(vxr_random *random, const vxr_buffer_set *target,
                               const vxr_draw_options *options)
{
    VXR_REQUIRE(random);
    VXR_REQUIRE(target);
    set_fill fill = {__func__, random, target, options};
    pthread_mutex_lock(&random->lock);
    const vxr_status status = fill_set(&fill);
    if (status != VXR_OK)
        random->engine.seeded = false;
    pthread_mutex_unlock(&random->lock);
    return status;
}
