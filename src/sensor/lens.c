/* Between rays and pixels, for every lens model.
 *
 * All but f-theta share one polynomial. Kannala-Brandt applies it to angles instead of tangents,
 * and OpenCV's tilted sensor follows it. A polynomial is fitted inside the image and often turns
 * back outside; only the part before that fold counts. */
#include <math.h>

#include "base/intrinsics.h"

typedef struct point {
    double x, y;
} point;

typedef struct polynomial {
    double above[4], below[3]; /* the radial factor is a ratio of two series in r squared */
    double p1, p2, prism[4];
    bool radial_first; /* the tangential terms see the point after the radial factor */
} polynomial;

typedef struct bent {
    point at;
    double xx, xy, yx, yy; /* the Jacobian, near enough for Newton's method */
} bent;

static polynomial polynomial_of(const vxr_intrinsics *intrinsics)
{
    const double *d = intrinsics->distortion;
    switch (intrinsics->lens) {
    case VXR_LENS_KANNALA_BRANDT:
        return (polynomial){.above = {d[0], d[1], d[2], d[3]}};
    case VXR_LENS_BROWN_CONRADY:
        return (polynomial){.above = {d[0], d[1], d[4]},
                            .below = {d[5], d[6], d[7]},
                            .p1 = d[2],
                            .p2 = d[3],
                            .prism = {d[8], d[9], d[10], d[11]}};
    default: /* librealsense gives its modified and inverse models the same formula */
        return (polynomial){
            .above = {d[0], d[1], d[4]}, .p1 = d[2], .p2 = d[3], .radial_first = true};
    }
}

static double square(point p)
{
    return p.x * p.x + p.y * p.y;
}

static double numerator(const polynomial *lens, double r2)
{
    const double *k = lens->above;
    return 1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[2] + r2 * k[3])));
}

static double denominator(const polynomial *lens, double r2)
{
    const double *k = lens->below;
    return 1 + r2 * (k[0] + r2 * (k[1] + r2 * k[2]));
}

static bent bend(const polynomial *lens, point p)
{
    const double *a = lens->above, *b = lens->below, *s = lens->prism;
    const double p1 = lens->p1, p2 = lens->p2, r2 = square(p);
    const double inverse = 1 / denominator(lens, r2), factor = numerator(lens, r2) * inverse;
    const double slope = (a[0] + r2 * (2 * a[1] + r2 * (3 * a[2] + r2 * 4 * a[3])) -
                          factor * (b[0] + r2 * (2 * b[1] + r2 * 3 * b[2]))) *
                         inverse;
    const point radial = {p.x * factor, p.y * factor}, t = lens->radial_first ? radial : p;
    const point outward = {2 * (p.x * slope + s[0] + 2 * s[1] * r2),
                           2 * (p.y * slope + s[2] + 2 * s[3] * r2)};
    const double cross = 2 * (p1 * t.x + p2 * t.y);
    return (bent){
        .at.x = radial.x + 2 * p1 * t.x * t.y + p2 * (r2 + 2 * t.x * t.x) + r2 * (s[0] + r2 * s[1]),
        .at.y = radial.y + 2 * p2 * t.x * t.y + p1 * (r2 + 2 * t.y * t.y) + r2 * (s[2] + r2 * s[3]),
        .xx = factor + outward.x * p.x + 2 * p1 * t.y + 6 * p2 * t.x,
        .xy = outward.x * p.y + cross,
        .yx = outward.y * p.x + cross,
        .yy = factor + outward.y * p.y + 2 * p2 * t.x + 6 * p1 * t.y,
    };
}

static double area(const bent *b)
{
    return b->xx * b->yy - b->xy * b->yx;
}

/* Whether the image's radius rises all the way out to `p`. Sampling steps over the narrow poles
 * that OpenCV's rational fits often have, which are no fold. */
static bool before_fold(const polynomial *lens, point p)
{
    const double r2 = square(p);
    double last = 0;
    for (int i = 1; i <= 8; i++) {
        const double part = r2 * (i * i) / 64;
        const double radius = i * numerator(lens, part) / denominator(lens, part);
        if (!(radius > last))
            return false;
        last = radius;
    }
    return true;
}

/* Newton's method from the centre. A step that gets no closer, or crosses a fold, is halved. */
static bool unbend(const polynomial *lens, point target, point *result)
{
    point here = {0, 0}, step = target;
    double error = square(target);
    for (int i = 0; i < 100 && error > 1e-24; i++) {
        const point trial = {here.x + step.x, here.y + step.y};
        const bent b = bend(lens, trial);
        const point miss = {target.x - b.at.x, target.y - b.at.y};
        const bool long_step = 64 * square(step) > square(trial);
        if (square(miss) < error && area(&b) > 0 && (!long_step || before_fold(lens, trial))) {
            const double inverse = 1 / area(&b);
            here = trial;
            error = square(miss);
            step = (point){(b.yy * miss.x - b.xy * miss.y) * inverse,
                           (b.xx * miss.y - b.yx * miss.x) * inverse};
        } else {
            step = (point){step.x / 2, step.y / 2};
        }
    }
    *result = here;
    return error <= 1e-20;
}

