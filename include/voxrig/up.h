/* Which of a map's axes points up. A map itself has no such notion; views of it do. */
#ifndef VOXRIG_UP_H
#define VOXRIG_UP_H

typedef enum vxr_up {
    VXR_UP_AUTO = 0,
    VXR_UP_X,
    VXR_UP_Y,
    VXR_UP_Z,
    VXR_UP_MINUS_X,
    VXR_UP_MINUS_Y,
    VXR_UP_MINUS_Z,
} vxr_up;

#endif
