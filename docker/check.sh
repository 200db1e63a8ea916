#!/usr/bin/env bash
# Build the image, then run baselines, a short training and `analyze` in it.
# Uses Docker where an engine answers and buildah otherwise. Arguments go to the build command.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
image=localhost/ns3sched
results=$(mktemp -d)
container=
trap 'rm -rf "$results"; [ -z "$container" ] || buildah rm "$container" >/dev/null' EXIT

# Root stands in for an ordinary user with no account in the image, or the ownership check would say nothing.
user=$(id -u):$(id -g)
if [ "$(id -u)" = 0 ]; then
    user=4242:4242
    chown "$user" "$results"
fi

if docker info >/dev/null 2>&1; then
    docker build --file "$checkout/docker/Dockerfile" --tag "$image" "$@" "$checkout"
    in_image() { docker run --rm --user "$user" --volume "$results:/results" "$image" "$@"; }
elif command -v buildah >/dev/null; then
    # The settings that need neither an engine nor overlay mounts.
    export BUILDAH_ISOLATION=${BUILDAH_ISOLATION:-chroot} STORAGE_DRIVER=${STORAGE_DRIVER:-vfs}
    buildah build --file "$checkout/docker/Dockerfile" --tag "$image" "$@" "$checkout"
    container=$(buildah from --pull-never "$image")
    # `buildah run` ignores ENTRYPOINT.
    read -ra entrypoint <<< "$(buildah inspect --format '{{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}' "$container")"
    # Without root, buildah maps the caller to the container's root and every other id to a stranger.
    inside=$user
    [ "$(id -u)" = 0 ] || inside=0:0
    in_image() { buildah run --user "$inside" --volume "$results:/results" "$container" -- "${entrypoint[@]}" "$@"; }
else
    echo "Neither a Docker engine nor buildah is here: sudo apt-get install buildah" >&2
    exit 2
fi

in_image run downlink-busy --policy edf --policy good-only --episodes 20
in_image train downlink-busy --agent cppo --steps 100000 --out cppo
in_image run downlink-busy --policy edf --policy cppo --episodes 20 --trace trace
in_image analyze trace
in_image run cell-xr --stack lte --policy lte-cqa --episodes 1

test -s "$results/trace/report.html"
strangers=$(find "$results" ! -uid "${user%:*}")
if [ -n "$strangers" ]; then
    printf 'These results do not belong to user %s:\n%s\n' "$user" "$strangers" >&2
    exit 1
fi
echo "$image works, and its results belong to user $user."