static bool is_tilted(const vxr_intrinsics *intrinsics)
{
    return intrinsics->lens == VXR_LENS_BROWN_CONRADY &&
           (intrinsics->distortion[12] != 0 || intrinsics->distortion[13] != 0);
}

/* The sensor is turned by tx about x and then by ty about y. */
static bool tilt(const vxr_intrinsics *intrinsics, bool undo, point *p)
{
    const double tx = intrinsics->distortion[12], ty = intrinsics->distortion[13];
    const double xx = cos(tx), yx = -sin(tx) * sin(ty), yy = cos(ty);
    const double wx = sin(ty), wy = -cos(ty) * sin(tx), w1 = cos(ty) * cos(tx);
    double w;
    if (undo) {
        const double x = p->x / xx, y = (p->y - yx * x) / yy;
        w = (1 - wx * x - wy * y) / w1;
        *p = (point){x / w, y / w};
    } else {
        w = wx * p->x + wy * p->y + w1;
        *p = (point){xx * p->x / w, (yx * p->x + yy * p->y) / w};
    }
    return w > 0;
}

static point with_radius(point p, double old, double radius)
{
    return old > 0 ? (point){p.x * (radius / old), p.y * (radius / old)} : p;
}

/* librealsense divides by this when it deprojects. Its own projection leaves out the arc tangent,
 * and so is not the inverse; depth images follow the deprojection. */
static double ftheta_divisor(double field)
{
    return atan(2 * tan(field / 2));
}

static bool distort(const vxr_intrinsics *intrinsics, point *p)
{
    const double radius = sqrt(square(*p));
    if (intrinsics->lens == VXR_LENS_FTHETA) {
        const double field = intrinsics->distortion[0];
        *p = with_radius(*p, radius, atan(radius * ftheta_divisor(field)) / field);
        return true;
    }
    if (intrinsics->lens == VXR_LENS_KANNALA_BRANDT)
        *p = with_radius(*p, radius, atan(radius));
    const polynomial lens = polynomial_of(intrinsics);
    const bent b = bend(&lens, *p);
    if (!(area(&b) > 0) || !before_fold(&lens, *p))
        return false;
    *p = b.at;
    return !is_tilted(intrinsics) || tilt(intrinsics, false, p);
}

static bool undistort(const vxr_intrinsics *intrinsics, point *p)
{
    if (intrinsics->lens == VXR_LENS_FTHETA) {
        const double field = intrinsics->distortion[0], radius = sqrt(square(*p));
        *p = with_radius(*p, radius, tan(field * radius) / ftheta_divisor(field));
        return field * radius < M_PI_2;
    }
    const polynomial lens = polynomial_of(intrinsics);
    if ((is_tilted(intrinsics) && !tilt(intrinsics, true, p)) || !unbend(&lens, *p, p))
        return false;
    if (intrinsics->lens != VXR_LENS_KANNALA_BRANDT)
        return true;
    const double angle = sqrt(square(*p));
    *p = with_radius(*p, angle, tan(angle));
    return angle < M_PI_2;
}

static bool store_finite(double x, double y, double out[2])
{
    if (!isfinite(x) || !isfinite(y))
        return false;
    out[0] = x;
    out[1] = y;
    return true;
}

bool vxr_intrinsics_project(const vxr_intrinsics *intrinsics, const double ray[2], double pixel[2])
{
    if (!intrinsics || !ray || !pixel)
        return false;
    point p = {ray[0], ray[1]};
    return (vxr_is_pinhole(intrinsics) || distort(intrinsics, &p)) &&
           store_finite(p.x * intrinsics->fx + intrinsics->cx,
                        p.y * intrinsics->fy + intrinsics->cy, pixel);
}

bool vxr_intrinsics_unproject(const vxr_intrinsics *intrinsics, const double pixel[2],
                              double ray[2])
{
    if (!intrinsics || !pixel || !ray)
        return false;
    point p = {(pixel[0] - intrinsics->cx) / intrinsics->fx,
               (pixel[1] - intrinsics->cy) / intrinsics->fy};
    return (vxr_is_pinhole(intrinsics) || undistort(intrinsics, &p)) && store_finite(p.x, p.y, ray);
}
