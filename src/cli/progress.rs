//! A progress bar, which shows only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};

use crate::render::text::one_line;
use crate::run::Event;

pub fn shown<T>(work: impl FnOnce(&(dyn Fn(Event) + Sync)) -> T) -> T {
    // A bar would draw over the lines of `--verbose`.
    let bar = if tracing::enabled!(tracing::Level::INFO) { ProgressBar::hidden() } else { ProgressBar::no_length() };
    let result = work(&|event| match event {
        Event::Planned { units } => {
            bar.set_style(
                ProgressStyle::with_template("{elapsed:>4} {bar:30} {pos}/{len} {wide_msg}")
                    .unwrap_or_else(|_| ProgressStyle::default_bar()),
            );
            bar.set_length(units as u64);
            bar.enable_steady_tick(std::time::Duration::from_millis(500));
        }
        Event::Finished { skill } => {
            bar.set_message(one_line(skill));
            bar.inc(1);
        }
    });
    bar.finish_and_clear();
    result
}
