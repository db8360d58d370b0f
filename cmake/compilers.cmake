# Languages and flags. Contraction is off everywhere: results must not depend on the device.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Threads REQUIRED)

set(VOXRIG_HAVE_CUDA 0)
if(VOXRIG_CUDA)
    include(CheckLanguage)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
        set(VOXRIG_HAVE_CUDA 1)
        if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
            # sm_80 code runs on sm_86 and sm_89, and later chips compile sm_90's PTX.
            set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPUs to build for")
        endif()
        enable_language(CXX CUDA)
        find_package(CUDAToolkit 12 REQUIRED)
    else()
        message(STATUS "voxrig: nvcc was not found, so this build runs on the CPU only")
    endif()
endif()
add_compile_definitions(_GNU_SOURCE VXR_HAVE_CUDA=${VOXRIG_HAVE_CUDA})

set(host_flags -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
    -fno-math-errno -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
set(c_flags -Wpedantic -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 -Wundef
    -Wno-format-nonliteral -Wno-overlength-strings)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # Messages are cut to their buffers on purpose.
    list(APPEND c_flags -Wshadow=compatible-local -Wno-format-truncation)
endif()
set(cuda_flags --fmad=false)
if(CMAKE_CUDA_ARCHITECTURES MATCHES "80-real" AND NOT CMAKE_CUDA_ARCHITECTURES MATCHES "87")
    # A Jetson Orin cannot run sm_80's machine code. Making its own from the same PTX is quicker
    # than compiling for one more architecture.
    list(APPEND cuda_flags --generate-code=arch=compute_80,code=sm_87)
endif()
if(VOXRIG_WERROR)
    list(APPEND host_flags -Werror)
    list(APPEND cuda_flags -Werror=all-warnings)
endif()
list(TRANSFORM host_flags PREPEND -Xcompiler= OUTPUT_VARIABLE cuda_host_flags)
add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>"
    "$<$<COMPILE_LANGUAGE:C>:${c_flags}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags};${cuda_host_flags}>")

if(VOXRIG_SANITIZE)
    set(sanitize_flags -fsanitize=${VOXRIG_SANITIZE} -fno-sanitize-recover=all -g1)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize_flags}>")
    add_link_options(-fsanitize=${VOXRIG_SANITIZE})
endif()

set(VOXRIG_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND VOXRIG_ISAS avx2 avx512)
    set(VOXRIG_FLAGS_avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -mtune=haswell)
    set(VOXRIG_FLAGS_avx512 ${VOXRIG_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl
        -mavx512vbmi -mavx512vbmi2 -mavx512bitalg -mavx512vpopcntdq -mtune=icelake-server
        -mprefer-vector-width=512)
endif()
