pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
target_link_libraries(voxrig-io PRIVATE PkgConfig::YAML)
vxr_sources(voxrig-io parse.c values.c)
