set(files __init__.py _arrays.py _bias.py _hook.py _native.py _plugin.py _sidecar.py openmm.py
          py.typed)
foreach(file ${files})
  configure_file(mdtug/${file} ${PROJECT_BINARY_DIR}/python/mdtug/${file} COPYONLY)
  install(FILES mdtug/${file} DESTINATION ${TUG_INSTALL_PYTHONDIR}/mdtug)
endforeach()

# The file library-folder holds the way from the package to mdtug's libraries.
file(WRITE ${PROJECT_BINARY_DIR}/python/mdtug/library-folder "../../lib\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/library-folder "${libraries_from_python}\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/library-folder DESTINATION ${TUG_INSTALL_PYTHONDIR}/mdtug)
