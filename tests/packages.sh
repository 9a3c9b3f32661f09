#!/usr/bin/env bash
# Shows, outside the checkout, that the main job runs and the example builds from each way of
# getting cakd. `fetch` takes the last commit. `deb` needs root, and removes the package again.
# Usage: tests/packages.sh [deb] [tarball] [fetch]
set -euo pipefail
# shellcheck source=tests/install/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/install/checks.sh"

check_deb() {
    if dpkg-query -W cakd &>/dev/null; then
        fail "a cakd package is installed, and this check would remove it"
    fi
    install_packages "Elsewhere, check only tarball and fetch." dpkg-dev file
    quietly cpack --config "$build_dir/CPackConfig.cmake" -B "$scratch"
    dpkg-deb --field cakd_*.deb Package Version Depends Recommends
    (
        trap 'as_root dpkg --purge cakd' EXIT
        quietly as_root dpkg --install cakd_*.deb
        check_prefix /usr
    )
}

check_tarball() {
    quietly cpack --config "$build_dir/CPackSourceConfig.cmake" -B "$scratch"
    diff <(git -C "$source_dir" ls-files | sort) \
        <(tar -tf cakd-*.tar.gz | grep -v '/$' | cut -d/ -f2- | sort) ||
        fail "the checkout (<) and the tarball (>) hold different files"
    mkdir unpacked
    tar -xf cakd-*.tar.gz -C unpacked --strip-components 1
    quietly cmake -S unpacked -B unpacked/build -DCAKD_TESTS=OFF -DCMAKE_INSTALL_PREFIX="$scratch/prefix"
    quietly cmake --build unpacked/build --parallel "$(nproc)" --target install
    rm -rf unpacked
    check_prefix "$scratch/prefix"
}

check_fetch() {
    mkdir project
    cp "$source_dir/examples/tracers.c" project
    cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(simulation LANGUAGES C)
include(FetchContent)
FetchContent_Declare(cakd GIT_REPOSITORY "file://$source_dir"
                     GIT_TAG $(git -C "$source_dir" rev-parse HEAD))
FetchContent_MakeAvailable(cakd)
add_executable(tracers tracers.c)
target_link_libraries(tracers PRIVATE cakd::cakd)
END
    quietly cmake -S project -B project/build
    quietly cmake --build project/build --parallel "$(nproc)"
    # cakd is optimised, though the project names no build type, and still has none.
    expect ' -O3 .*kernels/portable\.c' grep 'command.*kernels/portable\.c' project/build/compile_commands.json
    expect 'CMAKE_BUILD_TYPE:STRING=$' grep ^CMAKE_BUILD_TYPE project/build/CMakeCache.txt
    check_main_job project/build/_deps/cakd-build/cakd
    check_example project/build/tracers
}

(($#)) || set -- deb tarball fetch
for way; do
    [[ $way =~ ^(deb|tarball|fetch)$ ]] || fail "$way: choose deb, tarball or fetch"
done
# shellcheck disable=SC2119 # It needs no options.
build_cakd >/dev/null
allow_two_ranks_here
for way; do
    "check_$way"
    echo "$way: the main job runs, and the example builds and runs"
done
