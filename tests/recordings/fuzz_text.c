/* The text reader, and what a recording keeps in text: poses, indexes and times. */
#include <math.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "io/formats/poses/poses.h"
#include "io/source/folder.h"

static void as_poses(vxr_text text)
{
    vxr_poses poses = {0};
    vxr_trajectory *trajectory = NULL;
    if (vxr_poses_parse(&poses, &text) == VXR_OK &&
        vxr_poses_check_times(&poses, "input", 0.5, (vxr_listener){0}) == VXR_OK)
        fuzz_require(poses.count > 0 && vxr_poses_trajectory(&poses, 0.5, &trajectory) == VXR_OK);
    vxr_trajectory_destroy(&trajectory);
    vxr_poses_destroy(&poses);
}

static void as_index(vxr_text text)
{
    vxr_folder folder = {0};
    if (vxr_folder_parse_index(&folder, &text, "base") == VXR_OK)
        fuzz_require(folder.count > 0 && isfinite(folder.images[0].time));
    vxr_text_rewind(&text);
    vxr_folder_parse_times(&folder, &text);
    vxr_folder_destroy(&folder);
}

/* Every number reads back as it is written. */
static void as_numbers(vxr_text text)
{
    double values[16], again;
    int count = 0;
    vxr_text_numbers(&text, values, 16, &count);
    for (int i = 0; i < count; i++)
        fuzz_require(vxr_chars_number(vxr_chars_of(vxr_number_format(values[i]).text), &again) &&
                     (again == values[i] || isnan(again)));
}

void fuzz_input(const uint8_t *data, size_t size)
{
    vxr_text text;
    if (vxr_text_decode(&text, "input", data, size) != VXR_OK)
        return;
    fuzz_require(strlen(text.data) == text.size && !strchr(text.data, '\r'));

    as_poses(text);
    as_index(text);
    as_numbers(text);
    vxr_text_destroy(&text);
}

void fuzz_make_seeds(void)
{
    static const char *const seeds[] = {
        "# timestamp tx ty tz qx qy qz qw\n1.5 1 2 3 0 0 0 1\n2.5 1 2 4 0 0.6 0 0.8 # end\n",
        "\xEF\xBB\xBFTitle\r\ntime [ms];x [mm];y;z;qw;qx;qy;qz;note\r\n1,5;1.000,5;2;3;1;0;0;0;\"a "
        "b\"",
        "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y "
        "[], q_RS_z []\n1403715273262142976,1,2,3,1,0,0,0\n",
        "1403715273262142976,1,2,3,1,0,0,0,0,0,0,0,0,0,0,0,0\n",
        "1 0 0 5 0 1 0 6 0 0 1 7\n",
        "9 1 0 0 5 0 1 0 6 0 0 1 7 0 0 0 1\n",
        "0 0 1\n1 0 0 5\n0 1 0 6\n0 0 1 7\n0 0 0 1\n",
        "[[1, 0, 0, 5e-1],\n [0, 1, 0, -6],\n [0, 0, 1, 7]]\n",
        "1 2 3 0 0 0 1\r1 2 \xE2\x88\x92"
        "3 0 0 0 1\r",
        "% caf\xE9\n1.5 depth/a b.png\n2.5,\"depth\\c.png\"\n",
        "0,5\n1.5e0\n",
        ",Time,Pos X,Pos Y,Pos Z,roll,pitch,yaw,id\n,s,m,m,m,deg,deg,deg,\n0,2023-11-14 "
        "22:13:19.5+01:00,1,2,3,0,0,90,7\n",
        "2,0,odom,base,1,2,3,0,0,0,1\n1,5,odom,base,1,2,4,0,0,0,1\n",
        "header: {stamp: {sec: 1, nanosec: 2}, frame_id: a}\npose:\n  position: {x: 1, y: 2, z: "
        "3}\n  orientation: [0, 0, 0, 1]\n---\n",
        "{\"parameters\": [{\"extrinsic\": [1,0,0,0,0,1,0,0,0,0,1,0,5,6,7,1]}]}",
    };
    for (size_t i = 0; i < VXR_COUNT_OF(seeds); i++)
        fuzz_seed_text(seeds[i]);
    static const uint16_t utf16[] = {0xFEFF, '1', ' ', 0xD83D, 0xDE00, '\r', '\n'};
    fuzz_seed(utf16, sizeof utf16);
}
