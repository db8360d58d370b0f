option(VOXRIG_FUZZ "Build the fuzz targets with libFuzzer; tests/fuzz/run does this" OFF)

add_library(fuzz_support STATIC ${CMAKE_CURRENT_LIST_DIR}/fuzz.c)
target_include_directories(fuzz_support PUBLIC
    ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_support PUBLIC voxrig-io)
add_custom_target(fuzzers)

if(VOXRIG_FUZZ)
    target_compile_options(voxrig-io PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
    target_sources(fuzz_support PRIVATE ${CMAKE_CURRENT_LIST_DIR}/replay.c)
endif()

# vxr_fuzz(NAME [SOURCES ...] [LIBRARIES ...]) builds fuzz/fuzz_NAME from fuzz_NAME.c and SOURCES;
# fuzz.h says what they define. In an ordinary build it is a test that replays its seeds.
function(vxr_fuzz name)
    cmake_parse_arguments(fuzz "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_executable(fuzz_${name} fuzz_${name}.c ${fuzz_SOURCES})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support ${fuzz_LIBRARIES})
    set_target_properties(fuzz_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
    add_dependencies(fuzzers fuzz_${name})
    if(NOT VOXRIG_FUZZ)
        add_test(NAME fuzz_${name} COMMAND fuzz_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
        set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 600 LABELS fuzz)
    endif()
endfunction()
