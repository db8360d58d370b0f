find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET GLOBAL cmocka)

add_library(test_support STATIC support/test.c support/images.c support/files.c support/late.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC voxrig PkgConfig::CMOCKA)

include(fuzz/fuzz.cmake)
vxr_add_subdirectories(.)
