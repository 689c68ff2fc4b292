# A new variable or bias is then one file, and one line in its table of types.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /session/api.c$)
add_library(tug_sidecar STATIC ${sources})
target_link_libraries(tug_sidecar PUBLIC tug_adaptive tug_ipc tug_steering tug_sums tug_wrapping
                                         PkgConfig::yaml
                      PRIVATE PkgConfig::zmq)

add_library(mdtug_sidecar SHARED session/api.c)
target_link_libraries(mdtug_sidecar PUBLIC tug_public PRIVATE tug_sidecar)
target_link_options(mdtug_sidecar PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(mdtug_sidecar PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
