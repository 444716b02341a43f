//! Lists what differs between two builds' scans of the same libraries. See `docs/testing.md`.
//!
//! It reads `report.json` as plain JSON, so that it works with any two releases.

mod command;
mod compare;
mod listing;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match command::Arguments::parse().run() {
        Ok(listing) => {
            // A reader such as `head` may leave early.
            _ = write!(std::io::stdout(), "{listing}");
            ExitCode::from(u8::from(!listing.is_empty()))
        }
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::from(2)
        }
    }
}
