//! `skillpulse scan --watch`: waits for saves, and says what each changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::{Exit, Failure, Outcome, notice, print, progress, publish, usage};
use crate::compare::baseline::Baseline;
use crate::compare::compare;
use crate::model::Report;
use crate::parse::{one_of, pattern};
use crate::render::changes;
use crate::scan::{Options, ScanError, Survey, again};
use crate::skill::GENERATED;
use crate::skill::place::Place;

/// An editor's save is several events. It has ended when none comes for this long.
const QUIET: Duration = Duration::from_millis(100);

pub struct Watch {
    events: Receiver<notify::Result<notify::Event>>,
    top: PathBuf,
    _watcher: RecommendedWatcher,
}

impl Watch {
    /// Started before the first scan, so that a save during that scan is seen.
    pub fn start(options: &Options) -> Result<Self, Failure> {
        if options.paths.iter().any(|path| crate::source::is_source(path)) {
            return Err(usage(
                "--watch works only on a local folder. Clone or unpack the source, and give its folder.",
            ));
        }
        let (_, root) = Survey::folders(options)?;
        let (place, (sender, events)) = (Place::of(&root), channel());
        let top = place.library.clone().unwrap_or(root);
        let watch = || {
            let mut watcher = RecommendedWatcher::new(sender, notify::Config::default().with_follow_symlinks(false))?;
            watcher.watch(&top, RecursiveMode::Recursive)?;
            // Settings and manifests may lie above.
            place.above(&top).try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
            Ok::<_, notify::Error>(watcher)
        };
        let failed = |error| {
            Failure(
                Exit::Incomplete,
                format!(
                    "cannot watch {}: {error}. Watch a smaller folder, or raise fs.inotify.max_user_watches.",
                    top.display()
                ),
            )
        };
        Ok(Self { events, _watcher: watch().map_err(failed)?, top: place.boundary.clone() })
    }

    fn matters(&self, file: &Path, own: &[PathBuf]) -> bool {
        let below = file.strip_prefix(&self.top).unwrap_or(file).to_string_lossy();
        let is_an_editors = pattern!(r"(?:~|\.sw[a-p]x?|\.tmp|(?:^|/)4913|(?:^|/)\.?#[^/]*)$").is_match(&below);
        !is_an_editors
            && !below.split('/').any(|part| one_of(part, GENERATED))
            && !own.iter().any(|own| file.starts_with(own))
    }

    /// The files of the next save; `None` once the user has interrupted.
    fn next(&self, options: &Options) -> Option<BTreeSet<PathBuf>> {
        let own: Vec<_> = [&options.out, &options.cache].iter().flat_map(|folder| folder.canonicalize()).collect();
        let mut changed = BTreeSet::new();
        while !options.is_stopped() {
            match self.events.recv_timeout(QUIET) {
                Ok(Ok(event)) if event.need_rescan() => _ = changed.insert(self.top.clone()),
                Ok(Ok(notify::Event { kind: EventKind::Access(how), .. }))
                    if how != AccessKind::Close(AccessMode::Write) => {}
                Ok(Ok(event)) => changed.extend(event.paths.into_iter().filter(|file| self.matters(file, &own))),
                Ok(Err(error)) => notice(&format!("notice: a change may have been missed: {error}")),
                Err(_) if changed.is_empty() => {}
                Err(_) => return Some(changed),
            }
        }
        None
    }

    pub fn follow(&self, mut report: Report, options: &Options) -> Outcome {
        notice("Watching for changes. Press Ctrl-C to stop.");
        while let Some(changed) = self.next(options) {
            let before = Baseline::of(&report, None);
            let reached = match progress::shown(|tell| again(&mut report, &changed, options, tell)) {
                Ok(reached) => reached,
                Err(ScanError::Interrupted) => break,
                // Settings that are half edited must not end the watch.
                Err(error) => {
                    notice(&format!("error: {error}"));
                    continue;
                }
            };
            let comparison = compare(&before, &Baseline::of(&report, None));
            if !reached.is_empty() || !comparison.changes.is_empty() {
                publish::write(&report, &options.out)?;
                let names = changed.iter().map(|file| file.strip_prefix(&report.settings.root).unwrap_or(file));
                let names: Vec<_> = names.map(|file| file.to_string_lossy().into_owned()).collect();
                print(&changes::after_save(&names, &reached, &comparison));
            }
        }
        Ok(Exit::Interrupted)
    }
}
