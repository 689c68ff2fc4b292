# For simulate.py: mdtug computes the two angles, and PLUMED gets only their values.
simulation: alanine
variables:
  phi: {type: dihedral, groups: [index 4, index 6, index 8, index 14]}
  psi: {type: dihedral, groups: [index 6, index 8, index 14, index 16]}
clients:
  - {type: plumed, input: named.dat, variables: [phi, psi]}
