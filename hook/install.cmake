# What `cmake --install` puts in place, besides the Python package's own files.
set_target_properties(tug_public PROPERTIES EXPORT_NAME headers)
set_target_properties(mdtug PROPERTIES EXPORT_NAME hook)
set_target_properties(mdtug_kernels PROPERTIES EXPORT_NAME kernels)
set_target_properties(mdtug_sidecar PROPERTIES EXPORT_NAME sidecar)
install(TARGETS tug_public mdtug mdtug_kernels mdtug_sidecar EXPORT mdtug)
install(DIRECTORY hook/include/mdtug TYPE INCLUDE)

file(RELATIVE_PATH libraries_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(mdtug-engine PROPERTIES INSTALL_RPATH $ORIGIN/${libraries_from_bin})
install(TARGETS mdtug_command mdtug-engine)

foreach(adapter mdtug_openmm mdtug_openmm_cuda)
  if(TARGET ${adapter})
    set_target_properties(${adapter} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                          INSTALL_RPATH "$ORIGIN;$ORIGIN/${libraries_from_python}")
    install(TARGETS ${adapter} DESTINATION ${TUG_INSTALL_PYTHONDIR}/mdtug)
  endif()
endforeach()

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/mdtug)
write_basic_package_version_file(mdtugConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT mdtug NAMESPACE mdtug:: FILE mdtugConfig.cmake DESTINATION ${package})
install(FILES ${PROJECT_BINARY_DIR}/mdtugConfigVersion.cmake DESTINATION ${package})
