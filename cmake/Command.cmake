# The voxcl command. Each cli/commands/name.c defines name_command, and is listed by being there.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c cli/batch/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS cli/commands/*.c)
list(TRANSFORM command_sources REPLACE ".*/(.*)\\.c" "X(\\1)" OUTPUT_VARIABLE commands)
list(JOIN commands " " commands)
file(CONFIGURE OUTPUT cli/command_list.h CONTENT "#define EACH_COMMAND(X) ${commands}\n")

add_library(voxcl_command_objects OBJECT ${cli_sources} ${command_sources})
target_include_directories(voxcl_command_objects PRIVATE cli ${PROJECT_BINARY_DIR}/cli)
target_link_libraries(voxcl_command_objects PUBLIC voxcl PkgConfig::jansson Threads::Threads m)

# One runs in the build tree, beside the library. The other has the search path of its installed place.
foreach(program voxcl_command voxcl_installed_command)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE voxcl_command_objects)
  set_target_properties(${program} PROPERTIES OUTPUT_NAME voxcl)
endforeach()
set_target_properties(voxcl_installed_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY installed)
