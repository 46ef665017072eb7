# Installing programs and starting the Docker engine. Sourced by scripts/setup and the scripts for tests.

say() { printf 'setup: %s\n' "$*" >&2; }
fail() { say "$*"; exit 2; }
has() { command -v "$1" >/dev/null 2>&1; }

# as_root WHAT COMMAND...: root does it at once; anyone else is asked first.
as_root() {
  local what=$1 reply
  shift
  if [ "$(id -u)" = 0 ]; then
    "$@"
    return
  fi
  has sudo && [ -t 0 ] || fail "root is needed to $what. Run this as root, then try again: $*"
  read -r -p "setup: use sudo to $what? [y/N] " reply
  [[ $reply == [yY]* ]] || fail "to $what yourself, run this as root: $*"
  sudo "$@"
}

# install_packages ADVICE PACKAGE...: ADVICE is for systems other than Debian and Ubuntu.
install_packages() {
  local advice=$1
  shift
  has apt-get || fail "$advice"
  say "installing $*"
  as_root "install $*" env DEBIAN_FRONTEND=noninteractive sh -c \
    'apt-get update -qq; apt-get install -y -qq --no-install-recommends "$@" >/dev/null' sh "$@" >&2
}

ensure_redis() {
  has redis-server || has valkey-server ||
    install_packages 'Redis is missing. Install redis-server or valkey-server (macOS: brew install redis).' redis-server
}

engine_answers() { docker version >/dev/null 2>&1; }

ensure_engine() {
  engine_answers && return
  [ -z "${DOCKER_HOST:-}" ] || fail "no Docker engine answers at DOCKER_HOST=$DOCKER_HOST. Start it, or unset DOCKER_HOST."
  local PATH=$PATH:/usr/sbin
  has dockerd ||
    install_packages 'No Docker engine answers. Install and start Docker Engine or Docker Desktop.' docker.io
  if [ ! -S /var/run/docker.sock ] || [ -w /var/run/docker.sock ]; then start_engine; fi
  for _ in $(seq 120); do
    engine_answers && return
    [ ! -S /var/run/docker.sock ] || [ -w /var/run/docker.sock ] ||
      fail "you may not use /var/run/docker.sock. Run 'sudo usermod -aG docker $(id -un)', log in again, and retry."
    sleep 0.5
  done
  fail "the Docker engine did not start. See 'journalctl -u docker' or /var/log/evalfarm-dockerd.log."
}

start_engine() {
  say 'starting the Docker engine'
  if [ -d /run/systemd/system ]; then
    as_root 'start Docker' systemctl start docker
    return
  fi
  # Trials have no network, so an engine started by hand can leave the machine's firewall and routing alone.
  as_root 'start Docker' sh -c 'setsid -f dockerd --bridge none --iptables=false --ip6tables=false \
    --ip-forward=false --ip-masq=false </dev/null >/var/log/evalfarm-dockerd.log 2>&1'
}
