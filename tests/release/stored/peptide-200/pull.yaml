simulation: pulled
clients:
  - type: smd
    select: protein
    k: 20
    k2: 3
    velocity: 0.01
    direction: [0, 3, 4]
    output_every: 20
    output: smd.log
    table: pull.dat
    state: pull.state
  - type: distance
    select: resid 6
    from: resid 1
    k: 5
    target: 8
    velocity: 0.002
    start: 0
    output_every: 20
    table: distance.dat
  - type: stream
    select: name CA
    every: 50
    wrap: {compound: fragment, center: protein}
    dcd: frames.dcd
    xyz: frames.xyz
