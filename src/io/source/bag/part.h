/* One file of a bag, as a sequence of records. Messages give the cause alone; bag.c names the file.
 */
#ifndef VXR_IO_BAG_PART_H
#define VXR_IO_BAG_PART_H

#include "io/ros/unpack.h"
#include "io/ros/wire.h"

typedef enum vxr_record_kind {
    VXR_RECORD_END = 0,
    VXR_RECORD_TYPE,    /* id and type: an MCAP schema */
    VXR_RECORD_CHANNEL, /* id, topic, encoding, and type or type_id */
    VXR_RECORD_MESSAGE, /* its channel's id, time and data */
    VXR_RECORD_OTHER,
} vxr_record_kind;

/* Where a record lies, in its container's own terms. */
typedef struct vxr_spot {
    uint64_t block, offset;
} vxr_spot;

/* What it points to lasts until the part's next record. */
typedef struct vxr_record {
    vxr_record_kind kind;
    uint64_t id, type_id;
    vxr_chars topic, type, encoding;
    double time; /* when it was recorded */
    vxr_chars data;
    vxr_spot spot;
} vxr_record;

typedef struct vxr_part vxr_part;

typedef struct vxr_container {
    const char *layout;
    const char *magic; /* how its files start */
    /* After a failure, close is still called. */
    vxr_status (*open)(vxr_part *part, const char *path);
    vxr_status (*next)(vxr_part *part, vxr_record *record);
    /* Makes the message at this spot the next record. Only for a part with one thread. */
    vxr_status (*seek)(vxr_part *part, vxr_spot spot);
    void (*close)(vxr_part *part);
} vxr_container;

extern const vxr_container vxr_mcap_container, vxr_ros1_container, vxr_sqlite_container;

/* What damage has cost. */
typedef struct vxr_loss {
    uint64_t places, bytes; /* the bytes are 0 where they cannot be counted */
    uint64_t orphans;       /* whole messages whose topics were described in those places */
} vxr_loss;

struct vxr_part {
    const vxr_container *container; /* NULL while the part is closed */
    void *reader;                   /* the container's */
    int file;
    int threads;
    uint64_t size, done; /* bytes */
    bool cut_off;        /* its writer did not finish it */
    bool skips_damage;   /* though it did */
    vxr_loss loss;       /* beyond an end that is cut off */
};

static inline bool vxr_is_corruption(vxr_status status)
{
    return status == VXR_ERROR_FORMAT || status == VXR_ERROR_LIMIT;
}

/* Whether what cannot be read is passed over. */
static inline bool vxr_part_forgives(const vxr_part *part)
{
    return part->cut_off || part->skips_damage;
}

/* Parts (part.c) */

/* A file that is compressed as a whole is first unpacked into a temporary one. */
vxr_status vxr_part_open(vxr_part *part, const char *path, int threads, bool skips_damage);
void vxr_part_close(vxr_part *part);

/* Whether the file starts as a part does. */
bool vxr_part_recognised(const char *path);

/* Reads exactly these bytes, on any thread. */
vxr_status vxr_part_read(const vxr_part *part, uint64_t offset, void *bytes, size_t size);

/* Containers of chunks and loose records: MCAP and ROS 1 (blocks.c) */

typedef enum vxr_extent_kind {
    VXR_EXTENT_END = 0,
    VXR_EXTENT_SKIPPED, /* an index, say */
    VXR_EXTENT_LOOSE,   /* a record as they also come in chunks */
    VXR_EXTENT_CHUNK,
} vxr_extent_kind;

/* A record at the top level of a file. Its end may lie beyond the file's. */
typedef struct vxr_extent {
    vxr_extent_kind kind;
    uint64_t size;
    bool is_unknown; /* of no kind that the format has today */
    bool is_blank;   /* it starts with a zero, or the file ends in its head */
    /* Chunks only. */
    uint64_t head; /* the bytes before its records */
    uint64_t packed_size, unpacked_size;
    vxr_packing packing;
    uint32_t crc;     /* 0 if there is none */
    bool may_be_open; /* in a part that is cut off, it reaches to the end */
} vxr_extent;

typedef struct vxr_block_format {
    /* From a record's first bytes, up to VXR_RECORD_HEAD_BYTES. Overrunning those is a fault. */
    vxr_status (*measure)(vxr_wire *head, vxr_extent *extent);
    /* Takes one record from a block. Overrunning that is a fault. */
    vxr_status (*parse)(vxr_wire *block, vxr_record *record);
    /* A quick look at VXR_RECORD_SIGN_BYTES: whether a chunk or a message might start there. */
    bool (*may_start)(const uint8_t *bytes);
} vxr_block_format;

#define VXR_RECORD_HEAD_BYTES 4096
#define VXR_RECORD_SIGN_BYTES 9

/* Whether a chunk's sizes agree with each other, as those of other bytes would not. */
static inline bool vxr_is_sound_chunk(const vxr_extent *chunk)
{
    return chunk->packed_size && chunk->size - chunk->head == chunk->packed_size &&
           (chunk->packing || chunk->packed_size == chunk->unpacked_size);
}

/* `summary` is where a finished file describes its topics again, or 0. A part that skips damage
 * reads that first. */
vxr_status vxr_blocks_open(vxr_part *part, const vxr_block_format *format, uint64_t first,
                           uint64_t summary);
vxr_status vxr_blocks_next(vxr_part *part, vxr_record *record);
vxr_status vxr_blocks_seek(vxr_part *part, vxr_spot spot);
void vxr_blocks_close(vxr_part *part);

/* Records by their offsets (resync.c) */

vxr_status vxr_measure_record(const vxr_part *part, const vxr_block_format *format, uint64_t offset,
                              vxr_extent *extent);

/* The first place at `from` or later where a record starts, or else the file's size. */
vxr_status vxr_find_record(const vxr_part *part, const vxr_block_format *format, uint64_t from,
                           bool chunks_only, uint64_t *found);

/* The messages of a database that SQLite cannot follow (sqlite_pages.c) */

typedef struct vxr_pages {
    size_t page_size, usable_size;
    vxr_spot next; /* a page from 1, and a cell of it */
    uint64_t loaded;
    uint8_t page[65536];
    vxr_blob row;
} vxr_pages;

vxr_status vxr_pages_next(vxr_part *part, vxr_pages *pages, vxr_record *record);

#endif
