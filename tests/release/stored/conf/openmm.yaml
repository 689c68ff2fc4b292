# examples/openmm/simulate.py: pulls the protein's first residues.
simulation: protein
clients:
  - type: smd
    select: name CA and residue 0 to 9
    k: 7
    velocity: 0.0002
    direction: [0, 0, 1]
    output_every: 100
  - type: stream
    every: 100
    wrap: {compound: fragment, center: protein}
    dcd: wrapped.dcd
