# The windows of umbrella.lmp, on the peptide's end-to-end distance.
replicas:
  windows:
    target: {from: 10, to: 17, step: 1}
clients:
  - {type: distance, select: serial 80, from: serial 1, k: 10, output_every: 10, table: window.dat}
