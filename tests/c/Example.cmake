# Builds the filter of docs/architecture.md from the page's own blocks, for test_kernels_example.c.
set(page ${PROJECT_SOURCE_DIR}/docs/architecture.md)
set(table ${PROJECT_SOURCE_DIR}/src/engine/table.c)
set(example ${CMAKE_CURRENT_BINARY_DIR}/example)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page} ${table})

# The block whose first line is a comment with this path.
function(read_block path result)
  file(READ ${page} text)
  if(NOT text MATCHES "```c\n/\\* ${path} \\*/\n([^`]*)```")
    message(FATAL_ERROR "${page} has no block for ${path}")
  endif()
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

read_block(include/voxcl/smooth.h declaration)
read_block(src/ops/filter/mean.c plan)
read_block(src/ops/filter/filter_mean.cl kernel)
read_block(src/engine/table.c line)
file(READ ${table} operations)
string(REPLACE "    DO(gaussian," "${line}    DO(gaussian," operations "${operations}")

file(WRITE ${example}/mean.h "#include \"voxcl/smooth.h\"\n${declaration}")
file(WRITE ${example}/mean.c "#include \"mean.h\"\n${plan}")
file(WRITE ${example}/table.c "${operations}")
set(INPUT ${example}/filter_mean.cl)
set(OUTPUT ${example}/filter_mean.c)
file(WRITE ${INPUT} "${kernel}")
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

# test_support is an archive with the library's objects, so this table takes the place of theirs.
add_executable(test_kernels_example test_kernels_example.c ${example}/mean.c ${example}/table.c ${OUTPUT})
target_include_directories(test_kernels_example PRIVATE ${example})
target_link_libraries(test_kernels_example PRIVATE test_support)
add_test(NAME test_kernels_example COMMAND test_kernels_example)
