replicas: {count: 6, seed: 11}
clients:
  - {type: plumed, input: alanine_plumed.dat}
