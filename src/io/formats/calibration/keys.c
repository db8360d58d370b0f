/* The one table of names. They are compared by their letters and digits, in any case. */
#include "keys.h"

#include <string.h>

enum {
    MOST_NODES = 100000 /* that are looked at; aliases can make a small file a vast tree */
};

/* A name means one thing with a list, as K1, and another with a single value, as k1. */
static const struct {
    bool is_list;
    const char *names;
} part_names[VXR_PARTS] = {
    [VXR_PART_MATRIX] =
        {true, "cameramatrix intrinsicmatrix intrinsicsmatrix k m mtx camk cammatrix kmatrix"},
    [VXR_PART_PINHOLE] = {true, "intrinsics intrinsic cameraintrinsics"},
    [VXR_PART_FX] = {false, "fx flx mu gamma1 focalx focallengthx"},
    [VXR_PART_FY] = {false, "fy fly mv gamma2 focaly focallengthy"},
    [VXR_PART_CX] = {false, "ppx cx u0 principalpointx"},
    [VXR_PART_CY] = {false, "ppy cy v0 principalpointy"},
    [VXR_PART_DISTORTION] =
        {true, "distortioncoefficients distortioncoeffs distortioncoefs distcoeffs distcoeff "
               "distcoefs distcoef distcoefficients distortionparameters distortionparams "
               "distortion dist coeffs d"},
    [VXR_PART_K1] = {false, "k1"},
    [VXR_PART_K2] = {false, "k2"},
    [VXR_PART_P1] = {false, "p1"},
    [VXR_PART_P2] = {false, "p2"},
    [VXR_PART_K3] = {false, "k3"},
    [VXR_PART_K4] = {false, "k4"},
    [VXR_PART_K5] = {false, "k5"},
    [VXR_PART_K6] = {false, "k6"},
    [VXR_PART_DISTORTION_MODEL] = {false, "distortionmodel distortiontype model"},
    [VXR_PART_CAMERA_MODEL] = {false, "cameramodel modeltype cameratype"},
    [VXR_PART_IS_FISHEYE] = {false, "fisheyemodel isfisheye fisheye"},
    [VXR_PART_WIDTH] = {false, "imagewidth width w"},
    [VXR_PART_HEIGHT] = {false, "imageheight height h"},
    [VXR_PART_SIZE] = {true, "resolution imagesize size"},
    [VXR_PART_DEPTH_SCALE] = {false,
                              "depthscale depthmapfactor pngdepthscale depthfactor depthunits "
                              "depthscalefactor depthscalingfactor scale"},
    [VXR_PART_ROTATION] = {true, "rectificationmatrix rotationmatrix r"},
    [VXR_PART_PROJECTION] = {true, "projectionmatrix p"},
    [VXR_PART_TRANSLATION] = {true, "translationmatrix t"},
    [VXR_PART_MOUNT] = {true, "tbs"},
    [VXR_PART_FIRST_TO_SECOND] = {true, "tcncnm1"},
    [VXR_PART_SECOND_TO_FIRST] = {true, "tc1c2 tlr"},
    [VXR_PART_BASELINE] = {false, "stereob"},
    [VXR_PART_BASELINE_TIMES_FX] = {false, "bf focalxbaseline"},
    [VXR_PART_UNKNOWN_DISTORTION] = {false, ""},
};

static const struct {
    const char *sections;   /* as in "LEFT.K", or as the key of a map */
    const char *affixes[2]; /* before or after a part's name, as in "K1" */
} camera_names[VXR_SECTIONS] = {
    [VXR_SECTION_FILE] = {""},
    [VXR_SECTION_CAMERA_0] = {"cam0 camera0"},
    [VXR_SECTION_CAMERA_1] = {"cam1 camera1 left leftcam leftcamera cameraleft camleft",
                              {"left", "1 l left"}},
    [VXR_SECTION_CAMERA_2] = {"cam2 camera2 right rightcam rightcamera cameraright camright",
                              {"right", "2 r right"}},
    [VXR_SECTION_DEPTH] = {"depth depthcamera depthintrinsics ir ircamera",
                           {"depth ir", "d depth ir"}},
    [VXR_SECTION_OTHER] = {""},
    [VXR_SECTION_COLOUR] =
        {"*color *colour rgb *colorcamera rgbcamera colorintrinsics rgbintrinsics",
         {"color colour rgb", "color colour rgb"}},
};

/* Maps that only group the keys of the camera that they are in. */
static const char groups[] =
    "camera cam cameraparams calibration intrinsic intrinsics parameters distortion "
    "*parameters distortioncoefficients lens stereo rgbd";

static bool is_list(const vxr_yaml *node)
{
    return node->kind == VXR_YAML_LIST ? !node->count || node->items[0].kind != VXR_YAML_MAP
                                       : vxr_yaml_get(node, "data") != NULL;
}

