# examples/lammps/pull.lmp: pulls the peptide, which is molecule 1, 10 A through its water.
simulation: peptide
clients:
  - type: smd
    select: resid 1
    k: 10
    velocity: 0.001
    direction: [0, 0, 1]
    output_every: 100
  - type: stream
    every: 100
    wrap: {compound: fragment, center: resid 1}
    dcd: peptide.dcd
