#include "samples.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <lzf.h>

sample_point sample_point_at(int index)
{
    const float i = (float)index;
    return (sample_point){{5 + i / 8, -3 + i / 16, 0.5f},
                          i / 256,
                          {(uint8_t)(10 * index), 1, (uint8_t)(255 - index)}};
}

#define PRINT(file, ...)                                                                           \
    ((file)->size += (size_t)snprintf((file)->bytes + (file)->size,                                \
                                      sizeof(file)->bytes - (file)->size, __VA_ARGS__))

static void put(sample_file *file, const void *value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        file->bytes[file->size++] = ((const char *)value)[big_endian ? size - 1 - i : i];
}

static uint32_t packed_colour(sample_point point)
{
    return (uint32_t)point.colour[0] << 16 | (uint32_t)point.colour[1] << 8 | point.colour[2];
}

/* The fields are: two bytes of something else, x, y, z, rgb and time. */
static void put_pcd_field(sample_file *file, int index, int field)
{
    const sample_point point = sample_point_at(index);
    const uint32_t colour = packed_colour(point);
    const void *values[] = {"ab",    &point.position[0], &point.position[1], &point.position[2],
                            &colour, &point.time};
    put(file, values[field], field ? 4 : 2, false);
}

static void write_pcd(sample_file *file, const char *encoding)
{
    PRINT(file,
          "# .PCD v0.7\nVERSION 0.7\nFIELDS flags x y z rgb time\nSIZE 1 4 4 4 4 4\nTYPE U F F F F "
          "F\n"
          "COUNT 2 1 1 1 1 1\nWIDTH 8\nHEIGHT 3\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 24\nDATA %s\n",
          encoding);
    sample_file by_field = {0};
    for (int i = 0; i < 6 * SAMPLE_POINTS; i++) {
        put_pcd_field(&by_field, i % SAMPLE_POINTS, i / SAMPLE_POINTS);
        if (strcmp(encoding, "binary") == 0)
            put_pcd_field(file, i / 6, i % 6);
    }
    if (strcmp(encoding, "binary_compressed") == 0) {
        char *packed = file->bytes + file->size + 8;
        const uint32_t sizes[2] = {
            lzf_compress(by_field.bytes, (unsigned)by_field.size, packed, 2000),
            (uint32_t)by_field.size};
        put(file, sizes, sizeof sizes, false);
        file->size += sizes[0];
    }
    for (int i = 0; strcmp(encoding, "ascii") == 0 && i < SAMPLE_POINTS; i++) {
        const sample_point p = sample_point_at(i);
        const uint32_t bits = packed_colour(p);
        float colour;
        memcpy(&colour, &bits, sizeof colour);
        PRINT(file, "7 8 %.9g %.9g %.9g %.9g %.9g\n", p.position[0], p.position[1], p.position[2],
              colour, p.time);
    }
}

/* An element with lists comes before the vertices. */
static void write_ply(sample_file *file, const char *encoding)
{
    const bool is_ascii = strcmp(encoding, "ascii") == 0, big_endian = strstr(encoding, "big");
    PRINT(file,
          "ply\r\nformat %s 1.0\r\ncomment (made) for a test\r\nelement face 1\r\n"
          "property list ushort uchar vertex_indices\r\nelement vertex 24\r\nproperty uchar red\r\n"
          "property uchar green\r\nproperty uint8 blue\r\nproperty double x\r\nproperty float y\r\n"
          "property float32 z\r\nproperty float time\r\nend_header\r\n",
          encoding);
    if (is_ascii) {
        PRINT(file, "3 0 1 2\r\n");
    } else {
        put(file, &(uint16_t){3}, 2, big_endian);
        put(file, "\0\1\2", 3, false);
    }
    for (int i = 0; i < SAMPLE_POINTS; i++) {
        const sample_point p = sample_point_at(i);
        if (is_ascii) {
            PRINT(file, "%d %d %d %.9g %.9g %.9g %.9g\r\n", p.colour[0], p.colour[1], p.colour[2],
                  p.position[0], p.position[1], p.position[2], p.time);
            continue;
        }
        put(file, p.colour, 3, false);
        put(file, &(double){p.position[0]}, 8, big_endian);
        put(file, &p.position[1], 4, big_endian);
        put(file, &p.position[2], 4, big_endian);
        put(file, &p.time, 4, big_endian);
    }
}

sample_file sample_file_of(int kind)
{
    static const char *const formats[SAMPLE_KINDS] = {"PCD ascii",
                                                      "PCD binary",
                                                      "PCD binary_compressed",
                                                      "PLY ascii",
                                                      "PLY binary_little_endian",
                                                      "PLY binary_big_endian",
                                                      "KITTI .bin"};
    sample_file file = {kind < 3 ? "scan.pcd" : kind < 6 ? "scan.ply" : "scan.bin", formats[kind]};
    if (kind < 6)
        (kind < 3 ? write_pcd : write_ply)(&file, file.format + strlen("PCD "));
    for (int i = 0; kind == 6 && i < SAMPLE_POINTS; i++) {
        const sample_point point = sample_point_at(i);
        put(&file, point.position, sizeof point.position, false);
        put(&file, &(float){0.25f}, 4, false);
    }
    return file;
}
