#include "fuzz_maps.h"

void fuzz_input(const uint8_t *data, size_t size)
{
    fuzz_map(data, size);
}

void fuzz_make_seeds(void)
{
    static const char coloured[] = "# Octomap OcTree file\nid ColorOcTree\nsize 2\nres 0.1\ndata\n"
                                   "\0\0\0\0rgb\x01\0\0\x80\x3frgb";
    fuzz_seed(coloured, sizeof coloured);
    fuzz_seed_maps("seed.bt");
    fuzz_seed_maps("seed.ot");
}
