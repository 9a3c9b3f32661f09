#!/usr/bin/env bash
# Builds, classifies and searches across three hosts, over TCP alone, and compares the files with
# one rank's. The hosts are network namespaces on a bridge that leads nowhere else. It needs root.
set -euo pipefail
# shellcheck source=tests/cluster/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"

((EUID == 0)) || fail "network namespaces need root"
install_packages "This test needs the ip command." iproute2

prefix=cakd-$$
subnet=10.0.0
made=()
clean_up() {
    for namespace in "${made[@]}"; do
        ip netns pids "$namespace" | xargs -r kill -KILL
        ip netns delete "$namespace"
    done
}

add_namespace() {
    ip netns add "$prefix-$1"
    made+=("$prefix-$1")
    ip -n "$prefix-$1" link set lo up
}

# mpirun runs on the head, which has the bridge and no rank.
make_hosts() {
    add_namespace head
    ip -n "$prefix-head" link add switch up type bridge
    ip -n "$prefix-head" address add "$subnet.254/24" dev switch
    for host in 1 2 3; do
        add_namespace "$host"
        ip -n "$prefix-head" link add "port$host" up master switch type veth \
            peer name wire netns "$prefix-$host"
        ip -n "$prefix-$host" address add "$subnet.$host/24" dev wire
        ip -n "$prefix-$host" link set wire up
    done
}

bytes_sent_by() {
    ip netns exec "$prefix-$1" cat /sys/class/net/wire/statistics/tx_bytes
}

# Two ranks share the first host, as on a real cluster.
across_hosts() {
    timeout 180 ip netns exec "$prefix-head" mpirun -n 4 --host "$subnet.1:2,$subnet.2,$subnet.3" \
        --bind-to none --mca btl tcp,self --mca plm_rsh_no_tree_spawn 1 --mca rtc ^hwloc \
        --mca plm_rsh_agent "$source_dir/tests/cluster/enter-host.sh $prefix $scratch" \
        -x OMP_NUM_THREADS=1 "$cakd" "$@"
}

# compare OUTPUT ARGUMENT...
compare() {
    "$cakd" "${@:2}" -o "alone-$1" --quiet >alone.log
    across_hosts "${@:2}" -o "$1" --quiet --json >hosts.log
    expect hosts.log '"ranks": 4'
    cmp "alone-$1" "$1"
    passed "$2 gives the same bytes on three hosts as on one rank"
}

enter_scratch
make_hosts
compare data.h5 generate --rows 6000 --dim 32
compare index.cakd build data.h5 --rows :5000
compare predicted.h5 classify index.cakd data.h5 --rows 5000: --neighbors
compare found.h5 search index.cakd data.h5 --rows 5000: -k 10
for host in 1 2 3; do
    # A rank's share of the rows is 160,000 bytes, most of which belong on other hosts.
    (($(bytes_sent_by "$host") > 100000)) || fail "host $host sent too little over its wire"
done
passed "the rows crossed the wires"
