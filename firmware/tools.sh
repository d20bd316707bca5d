# Finds the cross tools, and fetches those that are missing into a cache folder. For bash to source.
# Nothing here needs root.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/stmg/tools
PATH=$PATH:$tools/bin

fail() {
    echo "error: $*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

# holds JSON CONDITION: tests an object with a JavaScript expression. Nulls are dropped, since
# JavaScript takes one for 0, which is under every bound.
holds() {
    node -e "with (JSON.parse(process.argv[1], (_, it) => it ?? undefined)) process.exit($2 ? 0 : 1)" \
        "$1" || fail "expected $2"
}

# test_some ARGUMENT...: `cargo test`, which by itself passes when a filter matches no test.
test_some() {
    local log
    log=$(cargo test "$@") || { echo "$log"; return 1; }
    grep -E '^test result: ok\. [1-9]' <<<"$log" || fail "no test matches: cargo test $*"
}

# flags_variable TRIPLE: the name of the variable that gives rustc flags for that target alone.
flags_variable() { echo "CARGO_TARGET_$(echo "$1" | tr a-z.- A-Z__)_RUSTFLAGS"; }

# need_targets TRIPLE...: afterwards `cargo build --target TRIPLE` works.
need_targets() {
    local triple sysroot own=()
    has cargo || fail "Rust is not installed: see https://rustup.rs"
    sysroot=$tools/rust-$(rustc --version | cut -d' ' -f2)
    for triple; do
        [ -d "$(rustc --print target-libdir --target "$triple")" ] && continue
        if [ ! -d "$sysroot/lib/rustlib/$triple" ] && has rustup; then
            echo "Adding the Rust target $triple" >&2
            rustup target add "$triple" &>/dev/null && continue
        fi
        own+=("$triple")
        export "$(flags_variable "$triple")=--sysroot $sysroot"
    done
    [ ${#own[@]} = 0 ] || in_turn rust build_core "$sysroot" "${own[@]}" ||
        fail "a Rust target is missing: run \`rustup target add ${own[*]}\`"
}

# in_turn LOCK COMMAND...: of several runs the first does the work, and the others find it done.
in_turn() {
    mkdir -p "$tools/bin"
    (flock 9 && "${@:2}") 9>"$tools/$1.lock" >&2
}

# build_core SYSROOT TRIPLE...: compiles Rust's `core` from source, where rustup cannot fetch it.
# A Linux target, which must be asked for alone, gets `std` and `test` too.
# Only this step uses unstable flags, so the project itself is still built as on stable Rust.
build_core() {
    local sysroot=$1 work=$1/work library=lib/rustlib/src/rust/library missing=() sources triple
    local crates=core
    shift
    [[ $1 = *-linux-* ]] && crates=std,test
    for triple; do [ -d "$sysroot/lib/rustlib/$triple" ] || missing+=("$triple"); done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Compiling Rust's core for ${missing[*]} into $sysroot"
    sources=$(rustc --print sysroot)
    [ -d "$sources/$library" ] || sources=$sysroot/sources
    [ -d "$sources/$library" ] || {
        has micromamba && micromamba create --quiet --yes --prefix "$sources" \
            --channel conda-forge --no-deps "rust-src=${sysroot##*-}"
    } || return
    rm -rf "$work"
    mkdir -p "$sysroot/lib/rustlib" "$work/src"
    printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' >"$work/Cargo.toml"
    echo '#![no_std]' >"$work/src/lib.rs"
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$sources/$library RUSTFLAGS=-Cembed-bitcode=yes \
        cargo build --quiet --release -Zbuild-std=$crates "${missing[@]/#/--target=}" \
        --manifest-path "$work/Cargo.toml" --target-dir "$work/target" || return
    for triple in "${missing[@]}"; do
        mkdir -p "$work/$triple/lib"
        cp "$work/target/$triple"/release/deps/lib*.{rlib,rmeta} \
            "$work/$triple/lib" && mv "$work/$triple" "$sysroot/lib/rustlib/" || return
    done
    rm -r "$work"
}

# need_program PROGRAM PACKAGE...: afterwards PROGRAM is on the PATH.
need_program() {
    local program=$1
    shift
    has "$program" && return
    has apt-get || fail "$program is not on the PATH: install it (Debian's name for it is $1)"
    in_turn debian unpack "$program" "$@" ||
        fail "$program could not be fetched: run \`sudo apt-get install $*\`"
}

# need_newlib MACHINE_FLAG...: afterwards arm-none-eabi-gcc finds newlib with "${newlib[@]}".
need_newlib() {
    local root=$tools/newlib
    need_program arm-none-eabi-gcc gcc-arm-none-eabi
    newlib=()
    [ -f "$(arm-none-eabi-gcc "$@" -print-file-name=libc.a)" ] && return
    in_turn debian unpack_newlib "$root" ||
        fail "newlib could not be fetched: run \`sudo apt-get install libnewlib-arm-none-eabi\`"
    newlib=(-isystem "$root/usr/include/newlib"
        -L "$root/usr/lib/arm-none-eabi/newlib/$(arm-none-eabi-gcc "$@" -print-multi-directory)")
}

unpack_newlib() {
    [ -f "$1/whole" ] || { extract "$1" libnewlib-arm-none-eabi && touch "$1/whole"; }
}

# extract FOLDER PACKAGE...: unpacks Debian packages and what they lack, without installing them.
extract() {
    local root=$1 apt packages package
    shift
    echo "Unpacking $* into $tools"
    apt=(apt-get -qq -o "Dir::State::Lists=$tools/lists" -o "Dir::Cache=$tools/apt"
        -o "APT::Sandbox::User=$(id -un)")
    rm -rf "$root"
    mkdir -p "$root/packages" "$tools/lists/partial" "$tools/apt" || return
    [ -n "$(find "$tools/lists" -name updated -mmin -60)" ] ||
        { "${apt[@]}" update && touch "$tools/lists/updated"; } || return
    packages=$("${apt[@]}" --simulate --no-install-recommends install "$@" | awk '/^Inst/ {print $2}')
    (cd "$root/packages" && "${apt[@]}" download $packages) || return
    for package in "$root"/packages/*.deb; do dpkg --extract "$package" "$root" || return; done
    rm -r "$root/packages"
}

# unpack PROGRAM PACKAGE...: the same, with a script on the PATH that starts PROGRAM.
unpack() {
    local program=$1 root=$tools/$1
    has "$program" && return
    extract "$root" "${@:2}" || return
    [ -x "$root/usr/bin/$program" ] || return
    local libraries=("$root"/{usr/,}lib/*-linux-gnu*)
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
        "$(IFS=:; echo "${libraries[*]}")" "$root/usr/bin/$program" >"$root/start"
    chmod +x "$root/start" && mv "$root/start" "$tools/bin/$program"
}
