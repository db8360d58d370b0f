/* A piece is packed alone, since any other may be lost. That is too little for a general compressor
 * to learn from, so each voxel is predicted from its neighbours. docs/share-packets.md has the
 * rules. */
#include "piece.h"

#include <string.h>

#include "bit_coder.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a piece that does not pack goes as it is");

/* Occupancy */

typedef struct occupancy_model {
    vxr_odds is_neighbour[2][8][3], is_new, rank[16];
    int16_t recent[1 + VXR_BLOCK_VOXELS]; /* the values that no neighbour had, the latest first */
    unsigned recent_count;
} occupancy_model;

static int16_t code_stranger(vxr_bit_coder *coder, occupancy_model *model, int16_t value)
{
    unsigned rank = 0;
    while (!coder->input && rank < model->recent_count && model->recent[rank] != value)
        rank++;
    if (vxr_code_bit(coder, &model->is_new, rank == model->recent_count)) {
        value = (int16_t)vxr_code_plain(coder, 16, (uint16_t)value);
        rank = model->recent_count++;
    } else {
        rank = (vxr_code_number(coder, model->rank, rank + 1) - 1) % model->recent_count;
        value = model->recent[rank];
    }
    memmove(model->recent + 1, model->recent, rank * sizeof *model->recent);
    return model->recent[0] = value;
}

static void code_occupancy(vxr_bit_coder *coder, int16_t *voxels)
{
    occupancy_model model = {.recent = {VXR_UNKNOWN}, .recent_count = 1};
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
        /* The voxels before it along x, y and z. Where the block ends, another stands in. */
        const int back = cell & 7 ? 1 : cell & 56 ? 8 : 64;
        const int16_t x = cell ? voxels[cell - back] : VXR_UNKNOWN;
        const int16_t y = cell & 56 ? voxels[cell - 8] : x, z = cell >= 64 ? voxels[cell - 64] : y;
        vxr_odds *odds =
            model.is_neighbour[x == VXR_UNKNOWN][(x == y) + 2 * (x == z) + 4 * (y == z)];
        const int16_t value = voxels[cell];
        if (vxr_code_bit(coder, &odds[0], value == x))
            voxels[cell] = x;
        else if (y != x && vxr_code_bit(coder, &odds[1], value == y))
            voxels[cell] = y;
        else if (z != x && z != y && vxr_code_bit(coder, &odds[2], value == z))
            voxels[cell] = z;
        else
            voxels[cell] = code_stranger(coder, &model, value);
    }
}

/* Surface */

enum {
    DISTANCE,
    WEIGHT,
    COLOUR_WEIGHT,
    GREEN,
    RED,
    BLUE,
    FIELDS
};

typedef struct surface_voxel {
    int fields[FIELDS];
} surface_voxel;

typedef struct field_model {
    vxr_odds is_exact[2], size[16];
    bool was_exact;
} field_model;

/* Codes how far a value is from its guess, modulo 65536, and returns that. */
static int code_error(vxr_bit_coder *coder, field_model *model, int16_t error)
{
    const unsigned folded = (unsigned)(error < 0 ? -2 * error - 1 : 2 * error);
    model->was_exact = vxr_code_bit(coder, &model->is_exact[model->was_exact], !folded);
    const int coded = model->was_exact ? 0 : (int)vxr_code_number(coder, model->size, folded);
    return coded & 1 ? -(coded + 1) / 2 : coded / 2;
}

/* Neighbours that are empty, or outside the piece, are NULL. */
static surface_voxel guess_voxel(const surface_voxel *x, const surface_voxel *y,
                                 const surface_voxel *xy, const surface_voxel *last)
{
    if (!x || !y)
        return *(x ? x : y ? y : last);
    surface_voxel guess;
    for (int i = 0; i < FIELDS; i++)
        guess.fields[i] = (x->fields[i] + y->fields[i]) / 2;
    if (xy) {
        const int plane = x->fields[DISTANCE] + y->fields[DISTANCE] - xy->fields[DISTANCE];
        guess.fields[DISTANCE] = VXR_CLAMP(plane, INT16_MIN, INT16_MAX);
    }
    return guess;
}

