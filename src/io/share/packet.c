#include "packet.h"

#include <errno.h>
#include <libdeflate.h>
#include <math.h>
#include <string.h>
#include <sys/random.h>

#include "base/common.h"
#include "piece.h"

#define SIGNATURE "VXS"

enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    FORMAT = 1,
    CHECKSUM_BYTES = 4,
    LONGEST_NUMBER = 10,
    /* All of a report but its records and the names' letters. */
    LONGEST_FRAMING = SIGNATURE_BYTES + 2 + 8 + 2 + 16 + 1 + 6 * LONGEST_NUMBER + CHECKSUM_BYTES,
    LONGEST_RECORD_HEAD = LONGEST_NUMBER + 3 * 5 + 2,
    PART_BITS = 3,
    HAS_SENT_ALL = 1,
    IS_SETTLED = 2,
};

_Static_assert(LONGEST_FRAMING + 2 * VXR_MAX_SHARE_NAME + LONGEST_RECORD_HEAD + sizeof(vxr_piece) <=
                   VXR_MAX_SHARE_PACKET,
               "any piece fits a packet");

static bool is_name(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] <= ' ' || text[i] > '~')
            return false;
    return length >= 1 && length <= VXR_MAX_SHARE_NAME;
}

vxr_status vxr_share_name_set(vxr_share_name *name, const char *role, const char *text)
{
    if (!text || !is_name(text, strlen(text)))
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "%s is \"%s\", but must be 1 to %d printable ASCII characters, with no space", role,
            text ? text : "", VXR_MAX_SHARE_NAME);
    *name = (vxr_share_name){0};
    memcpy(name->text, text, strlen(text));
    return VXR_OK;
}

vxr_status vxr_share_random(uint64_t *number)
{
    if (getrandom(number, sizeof *number, 0) != sizeof *number)
        return vxr_fail(VXR_ERROR_DRIVER, "the system gives no random number: %s", strerror(errno));
    return VXR_OK;
}

vxr_status vxr_check_now(double now)
{
    return isfinite(now) ? VXR_OK
                         : vxr_fail(VXR_ERROR_ARGUMENT, "now is %g, which is no time", now);
}

/* Writing. Each call returns the new end. */

static uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= 128; number >>= 7)
        *at++ = (uint8_t)(number | 128);
    *at++ = (uint8_t)number;
    return at;
}

static uint8_t *put_step(uint8_t *at, int32_t from, int32_t to)
{
    const int64_t step = (int64_t)to - from;
    return put_number(at, (uint64_t)(step < 0 ? -2 * step - 1 : 2 * step));
}

static uint8_t *put_name(uint8_t *at, const vxr_share_name *name)
{
    const size_t length = strlen(name->text);
    return mempcpy(put_number(at, length), name->text, length);
}

void vxr_body_start(vxr_packet_body *body, const vxr_packet_head *head)
{
    body->size = 0;
    body->room = VXR_MAX_SHARE_PACKET - LONGEST_FRAMING - strlen(head->sender.text) -
                 strlen(head->terms.frame.text);
    body->version = head->span.after;
    body->place = (vxr_voxel){0};
}

/* These two write an item's numbers before they know that it fits. That is safe, since `bytes` is
 * longer than `room` by the whole framing. */

bool vxr_body_add_record(vxr_packet_body *body, const vxr_record *record)
{
    const vxr_voxel place = record->key.place;
    uint8_t *at = put_number(body->bytes + body->size, record->version - body->version);
    at = put_step(at, body->place.x, place.x);
    at = put_step(at, body->place.y, place.y);
    at = put_step(at, body->place.z, place.z);
    at = put_number(at, record->size << PART_BITS | (size_t)record->key.part);
    const size_t size = (size_t)(at - body->bytes) + record->size;
    if (size > body->room)
        return false;
    if (record->size)
        memcpy(at, record->bytes, record->size);
    body->size = size;
    body->version = record->version;
    body->place = place;
    return true;
}

