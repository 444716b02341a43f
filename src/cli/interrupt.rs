//! Turns Ctrl-C, SIGTERM and a closed terminal into a request to stop. A second signal ends the program at once.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use super::Exit;

pub fn flag() -> Arc<AtomicBool> {
    let stop = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Without a handler the signal still ends the scan, only with no report.
        _ = flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, stop.clone());
        _ = flag::register(signal, stop.clone());
    }
    stop
}
