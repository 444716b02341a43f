//! `--verbose`: what the scanner is doing, on stderr.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::prelude::*;

use crate::redact::Redactor;
use crate::source::without_credentials;

/// Takes each event in one write, so that no secret is split between two.
struct MaskedStderr(Redactor);

impl Write for &MaskedStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let masked = self.0.bytes(event);
        super::notice(without_credentials(&String::from_utf8_lossy(&masked)).trim_end());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `times` is how often the flag was given.
pub fn start(times: u8) {
    let level = match times {
        0 => return,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let stderr = std::sync::Arc::new(MaskedStderr(Redactor::of_host()));
    let lines = tracing_subscriber::fmt::layer().with_timer(Uptime::default()).with_writer(stderr);
    // Other crates' events may hold a request's headers.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
}