bool vxr_body_add_span(vxr_packet_body *body, vxr_version_span span)
{
    uint8_t *at = put_number(body->bytes + body->size, span.after - body->version);
    at = put_number(at, span.last - span.after);
    if (at > body->bytes + body->room)
        return false;
    body->size = (size_t)(at - body->bytes);
    body->version = span.last;
    return true;
}

static uint8_t *put_report(uint8_t *at, const vxr_packet_head *head)
{
    const vxr_sender_state *state = &head->state;
    at = put_name(at, &head->terms.frame);
    at = mempcpy(at, &head->terms.voxel, sizeof head->terms.voxel);
    at = mempcpy(at, &head->terms.rule, sizeof head->terms.rule);
    const uint64_t numbers[] = {
        (state->has_sent_all ? HAS_SENT_ALL : 0) | (state->is_settled ? IS_SETTLED : 0),
        state->serial,
        state->frames,
        state->latest,
        state->floor,
        head->span.after,
        head->span.last - head->span.after,
    };
    for (size_t i = 0; i < VXR_COUNT_OF(numbers); i++)
        at = put_number(at, numbers[i]);
    return at;
}

void vxr_packet_write(const vxr_packet_head *head, const vxr_packet_body *body,
                      vxr_share_packet *packet)
{
    uint8_t *at = mempcpy(packet->bytes, SIGNATURE, SIGNATURE_BYTES);
    *at++ = FORMAT;
    *at++ = (uint8_t)head->kind;
    at = mempcpy(at, &head->epoch, sizeof head->epoch);
    at = put_name(at, &head->sender);
    if (head->kind == VXR_REPORT)
        at = put_report(at, head);
    at = mempcpy(at, body->bytes, body->size);
    const uint32_t sum = libdeflate_crc32(0, packet->bytes, (size_t)(at - packet->bytes));
    at = mempcpy(at, &sum, sizeof sum);
    packet->size = (size_t)(at - packet->bytes);
}

/* Reading. Once anything is wrong `is_broken` is set, and what is read means nothing. */

static const uint8_t *skip(vxr_packet_reader *reader, uint64_t count)
{
    reader->is_broken |= count > (size_t)(reader->end - reader->at);
    if (reader->is_broken)
        return NULL;
    reader->at += count;
    return reader->at - count;
}

static void take_bytes(vxr_packet_reader *reader, void *value, size_t size)
{
    const uint8_t *bytes = skip(reader, size);
    if (bytes)
        memcpy(value, bytes, size);
}

static uint64_t take_number(vxr_packet_reader *reader, uint64_t most)
{
    uint64_t number = 0;
    uint8_t byte = 128;
    for (int shift = 0; byte >= 128 && !reader->is_broken; shift += 7) {
        take_bytes(reader, &byte, 1);
        reader->is_broken |= shift == 63 && byte > 1;
        number |= (uint64_t)(byte & 127) << shift;
    }
    reader->is_broken |= number > most;
    return reader->is_broken ? 0 : number;
}

static int32_t take_step(vxr_packet_reader *reader, int32_t from)
{
    const int64_t folded = (int64_t)take_number(reader, UINT32_MAX);
    const int64_t to = from + (folded & 1 ? -(folded + 1) / 2 : folded / 2);
    const int64_t limit = VXR_MAX_VOXEL_INDEX / VXR_BLOCK_SIDE;
    reader->is_broken |= to < -limit || to > limit;
    return (int32_t)to;
}

static void take_name(vxr_packet_reader *reader, vxr_share_name *name)
{
    const size_t length = take_number(reader, VXR_MAX_SHARE_NAME);
    take_bytes(reader, name->text, length);
    reader->is_broken |= !is_name(name->text, length);
}

static void take_report(vxr_packet_reader *reader, vxr_packet_head *head)
{
    vxr_sender_state *state = &head->state;
    take_name(reader, &head->terms.frame);
    take_bytes(reader, &head->terms.voxel, sizeof head->terms.voxel);
    take_bytes(reader, &head->terms.rule, sizeof head->terms.rule);
    const uint64_t flags = take_number(reader, UINT64_MAX);
    state->has_sent_all = flags & HAS_SENT_ALL;
    state->is_settled = flags & IS_SETTLED;
    state->serial = take_number(reader, UINT64_MAX);
    state->frames = take_number(reader, UINT64_MAX);
    state->latest = take_number(reader, UINT64_MAX);
    state->floor = take_number(reader, state->latest);
    reader->version = head->span.after = take_number(reader, state->latest);
    head->span.last = head->span.after + take_number(reader, state->latest - head->span.after);
}

