/* Stands in for libFuzzer: runs the target on the given files, or else on its seeds. */
#include "fuzz.h"

int main(int count, char **arguments)
{
    if (count == 1)
        fuzz_replay_seeds();
    for (int i = 1; i < count; i++)
        fuzz_replay(arguments[i]);
    return 0;
}
