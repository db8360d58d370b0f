/* The CPU sweeps a word's worth of lines side by side. Vectors load them, find the faces that
 * matter and store the results; only the envelopes are worked one at a time. */
#include "map/query/field/sweep.h"

enum {
    LINES = VXR_WORD_VOXELS
};

typedef vxr_gap gap_row[LINES];

/* Neighbouring lines, over one stretch. */
typedef struct sheaf {
    int plane, word;
    int skipped, width; /* which of the word's voxels lie in the region */
    size_t x;           /* of the first of those */
    int first, outputs, inputs;
} sheaf;

static void load_words(const vxr_field_sweep *work, const sheaf *lines, gap_row *restrict rows)
{
    const size_t column = (size_t)lines->plane * (size_t)work->row_words + (size_t)lines->word;
    const vxr_row_word *words = work->words + column * work->word_step + lines->first;
    const int reach = work->reach, skipped = lines->skipped;
    for (int i = 0; i < lines->inputs; i++) {
        const vxr_row_word word = words[i];
        if (word.obstacles == 0 || word.obstacles == UINT32_MAX) {
            const int before = word.before + skipped, after = word.after + LINES - 1 - skipped;
            for (int x = 0; x < LINES; x++)
                rows[i][x] =
                    vxr_gap_across(VXR_MIN(before + x, after - x), word.obstacles & 1, reach);
        } else {
            for (int x = 0; x < LINES; x++)
                rows[i][x] = vxr_gap_in_word(word, (skipped + x) % LINES, reach);
        }
    }
}

static size_t offset_of(const vxr_field_sweep *work, const sheaf *lines, int y, int z)
{
    return ((size_t)z * (size_t)work->size[1] + (size_t)y) * (size_t)work->size[0] + lines->x;
}

static void load_gaps(const vxr_field_sweep *work, const sheaf *lines, gap_row *rows)
{
    if (lines->width < LINES)
        memset(rows, 0, (size_t)lines->inputs * sizeof *rows);
    for (int i = 0; i < lines->inputs; i++)
        memcpy(rows[i], work->gaps + offset_of(work, lines, lines->plane, lines->first + i),
               (size_t)lines->width * sizeof(vxr_gap));
}

static uint32_t differences(const gap_row before, const gap_row after)
{
    uint32_t bits = 0;
    for (int x = 0; x < LINES; x++)
        bits |= vxr_mask(before[x] != after[x]) & 1U << x;
    return bits;
}

static void narrow(const sheaf *lines, int reach, gap_row *rows, uint32_t *stacks)
{
    vxr_envelope envelopes[LINES];
    for (int x = 0; x < LINES; x++)
        envelopes[x] = vxr_envelope_in(stacks + x, LINES);
    const uint32_t wanted = UINT32_MAX >> (LINES - lines->width);
    uint32_t started = 0;
    for (int i = 1; i < lines->inputs; i++) {
        uint32_t left = differences(rows[i - 1], rows[i]) & wanted;
        for (started |= left; left; left &= left - 1) {
            const int x = vxr_zeros_below(left);
            vxr_envelope_add(&envelopes[x], i, rows[i - 1][x], rows[i][x]);
        }
    }
    for (; started; started &= started - 1) {
        const int x = vxr_zeros_below(started);
        vxr_envelope envelope = envelopes[x];
        for (int i = reach + lines->outputs - 1; i >= reach; i--)
            rows[i][x] = vxr_envelope_narrow(&envelope, i, rows[i][x]);
    }
}

static void store_metres(vxr_field_sweep work, const vxr_gap *restrict gaps, int count,
                         float *restrict distances)
{
    for (int x = 0; x < count; x++)
        distances[x] = vxr_gap_metres(&work, gaps[x]);
}

static void sweep(const vxr_field_sweep *work, int axis, const sheaf *lines, uint32_t *memory)
{
    gap_row *rows = (gap_row *)memory;
    (axis == 1 ? load_words : load_gaps)(work, lines, rows);
    narrow(lines, work->reach, rows, rows[lines->inputs]);
    for (int i = 0; i < lines->outputs; i++) {
        const vxr_gap *row = rows[work->reach + i];
        if (axis == 1)
            memcpy(work->gaps + offset_of(work, lines, lines->first + i, lines->plane), row,
                   (size_t)lines->width * sizeof *row);
        else
            store_metres(*work, row, lines->width,
                         work->distances + offset_of(work, lines, lines->plane, lines->first + i));
    }
}

void VXR_SIMD(vxr_field_sweep_plane)(const vxr_field_sweep *work, int axis, int plane,
                                     uint32_t *memory)
{
    for (sheaf lines = {.plane = plane}; lines.word < work->row_words; lines.word++) {
        lines.skipped = lines.word ? 0 : work->skipped;
        lines.width = VXR_MIN(LINES - lines.skipped, work->size[0] - (int)lines.x);
        for (lines.first = 0; lines.first < work->size[axis]; lines.first += VXR_LONGEST_STRETCH) {
            lines.outputs = VXR_MIN(work->size[axis] - lines.first, (int)VXR_LONGEST_STRETCH);
            lines.inputs = lines.outputs + 2 * work->reach;
            sweep(work, axis, &lines, memory);
        }
        lines.x += (size_t)lines.width;
    }
}
