# shellcheck shell=bash
# What the scripts share. Sourced, not run. Nothing here writes to stdout.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)

say() { printf '%s\n' "$*" >&2; }

# Runs a command while no other script of this checkout installs or builds.
exclusively() {
  mkdir -p "$root/build"
  (
    if ! flock --nonblock 9; then
      say "Waiting for another build in $root/build"
      flock 9
    fi
    "$@" 9>&- >&2
  ) 9>"$root/build/.lock"
}

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    [[ -e $root/build/build.ninja ]] || say "This is not Debian: install the equivalents of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  say "Installing ${missing[*]}"
  # One unreachable source fails the update, and the packages may well come from another.
  "${apt[@]}" update || say "Could not update every package list; going on"
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" </dev/null
}

install_packages() { exclusively install_missing "$@"; }

install_build_packages() {
  local packages
  mapfile -t packages < <(grep -v '^\(#\|$\)' "$root/scripts/packages.txt")
  install_packages "${packages[@]}"
}

# empty_icu_tables FOLDER/libicudata.so.N writes that library with no tables. They take 30 MB, and
# ICU converts between the forms of Unicode without any.
empty_icu_tables() {
  rm -f "$1"
  cc -shared -x c - -o "$1" -Wl,-soname,"${1##*/}" \
    <<<"_Alignas(16) const char icudt${1##*.}_dat[64] = {0};"
}

configure_and_build() {
  if [[ ! -e $root/build/build.ninja ]]; then
    cmake -S "$root" --preset release --log-level=NOTICE
  fi
  # A compiler can take 2 GiB, so memory limits the jobs as well as cores do.
  local jobs memory_jobs
  jobs=$(nproc)
  memory_jobs=$(awk '/^MemAvailable:/ { print int($2 / 2097152) + 1 }' /proc/meminfo)
  ((memory_jobs >= jobs)) || jobs=$memory_jobs
  ninja -C "$root/build" -j "$jobs" "$@" |
    { grep --line-buffered -v '^ninja: \(Entering\|no work\)\|Re-checking globbed' || true; }
}

# build TARGET... builds them in build/, with the release preset.
build() { exclusively configure_and_build "$@"; }
