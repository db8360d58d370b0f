# The guides' commands are the same in every build, so only an ordinary one runs them.
if(NOT VOXRIG_PYTHON OR VOXRIG_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()

find_package(Python COMPONENTS Interpreter REQUIRED)
add_test(NAME guides COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(guides PROPERTIES TIMEOUT 600 LABELS guides ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;VOXRIG_COMMAND=${PROJECT_BINARY_DIR}/voxrig")
