vxr_bench(recordings LIBRARIES voxrig-io)
add_dependencies(bench_recordings voxrig-cli)
