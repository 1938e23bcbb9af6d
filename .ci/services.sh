# Functions that install, start and stop services. Sourced by with-services.

cache=${LOOPCHART_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/loopchart}
scratch=$(mktemp -d)
pids=()
stop_signals=()

fail() {
  echo "$*" >&2
  exit 1
}

# conda_program PACKAGE PROGRAM: prints the path of PROGRAM, installing PACKAGE from conda-forge unless it is cached.
conda_program() {
  local prefix="$cache/${1//[^[:alnum:].]/-}"
  # The marker is written last, so an interrupted install is made again.
  if [ ! -e "$prefix/.complete" ] || [ ! -x "$prefix/bin/$2" ]; then
    command -v micromamba >/dev/null ||
      fail "micromamba is needed to install $1. Put it on PATH (see https://mamba.readthedocs.io) and run this again."
    echo "Installing $1 into $prefix" >&2
    rm -rf "$prefix"
    # With no CUDA on offer, the solver picks the far smaller CPU builds.
    CONDA_OVERRIDE_CUDA='' micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1" >&2 ||
      fail "Could not install $1 from conda-forge."
    [ -x "$prefix/bin/$2" ] || fail "The package $1 has no program named $2."
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin/$2"
}

# debian_program NAME: prints the path of NAME, installing Debian's package of that name unless it is on PATH.
debian_program() {
  if ! command -v "$1" >/dev/null; then
    command -v apt-get >/dev/null && [ "$(id -u)" = 0 ] || fail "Install $1, put it on PATH, and run this again."
    echo "Installing $1" >&2
    { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1"; } >&2 || fail "Could not install $1."
  fi
  command -v "$1"
}

free_port() {
  node -e "const s = net.createServer().listen(0, '127.0.0.1', () => { console.log(String(s.address().port)); s.close(); })"
}

# serve PROGRAM ARGS...: starts a service, which lives until this script ends.
# The variables `service_name` and `stop_signal` say what its log is called and what stops it at once.
serve() {
  service=${service_name:-$(basename "$1")}
  "$@" >"$scratch/$service.log" 2>&1 </dev/null &
  service_pid=$!
  pids+=("$service_pid")
  stop_signals[service_pid]=${stop_signal:-KILL}
}

# await CHECK...: waits until CHECK succeeds, or fails with the log of the service that was started last.
await() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    if ! kill -0 "$service_pid" 2>/dev/null || [ "$SECONDS" -ge "$deadline" ]; then
      tail -n 40 "$scratch/$service.log" >&2
      fail "$service did not become ready. The end of its log is above."
    fi
    sleep 0.2
  done
}

# answers URL: a check for await.
answers() {
  node -e 'fetch(process.argv[1], { signal: AbortSignal.timeout(2000) }).then((r) => process.exit(r.ok ? 0 : 1))' "$1"
}

stop_services() {
  # Their data is thrown away, so there is nothing to shut down gently, and a hung service cannot hold up the exit.
  for pid in ${pids[@]+"${pids[@]}"}; do
    kill "-${stop_signals[pid]}" "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  rm -rf "$scratch"
}
trap stop_services EXIT
