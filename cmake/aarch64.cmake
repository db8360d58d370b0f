# A toolchain for 64-bit Arm with Debian's cross compiler. scripts/aarch64-sysroot makes the sysroot:
#
#   cmake --toolchain cmake/aarch64.cmake -DCMAKE_SYSROOT=/absolute/folder -DVOXRIG_CUDA=OFF ...

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)

find_program(VOXRIG_QEMU qemu-aarch64)
if(VOXRIG_QEMU)
    # The oldest core of a Jetson.
    set(CMAKE_CROSSCOMPILING_EMULATOR ${VOXRIG_QEMU} -cpu cortex-a57 -L ${CMAKE_SYSROOT})
endif()
