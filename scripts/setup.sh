# Sourced by the scripts beside it. It moves to the repository's root, and puts .venv first on PATH.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the named Debian packages that are missing. Other systems are told the names.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "Assuming that this system has its equivalents of: $*" >&2
    return
  fi
  local package missing=() root=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || root=(sudo)
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Builds the working tree in build/python, which later calls reuse, and installs it in .venv.
# The first argument lists extras, such as "[test]"; the others go to pip.
install_tailwise() {
  # Without isolation, a dependency that comes as source, such as PySpark, builds with these too.
  python -m pip install -q scikit-build-core nanobind cmeel-eigen cmeel-boost cmake ninja \
    'setuptools>=70.1'
  python -m pip install -q --no-build-isolation --config-settings build-dir=build/python \
    "${@:2}" ".$1"
}

need_packages g++ libsqlite3-dev
if [[ ! -x .venv/bin/pip ]]; then
  python3 -c 'import ensurepip, pathlib, sysconfig
assert pathlib.Path(sysconfig.get_path("include"), "Python.h").exists()' 2>/dev/null ||
    need_packages python3-dev python3-venv
  python3 -m venv .venv
fi
export PATH="$PWD/.venv/bin:$PATH" PIP_DISABLE_PIP_VERSION_CHECK=1
JOBS=$(getconf _NPROCESSORS_ONLN)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$JOBS}