/* With no node, of either shape. VXR_PARTS if there is none. */
static vxr_part part_named(const char *name, size_t length, const vxr_yaml *node)
{
    vxr_part part = 0;
    while (part < VXR_PARTS && ((node && part_names[part].is_list != is_list(node)) ||
                                !vxr_name_among(name, length, part_names[part].names)))
        part++;
    return part;
}

static vxr_section_kind section_named(const char *name)
{
    vxr_section_kind kind = 0;
    while (kind < VXR_SECTIONS && !vxr_name_among(name, strlen(name), camera_names[kind].sections))
        kind++;
    return kind;
}

typedef struct meaning {
    vxr_part part;
    vxr_section_kind section; /* VXR_SECTION_FILE if the key names none */
} meaning;

/* A part's name with a camera's before or after it. */
static meaning split_affix(const char *name, const vxr_yaml *node)
{
    const size_t length = strlen(name);
    for (vxr_section_kind kind = 0; kind < VXR_SECTIONS; kind++) {
        const char *const *affixes = camera_names[kind].affixes;
        for (size_t at = 1; affixes[0] && at < length; at++) {
            const vxr_part part =
                vxr_name_among(name, at, affixes[0]) ? part_named(name + at, length - at, node)
                : vxr_name_among(name + at, length - at, affixes[1]) ? part_named(name, at, node)
                                                                     : VXR_PARTS;
            if (part < VXR_PARTS)
                return (meaning){part, kind};
        }
    }
    return (meaning){VXR_PARTS};
}

static meaning meaning_of(vxr_chars key, const vxr_yaml *node)
{
    const vxr_simple_name whole = vxr_chars_simplify(key);
    const vxr_part part = part_named(whole.text, strlen(whole.text), node);
    const char *dot = memrchr(key.start, '.', key.length);
    if (part < VXR_PARTS || !dot)
        return part < VXR_PARTS ? (meaning){part} : split_affix(whole.text, node);

    /* ORB-SLAM's Camera1.fx. */
    const size_t before = (size_t)(dot - key.start);
    const vxr_simple_name section = vxr_chars_simplify((vxr_chars){key.start, before});
    const vxr_simple_name name = vxr_chars_simplify((vxr_chars){dot, key.length - before});
    const vxr_section_kind kind = vxr_name_among(section.text, strlen(section.text), groups)
                                      ? VXR_SECTION_FILE
                                      : section_named(section.text);
    return kind == VXR_SECTIONS ? (meaning){VXR_PARTS}
                                : (meaning){part_named(name.text, strlen(name.text), node), kind};
}

bool vxr_key_marks_calibration(vxr_chars key)
{
    const vxr_part part = meaning_of(key, NULL).part;
    return part <= VXR_PART_FX || part == VXR_PART_TRANSLATION;
}

const vxr_yaml *vxr_section_lens(const vxr_section *section)
{
    for (vxr_part part = 0; part <= VXR_PART_FX; part++)
        if (section->parts[part])
            return section->parts[part];
    return NULL;
}

static bool looks_like_distortion(const vxr_yaml *node)
{
    const char *dot = strrchr(node->key, '.');
    const vxr_simple_name simple = vxr_chars_simplify(vxr_chars_of(dot ? dot : node->key));
    const char *name = simple.text;
    const size_t letters = strcspn(name, "0123456789");
    const bool is_numbered = name[letters] && strlen(name + letters) <= 2;
    return strstr(name, "distort") || strstr(name, "radial") || strstr(name, "tangential") ||
           (is_list(node) &&
            (strstr(name, "dist") || strstr(name, "coef") || !strcmp(name, "kc"))) ||
           (is_numbered && vxr_name_among(name, letters, "k p d s kc dist *coeff kappa")) ||
           vxr_name_among(name, strlen(name), "d dist *coeffs xi taux tauy skew depthshift");
}

bool vxr_holds_nonzero(const vxr_yaml *node)
{
    double values[VXR_MAX_FIELDS] = {0};
    int count = 0;
    if (node->text) { /* which may be several numbers with no brackets round them */
        vxr_row row;
        vxr_row_split(&row, vxr_chars_of(node->text));
        for (; count < VXR_MIN(row.count, VXR_MAX_FIELDS); count++)
            vxr_chars_number(row.fields[count], &values[count]);
    } else if (vxr_yaml_numbers(node, values, VXR_MAX_FIELDS, &count) != VXR_OK) {
        return false;
    }
    while (count && values[count - 1] == 0)
        count--;
    return count > 0;
}

static void suspect(vxr_section *section, const vxr_yaml *node)
{
    if (node && !section->parts[VXR_PART_UNKNOWN_DISTORTION] && vxr_holds_nonzero(node))
        section->parts[VXR_PART_UNKNOWN_DISTORTION] = node;
}

/* As 5000 or Replica's 6553.5. No other kind of scale, an image's or a weight, is so large. */
static bool counts_units_a_metre(const vxr_yaml *node)
{
    double value;
    return vxr_chars_number(vxr_chars_of(node->text), &value) && value >= 100;
}

