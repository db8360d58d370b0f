set(generator_sources tables_generator.c parameters.c polynomial.c)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    find_program(VOXRIG_HOST_CC NAMES cc gcc clang NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    set(generator ${CMAKE_CURRENT_BINARY_DIR}/tables_generator)
    add_custom_command(OUTPUT ${generator} DEPENDS ${generator_sources} polynomial.h twister.h
        COMMAND ${VOXRIG_HOST_CC} -O3 -I.. -I../../include ${generator_sources} -o ${generator}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
else()
    set(generator tables_generator)
    add_executable(tables_generator ${generator_sources})
    target_include_directories(tables_generator PRIVATE .. ../../include)
    # In any kind of build it should take about a second.
    target_compile_options(tables_generator PRIVATE -O3 -fno-sanitize=all)
endif()
add_custom_command(OUTPUT tables.c DEPENDS ${generator} COMMAND ${generator} tables.c)
add_library(random_tables OBJECT ${CMAKE_CURRENT_BINARY_DIR}/tables.c)
target_include_directories(random_tables PRIVATE .. ../../include)

vxr_sources(voxrig generator.c fill.c engine.c parameters.c polynomial.c twister_simd.c
    draw_cuda.cu advance_cuda.cu $<TARGET_OBJECTS:random_tables>)

# Normals call fmaf. Every processor with AVX2 has it as an instruction.
if(TARGET twister_simd_avx2)
    target_compile_options(twister_simd_avx2 PRIVATE -mfma)
    target_compile_options(twister_simd_avx512 PRIVATE -mfma)
endif()
