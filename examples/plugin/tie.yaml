# Keeps the two halves of the bundled engine's peptide equally long, once this folder is built into build/:
#   mdtug-engine --wait 60 & mdtug attach tie.yaml
simulation: engine
variables:
  front: {type: distance, groups: [protein and resid 1, protein and resid 5]}
  back: {type: distance, groups: [protein and resid 6, protein and resid 10]}
clients:
  - {type: plugin, library: build/libtie.so, variables: [front, back], options: {k: 10}}
