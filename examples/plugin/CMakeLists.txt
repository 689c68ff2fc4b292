# A plugin needs only mdtug's headers. To build this folder anywhere:
#   cmake -B build -DCMAKE_PREFIX_PATH=MDTUG_PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(restraint LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  find_package(mdtug 0.1 REQUIRED)
  option(TUG_CUDA "Build the CUDA plugin too" OFF)
endif()

add_library(restraint MODULE restraint.c)
target_link_libraries(restraint PRIVATE mdtug::headers m)

add_library(tie MODULE tie.c)
target_link_libraries(tie PRIVATE mdtug::headers m)

if(TUG_CUDA)
  enable_language(CUDA)
  add_library(restraint_cuda MODULE restraint.cu)
  target_link_libraries(restraint_cuda PRIVATE mdtug::headers)
endif()
