# The voxcl command. Each cli/commands/name.c defines name_command, and is listed by being there.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS cli/commands/*.c)
list(TRANSFORM command_sources REPLACE ".*/(.*)\\.c" "X(\\1)" OUTPUT_VARIABLE commands)
list(JOIN commands " " commands)
file(CONFIGURE OUTPUT cli/command_list.h CONTENT "#define EACH_COMMAND(X) ${commands}\n")

add_executable(voxcl_command ${cli_sources} ${command_sources})
set_target_properties(voxcl_command PROPERTIES OUTPUT_NAME voxcl)
target_include_directories(voxcl_command PRIVATE cli ${PROJECT_BINARY_DIR}/cli)
target_link_libraries(voxcl_command PRIVATE voxcl PkgConfig::jansson Threads::Threads m)
