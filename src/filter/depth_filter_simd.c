/* Each stage is a loop over a row that the compiler vectorises. It works on a copy of the settings,
 * which its stores cannot change. */
#include "filter/depth_stages.h"

#define SPECIALISED static inline __attribute__((always_inline, flatten))

static inline vxr_depth_work at_row(const void *data, int y)
{
    vxr_depth_work work = *(const vxr_depth_work *)data;
    work.in += y * work.pitch;
    work.out += y * work.pitch;
    return work;
}

SPECIALISED void load_blocks(const vxr_depth_work *work, int side, int y, float *restrict out)
{
    if (work->source.format == VXR_U16)
        for (int x = 0; x < work->target.width; x++)
            out[x] = vxr_load_depth(work, VXR_U16, side, x, y);
    else
        for (int x = 0; x < work->target.width; x++)
            out[x] = vxr_load_depth(work, VXR_F32, side, x, y);
}

static void load_row(const void *data, int y)
{
    const vxr_depth_work work = at_row(data, y);
    switch (work.decimation) {
    case 1:
        load_blocks(&work, 1, y, work.out);
        break;
    case 2:
        load_blocks(&work, 2, y, work.out);
        break;
    case 3:
        load_blocks(&work, 3, y, work.out);
        break;
    case 4:
        load_blocks(&work, 4, y, work.out);
        break;
    default:
        load_blocks(&work, work.decimation, y, work.out);
    }
}

SPECIALISED void drop_flying(const vxr_depth_work *work, float *restrict out)
{
    for (int x = 0; x < work->target.width; x++)
        out[x] = vxr_drop_flying(work, work->in + x);
}

static void flying_row(const void *data, int y)
{
    const vxr_depth_work work = at_row(data, y);
    drop_flying(&work, work.out);
}

SPECIALISED void smooth(const vxr_depth_work *work, ptrdiff_t stride, float *restrict out)
{
    for (int x = 0; x < work->target.width; x++)
        out[x] = vxr_smooth(work, work->in + x, stride);
}

static void smooth_along_row(const void *data, int y)
{
    const vxr_depth_work work = at_row(data, y);
    smooth(&work, 1, work.out);
}

static void smooth_across_row(const void *data, int y)
{
    const vxr_depth_work work = at_row(data, y);
    smooth(&work, work.pitch, work.out);
}

SPECIALISED void blend(const vxr_depth_work *work, float *restrict last, uint8_t *restrict history,
                       float *restrict out)
{
    for (int x = 0; x < work->target.width; x++)
        out[x] = vxr_blend(work, work->in[x], last + x, history + x);
}

static void temporal_row(const void *data, int y)
{
    const vxr_depth_work work = at_row(data, y);
    const ptrdiff_t start = (ptrdiff_t)y * work.target.width;
    blend(&work, work.last + start, work.history + start, work.out);
}

static void survey_band(void *data, int band, int worker)
{
    (void)worker;
    const vxr_depth_work work = *(const vxr_depth_work *)data;
    const int width = work.target.width, height = work.target.height;
    uint32_t *restrict columns = work.column_bits + (ptrdiff_t)band * width;
    memset(columns, 0, (size_t)width * sizeof *columns);
    for (int y = band * 32; y < VXR_MIN(band * 32 + 32, height); y++) {
        const float *in = work.in + y * work.pitch;
        for (int x = 0; x < width; x++)
            columns[x] |= (uint32_t)(in[x] != 0) << y % 32;
        for (int x = 0; x < width; x += 32) {
            uint32_t bits = 0;
            for (int i = 0; i < 32; i++)
                bits |= (uint32_t)(in[x + i] != 0) << i;
            work.row_bits[(ptrdiff_t)(x / 32) * height + y] = bits;
        }
    }
}

static void fill_row(const void *data, int y)
{
    const vxr_depth_work *work = data;
    const int width = work->target.width;
    float *out = work->out + y * work->pitch;
    memcpy(out, work->in + y * work->pitch, (size_t)width * sizeof *out);
    for (int start = 0; start < width; start += 32) {
        uint32_t holes = ~work->row_bits[(ptrdiff_t)(start / 32) * work->target.height + y];
        for (; holes && start + __builtin_ctz(holes) < width; holes &= holes - 1)
            out[start + __builtin_ctz(holes)] =
                vxr_fill_hole(work, start + __builtin_ctz(holes), y);
    }
}

static void store_row(const void *data, int y)
{
    const vxr_depth_work work = at_row(data, y);
    void *restrict row = vxr_pixels_row(&work.target, y);
    if (work.target.format == VXR_U16)
        for (int x = 0; x < work.target.width; x++)
            vxr_store_depth(VXR_U16, work.in[x], row, x);
    else
        for (int x = 0; x < work.target.width; x++)
            vxr_store_depth(VXR_F32, work.in[x], row, x);
}

void VXR_SIMD(vxr_depth_stage_cpu)(const vxr_job *job, const vxr_depth_work *work,
                                   vxr_depth_stage stage)
{
    static vxr_row_fn *const rows[] = {
        [VXR_STAGE_LOAD] = load_row,
        [VXR_STAGE_FLYING] = flying_row,
        [VXR_STAGE_SMOOTH_ROWS] = smooth_along_row,
        [VXR_STAGE_SMOOTH_COLUMNS] = smooth_across_row,
        [VXR_STAGE_TEMPORAL] = temporal_row,
        [VXR_STAGE_FILL] = fill_row,
        [VXR_STAGE_STORE] = store_row,
    };
    if (stage == VXR_STAGE_SURVEY)
        vxr_job_parallel(job, VXR_DIVIDE_UP(work->target.height, 32), survey_band, (void *)work);
    else
        vxr_each_row(job, &work->target, rows[stage], work);
}
