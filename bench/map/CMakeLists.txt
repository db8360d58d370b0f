enable_language(CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(OCTOMAP REQUIRED IMPORTED_TARGET GLOBAL octomap)

vxr_bench(map SOURCES clip.c ${PROJECT_SOURCE_DIR}/tests/map/octomap_peer.cpp
    LIBRARIES voxrig-io PkgConfig::OCTOMAP)
target_include_directories(bench_map PRIVATE ${PROJECT_SOURCE_DIR}/tests/map)

vxr_bench(query)
vxr_bench(drive)
