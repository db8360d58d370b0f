# Each example checks its own result, so each is also a test.
foreach(source a_camera_threads.c b_image_array.cu c_init_once.cu d_owned_result.c e_buffer_sets.cu)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    if(source MATCHES "\\.cu$" AND NOT VOXRIG_HAVE_CUDA)
        set_source_files_properties(${source} PROPERTIES LANGUAGE C)
    endif()
    target_compile_definitions(${name} PRIVATE VXR_CHECKED)
    target_link_libraries(${name} PRIVATE voxrig)
    add_test(NAME example_${name} COMMAND ${name})
    set_tests_properties(example_${name} PROPERTIES LABELS examples)
endforeach()

vxr_add_subdirectories(.)
