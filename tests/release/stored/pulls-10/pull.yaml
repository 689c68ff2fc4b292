simulation: scripted
clients:
  - {type: smd, select: index 0 to 59, k: 7, velocity: 0.05, direction: [0, 0, 1],
     output: /dev/null, table: changed.dat, state: changed.state}
  - {type: smd, select: index 50 to 99, k: 4, k2: 1, velocity: -0.1, direction: [1, 1, 0],
     steps: 15, output: /dev/null, table: limited.dat, state: limited.state}
  - {type: smd, file: reference.pdb, k: 2, velocity: 0.02, direction: [1, 2, 2],
     output: /dev/null, table: from-file.dat, state: from-file.state}
