# Makes `cargo … --target "$triple"` build for AArch64 Linux, and run under QEMU. For bash to source.

source firmware/tools.sh
triple=aarch64-unknown-linux-gnu
need_targets $triple
need_program qemu-aarch64 qemu-user
need_program aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
# A static program needs no Arm libraries to start.
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS+=" -Ctarget-feature=+crt-static"
