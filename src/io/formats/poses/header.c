/* The names that people and tools give the columns of a pose table. */
#include <math.h>
#include <string.h>

#include "columns.h"

/* Names */

/* Beside the kinds of column: those whose axis is known only once the whole header is. */
enum {
    EAST = VXR_COLUMN_KINDS,
    NORTH,
    DOWN,
    Q0,
    Q1,
    Q2,
    Q3,
    Q4,
    NAMED_KINDS,
    UNNAMED = -1,
};

#define POSITIONS "t p prsr trans loc *pos *position *translation *location pose cam camera"
#define ROTATIONS "q e o r qrs *ori *orient *quat *rot *quaternion *rotation *orientation *attitude"

/* Of two columns of one kind, that of the earlier entry is taken, or else the first. So a message's
 * stamp beats the time of its recording. A name must start with one of `stems`, if there are any.
 */
static const struct {
    int kind;
    const char *names, *stems;
} column_names[] = {
    {VXR_COLUMN_NANOSECONDS, "*nanosec *nanosecs *nsec *nsecs *nanoseconds nanos"},
    {VXR_COLUMN_TIME, "*stamp *stampsec *stampsecs"},
    {VXR_COLUMN_TIME, "t ts *time times sec secs seconds date"},
    {VXR_COLUMN_CHILD, "*childframeid"},
    {VXR_COLUMN_PARENT, "*headerframeid"},
    {VXR_COLUMN_ID, "id frame frameid frameno framenumber frameindex imageid node nodeid"},
    {VXR_COLUMN_X, "x", POSITIONS},
    {VXR_COLUMN_Y, "y", POSITIONS},
    {VXR_COLUMN_Z, "z", POSITIONS},
    {VXR_COLUMN_QX, "x", ROTATIONS},
    {VXR_COLUMN_QY, "y", ROTATIONS},
    {VXR_COLUMN_QZ, "z", ROTATIONS},
    {VXR_COLUMN_QW, "w", ROTATIONS},
    {Q0, "0", ROTATIONS},
    {Q1, "1", ROTATIONS},
    {Q2, "2", ROTATIONS},
    {Q3, "3", ROTATIONS},
    {Q4, "4", ROTATIONS},
    {VXR_COLUMN_X, "x xpos xposition"},
    {VXR_COLUMN_Y, "y ypos yposition"},
    {VXR_COLUMN_Z, "z zpos zposition up height alt altitude"},
    {VXR_COLUMN_QX, "qi xq xquat"},
    {VXR_COLUMN_QY, "qj yq yquat"},
    {VXR_COLUMN_QZ, "qk zq zquat"},
    {VXR_COLUMN_QW, "w qr wq wquat"},
    {EAST, "east easting"},
    {NORTH, "north northing"},
    {DOWN, "down"},
    {VXR_COLUMN_ROLL, "*roll"},
    {VXR_COLUMN_PITCH, "*pitch"},
    {VXR_COLUMN_YAW, "*yaw"},
    {VXR_COLUMN_TIME, "index"},
};

/* The entry for a name, or UNNAMED. */
static int entry_of(vxr_chars name)
{
    const vxr_simple_name simple = vxr_chars_simplify(name);
    const size_t length = strlen(simple.text);
    for (int i = 0; length && i < (int)VXR_COUNT_OF(column_names); i++) {
        const char *names = column_names[i].names, *stems = column_names[i].stems;
        if (stems ? simple.text[length - 1] == *names &&
                        vxr_name_among(simple.text, length - 1, stems)
                  : vxr_name_among(simple.text, length, names))
            return i;
    }
    return UNNAMED;
}

/* Units */

typedef struct column_unit {
    const char *names;
    double a_second, a_metre, a_radian;
} column_unit;

static const column_unit *unit_named(vxr_chars word)
{
    static const column_unit units[] = {
        {"s sec secs seconds", 1},
        {"ms msec millis milliseconds", 1e3},
        {"us usec micros microseconds", 1e6},
        {"ns nsec nanoseconds", 1e9},
        {"m metres meters", 0, 1},
        {"cm", 0, 100},
        {"mm", 0, 1000},
        {"km", 0, 0.001},
        {"ft feet", 0, 1 / 0.3048},
        {"inch inches", 0, 1 / 0.0254},
        {"rad radians", 0, 0, 1},
        {"deg degrees", 0, 0, 180 / M_PI},
    };
    if (memmem(word.start, word.length, "\u00b5s", 3) ||
        memmem(word.start, word.length, "\u03bcs", 3))
        word = vxr_chars_of("us");
    if (memmem(word.start, word.length, "\u00b0", 2))
        word = vxr_chars_of("deg");
    const vxr_simple_name simple = vxr_chars_simplify(word);
    for (size_t i = 0; i < VXR_COUNT_OF(units); i++)
        if (vxr_name_among(simple.text, strlen(simple.text), units[i].names))
            return &units[i];
    return NULL;
}

