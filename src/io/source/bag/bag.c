#include "bag.h"

#include <inttypes.h>
#include <sys/stat.h>

static uint64_t size_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? (uint64_t)about.st_size : 0;
}

vxr_status vxr_bag_open(vxr_bag *bag, const char *path, int threads, vxr_listener listener)
{
    *bag = (vxr_bag){.threads = threads, .listener = listener};
    VXR_TRY(vxr_bag_list_files(path, &bag->files));
    for (size_t i = 0; i < bag->files.count; i++)
        bag->bytes += size_of(bag->files.items[i]);
    return VXR_OK;
}

static void close_part(vxr_bag *bag)
{
    vxr_part_close(&bag->part);
    while (bag->id_count)
        vxr_free(bag->ids[--bag->id_count].type);
}

void vxr_bag_close(vxr_bag *bag)
{
    close_part(bag);
    vxr_part_close(&bag->revisited);
    for (size_t i = 0; i < bag->topic_count; i++) {
        vxr_free(bag->topics[i].name);
        vxr_free(bag->topics[i].type);
    }
    vxr_free(bag->topics);
    vxr_free(bag->ids);
    vxr_blob_destroy(&bag->unpacked);
    vxr_paths_destroy(&bag->files);
}

void vxr_bag_rewind(vxr_bag *bag)
{
    close_part(bag);
    bag->current = 0;
    bag->bytes_before = 0;
    bag->listener = (vxr_listener){0};
}

uint64_t vxr_bag_progress(const vxr_bag *bag)
{
    if (!bag->part.size)
        return bag->bytes_before;
    const double share = (double)bag->part.done / (double)bag->part.size;
    return bag->bytes_before + (uint64_t)(share * (double)size_of(bag->files.items[bag->current]));
}

vxr_status vxr_bag_copy_name(vxr_span name, char **copy)
{
    if (name.length > VXR_MAX_BAG_NAME_BYTES)
        return vxr_fail(VXR_ERROR_LIMIT, "a name has %zu bytes, and the limit is %d", name.length,
                        VXR_MAX_BAG_NAME_BYTES);
    char *text = vxr_alloc(name.length + 1, 1, "a name");
    if (!text)
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < name.length; i++)
        text[i] = vxr_printable(name.start[i]);
    *copy = text;
    return VXR_OK;
}

vxr_status vxr_bag_check_count(size_t count, const char *what)
{
    if (count < VXR_MAX_BAG_NAMES)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_LIMIT, "it has more than %d %s, which is the limit",
                    VXR_MAX_BAG_NAMES, what);
}

static const vxr_bag_id *find_id(const vxr_bag *bag, vxr_record_kind kind, uint64_t id)
{
    for (size_t i = 0; i < bag->id_count; i++)
        if (bag->ids[i].id == id && bag->ids[i].kind == kind)
            return &bag->ids[i];
    return NULL;
}

/* Takes over the names of a topic that is new. */
static vxr_status file_topic(vxr_bag *bag, vxr_bag_topic *topic, int *index)
{
    char *middle = strstr(topic->type, "/msg/");
    if (middle)
        memmove(middle, middle + 4, strlen(middle + 4) + 1);
    for (*index = 0; (size_t)*index < bag->topic_count; ++*index) {
        const vxr_bag_topic *known = &bag->topics[*index];
        if (!strcmp(known->name, topic->name) && !strcmp(known->type, topic->type) &&
            known->encoding == topic->encoding)
            return VXR_OK;
    }
    VXR_TRY(vxr_bag_check_count(bag->topic_count, "topics"));
    VXR_TRY(vxr_reserve(&bag->topics, &bag->topic_capacity, bag->topic_count + 1, sizeof *topic,
                        "topics"));
    bag->topics[bag->topic_count++] = *topic;
    *topic = (vxr_bag_topic){0};
    return VXR_OK;
}

static vxr_status topic_of(vxr_bag *bag, const vxr_record *channel, int *index)
{
    const vxr_bag_id *schema = find_id(bag, VXR_RECORD_TYPE, channel->type_id);
    const vxr_span type =
        channel->type.length ? channel->type : vxr_span_of(schema ? schema->type : "no type");
    vxr_bag_topic topic = {.encoding = vxr_span_is(channel->encoding, "cdr") ? VXR_ENCODING_CDR
                                       : vxr_span_is(channel->encoding, "ros1")
                                           ? VXR_ENCODING_ROS1
                                           : VXR_ENCODING_OTHER};
    vxr_status status = vxr_bag_copy_name(channel->topic, &topic.name);
    if (topic.name)
        status = vxr_bag_copy_name(type, &topic.type);
    if (topic.name && topic.type)
        status = file_topic(bag, &topic, index);
    vxr_free(topic.name);
    vxr_free(topic.type);
    return status;
}

