replicas:
  windows:
    target: {from: -180, to: 165, step: 15}
variables:
  phi:
    type: dihedral
    groups: [resname ACE and name C, resname ALA and name N, name CA, resname ALA and name C]
clients:
  - type: harmonic
    variables: phi
    k: 0.02             # kcal/mol per square degree
    output_every: 50
    table: window.dat
