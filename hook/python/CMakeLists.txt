foreach(file __init__.py openmm.py py.typed)
  configure_file(mdtug/${file} ${PROJECT_BINARY_DIR}/python/mdtug/${file} COPYONLY)
endforeach()
