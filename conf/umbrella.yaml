# One umbrella window on the end-to-end distance of the bundled engine's peptide. For a set of
# windows, see docs/replicas.md.
simulation: demo
clients:
  - type: distance
    select: protein and residue 0
    from: protein and residue 7
    k: 5
    target: 12
    output_every: 10
    table: window-12.dat
