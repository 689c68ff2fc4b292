# Each window is pulled from the helix to its place, 11 to 33 A, in the first 50 ps.
replicas:
  windows:
    velocity: {from: -0.00012, to: 0.00076, step: 0.00004}
variables:
  ends: {type: distance, groups: [serial 10, serial 92]}
clients:
  - {type: harmonic, variables: ends, k: 4, target: 14, steps: 25000, output_every: 50,
     table: window.dat, state: window.state}
