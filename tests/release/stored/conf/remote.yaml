# examples/remote/distance.py: restrains the distance between the ends of the bundled engine's peptide.
simulation: engine
clients:
  - type: remote
    select: [protein and resid 1 2, protein and resid 9 10]
