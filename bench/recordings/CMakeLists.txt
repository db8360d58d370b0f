vxr_bench(recordings LIBRARIES voxrig-io)
add_dependencies(bench_recordings voxrig-cli)

if(TARGET bag_writer)
    vxr_bench(bags LIBRARIES bag_writer)
    add_dependencies(bench_bags voxrig-cli)
endif()
