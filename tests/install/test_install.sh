#!/usr/bin/env bash
# Installs a build, moves the prefix, and checks what it holds.
# Usage: test_install.sh BUILD_DIR
set -euo pipefail
built=$(realpath "$1")
# shellcheck source=tests/install/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/checks.sh"

quietly cmake --install "$built" --prefix "$scratch/first"
prefix=$scratch/moved
mv first "$prefix"
cakd=$prefix/bin/cakd
check_prefix "$prefix"
expect "libcakd[.so0-9]* => $prefix/" ldd "$cakd"

# The library exports the functions that its headers declare, and nothing else.
printf '#include "%s"\n' "$prefix"/include/cakd/*.h >headers.c
diff <("${MPICC:-mpicc}" -E -I"$prefix/include" headers.c | grep -oP '\bcakd_\w+(?<!_fn)(?=\()' | sort -u) \
    <(find "$prefix" -name libcakd.so -exec nm -D --defined-only {} + | cut -d' ' -f3 | sort) ||
    fail "the headers (<) and the library's exports (>) differ"

# offered WORD...: what Tab offers for the last word of this command line.
offered() {
    COMP_WORDS=(cakd "$@")
    COMP_CWORD=$#
    _cakd cakd "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    printf '%s\n' "${COMPREPLY[@]}" | sort -u
}

# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/cakd"
expect '^classify$' offered cl
expect '^cakd.cakd\+$' offered build data.h5 --method ca
expect '^cosine$' offered build --metric = c
expect '^$' offered build -o ''

# The page and the completion have every command and option that --help shows.
commands=$("$cakd" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
[[ $commands == *classify* ]] || fail "cakd --help lists no commands"
for command in $commands; do
    expect "$command" offered "$command"
    helped=$("$cakd" "$command" --help | grep -oP '^  (-\w,|   ) \K--[\w-]+' | sort)
    diff <(echo "$helped") <(offered "$command" --) || fail "the completion of $command differs"
    diff <(echo "$helped") <(sed -n "/^.SH CAKD ${command^^}\$/,/^.SH/{s/\\\\[&]//g;s/\\\\-/-/g;p}" \
        "$prefix/share/man/man1/cakd.1" | grep -oP 'fB\K--[\w-]+' | sort) ||
        fail "the manual page of $command differs"
done
