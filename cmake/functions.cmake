# Adds each folder under `parent` that has a CMakeLists.txt, but for any that are named after it.
function(vxr_add_subdirectories parent)
    file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
    foreach(unwanted ${ARGN})
        list(FILTER lists EXCLUDE REGEX "/${unwanted}/CMakeLists.txt$")
    endforeach()
    foreach(list ${lists})
        get_filename_component(folder ${list} DIRECTORY)
        add_subdirectory(${folder})
    endforeach()
endfunction()

# Adds sources to a target by their names: *_simd.c once for each instruction set, and *.cu and
# *_cuda.c only in a build with CUDA.
function(vxr_sources target)
    foreach(source ${ARGN})
        if(source MATCHES "_simd\\.c$")
            get_filename_component(stem ${source} NAME_WE)
            foreach(isa ${VOXRIG_ISAS})
                add_library(${stem}_${isa} OBJECT ${source})
                target_include_directories(${stem}_${isa} PRIVATE
                    $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES> ${CMAKE_CURRENT_BINARY_DIR})
                target_compile_definitions(${stem}_${isa} PRIVATE VXR_SIMD_SUFFIX=${isa})
                target_compile_options(${stem}_${isa} PRIVATE ${VOXRIG_FLAGS_${isa}})
                target_sources(${target} PRIVATE $<TARGET_OBJECTS:${stem}_${isa}>)
            endforeach()
        elseif(VOXRIG_HAVE_CUDA OR NOT source MATCHES "(\\.cu|_cuda\\.c)$")
            target_sources(${target} PRIVATE ${source})
        endif()
    endforeach()
endfunction()

# vxr_test(NAME [SOURCES ...] [LIBRARIES ...] [LABELS ...]) builds tests/test_NAME from test_NAME.c
# or test_NAME.cpp, and SOURCES. Each test is also labelled with its folder.
function(vxr_test name)
    cmake_parse_arguments(test "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
    file(GLOB main test_${name}.c test_${name}.cpp)
    add_executable(test_${name} ${main})
    vxr_sources(test_${name} ${test_SOURCES})
    target_link_libraries(test_${name} PRIVATE test_support ${test_LIBRARIES})
    set_target_properties(test_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
        SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS "${folder};${test_LABELS}")
    if(CMAKE_CROSSCOMPILING_EMULATOR)
        list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
        set_tests_properties(${name} PROPERTIES
            TIMEOUT 3600 ENVIRONMENT "VOXRIG_TEST_EMULATOR=${emulator}")
    endif()
endfunction()

# vxr_bench(NAME [SOURCES ...] [LIBRARIES ...]) builds bench/bench_NAME from bench_NAME.c and
# SOURCES. `make bench` runs every such program.
function(vxr_bench name)
    cmake_parse_arguments(bench "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_executable(bench_${name} bench_${name}.c)
    add_dependencies(benchmarks bench_${name})
    vxr_sources(bench_${name} ${bench_SOURCES})
    target_link_libraries(bench_${name} PRIVATE bench_support ${bench_LIBRARIES})
    set_target_properties(bench_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endfunction()

# Defines the target vxr_npp, for comparisons, if NPP is in the toolkit or under NPP_ROOT.
function(vxr_find_npp)
    if(TARGET vxr_npp OR NOT VOXRIG_HAVE_CUDA)
        return()
    endif()
    set(roots ${NPP_ROOT} $ENV{NPP_ROOT} ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_TARGET_DIR})
    find_path(NPP_INCLUDE nppi.h HINTS ${roots} PATH_SUFFIXES include)
    find_library(NPP_FILTERS nppif HINTS ${roots} PATH_SUFFIXES lib lib64)
    find_library(NPP_CORE nppc HINTS ${roots} PATH_SUFFIXES lib lib64)
    if(NPP_INCLUDE AND NPP_FILTERS AND NPP_CORE)
        add_library(vxr_npp INTERFACE IMPORTED GLOBAL)
        target_include_directories(vxr_npp INTERFACE ${NPP_INCLUDE})
        target_link_libraries(vxr_npp INTERFACE ${NPP_FILTERS} ${NPP_CORE})
        target_compile_definitions(vxr_npp INTERFACE HAVE_NPP)
    endif()
endfunction()
