replicas: {count: 6}
variables:
  phi: {type: dihedral, groups: [serial 5, serial 7, serial 9, serial 15]}
  psi: {type: dihedral, groups: [serial 7, serial 9, serial 15, serial 17]}
clients:
  - {type: metadynamics, variables: [phi, psi], sigma: 20, height: 0.3, pace: 500, bias_factor: 10,
     temperature: 300, state: alanine.state}
