# examples/run: pulls the bundled engine's peptide 12 A through water.
simulation: demo
clients:
  - type: smd
    select: protein
    k: 20
    velocity: 0.004
    direction: [0, 0, 1]
    output_every: 10
    output: smd.log
    table: pull.dat
  - type: stream
    every: 50
    wrap: {compound: fragment, center: protein}
    dcd: wrapped.dcd
