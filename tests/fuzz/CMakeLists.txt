# Each fuzz_NAME.c is a libFuzzer target, whose seeds come from seeds.py. tests/fuzz/run builds and
# runs them; any other build only compiles them.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(format NRRD TIFF PNG)
  string(TOLOWER ${format} name)
  if(NOT VOXCL_${format})
    list(FILTER targets EXCLUDE REGEX "fuzz_${name}\\.c$")
  endif()
endforeach()

if(NOT VOXCL_NRRD)
  list(FILTER targets EXCLUDE REGEX "fuzz_field\\.c$")
endif()

if(NOT VOXCL_SANITIZE MATCHES fuzzer)
  add_library(fuzz_sources OBJECT harness.c transforms.c ${targets})
  target_include_directories(fuzz_sources PRIVATE ${PROJECT_SOURCE_DIR}/cli)
  target_link_libraries(fuzz_sources PRIVATE voxcl_objects)
  return()
endif()

# The parsers of files use no device, so the layers that do are not linked to them.
set(layers base model image io)
list(TRANSFORM layers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c")
file(GLOB_RECURSE parser_sources CONFIGURE_DEPENDS ${layers})
add_library(fuzz_harness STATIC harness.c transforms.c ${parser_sources})
target_include_directories(fuzz_harness PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_SOURCE_DIR}/cli)
target_compile_definitions(fuzz_harness PRIVATE VOXCL_HELPER_FOLDER="")
target_link_libraries(fuzz_harness PUBLIC voxcl_dependencies)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_harness)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer -no-pie LINKER:--unresolved-symbols=ignore-all)
endforeach()
# A step is parsed by its operation's descriptor.
target_link_libraries(fuzz_command PRIVATE voxcl_objects)
