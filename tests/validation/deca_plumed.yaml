replicas: {count: 3, seed: 11}
clients:
  - {type: plumed, input: deca_plumed.dat}
