vxr_test(stereo_oracle SOURCES oracle.c scene.c)
