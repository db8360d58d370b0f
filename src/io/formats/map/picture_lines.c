/* The lines in a picture: the grid on the ground, sensors' paths, and the scale bar. */
#include "picture.h"

#include <string.h>

#include "io/formats/text/text.h"

enum {
    CAMERA_SIZE = 26, /* pixels */
    LIDAR_RADIUS = 16,
    CAMERAS_ON_A_PATH = 6,
    LONGEST_BAR = 240,
    BACKGROUND = 250,
    BACKGROUND_OF_COLOURS = 224, /* so that white things stand out */
};

#define LETTER_UNIT 1.7F /* pixels; a letter is 5 by 9 of these */

typedef struct pen {
    vxr_vector colour;
    float width;
} pen;

static const vxr_vector white = {255, 255, 255};

/* Smooth, with round ends. It ignores z. */
static void draw_line(const vxr_pixels *pixels, pen ink, vxr_vector from, vxr_vector to)
{
    from.z = to.z = 0;
    const vxr_vector line = vxr_moved(to, from, -1);
    const float reach = ink.width / 2 + 0.5F, length_squared = fmaxf(vxr_dot(line, line), 1e-6F);
    const int bottom = (int)fminf(fmaxf(from.y, to.y) + reach, pixels->height - 1);
    for (int y = (int)fmaxf(fminf(from.y, to.y) - reach, 0); y <= bottom; y++) {
        /* The part of the line that comes within reach of this row. */
        const float rise = copysignf(fmaxf(fabsf(line.y), 1e-3F), line.y);
        const float first = from.x + line.x * VXR_CLAMP((y - reach - from.y) / rise, 0, 1);
        const float last = from.x + line.x * VXR_CLAMP((y + 1 + reach - from.y) / rise, 0, 1);
        const int right = (int)fminf(fmaxf(first, last) + reach, pixels->width - 1);
        for (int x = (int)fmaxf(fminf(first, last) - reach, 0); x <= right; x++) {
            const vxr_vector offset = {x + 0.5F - from.x, y + 0.5F - from.y, 0};
            const float along = vxr_dot(offset, line) / length_squared;
            const float cover =
                fminf(reach - vxr_length(vxr_moved(offset, line, -VXR_CLAMP(along, 0, 1))), 1);
            if (cover <= 0)
                continue;
            uint8_t *pixel = (uint8_t *)vxr_pixels_row(pixels, y) + 3 * x;
            pixel[0] = (uint8_t)lrintf(pixel[0] + cover * (ink.colour.x - pixel[0]));
            pixel[1] = (uint8_t)lrintf(pixel[1] + cover * (ink.colour.y - pixel[1]));
            pixel[2] = (uint8_t)lrintf(pixel[2] + cover * (ink.colour.z - pixel[2]));
        }
    }
}

/* The length of the scale bar and of the grid's squares: 1, 2 or 5 times a power of ten. */
static double round_metres(const vxr_picture *picture)
{
    const double longest = LONGEST_BAR * picture->shell.voxel / picture->scale;
    const double decade = pow(10, floor(log10(longest)));
    return decade * (longest >= 5 * decade ? 5 : longest >= 2 * decade ? 2 : 1);
}

/* The ground */

static int ground_level(const vxr_picture *picture)
{
    return picture->mesh.is_coloured || picture->voxel_colours ? BACKGROUND_OF_COLOURS : BACKGROUND;
}

/* Lines along one of the ground's axes; `across` is the other. */
static void draw_grid_lines(const vxr_picture *picture, vxr_vector along, vxr_vector across)
{
    const vxr_view *view = &picture->view;
    const float spacing = (float)(round_metres(picture) / picture->shell.voxel);
    const float width = picture->pixels.width / picture->scale,
                height = picture->pixels.height / picture->scale;
    vxr_vector middle = vxr_moved(vxr_scaled(view->right, picture->left + width / 2), view->top,
                                  picture->top - height / 2);
    middle =
        vxr_moved(middle, view->toward_eye,
                  (view->low - vxr_dot(middle, view->up)) / vxr_dot(view->toward_eye, view->up));
    const float level = (float)ground_level(picture);
    const pen ink = {{level - 28, level - 25, level - 19}, 1.2F};
    const int reach = (int)((width + height) / spacing);
    for (int i = -reach; i <= reach; i++) {
        const vxr_vector through = vxr_moved(middle, across, i * spacing);
        draw_line(&picture->pixels, ink,
                  vxr_picture_project(picture, vxr_moved(through, along, -width - height)),
                  vxr_picture_project(picture, vxr_moved(through, along, width + height)));
    }
}

void vxr_picture_draw_ground(vxr_picture *picture)
{
    memset(picture->pixels.data, ground_level(picture),
           picture->pixels.pitch * (size_t)picture->pixels.height);
    const vxr_vector east = picture->view.along_walls, north = vxr_cross(picture->view.up, east);
    draw_grid_lines(picture, east, north);
    draw_grid_lines(picture, north, east);
}

/* Sensors' paths */

static vxr_vector project_pose(const vxr_picture *picture, const vxr_pose *pose)
{
    return vxr_picture_project(picture, vxr_shell_place(&picture->shell, pose));
}

