//! Turns Ctrl-C, SIGTERM and a closed terminal into a request to stop. A second signal ends the program at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use super::Exit;

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// How many looks a scan gets to stop by itself, and so to write what it has.
const LOOKS_OF_GRACE: usize = 7;

pub fn flag() -> Arc<AtomicBool> {
    let stop = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Without a handler the signal still ends the scan, only with no report.
        _ = flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, stop.clone());
        _ = flag::register(signal, stop.clone());
    }
    stop
}

/// Reading cannot stop in the middle of a skill, and leaves nothing to clean up. So until something is sent or the sender
/// is dropped, a request to stop that is not obeyed soon ends the program.
pub fn while_reading(stop: Arc<AtomicBool>) -> SyncSender<()> {
    let (sender, receiver) = mpsc::sync_channel(1);
    _ = std::thread::Builder::new().spawn(move || {
        let mut waited = 0;
        while receiver.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
            waited += usize::from(stop.load(Ordering::Relaxed));
            if waited > LOOKS_OF_GRACE {
                super::notice("The scan was interrupted while it read the skills, so it wrote no report.");
                std::process::exit(Exit::Interrupted as i32);
            }
        }
    });
    sender
}
