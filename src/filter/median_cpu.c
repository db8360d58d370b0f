/* Picks the CPU's method, cuts the images into tiles and shares them among the threads. */
#include "filter/median_cpu.h"

enum {
    CACHE_LINE = 64
};

typedef struct tiling {
    const vxr_median_work *work;
    vxr_median_method method;
    vxr_median_plan staging; /* the plan, with the keys that the method wants */
    vxr_median_convert *read_keys, *write_keys;
    bool direct; /* an image's own memory can serve as keys */
    size_t pitch, keys_size, medians_size, worker_size;
    char *scratch;
    int member; /* the pair whose tiles are being shared out */
} tiling;

static bool holds(const vxr_pixels *image, int x, int y, const vxr_pixels *part)
{
    return x >= 0 && y >= 0 && x + part->width <= image->width && y + part->height <= image->height;
}

static void point_at(vxr_pixels *part, const vxr_pixels *image, int x, int y)
{
    part->data = (char *)vxr_pixels_row(image, y) + (size_t)x * vxr_format_size(image->format);
    part->pitch = image->pitch;
}

static void filter_piece(const tiling *t, const vxr_median_pair *pair, vxr_rect piece, int worker)
{
    const vxr_median_plan *plan = &t->work->plan;
    const int width = VXR_ROUND_UP(piece.width, t->method.step_x);
    const int height = VXR_ROUND_UP(piece.height, t->method.step_y);
    char *scratch = t->scratch + (size_t)worker * t->worker_size;
    vxr_median_tile tile = {
        {scratch, t->pitch, width + plan->width - 1, height + plan->height - 1,
         t->method.key_format},
        {scratch + t->keys_size, t->pitch, width, height, t->method.key_format},
        scratch + t->keys_size + t->medians_size,
    };
    const int x = pair->x + piece.x - plan->anchor_x, y = pair->y + piece.y - plan->anchor_y;
    const bool reads_directly = t->direct && holds(&pair->source, x, y, &tile.keys);
    const bool writes_directly = t->direct && holds(&pair->target, piece.x, piece.y, &tile.medians);
    if (reads_directly)
        point_at(&tile.keys, &pair->source, x, y);
    if (writes_directly)
        point_at(&tile.medians, &pair->target, piece.x, piece.y);

    const int together = vxr_format_channels(t->method.key_format);
    for (int channel = 0; channel < plan->channels; channel += together) {
        if (!reads_directly)
            t->read_keys(&t->staging, &pair->source, channel, x, y, &tile.keys);
        t->method.run(plan, &tile);
        if (!writes_directly)
            t->write_keys(&t->staging, &pair->target, channel, piece.x, piece.y, &tile.medians);
    }
}

static int tiles_across(const tiling *t, const vxr_median_pair *pair)
{
    return VXR_DIVIDE_UP(pair->target.width, t->method.width);
}

static int tile_count(const tiling *t, const vxr_median_pair *pair)
{
    return tiles_across(t, pair) * VXR_DIVIDE_UP(pair->target.height, t->method.height);
}

static void filter_tile(const tiling *t, const vxr_median_pair *pair, int index, int worker)
{
    const int left = index % tiles_across(t, pair) * t->method.width;
    const int top = index / tiles_across(t, pair) * t->method.height;
    const int right = VXR_MIN(left + t->method.width, pair->target.width);
    const int height = VXR_MIN(t->method.height, pair->target.height - top);

    /* Where it can be done, only a step at each edge of the image is copied. */
    const int step = t->method.step_x;
    int first = left, end = right;
    if (t->direct && right - left > 2 * step) {
        first += left == 0 ? step : 0;
        if (right == pair->target.width)
            end = (right - t->work->plan.width / 2) / step * step;
    }
    const int pieces[][2] = {{first, end}, {left, first}, {end, right}};
    for (size_t i = 0; i < VXR_COUNT_OF(pieces); i++)
        if (pieces[i][0] < pieces[i][1])
            filter_piece(t, pair,
                         (vxr_rect){pieces[i][0], top, pieces[i][1] - pieces[i][0], height},
                         worker);
}

static void tile_task(void *data, int index, int worker)
{
    const tiling *t = data;
    const vxr_median_pair pair = vxr_median_pair_at(t->work, t->member);
    filter_tile(t, &pair, index, worker);
}

static void image_task(void *data, int member, int worker)
{
    const tiling *t = data;
    const vxr_median_pair pair = vxr_median_pair_at(t->work, member);
    for (int index = 0; index < tile_count(t, &pair); index++)
        filter_tile(t, &pair, index, worker);
}

static vxr_median_method choose_method(vxr_isa isa, const vxr_median_plan *plan)
{
    vxr_median_method method;
    if (!VXR_SIMD_PICK(isa, vxr_median_offer_network)(plan, &method) &&
        !VXR_SIMD_PICK(isa, vxr_median_offer_planes)(plan, &method) &&
        !VXR_SIMD_PICK(isa, vxr_median_offer_histogram)(plan, &method))
        VXR_SIMD_PICK(isa, vxr_median_offer_rank)(plan, &method);
    return method;
}

vxr_status vxr_median_cpu(vxr_job *job, const vxr_median_work *work)
{
    const vxr_median_plan *plan = &work->plan;
    tiling t = {
        .work = work,
        .method = choose_method(job->info->isa, plan),
        .staging = *plan,
        .read_keys = VXR_SIMD_PICK(job->info->isa, vxr_median_read_keys),
        .write_keys = VXR_SIMD_PICK(job->info->isa, vxr_median_write_keys),
    };
    if (t.method.takes_samples)
        t.staging.keys = (vxr_median_keys){.plain = true};
    t.direct = t.staging.keys.plain && t.method.stays_inside;

    /* An odd count of cache lines spreads the rows over the cache's sets. */
    const size_t row =
        (size_t)(t.method.width + plan->width) * vxr_format_size(t.method.key_format);
    t.pitch = (VXR_DIVIDE_UP(row, CACHE_LINE) | 1) * CACHE_LINE;
    t.keys_size = t.pitch * (size_t)(t.method.height + plan->height - 1);
    t.medians_size = t.pitch * (size_t)t.method.height;
    t.worker_size = t.keys_size + t.medians_size + VXR_ROUND_UP(t.method.scratch_size, CACHE_LINE);
    t.scratch = vxr_job_scratch(job, (size_t)job->info->threads, t.worker_size);
    VXR_TRY(job->status);

    if (work->count >= 4 * job->info->threads) {
        vxr_job_parallel(job, work->count, image_task, &t);
        return VXR_OK;
    }
    for (t.member = 0; t.member < work->count; t.member++) {
        const vxr_median_pair pair = vxr_median_pair_at(work, t.member);
        vxr_job_parallel(job, tile_count(&t, &pair), tile_task, &t);
    }
    return VXR_OK;
}
