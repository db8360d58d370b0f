/* Counts a map file's blocks, or prints libvoxrig-io's message as libvoxrig holds it. */
#include <stdio.h>

#include <voxrig/io.h>

int main(int count, char **arguments)
{
    vxr_snapshot *map = NULL;
    if (vxr_map_file_read(arguments[count - 1], &map, NULL))
        puts(vxr_message());
    else
        printf("%zu blocks\n", map->count);
    vxr_snapshot_destroy(&map);
    return 0;
}
