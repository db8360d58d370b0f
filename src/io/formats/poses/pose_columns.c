/* Which column of a table holds which part of a pose, and in what unit. */
#include <math.h>
#include <string.h>

#include "poses.h"

typedef struct column_unit {
    const char *name;
    double ticks, length;
} column_unit;

static const column_unit units[] = {
    {"s", 1},         {"sec", 1},  {"seconds", 1}, {"ms", 1e3},    {"us", 1e6},
    {"\u00b5s", 1e6}, {"ns", 1e9}, {"m", 0, 1},    {"cm", 0, 100}, {"mm", 0, 1000},
};

/* A unit follows its column's name, as "t [ns]", or ends it, as "t_ns". */
static const column_unit *unit_in(vxr_span field, vxr_span *name)
{
    const char *mark = memrchr(field.start, '_', field.length);
    const size_t name_length = mark ? (size_t)(mark - field.start) : 0;
    const size_t skipped = mark ? name_length + 1 : 0;
    *name = field;
    for (size_t i = 0; i < VXR_COUNT_OF(units); i++) {
        if (vxr_span_is((vxr_span){field.start + skipped, field.length - skipped}, units[i].name)) {
            name->length = name_length;
            return &units[i];
        }
    }
    return NULL;
}

double vxr_header_ticks(const vxr_row *header)
{
    for (int i = 0; i < VXR_MIN(header->count, 2); i++) {
        vxr_span name;
        const column_unit *unit = unit_in(header->fields[i], &name);
        if (unit && unit->ticks)
            return unit->ticks;
    }
    return 0;
}

bool vxr_span_seconds(vxr_span span, double ticks, double *seconds)
{
    double value;
    if (!vxr_span_number(span, &value) || !isfinite(value))
        return false;
    if (ticks == 0)
        ticks = value >= 1e17 ? 1e9 : value >= 1e14 ? 1e6 : value >= 1e11 ? 1e3 : 1;
    /* A double cannot hold a date in nanoseconds, so that would round twice. */
    int64_t whole;
    if (vxr_span_integer(span, &whole)) {
        const int64_t full_seconds = whole / (int64_t)ticks, rest = whole % (int64_t)ticks;
        *seconds = (double)full_seconds + (double)rest / ticks;
    } else {
        *seconds = value / ticks;
    }
    return true;
}

/* Lower-case letters alone: "field.pose.position.x" gives "fieldposepositionx". */
static void simplify(vxr_span name, char *simple, size_t size)
{
    size_t length = 0;
    for (size_t i = 0; i < name.length && length + 1 < size; i++) {
        const char letter = (char)(name.start[i] | 0x20);
        if (letter >= 'a' && letter <= 'z')
            simple[length++] = letter;
    }
    simple[length] = '\0';
}

/* Whether the name is one of the words, or ends with one that starts with a star. */
static bool is_among(const char *name, size_t length, const char *const *words)
{
    for (; *words; words++) {
        const bool any_start = **words == '*';
        const char *word = *words + any_start;
        const size_t size = strlen(word);
        if ((any_start ? size <= length : size == length) &&
            memcmp(name + length - size, word, size) == 0)
            return true;
    }
    return false;
}

/* Where the index of a column of this name belongs, or NULL. */
static int *role_of(vxr_pose_columns *columns, vxr_span name)
{
    static const char *const times[] = {"t", "ts", "*time", "*stamp", "frame", "index", NULL};
    static const char *const positions[] = {
        "", "t", "p", "prsr", "trans", "*pos", "*position", "*translation", NULL};
    static const char *const rotations[] = {"q",           "qrs",       "*quat",        "*rot",
                                            "*quaternion", "*rotation", "*orientation", NULL};
    static const char axes[] = "xyzw";
    char simple[64];
    simplify(name, simple, sizeof simple);
    const size_t length = strlen(simple);
    if (length == 0)
        return NULL;
    if (is_among(simple, length, times))
        return &columns->time;
    const char *axis = strchr(axes, simple[length - 1]);
    if (axis && is_among(simple, length - 1, rotations))
        return &columns->quaternion[axis - axes];
    if (axis && *axis != 'w' && is_among(simple, length - 1, positions))
        return &columns->position[axis - axes];
    return NULL;
}

/* The words of "v [m s^-1]" after the first name no column. */
static bool is_bracketed(vxr_span line, vxr_span field)
{
    for (const char *at = field.start; at > line.start + 1 && !strchr("])", at[-1]); at--)
        if (strchr("[(", at[-1]))
            return true;
    return false;
}

static void read_header(vxr_pose_columns *columns, const vxr_row *header)
{
    *columns = (vxr_pose_columns){0, -1, {-1, -1, -1}, {-1, -1, -1, -1}, 0, 1};
    const int *role = NULL;
    for (int i = 0; i < VXR_MIN(header->count, VXR_MAX_FIELDS); i++) {
        vxr_span name;
        const column_unit *unit = unit_in(header->fields[i], &name);
        if (name.length && !is_bracketed(header->line, name)) {
            int *found = role_of(columns, name);
            /* Of a recorder's time and a message's stamp, the stamp comes later and is better. */
            role = found && (*found < 0 || found == &columns->time) ? found : NULL;
            if (role)
                *found = columns->count;
            columns->count++;
        }
        if (unit && role == &columns->time)
            columns->ticks = unit->ticks;
        if (unit && unit->length && role == &columns->position[0])
            columns->length = unit->length;
    }
}

static bool all_found(const int *columns, int count)
{
    for (int i = 0; i < count; i++)
        if (columns[i] < 0)
            return false;
    return true;
}

static bool is_euroc(const vxr_row *first)
{
    int64_t time;
    return first->count == 17 ||
           (first->count == 8 && memchr(first->line.start, ',', first->line.length) &&
            vxr_span_integer(first->fields[0], &time) && time >= (int64_t)1e17);
}

bool vxr_pose_columns_find(vxr_pose_columns *columns, const vxr_row *header, const vxr_row *first)
{
    read_header(columns, header);
    const bool complete = all_found(columns->position, 3) && all_found(columns->quaternion, 4);
    const bool is_usual =
        first->count == 8 || first->count == 17 || (first->count == 7 && columns->time < 0);
    if (complete && (columns->count == first->count || !is_usual))
        return true;
    if (!is_usual && first->count != 7)
        return false;

    /* A header of several words to a column, or of more columns, still gives the order of w. */
    const bool w_first =
        complete ? columns->quaternion[3] < columns->quaternion[0] : is_euroc(first);
    const int start = first->count > 7;
    columns->count = first->count;
    columns->time = start - 1;
    for (int i = 0; i < 3; i++)
        columns->position[i] = start + i;
    for (int i = 0; i < 4; i++)
        columns->quaternion[i] = start + 3 + (i + w_first) % 4;
    return true;
}
