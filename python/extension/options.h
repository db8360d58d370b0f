/* Keyword arguments into an options struct, by a table with a row for each option. The package
 * gives each table's names their types, and tests/python/test_options.py holds the two together. */
#ifndef VXR_PYTHON_OPTIONS_H
#define VXR_PYTHON_OPTIONS_H

#include "binding.h"

typedef enum option_type {
    FLAG,
    NUMBER,   /* a double */
    POSITIVE, /* a double above 0, since to the library 0 means the default */
    AMOUNT,   /* a double, whose 0 becomes VXR_SIM_NONE */
    NATURAL,  /* an int or a uint64_t, from 0 */
    COUNT,    /* the same, from 1 */
    CHOICE,   /* an enum, by the names of its values from 0 */
    TEXT,     /* borrowed from a str, or from the bytes of a path */
    PIXELS,
    ADDRESS,
    STRUCT, /* a pointer to the struct that bytes hold, such as a pose; borrowed */
} option_type;

typedef struct option {
    const char *name;
    option_type type;
    size_t offset, size;
    const char *const *choices;
} option;

/* clang-format off */
#define MEMBER(options, member) offsetof(options, member), sizeof(((options *)0)->member)
#define OPTION_AS(name, type, options, member) {name, type, MEMBER(options, member)}
#define OPTION(type, options, member) OPTION_AS(#member, type, options, member)
#define OPTION_POINTING(type, options, member) {#member, type, offsetof(options, member)}
#define OPTION_AMONG(options, member, ...) \
    {#member, CHOICE, MEMBER(options, member), (const char *const[]){__VA_ARGS__, NULL}}
/* clang-format on */

/* `keywords` is a dict, in which None leaves an option as it is. False if that raised. */
int read_options(const option *table, PyObject *keywords, void *target);

/* Defines to_NAME_options, a converter for "O&" that fills a vxr_NAME_options from NAME_options. */
#define OPTIONS_CONVERTER(name)                                                                    \
    int to_##name##_options(PyObject *given, void *target)                                         \
    {                                                                                              \
        *(vxr_##name##_options *)target = VXR_SIZED(vxr_##name##_options);                         \
        return read_options(name##_options, given, target);                                        \
    }

converter to_map_options, to_ray_options, to_depth_filter_options, to_rig_options,
    to_rig_camera_options, to_sim_options, to_sim_depth_options, to_sim_stereo_options,
    to_sim_colour_options, to_sim_scan_options, to_sim_recording_options, to_observation,
    to_recording_options, to_rig_player_options, to_map_write_options, to_frame_check_options,
    to_mesh_options, to_track_options, to_track_frame;

/* The flags and numbers that are not 0. */
PyObject *dict_of_options(const option *table, const void *options);
PyObject *dict_of_map_options(const vxr_map_options *options);

enum {
    MOST_NAMED_SENSORS = 1024
};

/* A recording's options, and what they point to. */
typedef struct recording_choice {
    vxr_recording_options options;
    vxr_intrinsics intrinsics;
    const char *topics[MOST_NAMED_SENSORS];
} recording_choice;

converter to_recording_choice; /* from (keywords, a lens or None, topics) */

#endif
