# tie.py keeps the two halves of the bundled engine's peptide equally long.
simulation: engine
variables:
  front: {type: distance, groups: [protein and resid 1, protein and resid 5]}
  back: {type: distance, groups: [protein and resid 6, protein and resid 10]}
clients:
  - {type: remote, variables: [front, back]}
