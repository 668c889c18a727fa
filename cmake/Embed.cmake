# Run as a script: writes INPUT, a kernel source, to OUTPUT as a vx_source.
get_filename_component(name ${INPUT} NAME)
get_filename_component(stem ${INPUT} NAME_WE)
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE ${OUTPUT}
  "#include \"device/program.h\"\nconst vx_source vx_cl_${stem} = {\"${name}\", \"${escaped}\"};\n")
