vxr_sources(voxrig-io elements.c joint_file.c mesh_reader.c packages.c urdf.c)
target_include_directories(voxrig-io SYSTEM PRIVATE ${VOXRIG_ASSIMP_INCLUDE_DIRS})
string(REGEX MATCH "^[0-9]+" assimp_major ${VOXRIG_ASSIMP_VERSION})
set_source_files_properties(mesh_reader.c TARGET_DIRECTORY voxrig-io PROPERTIES
    COMPILE_DEFINITIONS VXR_ASSIMP_LIBRARY="libassimp.so.${assimp_major}")
