# Built only if librealsense is installed, or is under REALSENSE_ROOT.
set(roots ${REALSENSE_ROOT} $ENV{REALSENSE_ROOT})
find_path(REALSENSE_INCLUDE librealsense2/rs.h HINTS ${roots} PATH_SUFFIXES include)
find_library(REALSENSE_LIBRARY realsense2 HINTS ${roots} PATH_SUFFIXES lib)
if(NOT REALSENSE_INCLUDE OR NOT REALSENSE_LIBRARY)
    return()
endif()

add_executable(realsense_rig realsense_rig.c)
target_include_directories(realsense_rig SYSTEM PRIVATE ${REALSENSE_INCLUDE})
target_link_libraries(realsense_rig PRIVATE voxrig-io ${REALSENSE_LIBRARY})
# It may come with a newer C++ library than the compiler's.
target_link_options(realsense_rig PRIVATE LINKER:--allow-shlib-undefined)

# librealsense's reading of a recording must give the map that voxrig's own reading does.
add_test(NAME example_realsense COMMAND sh -c [[
    bag=$VOXRIG_DATA/bags/realsense/single_depth_color_640x480.bag
    [ -f "$bag" ] || { echo "$bag is missing"; exit 77; }
    "$0" theirs.vxm "$bag" && "$1" map "$bag" --static --median 5 -o ours.vxm &&
        cmp theirs.vxm ours.vxm]] $<TARGET_FILE:realsense_rig> $<TARGET_FILE:voxrig-cli>)
set_tests_properties(example_realsense PROPERTIES LABELS examples SKIP_RETURN_CODE 77 TIMEOUT 120)
