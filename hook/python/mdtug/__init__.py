"""mdtug's Python side. `mdtug.openmm` lets a sidecar attach to an OpenMM simulation."""
