vxr_sources(voxrig cures.c frame_check.c keyframe.c verdict.c)
