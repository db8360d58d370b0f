#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

double oracle_get(const vxr_pixels *pixels, size_t i)
{
    switch (vxr_format_sample(pixels->format)) {
    case VXR_U8:
        return ((const uint8_t *)pixels->data)[i];
    case VXR_U16:
        return ((const uint16_t *)pixels->data)[i];
    default:
        return ((const float *)pixels->data)[i];
    }
}

void oracle_put(const vxr_pixels *pixels, size_t i, double value)
{
    const size_t size = vxr_format_size(vxr_format_sample(pixels->format));
    if (vxr_format_sample(pixels->format) == VXR_F32)
        ((float *)pixels->data)[i] = (float)value;
    else
        memcpy((char *)pixels->data + i * size, &(int64_t){(int64_t)value}, size);
}

size_t oracle_samples(const vxr_pixels *pixels)
{
    return (size_t)pixels->width * pixels->height * vxr_format_channels(pixels->format);
}

static bool is_float(const oracle *self)
{
    return vxr_format_sample(self->reference.format) == VXR_F32;
}

static bool no_reading(const oracle *self, double value)
{
    return self->options.depth && (!(value > 0) || (!is_float(self) && value == 65535));
}

void oracle_destroy(oracle *self)
{
    vxr_pixels_destroy(&self->reference);
    free(self->average);
}

void oracle_set_reference(oracle *self, const vxr_pixels *frame)
{
    oracle_destroy(self);
    assert_ok(vxr_pixels_create(&self->reference, frame->width, frame->height, frame->format));
    memcpy(self->reference.data, frame->data, frame->pitch * frame->height);
    self->average = calloc(oracle_samples(frame), sizeof *self->average);
    for (size_t i = 0; !is_float(self) && i < oracle_samples(frame); i++)
        self->average[i] = (int64_t)oracle_get(frame, i) * 65536;
}

void oracle_follow(oracle *self, const vxr_pixels *frame)
{
    const int64_t rate = llround(self->options.rate * 65536);
    for (size_t i = 0; self->options.follow && i < oracle_samples(frame); i++) {
        const double old = oracle_get(&self->reference, i);
        double next = oracle_get(frame, i);
        if (no_reading(self, next))
            continue;
        if (self->options.follow == VXR_FOLLOW_AVERAGE && is_float(self)) {
            const float blend = (float)old + (float)rate / 65536 * ((float)next - (float)old);
            if (isfinite(blend) && !no_reading(self, old))
                next = blend;
        } else if (self->options.follow == VXR_FOLLOW_AVERAGE) {
            int64_t *average = &self->average[i];
            if (no_reading(self, old))
                *average = (int64_t)next * 65536;
            else
                *average += (int64_t)next * rate - *average * rate / 65536;
            next = floor((double)*average / 65536 + 0.5);
        }
        oracle_put(&self->reference, i, next);
    }
}

/* frame - reference, or 0 where they cannot be compared. */
static double change(const oracle *self, const vxr_pixels *frame, size_t i)
{
    const double now = oracle_get(frame, i), before = oracle_get(&self->reference, i);
    const float difference = (float)now - (float)before;
    return no_reading(self, now) || no_reading(self, before) || isnan(difference) ? 0 : difference;
}

void oracle_subtract(const oracle *self, const vxr_pixels *frame, const vxr_pixels *target)
{
    for (size_t i = 0; i < oracle_samples(frame); i++)
        oracle_put(target, i, change(self, frame, i) > 0 ? change(self, frame, i) : 0);
}

void oracle_absolute(const oracle *self, const vxr_pixels *frame, const vxr_pixels *target)
{
    for (size_t i = 0; i < oracle_samples(frame); i++)
        oracle_put(target, i, fabs(change(self, frame, i)));
}

void oracle_residual(const oracle *self, const vxr_pixels *frame, const vxr_pixels *target)
{
    const double range = ldexp(1, self->options.bits);
    for (size_t i = 0; i < oracle_samples(frame); i++) {
        const double difference = oracle_get(frame, i) - oracle_get(&self->reference, i);
        const bool wraps = target->format == frame->format;
        oracle_put(target, i, wraps ? fmod(difference + 1.5 * range, range) : difference);
    }
}

uint64_t oracle_mask(const oracle *self, const vxr_pixels *frame, double threshold, int block,
                     const vxr_pixels *mask, const vxr_pixels *counts, const vxr_pixels *sums)
{
    const int channels = vxr_format_channels(frame->format);
    uint64_t count = 0;
    for (int y = 0; y < frame->height; y++) {
        for (int x = 0; x < frame->width; x++) {
            const size_t pixel = (size_t)y * frame->width + x;
            const int at = y / block * counts->width + x / block;
            bool changed = false;
            for (int c = 0; c < channels; c++) {
                const double distance = fabs(change(self, frame, pixel * channels + c));
                changed |= distance > threshold;
                ((uint32_t *)sums->data)[at] += is_float(self) ? 0 : (uint32_t)distance;
            }
            oracle_put(mask, pixel, changed ? 255 : 0);
            ((uint32_t *)counts->data)[at] += changed;
            count += changed;
        }
    }
    return count;
}
