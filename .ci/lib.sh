# Functions for the CI scripts, which source this file from the repository's root.

cache=${GUANACO_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/guanaco-ci}
mkdir -p "$cache"

# apt_install PKG... installs the Debian packages that are missing.
apt_install() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# conda_env NAME PKG... makes an environment from conda-forge, once, and prints its prefix.
conda_env() (
  prefix=$cache/$1
  shift
  # Stages that run side by side may ask for the same one.
  exec 9>"$cache/conda.lock"
  flock 9
  if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]; then
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 9>&- || exit
    echo "$*" >"$prefix/.packages"
  fi
  echo "$prefix"
)

# go_test ARGS... is go test, for which a skipped test is a failure.
go_test() {
  local log status=0
  log=$(mktemp)
  go test -v "$@" >"$log" 2>&1 || status=$?
  if [ $status -ne 0 ]; then
    grep -vE '^ *(=== |--- PASS)' "$log" | tail -n 300
  elif grep -E '^ *--- SKIP' "$log"; then
    status=1
  else
    grep -E '^ok ' "$log"
  fi
  rm -f "$log"
  return $status
}

# side_by_side COMMAND JOB... runs COMMAND with the words of each JOB, all at
# once, prints their output in order, and fails if any did.
side_by_side() {
  local command=$1 logs job failed=0
  local -A pids
  shift
  logs=$(mktemp -d)
  for job; do
    # shellcheck disable=SC2086 # a job may have several words
    "$command" $job >"$logs/$job" 2>&1 &
    pids[$job]=$!
  done
  for job; do
    wait "${pids[$job]}" || { failed=1 && echo "-- $job FAILED" >>"$logs/$job"; }
    cat "$logs/$job"
  done
  rm -rf "$logs"
  return $failed
}
