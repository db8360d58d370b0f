add_library(bench_support STATIC bench.c)
target_include_directories(bench_support PUBLIC .)
target_link_libraries(bench_support PUBLIC voxrig)

add_custom_target(benchmarks)
vxr_add_subdirectories(.)
