#!/usr/bin/env bash
# Real peers and a real relay in two network namespaces, on a link with a round trip of 100 ms that drops packets.
# It prints each peer's lag, with datagrams and by WebSocket alone.
#
# Usage, as root: bench/lossy-link.sh LOCKSTEP [SECONDS] [PERCENT...]
# LOCKSTEP is a command with the feature `datagrams`. It needs iproute2, nftables, vde-switch and vde-wirefilter.
set -euo pipefail
lockstep=$(realpath "$1") seconds=${2:-120} percents=${*:3}
near=lockstep-peers-$$ far=lockstep-relay-$$ folder=$(mktemp -d)

clean_up() {
  for namespace in "$near" "$far"; do
    ip netns pids "$namespace" | xargs -r kill
    ip netns delete "$namespace"
  done
  rm -r "$folder"
}
ip netns add "$near"
ip netns add "$far"
trap clean_up EXIT

# Not every kernel has netem, so the delay is wirefilter's, between two taps.
ip netns exec "$near" vde_switch --daemon --hub --tap near --sock "$folder/hub"
ip netns exec "$far" sh -c "sleep infinity | wirefilter -v $folder/hub:tap://far -d 50" >/dev/null 2>&1 &
until ip -n "$far" link show far >/dev/null 2>&1; do sleep 0.1; done
ip -n "$near" address add 192.0.2.1/24 dev near
ip -n "$far" address add 192.0.2.2/24 dev far
ip -n "$near" link set near up
ip -n "$far" link set far up

ip netns exec "$far" "$lockstep" relay --listen 192.0.2.2:1 --datagrams 192.0.2.2:1 >/dev/null 2>&1 &
ip netns exec "$far" "$lockstep" relay --listen 192.0.2.2:2 >/dev/null 2>&1 &

for percent in ${percents:-0 5}; do
  for namespace in "$near" "$far"; do
    # On arrival, so that the sender's kernel cannot tell.
    ip netns exec "$namespace" nft -f - <<NFT
flush ruleset
table ip loss { chain input { type filter hook input priority 0; numgen random mod 100 < $percent drop; }; }
NFT
  done
  peers=()
  for peer in 1-datagrams 2-websocket; do
    for seed in 1 2 3; do
      ip netns exec "$near" "$lockstep" join "ws://192.0.2.2:${peer%-*}/rooms/$percent" arena \
        --seed "$seed" --seconds "$seconds" --timeout 60 >"$folder/${peer#*-}-$seed.txt" 2>/dev/null &
      peers+=($!)
    done
  done
  wait "${peers[@]}" || echo "a peer failed"
  echo "$percent% loss:"
  (cd "$folder" && grep -E 'applied|lag|datagrams' -- *.txt)
done
