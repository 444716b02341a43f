//! `skillpulse lsp`.

use std::path::PathBuf;

use clap::Args;

use super::{Exit, Failure, Outcome};
use crate::scan::{Options, with_workers};

/// Serve an editor the static findings of the files that it has open, with their repairs
#[derive(Args)]
#[command(after_help = "Example:
  skillpulse lsp")]
pub struct Arguments {
    /// More settings, which may also grant permissions
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Some editors add this; the server always talks on stdin and stdout
    #[arg(long)]
    stdio: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = Options { config: arguments.config, ..Options::default() };
    with_workers(1, || crate::editor::serve(options)).map(|()| Exit::Finished).map_err(|error| {
        Failure(
            Exit::Incomplete,
            format!("the connection to the editor was lost: {error}. This command is meant to be started by an editor, not by hand."),
        )
    })
}
