add_library(bag_writer STATIC bag_containers.c bag_messages.c)
target_link_libraries(bag_writer PUBLIC voxrig-io PkgConfig::VOXRIG_FORMATS)
target_include_directories(bag_writer INTERFACE ..)

add_library(playback STATIC playback.c)
target_link_libraries(playback PUBLIC test_support voxrig-io)

foreach(name text pose_files folders real_recordings)
    vxr_test(${name} LIBRARIES playback)
endforeach()
foreach(name bag_containers bag_poses bag_topics)
    vxr_test(${name} LIBRARIES playback bag_writer)
endforeach()

vxr_fuzz(bag LIBRARIES bag_writer)
vxr_fuzz(text)

# The python3 that the shell would take is the one that pip installs for.
find_program(PYTHON python3)
if(PYTHON)
    add_test(NAME rosbags
        COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_rosbags.py ${PROJECT_BINARY_DIR}/voxrig)
else()
    add_test(NAME rosbags COMMAND sh -c "exit 77")
endif()
set_tests_properties(rosbags PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS recordings)