static bool is_plain_scale(const vxr_yaml *node)
{
    return vxr_chars_is(vxr_chars_of(node->key), "scale");
}

/* Of two keys for one part, a longer name says more: camera_matrix beats M, and image_width w. */
static void keep(vxr_section *section, vxr_part part, const vxr_yaml *node)
{
    if (is_plain_scale(node) && !counts_units_a_metre(node))
        return;
    const vxr_yaml **kept = &section->parts[part], *loser = node;
    if (!*kept || strlen(node->key) > strlen((*kept)->key)) {
        loser = *kept;
        *kept = node;
    }
    if (part >= VXR_PART_DISTORTION && part <= VXR_PART_K6 && !vxr_holds_nonzero(*kept))
        suspect(section, loser);
}

typedef struct gatherer {
    vxr_section *sections;
    const char *other_name;
    const vxr_yaml *rival;       /* a second camera of an unknown name */
    const vxr_yaml *stray_scale; /* of depth, in a map that holds no camera */
    int nodes;
} gatherer;

static vxr_status gather(gatherer *self, const vxr_yaml *map, vxr_section *section);

/* A map of an unknown name counts if it holds a camera. If not, it may still hold its distortion.
 */
static vxr_status gather_other(gatherer *self, const vxr_yaml *map, const char *name,
                               vxr_section *outer)
{
    vxr_section found = {0};
    VXR_TRY(gather(self, map, &found));
    if (!vxr_section_lens(&found)) {
        for (vxr_part part = VXR_PART_DISTORTION; part <= VXR_PART_K6; part++)
            suspect(outer, found.parts[part]);
        suspect(outer, found.parts[VXR_PART_UNKNOWN_DISTORTION]);
        /* stella_vslam keeps its depthmap_factor under Preprocessing. */
        const vxr_yaml *scale = found.parts[VXR_PART_DEPTH_SCALE];
        if (scale && !is_plain_scale(scale) && counts_units_a_metre(scale))
            self->stray_scale = scale;
    } else if (!self->other_name) {
        self->other_name = name;
        self->sections[VXR_SECTION_OTHER] = found;
    } else if (!self->rival) {
        self->rival = map;
    }
    return VXR_OK;
}

static vxr_status gather_map(gatherer *self, const vxr_yaml *node, vxr_section *outer)
{
    /* Each of the frames of an Open3D trajectory has the camera again. */
    const vxr_yaml *map = node->kind == VXR_YAML_LIST ? node->items : node;
    const vxr_simple_name name = vxr_chars_simplify(vxr_chars_of(node->key));
    const vxr_section_kind kind = section_named(name.text);
    if (kind < VXR_SECTIONS)
        return gather(self, map, &self->sections[kind]);
    if (vxr_name_among(name.text, strlen(name.text), groups))
        return gather(self, map, outer);
    for (const vxr_yaml *end = map + (map == node ? 1 : VXR_MIN(node->count, 2)); map < end; map++)
        VXR_TRY(gather_other(self, map, node->key, outer));
    return VXR_OK;
}

static vxr_status gather(gatherer *self, const vxr_yaml *map, vxr_section *section)
{
    for (int i = 0; map->kind == VXR_YAML_MAP && i < map->count; i++) {
        const vxr_yaml *node = &map->items[i];
        if (++self->nodes > MOST_NODES)
            return vxr_yaml_fail(node, "this is not a calibration: it has more than %d keys",
                                 MOST_NODES);
        if (!node->text && !is_list(node)) {
            VXR_TRY(gather_map(self, node, section));
            continue;
        }
        const meaning found = meaning_of(vxr_chars_of(node->key), node);
        vxr_section *owner = found.section ? &self->sections[found.section] : section;
        if (found.part < VXR_PARTS)
            keep(owner, found.part, node);
        else if (looks_like_distortion(node))
            suspect(owner, node);
    }
    return VXR_OK;
}

vxr_status vxr_sections_gather(vxr_section sections[VXR_SECTIONS], const vxr_yaml *root)
{
    gatherer self = {.sections = sections};
    VXR_TRY(gather(&self, root, &sections[VXR_SECTION_FILE]));
    /* The depth's scale serves whichever camera is taken. */
    const vxr_yaml **scale = &sections[VXR_SECTION_FILE].parts[VXR_PART_DEPTH_SCALE],
                   *own = sections[VXR_SECTION_DEPTH].parts[VXR_PART_DEPTH_SCALE];
    if (!*scale)
        *scale = own ? own : self.stray_scale;
    for (vxr_section_kind kind = 0; kind < VXR_SECTION_OTHER; kind++)
        if (vxr_section_lens(&sections[kind]))
            return VXR_OK;
    if (self.rival)
        return vxr_yaml_fail(self.rival,
                             "this is a second camera, beside that under %.80s; keep the one that "
                             "took the images, or name it depth",
                             self.other_name);
    return VXR_OK;
}
