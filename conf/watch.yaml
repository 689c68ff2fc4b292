# examples/run --watch: pulls the bundled engine's peptide through water, while metadynamics
# explores the distance between its ends.
simulation: demo
variables:
  ends: {type: distance, groups: [protein and resid 1, protein and resid 8]}
clients:
  - type: metadynamics
    variables: ends
    sigma: 0.4
    height: 0.1
    pace: 20
    bias_factor: 8
    temperature: 300
    output_every: 100
  - type: smd
    select: protein
    k: 3
    velocity: 0.001
    direction: [1, 0, 1]
    output_every: 100
    output: smd.log
