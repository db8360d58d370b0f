vxr_sources(voxrig-io
    body.c cameras.c choice.c counts.c idle.c input.c intake.c jobs.c mapper.c pace.c
    rebuilder.c release.c routing.c settings.c setup.c topics.c transforms.c)
