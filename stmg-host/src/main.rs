//! The `stmg` command.

fn main() -> std::process::ExitCode {
    stmg_host::cli::main()
}
