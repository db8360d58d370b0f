vxr_test(median SOURCES oracle.c)
vxr_test(median_calls SOURCES oracle.c)

vxr_find_npp()
if(TARGET vxr_npp)
    vxr_test(median_npp SOURCES oracle.c npp.c LIBRARIES vxr_npp)
endif()
