#include "binding.h"

OBJECT_KIND(random, vxr_random_destroy)

FUNCTION(random_create)
{
    vxr_device *device;
    uint64_t seed;
    vxr_random_options options = VXR_SIZED(vxr_random_options);
    PARSE("O&Ki", to_device, &device, &seed, &options.ordering);
    vxr_random *random = NULL;
    if (!CALL(vxr_random_create(&random, device, seed, &options)))
        return NULL;
    return capsule_of(&random_kind, random, NULL);
}

FUNCTION(random_fill)
{
    vxr_stream *stream;
    vxr_random *random;
    vxr_buffer target;
    vxr_draw_options options = VXR_SIZED(vxr_draw_options);
    PARSE("O&O&Kidd", to_stream, &stream, to_random, &random, &target.id, &options.distribution,
          &options.mean, &options.deviation);
    return none_if(CALL(vxr_random_fill(stream, random, target, &options)));
}

FUNCTION(random_skip)
{
    vxr_random *random;
    uint64_t count;
    PARSE("O&K", to_random, &random, &count);
    return none_if(CALL(vxr_random_skip(random, count)));
}

FUNCTION(random_position)
{
    vxr_random *random;
    PARSE("O&", to_random, &random);
    release_gil();
    const uint64_t position = vxr_random_position(random);
    conclude(VXR_OK);
    return PyLong_FromUnsignedLongLong(position);
}

FUNCTION(random_save)
{
    vxr_random *random;
    PARSE("O&", to_random, &random);
    char state[VXR_RANDOM_STATE_BYTES];
    return CALL(vxr_random_save(random, state, sizeof state)) ? bytes_of(state, sizeof state)
                                                              : NULL;
}

FUNCTION(random_restore)
{
    vxr_random *random;
    const char *state;
    Py_ssize_t size;
    PARSE("O&y#", to_random, &random, &state, &size);
    return none_if(CALL(vxr_random_restore(random, state, (size_t)size)));
}

PyMethodDef random_functions[] = {ENTRY(random_create),
                                  ENTRY(random_fill),
                                  ENTRY(random_skip),
                                  ENTRY(random_position),
                                  ENTRY(random_save),
                                  ENTRY(random_restore),
                                  {0}};
