# Sourced by the other scripts: makes a virtual environment, and keeps it in step with pyproject.toml.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# What the bpy wheel links, and the programs that check exports and watch for network calls.
test_packages=(libgl1 libx11-6 libxext6 libxfixes3 libxi6 libxrender1 libxt6 libsm6 libice6 libxkbcommon0
  openscad strace)

# environment FOLDER PYTHON_VERSION EXTRAS [OTHER PACKAGES...]; an empty version takes any Python 3.
environment() {
  local folder=$root/$1 version=$2 extras=$3 python=python${2:-3}
  local stamp=$folder/installed-$extras
  shift 3
  if [ ! -x "$folder/bin/python" ]; then
    # Where pyenv manages Python, this picks a version that is installed but not selected.
    if ! PYENV_VERSION=$version "$python" -m venv "$folder"; then
      echo "Free2CAD needs $python with its venv module on the PATH." >&2
      return 1
    fi
  fi
  if ! cmp -s "$root/pyproject.toml" "$stamp"; then
    echo "Installing into $folder ..." >&2
    "$folder/bin/python" -m pip install --quiet --editable "${root}[$extras]" "$@" >&2
    cp "$root/pyproject.toml" "$stamp"
  fi
}

# system_packages NAME...: on Debian and Ubuntu, install those that are missing.
system_packages() {
  command -v apt-get >/dev/null || return 0
  local missing=() as_root=() name
  for name; do
    # Newer releases add t64 to some libraries' names.
    [[ $(dpkg-query --show --showformat='${Status}' "$name"{,t64} 2>/dev/null) == *"ok installed"* ]] ||
      missing+=("$name")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing ${missing[*]} ..." >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}
