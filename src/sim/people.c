/* A walking person, made of upright pieces. Limbs swing by sliding, the lower part farther. */
#include <math.h>

#include "sim/pieces.h"

#define STRIDE 1.4 /* metres, for two steps */

/* In centimetres: to the left of the middle, and how far it swings forwards. */
typedef struct limb {
    vxr_piece piece;
    int left, swing;
} limb;

/* Short enough to pass under the room's cameras. A gray of 0 is the shirt's. */
static const limb limbs[] = {
    {BALL(0, 0, 151, 11, 190)},          {POLE(0, 0, 13, 82, 141, 0), 6},
    {POLE(0, 0, 13, 82, 141, 0), -6},    {POLE(0, 0, 4, 75, 137, 0), 23, -9},
    {POLE(0, 0, 4, 75, 137, 0), -23, 9}, {POLE(0, 0, 8, 45, 82, 80), 9, 8},
    {POLE(0, 0, 8, 45, 82, 80), -9, -8}, {POLE(0, 0, 6, 0, 48, 80), 9, 20},
    {POLE(0, 0, 6, 0, 48, 80), -9, -20},
};

_Static_assert(VXR_COUNT_OF(limbs) == VXR_PERSON_PIECES, "scenes make room for so many");

void vxr_scene_add_mover(vxr_scene *scene, vxr_piece piece, const double place[3])
{
    vxr_solid *solid = &scene->solids[scene->count++];
    *solid = vxr_solid_of(piece, 0);
    solid->moves = true;
    for (int axis = 0; axis < 3; axis++) {
        solid->low[axis] += place[axis];
        solid->high[axis] += place[axis];
    }
}

void vxr_scene_add_person(vxr_scene *scene, int number, const double place[3],
                          const double heading[2], double walked)
{
    static const int shirts[] = {120, 110, 220, 100, 210, 200};
    const double phase = sin(2 * M_PI * fmod(walked, STRIDE) / STRIDE);
    for (const limb *own = limbs; own < limbs + VXR_COUNT_OF(limbs); own++) {
        const double ahead = own->swing * phase / 100, left = own->left / 100.0;
        vxr_piece piece = own->piece;
        piece.gray = piece.gray ? piece.gray : shirts[(size_t)number % VXR_COUNT_OF(shirts)];
        vxr_scene_add_mover(scene, piece,
                            (const double[]){place[0] + ahead * heading[0] - left * heading[1],
                                             place[1] + ahead * heading[1] + left * heading[0],
                                             place[2]});
    }
}
