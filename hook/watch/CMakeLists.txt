# Civetweb is needed for `mdtug watch` alone, so a cluster that lacks it can build all the rest.
find_library(TUG_CIVETWEB civetweb)
find_path(TUG_CIVETWEB_HEADERS civetweb.h)
if(NOT TUG_CIVETWEB OR NOT TUG_CIVETWEB_HEADERS)
  message(STATUS "civetweb was not found: mdtug watch is not built")
  add_library(tug_watch STATIC absent.c)
  target_link_libraries(tug_watch PUBLIC tug_base)
  return()
endif()

file(GLOB page CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page_files.c DEPENDS embed.cmake ${page} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DOUTPUT=page_files.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
add_library(tug_watch STATIC
  live.c page_files.c profiles.c sender.c server.c source.c view.c viewer.c)
target_include_directories(tug_watch SYSTEM PRIVATE ${TUG_CIVETWEB_HEADERS})
target_link_libraries(tug_watch PUBLIC tug_analysis tug_molecule tug_sidecar PRIVATE ${TUG_CIVETWEB})
