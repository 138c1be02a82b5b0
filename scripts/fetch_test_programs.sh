#!/usr/bin/env bash
# Puts the system programs that the tests need, and that this machine lacks, into .venv/bin. It needs no root.
# They come from the machine's own apt sources. Without apt, the tests that need them are skipped.
set -euo pipefail
cd "$(dirname "$0")/../.venv"

declare -A package_of=([docker-registry]=docker-registry [htpasswd]=apache2-utils [jq]=jq [skopeo]=skopeo)
programs=()
packages=()
for program in "${!package_of[@]}"; do
    if ! PATH=$PWD/bin:$PATH command -v "$program" > /dev/null; then
        programs+=("$program")
        packages+=("${package_of[$program]}")
    fi
done
if [ ${#programs[@]} = 0 ] || ! command -v apt-get > /dev/null; then exit; fi

root=$PWD/programs
mkdir --parents "$root/apt/lists/partial" "$root/apt/archives/partial"
apt=(apt-get -qq -o "Dir::State::lists=$root/apt/lists" -o "Dir::Cache=$root/apt" -o Debug::NoLocking=true)
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "${packages[@]}"
for archive in "$root"/apt/archives/*.deb; do dpkg-deb --extract "$archive" "$root"; done
rm -rf "$root/apt"

libraries=$root/usr/lib/$(uname -m)-linux-gnu:$root/lib/$(uname -m)-linux-gnu
for program in "${programs[@]}"; do
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries" "$root/usr/bin/$program" > "bin/$program"
    chmod +x "bin/$program"
done
