#include "clip.h"

#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

enum {
    KITTI_SCANS = 5,
    MOST_POINTS = 1 << 17
};

static const char *const folders[] = {"7scenes_kitchen", "kitti_00"};

bool clip_exists(clip_kind kind)
{
    if (bench_data_path(folders[kind]))
        return true;
    printf("  skipped, since VOXRIG_DATA has no %s\n", folders[kind]);
    return false;
}

static vxr_recording *open_kitchen(void)
{
    vxr_recording *recording = NULL;
    BENCH_OK(vxr_recording_open(&recording, bench_data_path(folders[CLIP_KITCHEN]),
                                VXR_OPTIONS(vxr_recording_options, .threads = 1)));
    return recording;
}

static const vxr_recorded_frame *next_frame(vxr_recording *recording)
{
    const vxr_recorded_frame *frame;
    BENCH_OK(vxr_recording_next(recording, &frame));
    return frame;
}

static void load_kitchen(clip *self, vxr_device *device)
{
    vxr_recording *recording = open_kitchen();
    BENCH_OK(vxr_camera_create(&self->camera, device,
                               &vxr_recording_sensor(recording, 0)->intrinsics, NULL));
    for (const vxr_recorded_frame *frame;
         self->count < CLIP_MOST_FRAMES && (frame = next_frame(recording));) {
        vxr_image *depth = &self->depths[self->count];
        BENCH_OK(vxr_image_create(depth, device, frame->depth.width, frame->depth.height, VXR_U16,
                                  NULL));
        BENCH_OK(vxr_image_upload(self->stream, &frame->depth, *depth));
        self->poses[self->count++] = frame->pose;
    }
    vxr_recording_close(&recording);
}

static float points[MOST_POINTS][4];

static size_t read_scan(int scan)
{
    char name[64];
    snprintf(name, sizeof name, "kitti_00/velodyne/%06d.bin", scan);
    FILE *file = fopen(bench_data_path(name), "rb");
    const size_t count = fread(points, sizeof *points, MOST_POINTS, file);
    fclose(file);
    return count;
}

static void load_kitti(clip *self, vxr_device *device)
{
    FILE *poses = fopen(bench_data_path("kitti_00/poses.txt"), "r");
    for (char line[512]; self->count < KITTI_SCANS && fgets(line, sizeof line, poses);
         self->count++) {
        char *next = line;
        for (int i = 0; i < 12; i++)
            self->poses[self->count].matrix[i / 4][i % 4] = strtod(next, &next);
        const size_t count = read_scan(self->count);
        BENCH_OK(vxr_buffer_create(&self->scans[self->count], device, float[4], count, NULL));
        BENCH_OK(vxr_buffer_upload(self->stream, points, count * sizeof *points,
                                   self->scans[self->count]));
    }
    fclose(poses);
}

clip clip_load(vxr_device *device, clip_kind kind)
{
    clip self = {kind, vxr_device_stream(device),
                 .rays = *VXR_OPTIONS(vxr_ray_options, .max_range = kind == CLIP_KITTI ? 100 : 5)};
    (kind == CLIP_KITTI ? load_kitti : load_kitchen)(&self, device);
    return self;
}

void clip_unload(clip *self)
{
    vxr_map_destroy(&self->map);
    vxr_camera_destroy(&self->camera);
    for (int i = 0; i < self->count; i++) {
        BENCH_OK(vxr_image_release(&self->depths[i]));
        BENCH_OK(vxr_buffer_release(&self->scans[i]));
    }
}

void clip_new_map(clip *self, double voxel)
{
    vxr_map_destroy(&self->map);
    BENCH_OK(vxr_map_create(&self->map, vxr_stream_device(self->stream),
                            VXR_OPTIONS(vxr_map_options, .voxel = voxel)));
    BENCH_OK(vxr_stream_wait(self->stream));
}

void clip_add(const clip *self, int frame)
{
    if (self->kind == CLIP_KITTI)
        BENCH_OK(vxr_map_add_points(self->stream, self->map, self->scans[frame],
                                    &self->poses[frame], &self->rays));
    else
        BENCH_OK(vxr_map_add_depth(self->stream, self->map, self->camera, self->depths[frame],
                                   &self->poses[frame], &self->rays));
}

double clip_add_to_octomap(const clip *self, octomap_peer *peer)
{
    const double range = self->rays.max_range;
    vxr_recording *recording = self->kind == CLIP_KITCHEN ? open_kitchen() : NULL;
    double seconds = 0;
    for (int i = 0; i < self->count; i++)
        seconds += recording ? octomap_peer_add(peer, vxr_recording_sensor(recording, 0),
                                                next_frame(recording), range)
                             : octomap_peer_add_points(peer, *points, 4, read_scan(i),
                                                       &self->poses[i], range);
    vxr_recording_close(&recording);
    return seconds / self->count;
}