/* A small pyramid that opens the way that the camera looks. */
static void draw_camera(const vxr_picture *picture, pen ink, const vxr_pose *pose)
{
    static const float corners[4][2] = {
        {-0.5F, -0.35F}, {0.5F, -0.35F}, {0.5F, 0.35F}, {-0.5F, 0.35F}};
    const vxr_vector place = vxr_shell_place(&picture->shell, pose);
    vxr_vector rim[4];
    for (int i = 0; i < 4; i++) {
        float ray[3];
        for (int axis = 0; axis < 3; axis++) {
            const double *row = pose->matrix[axis];
            ray[axis] = (float)(row[0] * corners[i][0] + row[1] * corners[i][1] + row[2]);
        }
        rim[i] = vxr_picture_project(picture, vxr_moved(place, (vxr_vector){ray[0], ray[1], ray[2]},
                                                        CAMERA_SIZE / picture->scale));
    }
    for (int i = 0; i < 4; i++) {
        draw_line(&picture->pixels, ink, project_pose(picture, pose), rim[i]);
        draw_line(&picture->pixels, ink, rim[i], rim[(i + 1) % 4]);
    }
}

/* A ring in the plane that a lidar sweeps, with a spoke the way that it faces. */
static void draw_lidar(const vxr_picture *picture, pen ink, const vxr_pose *pose)
{
    const double(*m)[4] = pose->matrix;
    const vxr_vector forward = {m[0][0], m[1][0], m[2][0]}, left = {m[0][1], m[1][1], m[2][1]};
    const vxr_vector place = vxr_shell_place(&picture->shell, pose);
    vxr_vector last = project_pose(picture, pose);
    for (int degrees = 0; degrees <= 360; degrees += 15) {
        const vxr_vector way = vxr_turned(forward, left, degrees * VXR_DEGREE);
        const vxr_vector next =
            vxr_picture_project(picture, vxr_moved(place, way, LIDAR_RADIUS / picture->scale));
        draw_line(&picture->pixels, ink, last, next);
        last = next;
    }
}

static void trace_path(const vxr_picture *picture, pen ink, const vxr_camera_path *path,
                       bool is_lidar)
{
    vxr_vector last = project_pose(picture, &path->poses[0]), last_camera = {INFINITY};
    for (size_t i = 0; i < path->count; i++) {
        const vxr_vector next = project_pose(picture, &path->poses[i]);
        if (hypotf(next.x - last.x, next.y - last.y) >= 2 || i + 1 == path->count) {
            draw_line(&picture->pixels, ink, last, next);
            last = next;
        }
        if (i % VXR_DIVIDE_UP(path->count, CAMERAS_ON_A_PATH) == 0 &&
            hypotf(next.x - last_camera.x, next.y - last_camera.y) >= 2 * CAMERA_SIZE) {
            (is_lidar ? draw_lidar : draw_camera)(picture, (pen){ink.colour, ink.width - 1.5F},
                                                  &path->poses[i]);
            last_camera = next;
        }
    }
}

void vxr_picture_draw_path(vxr_picture *picture, const vxr_camera_path *path, bool is_lidar,
                           vxr_vector colour)
{
    if (!path->count)
        return;
    trace_path(picture, (pen){white, 5.5F}, path, is_lidar);
    trace_path(picture, (pen){colour, 3}, path, is_lidar);
}

/* The scale bar */

/* A label needs few letters. Each is strokes, parted by spaces, through points of two digits: x to
 * the right and y upwards. */
static const char *strokes_of(char letter)
{
    static const char letters[] = "0125.ckm";
    static const char *const strokes[] = {
        "104051584919080110",
        "173930",
        "07182949585600 0050",
        "5909054554514010 1001",
        "2020",
        "5546160501104051",
        "0900 4602 2450",
        "0600 0516263530 3546566560",
    };
    const char *found = strchr(letters, letter);
    return found ? strokes[found - letters] : "";
}

static vxr_vector stroke_point(vxr_vector letter, const char *digits)
{
    return vxr_moved(letter, (vxr_vector){digits[0] - '0', '0' - digits[1], 0}, LETTER_UNIT);
}

static void draw_label(const vxr_pixels *pixels, pen ink, vxr_vector at, const char *text)
{

    for (; *text; text++) {
        for (const char *from = strokes_of(*text); *from; from += from[2] == ' ' ? 3 : 2)
            if (from[2] && from[2] != ' ')
                draw_line(pixels, ink, stroke_point(at, from), stroke_point(at, from + 2));
        at.x += (*text == ' ' ? 5 : 8) * LETTER_UNIT;
    }
}

void vxr_picture_draw_scale(vxr_picture *picture)
{
    const double metres = round_metres(picture),
                 pixels_a_metre = picture->scale / picture->shell.voxel;
    const double unit = metres >= 1000 ? 1000 : metres >= 1 ? 1 : metres >= 0.01 ? 0.01 : 0.001;
    char label[32];
    vxr_format_c(label, sizeof label, "%.12g %sm", metres / unit,
                 unit > 1       ? "k"
                 : unit == 1    ? ""
                 : unit == 0.01 ? "c"
                                : "m");

    const pen ink = {{70, 74, 84}, 1.8F};
    const float left = 24, right = left + (float)(metres * pixels_a_metre);
    const float y = picture->pixels.height - 24.5F;
    const vxr_vector bar[] = {{left, y - 8}, {left, y}, {right, y}, {right, y - 8}};
    for (size_t i = 1; i < VXR_COUNT_OF(bar); i++)
        draw_line(&picture->pixels, ink, bar[i - 1], bar[i]);
    draw_label(&picture->pixels, ink, (vxr_vector){right + 12, y}, label);
}
