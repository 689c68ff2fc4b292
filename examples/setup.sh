# Sourced by examples/run and tests/run, from the top of the tree.

# Installs whichever of these Debian or Ubuntu packages are missing.
need_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "Not Debian or Ubuntu: make sure that you have the likes of $*" >&2
    return
  fi
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing missing packages with apt-get: ${missing[*]}" >&2
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# shellcheck disable=SC2034
build_packages=(build-essential cmake pkg-config libzmq3-dev libyaml-dev)

# Builds the given targets into build/. TUG_PYTHON names the Python that has OpenMM.
build() {
  cmake -B build ${TUG_PYTHON:+"-DTUG_PYTHON=$TUG_PYTHON"} >&2
  cmake --build build --parallel "$(nproc)" --target "$@" >&2
}

# Idle OpenMP threads would spin on cores that the other process needs.
export OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-passive}
