# From the bottom up: a file includes and calls only those before it. tests/test_layers.py checks.
add_library(tug_ipc STATIC bell.c frames.c link.c memory.c folder.c block.c channel.c orders.c)
if(TUG_CUDA)
  target_sources(tug_ipc PRIVATE gpu.c)
endif()
target_link_libraries(tug_ipc PUBLIC tug_base PRIVATE PkgConfig::zmq ${CMAKE_DL_LIBS})
