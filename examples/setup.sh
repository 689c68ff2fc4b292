# Sourced by examples/run and tests/run, from the top of the tree.

# Installs whichever of these Debian or Ubuntu packages are missing.
need_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "Not Debian or Ubuntu: make sure that you have the likes of $*" >&2
    return 0
  fi
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing missing packages with apt-get: ${missing[*]}" >&2
  if [ "$(id -u)" != 0 ]; then
    as_root=(sudo)
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
  fi
  # One stale repository fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# shellcheck disable=SC2034
build_packages=(build-essential cmake pkg-config libzmq3-dev libyaml-dev zlib1g-dev
  libcivetweb-dev)

# Builds the given targets into build/. TUG_PYTHON names the Python that has OpenMM, and TUG_LAMMPS
# the LAMMPS program.
build() {
  cmake -B build ${TUG_PYTHON:+"-DTUG_PYTHON=$TUG_PYTHON"} \
    ${TUG_LAMMPS:+"-DTUG_LAMMPS=$TUG_LAMMPS"} >&2
  cmake --build build --parallel "$(nproc)" --target "$@" >&2
  if nvidia-smi -L >/dev/null 2>&1 && [[ $(build/bin/mdtug --version) != *CUDA* ]]; then
    echo "This build cannot use the GPU. For one that can, install the CUDA toolkit (12 or later)," \
      "remove build/ and run this again." >&2
  fi
}

# NVIDIA's installers leave nvcc off the PATH.
PATH=$PATH:/usr/local/cuda/bin

# Idle OpenMP threads would spin on cores that the other process needs.
export OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-passive}
