# One extension for Python 3.10 and later, through the stable ABI.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    message(FATAL_ERROR "voxrig needs the headers of Python 3.10 or later. "
        "On Debian or Ubuntu: apt-get install python3-dev")
endif()

file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
add_library(voxrig-python MODULE ${sources})
target_compile_definitions(voxrig-python PRIVATE Py_LIMITED_API=0x030a0000)
target_link_libraries(voxrig-python PRIVATE voxrig-io Python::Module)
target_link_options(voxrig-python PRIVATE LINKER:--exclude-libs=ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/voxrig)
set_target_properties(voxrig-python PROPERTIES
    OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
    install(TARGETS voxrig-python DESTINATION voxrig)
    install(TARGETS voxrig-cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
    # So that this folder of the build can go on PYTHONPATH.
    file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} voxrig/*.py)
    file(MAKE_DIRECTORY ${package})
    foreach(module ${modules})
        file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}
            SYMBOLIC)
    endforeach()
endif()