/* Takes the unit, or a remark in brackets, off the end of "t [ns]", "x (mm)", "x/m" or "t_ns". */
static const column_unit *take_unit(vxr_chars *name)
{
    size_t start = 1;
    while (start < name->length && !strchr("[(", name->start[start]))
        start++;
    const bool bracketed = start < name->length;
    if (!bracketed)
        for (start = name->length; start > 0 && !strchr("_ /", name->start[start - 1]);)
            start--;
    const column_unit *unit = unit_named((vxr_chars){name->start + start, name->length - start});
    /* In "stamp_nsec" and "nsec", that word is what tells the column from the seconds'. */
    const int whole = entry_of(*name);
    if (!bracketed &&
        (!start || (whole != UNNAMED && column_names[whole].kind == VXR_COLUMN_NANOSECONDS)))
        return NULL;
    if (unit || bracketed)
        name->length = start;
    return unit;
}

double vxr_header_ticks(const vxr_row *header)
{
    for (int i = 0; i < VXR_MIN(header->count, 2); i++) {
        vxr_chars name = header->fields[i];
        const column_unit *unit = unit_named(name);
        unit = unit ? unit : take_unit(&name);
        if (unit && unit->a_second)
            return unit->a_second;
    }
    return 0;
}

static void set_unit(vxr_pose_columns *columns, vxr_column kind, const column_unit *unit)
{
    if (unit)
        columns->units[kind] = kind == VXR_COLUMN_TIME   ? unit->a_second
                               : kind >= VXR_COLUMN_ROLL ? unit->a_radian
                               : kind <= VXR_COLUMN_Z    ? unit->a_metre
                                                         : 0;
}

/* One line */

void vxr_columns_clear(vxr_pose_columns *columns)
{
    *columns = (vxr_pose_columns){0};
    for (int kind = 0; kind < VXR_COLUMN_KINDS; kind++)
        columns->at[kind] = -1;
}

bool vxr_columns_have(const vxr_pose_columns *columns, vxr_column first, vxr_column last)
{
    for (vxr_column kind = first; kind <= last; kind++)
        if (columns->at[kind] < 0)
            return false;
    return true;
}

static bool is_whole_pose(const vxr_pose_columns *columns)
{
    return vxr_columns_have(columns, VXR_COLUMN_X, VXR_COLUMN_Z) &&
           (vxr_columns_have(columns, VXR_COLUMN_QX, VXR_COLUMN_QW) ||
            vxr_columns_have(columns, VXR_COLUMN_ROLL, VXR_COLUMN_YAW));
}

static void rename_kind(int at[NAMED_KINDS], int from, int to)
{
    if (at[to] < 0)
        at[to] = at[from];
}

static void settle_kinds(int at[NAMED_KINDS])
{
    const bool points_down = at[DOWN] >= 0; /* either way, the axes are right-handed */
    rename_kind(at, points_down ? NORTH : EAST, VXR_COLUMN_X);
    rename_kind(at, points_down ? EAST : NORTH, VXR_COLUMN_Y);
    rename_kind(at, DOWN, VXR_COLUMN_Z);
    /* q0 is the scalar part. Of q1 to q4 either end may be, so those are left unnamed. */
    for (int i = 0; at[Q0] >= 0 && at[Q4] < 0 && i < 4; i++)
        rename_kind(at, Q0 + i, i ? VXR_COLUMN_QX + i - 1 : VXR_COLUMN_QW);
}

static void name_columns(vxr_pose_columns *columns, const vxr_row *names)
{
    int at[NAMED_KINDS], entries[NAMED_KINDS];
    const column_unit *units[VXR_MAX_FIELDS];
    bool is_time[VXR_MAX_FIELDS] = {0};
    for (int kind = 0; kind < NAMED_KINDS; kind++)
        at[kind] = entries[kind] = -1;
    for (int i = 0; i < VXR_MIN(names->count, VXR_MAX_FIELDS); i++) {
        vxr_chars name = names->fields[i];
        units[i] = take_unit(&name);
        const int entry = entry_of(name), kind = entry == UNNAMED ? 0 : column_names[entry].kind;
        if (entry != UNNAMED && (at[kind] < 0 || entry < entries[kind])) {
            at[kind] = i;
            entries[kind] = entry;
        }
        is_time[i] = kind == VXR_COLUMN_TIME;
    }
    /* Nanoseconds belong to the seconds beside them, and not to some other time in the row. */
    const int beside = at[VXR_COLUMN_NANOSECONDS] - 1;
    if (beside >= 0 && is_time[beside])
        at[VXR_COLUMN_TIME] = beside;
    settle_kinds(at);
    vxr_columns_clear(columns);
    columns->count = names->count;
    for (vxr_column kind = 0; kind < VXR_COLUMN_KINDS; kind++)
        if ((columns->at[kind] = at[kind]) >= 0)
            set_unit(columns, kind, units[at[kind]]);

    int *time = &columns->at[VXR_COLUMN_TIME], *nanoseconds = &columns->at[VXR_COLUMN_NANOSECONDS];
    /* `rostopic echo -p` writes nanoseconds, even for a simulated clock that starts at 0. */
    const bool by_rostopic = memmem(names->line.start, names->line.length, ",field.", 7) != NULL;
    if (*time < 0 && *nanoseconds >= 0) {
        *time = *nanoseconds;
        *nanoseconds = -1;
        columns->units[VXR_COLUMN_TIME] = 1e9;
    } else if (by_rostopic || *nanoseconds >= 0) {
        columns->units[VXR_COLUMN_TIME] = by_rostopic ? 1e9 : 1;
    }
}

