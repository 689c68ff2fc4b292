# Installs the engines and oracles that the tests compare with, and exports where they are. Sourced
# from the top of the tree, after examples/setup.sh, by `tests/run --engines` and .ci/run.

if ! command -v micromamba >/dev/null; then
  echo "The engines are installed with micromamba, which is not on the PATH" >&2
  exit 1
fi
need_packages libgl1 lammps-examples chromium chromium-driver

tools=${TUG_CI_TOOLS:-$PWD/build-tools}
environment() {
  [ -d "$tools/$1" ] || micromamba create -q -y -p "$tools/$1" -c conda-forge "${@:2}"
}
# These builds of PyTorch and JAX bring neither CUDA nor MKL, which are most of the usual download.
environment python python=3.12 openmm=8.6.1 openmmtools pymbar mdanalysis mdanalysistests pyzmq pip pytest \
  ruff mypy 'pytorch=*=cpu_generic*' jax 'jaxlib=*=cpu*'
"$tools/python/bin/pip" install -q imdclient selenium websocket-client ase \
  torch-sim-atomistic==0.5.2
environment gromacs 'gromacs=2026.*=nompi_h*'
environment lammps 'lammps=2025.07.22=cpu*mpi_openmpi*'
environment plumed 'plumed=2.9.2=nompi*'
environment vmd vmd # VMD needs an older Python than the rest.

export TUG_PYTHON=$tools/python/bin/python TUG_GMX=$tools/gromacs/bin/gmx
export TUG_VMD=$tools/vmd/bin/vmd
export TUG_LAMMPS=$tools/lammps/bin/lmp PLUMED_KERNEL=$tools/plumed/lib/libplumedKernel.so
