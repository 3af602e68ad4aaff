//! The runner as a program of its own, which needs no build of the engine.

fn main() -> std::process::ExitCode {
    tuff_corpus::main(None)
}
