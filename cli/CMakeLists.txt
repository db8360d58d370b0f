file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)

set(commands ${sources})
list(FILTER commands INCLUDE REGEX "^command_")
list(TRANSFORM commands REPLACE "command_(.*)\\.c" "X(\\1)")
list(JOIN commands " " commands)
file(CONFIGURE OUTPUT commands.h CONTENT "#define CLI_COMMANDS(X) ${commands}\n")

add_executable(voxrig-cli ${sources})
target_include_directories(voxrig-cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(voxrig-cli PRIVATE voxrig-io PkgConfig::VOXRIG_FORMATS)
set_target_properties(voxrig-cli PROPERTIES
    OUTPUT_NAME voxrig RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(CMAKE_CROSSCOMPILING_EMULATOR)
    # Tests run the command from a shell, so a script takes its place.
    set_target_properties(voxrig-cli PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
    file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/voxrig
        CONTENT "#!/bin/sh\nexec '${emulator}' '$<TARGET_FILE:voxrig-cli>' \"$@\"\n"
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()
