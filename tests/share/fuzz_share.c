/* An input is a series of packets, each after two bytes: 11 bits of length, and 5 of tenths of a
 * second that pass first. They go to a merger and to a sender, with their checksums mended. */
#include <libdeflate.h>
#include <string.h>

#include <voxrig/io/map_share.h>
#include <voxrig/map_edit.h>
#include <voxrig/surface.h>

#include "fuzz/fuzz.h"

enum {
    /* All are small, since under the sanitizers fresh memory takes most of the time. */
    MAX_MEMORY = 12 << 10,
    MAP_MEMORY = 48 << 10,
    DEVICE_MEMORY = 220 << 10,
    KIND_AT = 4,
    EPOCH_AT = 5,
    EPOCH_END = 13,
};

typedef struct ends {
    vxr_device *device;
    vxr_stream *stream;
    vxr_map *map, *shared;
    vxr_map_sender *sender;
    vxr_map_merger *merger;
    vxr_share_packet first; /* of the sender */
} ends;

static void start(ends *self)
{
    *self = (ends){0};
    vxr_snapshot *saved = NULL;
    vxr_surface_block *surface;
    fuzz_require(!vxr_snapshot_create(&saved, 0.05, 3) &&
                 !vxr_snapshot_add_surface(saved, 1, &surface));
    for (int i = 0; i < 30; i++) {
        saved->blocks[i % 3].x = i % 3;
        saved->blocks[i % 3].log_odds[i] = (int16_t)(i / 7 * 999);
        surface->voxels.samples[i] = (vxr_surface_sample){(int16_t)(100 * i), 50};
    }
    fuzz_require(!vxr_device_create(
        &self->device, "cpu",
        VXR_OPTIONS(vxr_device_options, .max_memory = DEVICE_MEMORY, .threads = 1)));
    self->stream = vxr_device_stream(self->device);
    const vxr_map_options *options =
        VXR_OPTIONS(vxr_map_options, .max_memory = MAP_MEMORY, .surface = true);
    fuzz_require(!vxr_map_restore(&self->map, self->device, saved, options));
    fuzz_require(!vxr_map_create(&self->shared, self->device, options));
    fuzz_require(!vxr_map_sender_create(&self->sender, self->stream, self->map,
                                        VXR_OPTIONS(vxr_map_sender_options, .name = "a")));
    fuzz_require(
        !vxr_map_merger_create(&self->merger, self->stream, self->shared,
                               VXR_OPTIONS(vxr_map_merger_options, .max_memory = MAX_MEMORY)));
    fuzz_require(!vxr_map_sender_update(self->stream, self->sender, 0));
    fuzz_require(!vxr_map_sender_next(self->sender, 0, &self->first));
    vxr_snapshot_destroy(&saved);
}

static void finish(ends *self)
{
    vxr_map_merger_destroy(&self->merger);
    vxr_map_sender_destroy(&self->sender);
    vxr_map_destroy(&self->shared);
    vxr_map_destroy(&self->map);
    fuzz_require(!vxr_device_destroy(&self->device));
}

/* A request also gets the sender's epoch, which no mutation would find. */
static void mend(const ends *self, vxr_share_packet *packet)
{
    if (packet->size < EPOCH_END + 4)
        return;
    if (packet->bytes[KIND_AT] == 2)
        memcpy(packet->bytes + EPOCH_AT, self->first.bytes + EPOCH_AT, EPOCH_END - EPOCH_AT);
    const uint32_t sum = libdeflate_crc32(0, packet->bytes, packet->size - sizeof sum);
    memcpy(packet->bytes + packet->size - sizeof sum, &sum, sizeof sum);
}

/* Whatever they were given, what both ends say is well formed. */
static void let_both_speak(const ends *self, double now)
{
    for (vxr_share_packet packet = {1}; packet.size;) {
        fuzz_require(!vxr_map_sender_next(self->sender, now, &packet));
        if (!packet.size)
            fuzz_require(!vxr_map_merger_next(self->merger, now, &packet));
        if (packet.size)
            fuzz_require(!vxr_map_sender_receive(self->sender, packet.bytes, packet.size));
    }
}

void fuzz_input(const uint8_t *data, size_t size)
{
    ends self;
    start(&self);
    double now = 0;
    for (size_t at = 0; at + 2 <= size;) {
        const size_t length = data[at] | (data[at + 1] & 7U) << 8;
        const int tenths = data[at + 1] >> 3;
        now += 0.1 * tenths;
        at += 2;
        vxr_share_packet packet = {VXR_MIN(VXR_MIN(length, size - at), sizeof packet.bytes)};
        memcpy(packet.bytes, data + at, packet.size);
        at += packet.size;
        mend(&self, &packet);
        (void)vxr_map_sender_receive(self.sender, packet.bytes, packet.size);
        (void)vxr_map_merger_receive(self.merger, packet.bytes, packet.size, now);
        if (tenths)
            fuzz_require(!vxr_map_merger_update(self.stream, self.merger));
        let_both_speak(&self, now);
    }
    vxr_snapshot *shared = NULL;
    size_t surface_count;
    fuzz_require(!vxr_map_merger_update(self.stream, self.merger));
    fuzz_require(!vxr_map_snapshot(self.stream, self.shared, &shared));
    vxr_snapshot_surface(shared, &surface_count);
    const size_t count = shared->count;
    fuzz_require(count * sizeof(vxr_block) + surface_count * sizeof(vxr_surface_block) <=
                 MAX_MEMORY);
    fuzz_require(!vxr_snapshot_tidy(shared) && shared->count == count);
    vxr_snapshot_destroy(&shared);
    finish(&self);
}

static uint8_t *append(uint8_t *at, vxr_share_packet packet, uint8_t epoch, int tenths)
{
    memset(packet.bytes + EPOCH_AT, epoch, EPOCH_END - EPOCH_AT);
    *at++ = (uint8_t)packet.size;
    *at++ = (uint8_t)(packet.size >> 8 | (size_t)tenths << 3);
    return mempcpy(at, packet.bytes, packet.size);
}

void fuzz_make_seeds(void)
{
    ends self;
    start(&self);
    vxr_share_packet removal, request;
    fuzz_require(!vxr_map_clear_box(self.stream, self.map, &(vxr_box){{0, 0, 0}, {0.5, 1, 1}}));
    fuzz_require(!vxr_map_sender_update(self.stream, self.sender, 1));
    fuzz_require(!vxr_map_sender_next(self.sender, 1, &removal));
    fuzz_require(!vxr_map_merger_receive(self.merger, removal.bytes, removal.size, 1));
    fuzz_require(!vxr_map_merger_next(self.merger, 1, &request) && request.size);

    uint8_t seed[7 * sizeof(vxr_share_packet)], *at = append(seed, self.first, 1, 0);
    fuzz_seed(seed, (size_t)(at - seed));
    at = append(append(at, request, 1, 0), removal, 1, 5);
    fuzz_seed(seed, (size_t)(at - seed));
    at = append(append(append(at, removal, 2, 30), removal, 2, 30), self.first, 2, 1);
    fuzz_seed(seed, (size_t)(at - seed));
    finish(&self);
}
