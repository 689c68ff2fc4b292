# Holds the ends of the bundled engine's peptide 8 A apart, once this folder is built into build/:
#   mdtug-engine --wait 60 & mdtug attach restraint.yaml
simulation: engine
clients:
  - type: plugin
    library: build/librestraint.so      # or build/librestraint_cuda.so
    select: [protein and resid 1, protein and resid 6]
    options: {k: 10, d0: 8}