/* Files repeat their definitions, in later chunks and at their ends. */
static vxr_status define(vxr_bag *bag, const vxr_record *record)
{
    if (find_id(bag, record->kind, record->id))
        return VXR_OK;
    VXR_TRY(vxr_bag_check_count(bag->id_count, "channels and types"));
    VXR_TRY(
        vxr_reserve(&bag->ids, &bag->id_capacity, bag->id_count + 1, sizeof *bag->ids, "topics"));
    vxr_bag_id id = {.kind = record->kind, .id = record->id};
    VXR_TRY(record->kind == VXR_RECORD_TYPE ? vxr_bag_copy_name(record->type, &id.type)
                                            : topic_of(bag, record, &id.topic));
    bag->ids[bag->id_count++] = id;
    return VXR_OK;
}

static vxr_status deliver(vxr_bag *bag, const vxr_record *record, vxr_bag_message *message)
{
    const vxr_bag_id *channel = find_id(bag, VXR_RECORD_CHANNEL, record->id);
    if (channel)
        *message = (vxr_bag_message){channel->topic,
                                     bag->topics[channel->topic].encoding,
                                     record->time,
                                     record->data,
                                     {bag->current, record->spot}};
    else if (bag->part.cut_off)
        bag->part.lost_some = true;
    else
        return vxr_fail(VXR_ERROR_FORMAT, "a message is on channel %" PRIu64 ", which has no topic",
                        record->id);
    return VXR_OK;
}

static void finish_file(vxr_bag *bag, bool cut_off)
{
    const char *path = bag->files.items[bag->current++];
    if (cut_off)
        vxr_warn(bag->listener, "%s is cut off, as by a recorder that did not close it; %s", path,
                 bag->part.lost_some ? "a part of it is damaged too, and is passed over"
                                     : "every whole message in it is used");
    bag->cut_off |= cut_off;
    bag->bytes_before += size_of(path);
    close_part(bag);
}

/* Takes one step, which may or may not give a message. */
static vxr_status advance(vxr_bag *bag, vxr_bag_message *message)
{
    if (!bag->part.container) {
        /* A recorder that dies just after a split leaves an empty last file. */
        const char *path = bag->files.items[bag->current];
        if (bag->current > 0 && bag->current + 1 == bag->files.count && size_of(path) == 0 &&
            vxr_is_file(path)) {
            finish_file(bag, true);
            return VXR_OK;
        }
        VXR_TRY(vxr_part_open(&bag->part, path, bag->threads));
        bag->layout = bag->part.container->layout;
    }
    vxr_record record;
    VXR_TRY(bag->part.container->next(&bag->part, &record));
    switch (record.kind) {
    case VXR_RECORD_END:
        finish_file(bag, bag->part.cut_off);
        return VXR_OK;
    case VXR_RECORD_TYPE:
    case VXR_RECORD_CHANNEL:
        return define(bag, &record);
    case VXR_RECORD_MESSAGE:
        return deliver(bag, &record, message);
    default:
        return VXR_OK;
    }
}

static vxr_status in_file(const vxr_bag *bag, size_t index, vxr_status status)
{
    return vxr_blame(bag->files.items[index], status);
}

vxr_status vxr_bag_next(vxr_bag *bag, vxr_bag_message *message)
{
    message->topic = -1;
    while (message->topic < 0 && bag->current < bag->files.count) {
        const size_t file = bag->current;
        VXR_TRY(in_file(bag, file, advance(bag, message)));
    }
    return VXR_OK;
}

static vxr_status unpack(vxr_bag *bag, vxr_span *data)
{
    if (!vxr_starts_as_zstd(data->start, data->length))
        return VXR_OK;
    VXR_TRY(vxr_unpack(VXR_PACKING_ZSTD, *data, VXR_MAX_RECORD_BYTES, &bag->unpacked));
    *data = (vxr_span){(const char *)bag->unpacked.data, bag->unpacked.size};
    return VXR_OK;
}

/* CDR never starts as zstd does; a ROS 1 message could. */
vxr_status vxr_bag_unpack(vxr_bag *bag, vxr_bag_message *message)
{
    if (message->encoding != VXR_ENCODING_CDR)
        return VXR_OK;
    return in_file(bag, message->place.part, unpack(bag, &message->data));
}

static vxr_status revisit(vxr_bag *bag, vxr_bag_place place, vxr_span *data)
{
    vxr_part *part = &bag->revisited;
    if (!part->container || bag->revisited_index != place.part) {
        vxr_part_close(part);
        VXR_TRY(vxr_part_open(part, bag->files.items[place.part], 1));
        bag->revisited_index = place.part;
    }
    vxr_record record;
    VXR_TRY(part->container->seek(part, place.spot));
    VXR_TRY(part->container->next(part, &record));
    if (record.kind != VXR_RECORD_MESSAGE)
        return vxr_fail(VXR_ERROR_IO, "it changed while it was being read");
    *data = record.data;
    return VXR_OK;
}

vxr_status vxr_bag_fetch(vxr_bag *bag, vxr_bag_message *message)
{
    VXR_TRY(in_file(bag, message->place.part, revisit(bag, message->place, &message->data)));
    return vxr_bag_unpack(bag, message);
}
