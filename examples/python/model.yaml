# The variables of model_torch.py, in the bundled engine's peptide.
simulation: engine
variables:
  ends: {type: distance, groups: [protein and resid 1, protein and resid 10]}
  twist:
    type: dihedral
    groups: [protein and resid 1, protein and resid 4, protein and resid 7, protein and resid 10]
