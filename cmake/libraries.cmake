# The libraries. Sources are added to the static ones, whose objects the shared ones reuse.

# voxrig::NAME is shared when installed. In a parent project it follows BUILD_SHARED_LIBS.
function(vxr_library target name)
    add_library(${target} STATIC)
    target_include_directories(${target}
        PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)

    set(shared ${target}-shared)
    file(CONFIGURE OUTPUT empty.c CONTENT "typedef int cmake_wants_a_source;\n")
    add_library(${shared} SHARED ${PROJECT_BINARY_DIR}/empty.c)
    target_include_directories(${shared} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    add_dependencies(${shared} ${target})
    set(exports ${PROJECT_SOURCE_DIR}/packaging/exports.map)
    target_link_options(${shared} PRIVATE
        LINKER:--version-script=${exports},--no-undefined,--as-needed,--exclude-libs=libvoxrig-base.a)
    target_link_libraries(${shared} PRIVATE
        -Wl,--whole-archive $<TARGET_FILE:${target}> -Wl,--no-whole-archive)
    set_target_properties(${shared} PROPERTIES
        OUTPUT_NAME ${target} EXPORT_NAME ${name}
        VERSION ${PROJECT_VERSION} SOVERSION ${VOXRIG_ABI_VERSION} LINK_DEPENDS ${exports})
    if(NOT VOXRIG_INSTALL)
        set_target_properties(${shared} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()

    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}-static)
    add_library(voxrig::${name}-static ALIAS ${target})
    if(BUILD_SHARED_LIBS)
        add_library(voxrig::${name} ALIAS ${shared})
    else()
        add_library(voxrig::${name} ALIAS ${target})
    endif()
endfunction()

# src/base is part of libvoxrig, which exports none of its private functions, so libvoxrig-io.so
# links a hidden copy. To call any other private function of libvoxrig is an error of that link.
add_library(voxrig-base-objects OBJECT)
target_include_directories(voxrig-base-objects PRIVATE include src)
add_library(voxrig-base STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:voxrig-base-objects>)

set(runtimes Threads::Threads m ${CMAKE_DL_LIBS})
if(VOXRIG_HAVE_CUDA)
    # nvcc's launchers guard their statics as C++ does.
    list(APPEND runtimes CUDA::cudart_static stdc++)
endif()
vxr_library(voxrig voxrig)
target_sources(voxrig PRIVATE $<TARGET_OBJECTS:voxrig-base-objects>)
target_link_libraries(voxrig PUBLIC ${runtimes})
target_link_libraries(voxrig-shared PRIVATE ${runtimes})
target_link_libraries(voxrig-shared INTERFACE m)

if(NOT VOXRIG_IO)
    return()
endif()

find_package(PkgConfig)
find_package(BZip2)
if(PkgConfig_FOUND)
    pkg_check_modules(VOXRIG_FORMATS IMPORTED_TARGET GLOBAL
        libpng libjpeg libtiff-4 libdeflate liblz4 libzstd sqlite3 yaml-0.1
        expat icu-i18n icu-uc jansson liblzf)
    # Only its headers: the library is opened when a robot's mesh is read.
    pkg_check_modules(VOXRIG_ASSIMP assimp)
endif()
if(NOT VOXRIG_FORMATS_FOUND OR NOT VOXRIG_ASSIMP_FOUND OR NOT BZIP2_FOUND)
    message(FATAL_ERROR "voxrig lacks libraries for its file formats. On Debian or Ubuntu:\n"
        " apt-get install pkg-config libassimp-dev libbz2-dev libdeflate-dev libexpat1-dev"
        " libicu-dev libjansson-dev libjpeg-dev liblz4-dev liblzf-dev libpng-dev libsqlite3-dev"
        " libtiff-dev libyaml-dev libzstd-dev\n"
        "The core library alone needs none of them: -DVOXRIG_IO=OFF")
endif()
target_link_libraries(PkgConfig::VOXRIG_FORMATS INTERFACE ${BZIP2_LIBRARIES})
target_include_directories(PkgConfig::VOXRIG_FORMATS INTERFACE ${BZIP2_INCLUDE_DIRS})
set(format_flags ${VOXRIG_FORMATS_LDFLAGS} -lbz2)

vxr_library(voxrig-io io)
target_link_libraries(voxrig-io PUBLIC voxrig
    PRIVATE $<BUILD_INTERFACE:PkgConfig::VOXRIG_FORMATS> "$<INSTALL_INTERFACE:${format_flags}>")

target_link_libraries(voxrig-io-shared PUBLIC voxrig-shared
    PRIVATE voxrig-base PkgConfig::VOXRIG_FORMATS Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(voxrig-io-shared PROPERTIES INSTALL_RPATH $ORIGIN)