bool vxr_packet_next_record(vxr_packet_reader *reader, vxr_record *record)
{
    if (reader->at == reader->end)
        return false;
    const uint64_t step = take_number(reader, reader->head.span.last - reader->version);
    reader->version += step;
    reader->place.x = take_step(reader, reader->place.x);
    reader->place.y = take_step(reader, reader->place.y);
    reader->place.z = take_step(reader, reader->place.z);
    const uint64_t sized_part = take_number(reader, UINT64_MAX), size = sized_part >> PART_BITS;
    const int32_t part = (int32_t)(sized_part & ((1 << PART_BITS) - 1));
    reader->is_broken |= step == 0 || part >= VXR_PARTS || size > sizeof(vxr_piece);
    *record = (vxr_record){{reader->place, part}, reader->version, skip(reader, size), size};
    return !reader->is_broken;
}

bool vxr_packet_next_span(vxr_packet_reader *reader, vxr_version_span *span)
{
    if (reader->at == reader->end)
        return false;
    span->after = reader->version + take_number(reader, UINT64_MAX - reader->version);
    reader->version = span->last = span->after + take_number(reader, UINT64_MAX - span->after);
    return !reader->is_broken;
}

static vxr_status check_wrapping(const uint8_t *bytes, size_t size)
{
    if (size < SIGNATURE_BYTES + 1 + CHECKSUM_BYTES ||
        memcmp(bytes, SIGNATURE, SIGNATURE_BYTES) != 0)
        return vxr_fail(VXR_ERROR_FORMAT, "a message of %zu bytes is no packet of a shared map",
                        size);
    if (size > VXR_MAX_SHARE_PACKET)
        return vxr_fail(VXR_ERROR_FORMAT, "a packet has %zu bytes, and may have at most %d", size,
                        VXR_MAX_SHARE_PACKET);
    uint32_t sum;
    memcpy(&sum, bytes + size - sizeof sum, sizeof sum);
    if (sum != libdeflate_crc32(0, bytes, size - sizeof sum))
        return vxr_fail(VXR_ERROR_FORMAT, "a packet is damaged: its checksum does not match");
    if (bytes[SIGNATURE_BYTES] != FORMAT)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "a packet has format %d, and voxrig %s reads format %d; use the same "
                        "release on every machine",
                        bytes[SIGNATURE_BYTES], VXR_VERSION, FORMAT);
    return VXR_OK;
}

vxr_status vxr_packet_open(vxr_packet_reader *reader, const void *bytes, size_t size)
{
    if (size)
        VXR_REQUIRE(bytes);
    const uint8_t *start = bytes;
    VXR_TRY(check_wrapping(start, size));
    *reader = (vxr_packet_reader){.at = start + SIGNATURE_BYTES + 1,
                                  .end = start + size - CHECKSUM_BYTES};
    vxr_packet_head *head = &reader->head;
    head->kind = (vxr_packet_kind)take_number(reader, VXR_REQUEST);
    take_bytes(reader, &head->epoch, sizeof head->epoch);
    take_name(reader, &head->sender);
    if (reader->is_broken || head->kind < VXR_REPORT)
        return vxr_fail(VXR_ERROR_FORMAT, "a packet is malformed: it has no proper kind and name");
    if (head->kind == VXR_REPORT)
        take_report(reader, head);

    vxr_packet_reader trial = *reader;
    vxr_record record;
    vxr_version_span span;
    while (head->kind == VXR_REPORT ? vxr_packet_next_record(&trial, &record)
                                    : vxr_packet_next_span(&trial, &span)) {
    }
    if (trial.is_broken)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "a packet %s %s is malformed: it is cut short, or a value is out of range",
                        head->kind == VXR_REPORT ? "from" : "for", head->sender.text);
    return VXR_OK;
}
