# Analyse every tenth step of the bundled engine's peptide as it runs:
#   build/bin/mdtug-engine --wait 30 &
#   build/bin/mdtug attach conf/mdanalysis.yaml &
#   MDAnalysis.Universe("engine-1.psf", "imd://localhost:8888")
simulation: engine
clients:
  - type: stream
    select: protein
    every: 10
    imd: {port: 8888, version: 3, wait: true}