/* Where spaces separate, "x [m]" and "v [m s^-1]" are one name each. */
static void split_names(vxr_row *names, vxr_chars line)
{
    vxr_row words;
    vxr_row_split(&words, line);
    *names = (vxr_row){.line = line};
    int open = 0;
    const char *seen = line.start;
    for (int i = 0; i < VXR_MIN(words.count, VXR_MAX_FIELDS); i++) {
        const vxr_chars word = words.fields[i];
        for (; seen < word.start; seen++)
            open = names->count && strchr("[(", *seen) ? 1 : strchr("])", *seen) ? 0 : open;
        vxr_chars *last = &names->fields[VXR_MAX(names->count - 1, 0)];
        if (open)
            last->length = (size_t)(word.start + word.length - last->start);
        else
            names->fields[names->count++] = word;
    }
    names->count += words.count - VXR_MIN(words.count, VXR_MAX_FIELDS);
}

static void split(vxr_row *names, vxr_chars line, char separator)
{
    if (separator)
        vxr_row_split_cells(names, line, separator);
    else
        split_names(names, line);
}

/* The separator that cuts both lines into enough cells for a pose, or 0. */
static char shared_separator(vxr_chars header, vxr_chars first)
{
    for (const char *separator = ";\t,"; *separator; separator++) {
        vxr_row names, cells;
        vxr_row_split_cells(&names, header, *separator);
        vxr_row_split_cells(&cells, first, *separator);
        /* Tabs often only line columns up, and two of them are then no empty cell. */
        if (names.count >= 6 && cells.count >= 6 &&
            (*separator != '\t' || names.count == cells.count))
            return *separator;
    }
    return 0;
}

/* pandas' index has no name, wherever it has been moved. */
static bool ends_with_unnamed_column(vxr_chars header, vxr_chars first, char separator, int names)
{
    vxr_row cells;
    vxr_row_split_cells(&cells, first, separator);
    return separator && header.start[header.length - 1] == separator && cells.count == names + 1;
}

/* The lines above the data */

static void read_units_row(vxr_pose_columns *columns, vxr_text below)
{
    for (vxr_chars line; vxr_text_heading(&below, &line);) {
        vxr_row cells;
        if (columns->separator)
            vxr_row_split_cells(&cells, line, columns->separator);
        else
            vxr_row_split(&cells, line);
        for (vxr_column kind = 0; kind <= VXR_COLUMN_TIME; kind++)
            if (columns->at[kind] >= 0 && columns->at[kind] < cells.count && !columns->units[kind])
                set_unit(columns, kind, unit_named(cells.fields[columns->at[kind]]));
    }
}

/* How much a line looks like the header: by its names, and by having one for each value. */
static int likelihood(const vxr_pose_columns *columns, const vxr_row *first)
{
    int named = 0;
    for (int kind = 0; kind < VXR_COLUMN_KINDS; kind++)
        named += columns->at[kind] >= 0;
    const bool fits = columns->count == first->count;
    return 100 * is_whole_pose(columns) + named + (fits && (named || columns->separator) ? 3 : 0);
}

bool vxr_columns_by_header(vxr_pose_columns *columns, vxr_text above, const vxr_row *first,
                           vxr_chars *header)
{
    vxr_columns_clear(columns);
    *header = vxr_chars_of("");
    vxr_text below = above;
    int best = 3;
    for (vxr_chars line; vxr_text_heading(&above, &line);) {
        vxr_row names;
        vxr_pose_columns found;
        const char separator = shared_separator(line, first->line);
        split(&names, line, separator);
        name_columns(&found, &names);
        found.separator = separator;
        found.count += ends_with_unnamed_column(line, first->line, separator, names.count);
        if (!vxr_row_holds_data(&names) && likelihood(&found, first) >= best) {
            best = likelihood(&found, first);
            *columns = found;
            *header = line;
            below = above;
        }
    }
    read_units_row(columns, below);
    return is_whole_pose(columns);
}
