//! The `tutur` program.

fn main() -> std::process::ExitCode {
    tutur::cli::main()
}
