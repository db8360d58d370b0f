add_library(test_draws STATIC draws.c)
target_link_libraries(test_draws PUBLIC test_support)

foreach(name random random_skip random_normal random_curand random_command)
    vxr_test(${name} LIBRARIES test_draws)
endforeach()

vxr_fuzz(random_state)
if(VOXRIG_FUZZ)
    # States are read in libvoxrig, which otherwise tells the fuzzer nothing of its paths.
    set_source_files_properties(${PROJECT_SOURCE_DIR}/src/random/generator.c
        TARGET_DIRECTORY voxrig PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()

if(TARGET CUDA::curand)
    target_link_libraries(test_random_curand PRIVATE CUDA::curand)
    target_compile_definitions(test_random_curand PRIVATE HAVE_CURAND)
endif()
