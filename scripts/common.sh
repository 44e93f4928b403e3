# shellcheck shell=bash
# Shared by the scripts beside it. Everything here talks on standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ cmake ninja-build ccache libfmt-dev libcli11-dev catch2 boost
  libeigen3-dev libprotobuf-dev protobuf-compiler libonnx-dev libcsv-dev libutf8proc-dev
  zlib1g-dev libhwy-dev)
build_needs="a C++20 compiler, CMake 3.25, Ninja, Boost 1.81 with Boost.JSON, fmt 9, "
build_needs+="protobuf 3.21 with protoc, ONNX 1.12, Eigen 3.4, libcsv, utf8proc, zlib, CLI11 and Catch2"
python_packages=(python3-dev pybind11-dev python3-numpy python3-pytest)
python_needs="Python 3.10 with its headers, pybind11 2.10, NumPy and pytest"

# Spares each file that is not in the cache a run of the preprocessor.
export CCACHE_DEPEND=1

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
  if [ "$1" = boost ]; then
    dpkg-query -W -f '${db:Status-Abbrev}${Package}\n' 'libboost-json1.*-dev' 2>/dev/null |
      grep -Eq '^ii libboost-json1\.(8[1-9]|9[0-9])'
  else
    dpkg-query -W -f '${db:Status-Abbrev}\n' "$1" 2>/dev/null | grep -q '^ii'
  fi
}

# Debian 12's default Boost is too old; later systems have no 1.81.
boost_packages() {
  if apt-cache show libboost-json1.81-dev >/dev/null 2>&1; then
    echo libboost1.81-dev libboost-json1.81-dev
  else
    echo libboost-dev libboost-json-dev
  fi
}

# install_packages NAME...: installs the Debian packages that are missing. Where that cannot be
# done it goes on, as they may be there by other means, and `configure` says what is needed.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local name missing=()
  for name in "$@"; do
    is_installed "$name" || missing+=("$name")
  done
  [ ${#missing[@]} -ne 0 ] || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq || true
  read -ra missing <<<"${missing[*]/#boost/$(boost_packages)}"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
    echo "Could not install them. As root, run: apt-get install ${missing[*]}"
} >&2

# configure PRESET [-DNAME=VALUE]...: does nothing if the build is configured that way already.
configure() {
  local preset=$1 definition current=true
  shift
  [ -f "$root/build/$preset/build.ninja" ] || current=false
  for definition in "$@"; do
    definition=${definition#-D}
    grep -sqx "${definition%%=*}:[A-Z]*=${definition#*=}" "$root/build/$preset/CMakeCache.txt" ||
      current=false
  done
  $current || (cd "$root" && cmake --preset "$preset" "$@") || {
    echo "vcost needs $build_needs; its Python package needs $python_needs."
    echo "Install what is missing, then try again."
    return 1
  }
} >&2

# build PRESET [TARGET]...: silent if there is nothing to do. Concurrent callers take turns.
build() {
  local folder=$root/build/$1
  shift
  (
    if command -v flock >/dev/null; then flock 9; fi
    ninja -C "$folder" "$@" | sed -u -e '/^ninja: Entering/d' -e '/^ninja: no work/d' \
      -e '/Re-checking globbed/d'
  ) 9>"$folder/.lock"
} >&2