static void code_fields(vxr_bit_coder *coder, field_model models[FIELDS],
                        const surface_voxel *guess, surface_voxel *voxel)
{
    int green_error = 0; /* light and shade move red and blue with it */
    for (int i = 0; i < FIELDS; i++) {
        const int expected = guess->fields[i] + green_error;
        const int error = code_error(coder, &models[i], (int16_t)(voxel->fields[i] - expected));
        const int value = expected + error;
        voxel->fields[i] = i == DISTANCE ? (int16_t)value : value & (i == WEIGHT ? 0xFFFF : 0xFF);
        if (i == GREEN)
            green_error = error;
    }
}

static void code_surface(vxr_bit_coder *coder, vxr_piece *piece)
{
    static const surface_voxel empty;
    field_model models[FIELDS] = {0};
    vxr_odds is_known[8] = {0};
    surface_voxel voxels[VXR_PIECE_VOXELS];
    const surface_voxel *known[VXR_PIECE_VOXELS] = {0}, *last = &empty;
    for (int cell = 0; cell < VXR_PIECE_VOXELS; cell++) {
        vxr_surface_sample *sample = &piece->samples[cell];
        vxr_surface_colour *colour = &piece->colours[cell];
        surface_voxel *voxel = &voxels[cell];
        *voxel = (surface_voxel){{sample->distance, sample->weight, colour->weight, colour->green,
                                  colour->red, colour->blue}};
        const surface_voxel *x = cell & 7 ? known[cell - 1] : NULL;
        const surface_voxel *y = cell & 56 ? known[cell - 8] : NULL;
        const surface_voxel *z = cell >= 64 ? known[cell - 64] : NULL;
        if (!vxr_code_bit(coder, &is_known[!!x + 2 * !!y + 4 * !!z],
                          memcmp(voxel, &empty, sizeof empty) != 0))
            continue;
        const surface_voxel guess =
            guess_voxel(x, y, x && y ? known[cell - 9] : NULL, z ? z : last);
        code_fields(coder, models, &guess, voxel);
        last = known[cell] = voxel;
        const int *fields = voxel->fields;
        *sample = (vxr_surface_sample){(int16_t)fields[DISTANCE], (uint16_t)fields[WEIGHT]};
        *colour = (vxr_surface_colour){(uint8_t)fields[RED], (uint8_t)fields[GREEN],
                                       (uint8_t)fields[BLUE], (uint8_t)fields[COLOUR_WEIGHT]};
    }
}

static void code_piece(vxr_bit_coder *coder, int part, vxr_piece *piece)
{
    if (part == VXR_OCCUPANCY_PART)
        code_occupancy(coder, piece->log_odds);
    else
        code_surface(coder, piece);
}

/* Both are flattened, so that each keeps only its own half of the coder, in registers. */

__attribute__((flatten)) size_t vxr_piece_pack(int part, const vxr_piece *piece,
                                               uint8_t bytes[sizeof(vxr_piece)])
{
    vxr_piece copy = *piece;
    vxr_bit_coder coder = vxr_bit_writer(bytes, sizeof *piece);
    code_piece(&coder, part, &copy);
    const size_t size = vxr_bit_writer_finish(&coder);
    if (size < sizeof *piece)
        return size;
    memcpy(bytes, piece, sizeof *piece);
    return sizeof *piece;
}

__attribute__((flatten)) void vxr_piece_unpack(int part, const uint8_t *bytes, size_t size,
                                               vxr_piece *piece)
{
    if (size == sizeof *piece) {
        memcpy(piece, bytes, size);
        return;
    }
    *piece = (vxr_piece){0};
    vxr_bit_coder coder = vxr_bit_reader(bytes, size);
    code_piece(&coder, part, piece);
}
