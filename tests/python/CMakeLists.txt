if(NOT VOXRIG_PYTHON)
    return()
endif()

find_package(Python COMPONENTS Interpreter REQUIRED)
add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES TIMEOUT 600 LABELS python ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;VOXRIG_COMMAND=${PROJECT_BINARY_DIR}/voxrig")
