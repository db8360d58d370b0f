/* The surface layer's rule, done slowly from docs/surface.md, one voxel at a time and with pinhole
 * lenses. Its floats are rounded in the order that the rule fixes. */
#ifndef TESTS_SURFACE_ORACLE_H
#define TESTS_SURFACE_ORACLE_H

#include "shots.h"

typedef struct surface_oracle {
    double voxel;
    size_t count;
    vxr_surface_block *blocks; /* free() them */
} surface_oracle;

void surface_oracle_add(surface_oracle *self, const shot *given);
void surface_oracle_assert_equal(const surface_oracle *self, const vxr_snapshot *snapshot);

/* What its two halves share. */

typedef struct triple {
    float at[3];
} triple;

typedef struct oracle_frame {
    const shot *given;
    double voxel;
    int home[3];
    vxr_pose to_local, to_sensor, to_colour;
    float nearest, farthest;
    bool has_shadows;
    float cells_per_pixel, cell_angle;
    float shadows[64][64];
    bool *wanted; /* for each of the oracle's blocks */
} oracle_frame;

float triple_dot(triple a, triple b);
triple triple_cross(triple a, triple b);
triple triple_minus(triple a, triple b);
triple triple_times(triple a, float factor);
triple triple_moved(const vxr_pose *pose, triple a);
float oracle_share(float distance);
void oracle_blend(vxr_surface_sample *sample, float distance, int weight);
void oracle_paint(vxr_surface_colour *colour, const uint8_t seen[3], int weight);
bool oracle_pixel(const vxr_intrinsics *lens, triple point, float place[2]);

/* Makes the pages near a local reading, and if it `shades`, its shadow. */
void oracle_note_reading(surface_oracle *self, oracle_frame *frame, triple local, bool shades);
bool oracle_colour(const oracle_frame *frame, triple local, float slant, uint8_t colour[3]);

/* Calls `update` for each voxel of each page that the frame concerns. */
typedef void oracle_update(const oracle_frame *frame, const void *data, triple centre,
                           vxr_surface_sample *sample, vxr_surface_colour *colour);
void oracle_each_voxel(surface_oracle *self, oracle_frame *frame, oracle_update *update,
                       const void *data);

void oracle_add_depth(surface_oracle *self, oracle_frame *frame);
void oracle_add_scan(surface_oracle *self, oracle_frame *frame);

#endif
