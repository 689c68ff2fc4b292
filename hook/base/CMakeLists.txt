# The public headers alone: what examples and users' programs see.
add_library(tug_public INTERFACE)
target_include_directories(tug_public INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/hook/include>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
add_library(mdtug::headers ALIAS tug_public)

add_library(tug_base STATIC arena.c error.c log.c numeric_locale.c ranges.c text.c thread.c)
target_include_directories(tug_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tug_base PUBLIC tug_public Threads::Threads m)
if(TUG_CUDA)
  # The static runtime opens the driver on first use, so everything loads on a machine without one.
  target_link_libraries(tug_base PUBLIC CUDA::cudart_static)
endif()
