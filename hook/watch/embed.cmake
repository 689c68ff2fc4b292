# Writes the table of page_files.h to OUTPUT, from the files in FOLDER.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(table "#include \"hook/watch/page_files.h\"\nconst tug_page_file tug_page_files[] = {\n")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND table "{\"${name}\", (const char *)(const unsigned char[]){${bytes}0}},\n")
endforeach()
file(WRITE ${OUTPUT} "${table}{0}};\n")
