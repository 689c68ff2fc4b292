# examples/plumed/simulate.py: metadynamics. HILLS and COLVAR appear beside the input.
simulation: alanine
clients:
  - type: plumed
    input: ../examples/plumed/plumed.dat
