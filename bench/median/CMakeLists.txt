vxr_bench(median)

vxr_find_npp()
if(TARGET vxr_npp)
    target_sources(bench_median PRIVATE ${PROJECT_SOURCE_DIR}/tests/median/npp.c)
    target_include_directories(bench_median PRIVATE ${PROJECT_SOURCE_DIR}/tests/median)
    target_link_libraries(bench_median PRIVATE vxr_npp)
endif()
