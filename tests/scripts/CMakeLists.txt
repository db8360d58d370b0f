# The checks that CI makes can fail. That depends on no build, so only an ordinary one tests it.
if(VOXRIG_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()
add_test(NAME scripts COMMAND python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(scripts PROPERTIES LABELS scripts)
