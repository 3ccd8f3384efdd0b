//! The `lacki` command.

fn main() -> std::process::ExitCode {
    lacki::command::run(std::env::args_os(), None).into()
}
