#include "stereo/patches.h"

#include <limits.h>
#include <stdlib.h>

enum {
    PATCH_WIDTH = 16,
    PATCH_HEIGHT = 10,
    MAX_RISE = 20,    /* coarse rows searched above and below */
    MIN_TEXTURE = 96, /* in the weakest direction, summed over a patch's even rows */
};

static const uint8_t *pixel_at(const vxr_pixels *view, int x, int y)
{
    return (const uint8_t *)vxr_pixels_row(view, y) + x;
}

/* Each pixel less the mean of four around it, so that exposure does not matter. */
static void keep_detail(const vxr_pixels *view, const vxr_pixels *detail)
{
    for (int y = 0; y < view->height; y++) {
        const uint8_t *above = pixel_at(view, 0, VXR_MAX(y - 2, 0)), *row = pixel_at(view, 0, y);
        const uint8_t *below = pixel_at(view, 0, VXR_MIN(y + 2, view->height - 1));
        uint8_t *out = vxr_pixels_row(detail, y);
        for (int x = 0; x < view->width; x++) {
            const int beside = row[VXR_MAX(x - 2, 0)] + row[VXR_MIN(x + 2, view->width - 1)];
            const int excess = 4 * row[x] - beside - above[x] - below[x];
            out[x] = (uint8_t)(128 + VXR_CLAMP(excess, -63, 63));
        }
    }
}

static bool holds_patch(const vxr_pixels *view, int x, int y)
{
    return x >= 0 && y >= 0 && x + PATCH_WIDTH <= view->width && y + PATCH_HEIGHT <= view->height;
}

static int difference(const uint8_t *a, const uint8_t *b, size_t pitch, int row_step)
{
    int sum = 0;
    for (int y = 0; y < PATCH_HEIGHT; y += row_step)
#pragma GCC unroll 1 /* unrolled, it is not seen to be one instruction */
        for (int x = 0; x < PATCH_WIDTH; x++)
            sum += abs(a[y * pitch + x] - b[y * pitch + x]);
    return sum;
}

/* An edge alone does not say on which row it lies, so take the direction that changes least. */
static int texture_at(const vxr_pixels *view, int x, int y)
{
    static const int steps[4][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    int weakest = INT_MAX;
    for (int i = 0; i < 4; i++) {
        if (!holds_patch(view, x, y) || !holds_patch(view, x + steps[i][0], y + steps[i][1]))
            return 0;
        const int change = difference(
            pixel_at(view, x, y), pixel_at(view, x + steps[i][0], y + steps[i][1]), view->pitch, 2);
        weakest = VXR_MIN(weakest, change);
    }
    return weakest;
}

typedef struct place {
    int x, y, score;
} place;

static place best_texture(const vxr_pixels *view, int cell)
{
    const int width = view->width - PATCH_WIDTH, column = cell % VXR_PATCH_COLUMNS;
    const int height = view->height - PATCH_HEIGHT, row = cell / VXR_PATCH_COLUMNS;
    place best = {0};
    for (int y = row * height / VXR_PATCH_ROWS; y < (row + 1) * height / VXR_PATCH_ROWS; y += 2)
        for (int x = column * width / VXR_PATCH_COLUMNS;
             x < (column + 1) * width / VXR_PATCH_COLUMNS; x += 2) {
            const int texture = texture_at(view, x, y);
            if (texture > best.score)
                best = (place){x, y, texture};
        }
    return best;
}

/* The most similar place within `reach` of `centre`, leaving out the surroundings of `avoided`. */
static place most_similar(const vxr_pixels views[2], place patch, place centre, int reach_x,
                          int reach_y, const place *avoided)
{
    const uint8_t *wanted = pixel_at(&views[0], patch.x, patch.y);
    const int right = VXR_MIN(centre.x + reach_x, views[1].width - PATCH_WIDTH);
    const int bottom = VXR_MIN(centre.y + reach_y, views[1].height - PATCH_HEIGHT);
    place best = {.score = INT_MAX};
    for (int y = VXR_MAX(centre.y - reach_y, 0); y <= bottom; y++)
        for (int x = VXR_MAX(centre.x - reach_x, 0); x <= right; x++) {
            const int score = difference(wanted, pixel_at(&views[1], x, y), views[1].pitch, 1);
            if (score < best.score &&
                (!avoided || abs(x - avoided->x) > 2 || abs(y - avoided->y) > 2))
                best = (place){x, y, score};
        }
    return best;
}

/* The fraction of a row by which the true match lies below `found`. */
static double row_fraction(const vxr_pixels views[2], place patch, place found)
{
    const place above = most_similar(views, patch, (place){found.x, found.y - 1}, 1, 0, NULL);
    const place below = most_similar(views, patch, (place){found.x, found.y + 1}, 1, 0, NULL);
    const int higher = VXR_MAX(above.score, below.score);
    if (higher == INT_MAX || VXR_MIN(above.score, below.score) <= found.score)
        return 0;
    return 0.5 * (above.score - below.score) / (higher - found.score);
}

static void match_cell(const vxr_small_pair *coarse, const vxr_small_pair *fine, int cell,
                       vxr_patch_matches *matches)
{
    const place patch = best_texture(&coarse->views[0], cell);
    if (patch.score < MIN_TEXTURE)
        return;
    matches->tried++;
    const int reach = coarse->views[0].width / 2;
    const place found = most_similar(coarse->views, patch, patch, reach, MAX_RISE, NULL);
    const place rival = most_similar(coarse->views, patch, patch, reach, MAX_RISE, &found);
    if (found.score >= 0.8 * rival.score)
        return;

    const int zoom = coarse->factor / fine->factor;
    const int inset_x = (zoom - 1) * PATCH_WIDTH / 2, inset_y = (zoom - 1) * PATCH_HEIGHT / 2;
    const place middle = {patch.x * zoom + inset_x, patch.y * zoom + inset_y};
    const place guess = {found.x * zoom + inset_x, found.y * zoom + inset_y};
    const place exact = most_similar(fine->views, middle, guess, zoom, zoom, NULL);
    matches->across[matches->count] = (middle.x - exact.x) * fine->factor;
    matches->down[matches->count++] =
        (middle.y - exact.y - row_fraction(fine->views, middle, exact)) * fine->factor;
}

vxr_status vxr_match_patches(const vxr_small_pair *coarse, const vxr_small_pair *fine,
                             vxr_patch_matches *matches)
{
    vxr_small_pair details[2] = {{.factor = coarse->factor}, {.factor = fine->factor}};
    vxr_status status = VXR_OK;
    for (int i = 0; i < 4 && !status; i++) {
        const vxr_pixels *view = &(i < 2 ? coarse : fine)->views[i % 2];
        vxr_pixels *detail = &details[i / 2].views[i % 2];
        status = vxr_pixels_create(detail, view->width, view->height, VXR_U8);
        if (!status)
            keep_detail(view, detail);
    }
    matches->tried = matches->count = 0;
    for (int cell = 0; cell < VXR_PATCHES && !status; cell++)
        match_cell(&details[0], &details[1], cell, matches);
    for (int i = 0; i < 4; i++)
        vxr_pixels_destroy(&details[i / 2].views[i % 2]);
    return status;
}
