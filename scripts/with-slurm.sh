#!/usr/bin/env bash
# Runs a command with a one-node Slurm of its own, and stops that Slurm afterwards. Needs root, and Debian's packages
# (scripts/setup.sh slurm). The daemons and the command share a private network that has only loopback.
#   scripts/with-slurm.sh build/release/warpglass sweep study.yaml --slurm
set -euo pipefail

fail() { echo "with-slurm.sh: $1" >&2 && exit 2; }
(($#)) || fail "name the command to run"
((EUID == 0)) || fail "Slurm's daemons need root"
PATH=$PATH:/usr/sbin
for program in munged slurmctld slurmd sbatch ip unshare; do
  command -v "$program" >/dev/null || fail "$program is missing; run scripts/setup.sh slurm"
done

if [[ $1 != --inside ]]; then exec unshare --net --uts "$0" --inside "$@"; fi
shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with only 127.0.0.1, the C library tells Slurm that there is no IPv4
hostname localhost

state=$(mktemp -d)
daemons=()
stop() {
  timeout 10 scancel --user=root 2>/dev/null || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT

chmod 755 "$state"
mkdir "$state/controller" "$state/node"
(umask 077 && head -c 128 /dev/urandom >"$state/munge.key")
export SLURM_CONF=$state/slurm.conf WARPGLASS_PRIVATE_SLURM=1
cat >"$SLURM_CONF" <<EOF
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=$(awk '/MemTotal/ {print int($2 / 1024)}' /proc/meminfo)
PartitionName=local Nodes=localhost Default=YES MaxTime=INFINITE State=UP
EOF

start() {
  "$@" >"$state/$1.log" 2>&1 &
  daemons+=($!)
}
start munged --foreground --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munged.pid" --seed-file "$state/munged.seed"
for _ in {1..50}; do [[ -S $state/munge.socket ]] || sleep 0.2; done
start slurmctld -D
start slurmd -D
for attempt in {1..30}; do
  [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]] && break
  ((attempt < 30)) || { tail "$state"/*.log >&2 && fail "Slurm did not start"; }
  sleep 1
done

"$@"
