/* Lines of text as pipes bring them, while a rig plays. */
#ifndef VXR_IO_PLAYER_LINE_PIPE_H
#define VXR_IO_PLAYER_LINE_PIPE_H

#include <stdatomic.h>

#include "io/formats/text/text.h"

/* Seconds of what they bring that are kept: enough that a file can be piped in ahead of its frames.
 */
#define VXR_PIPED_HISTORY 600

/* Gets each line that holds something. `where` names the pipe and the line, for messages. */
typedef vxr_status vxr_row_taker(void *data, const vxr_text *where, const vxr_row *row);

typedef struct vxr_line_pipe {
    vxr_text where; /* its name is NULL unless `descriptor` is open */
    int descriptor;
    vxr_row_taker *take; /* the owner sets these two before it is followed */
    void *data;

    bool has_warned;
    double naps_until;
    size_t length;
    char line[8192];
} vxr_line_pipe;

/* Fills a zeroed one. "-" is standard input. `path` must outlive it. */
vxr_status vxr_line_pipe_open(vxr_line_pipe *pipe, const char *path);
void vxr_line_pipe_close(vxr_line_pipe *pipe);

static inline bool vxr_line_pipe_is_open(const vxr_line_pipe *pipe)
{
    return pipe->where.name != NULL;
}

/* Reads whichever of the two are open, and blocks until *stop is set. A FIFO's writer may go and
 * come again. The listener hears of each pipe's first line that is refused. */
vxr_status vxr_line_pipes_follow(vxr_line_pipe *one, vxr_line_pipe *other, const atomic_bool *stop,
                                 vxr_listener listener);

#endif
