//! The command line: arguments, a file for each subcommand, progress and exit codes.

mod agent;
mod baseline;
mod blind;
mod cache;
mod diff;
mod doctor;
mod env;
mod explain;
mod fix;
mod history;
mod init;
mod interrupt;
mod language;
mod lock;
mod lsp;
mod merge;
mod one_sandbox;
mod profile;
mod progress;
mod publish;
mod render;
mod repro;
mod review;
mod scan;
mod show;
mod skills;
mod triggers;
mod verbose;
mod watch;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::language::{Language, laid_out};
use crate::render::text::inert;
use crate::scan::ScanError;
use crate::store::StoreError;

const EXAMPLES: &str = "Examples:
  skillpulse scan                      scan the current folder, running each skill's scripts in a sandbox
  skillpulse scan skills/ --static     read only; run nothing
  skillpulse show pdf                  the logs, findings and arithmetic behind one score
  skillpulse fix --write               repair what is certain

Exit codes: 0 finished; 1 a gate failed; 2 wrong usage or configuration; 3 incomplete; 130 interrupted.";

/// Tells which agent skills really work, and whose fault it is when one does not.
#[derive(Parser)]
#[command(name = "skillpulse", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Say on stderr what is being done; twice for more
    #[arg(short, long, global = true, action = clap::ArgAction::Count, display_order = 900)]
    verbose: u8,
    /// The language of messages and of the page; JSON, SARIF and the like follow only this flag [default: the locale's]
    #[arg(long, global = true, value_parser = one_word_of!(Language), display_order = 901)]
    lang: Option<Language>,
}

#[derive(Subcommand)]
enum Command {
    Scan(Box<scan::Arguments>),
    Show(show::Arguments),
    Repro(Box<repro::Arguments>),
    Triggers(Box<triggers::Arguments>),
    Env(env::Arguments),
    Profile(Box<profile::Arguments>),
    Review(review::Arguments),
    Render(render::Arguments),
    Baseline(baseline::Arguments),
    Diff(diff::Arguments),
    History(history::Arguments),
    Merge(merge::Arguments),
    Lock(lock::Arguments),
    Init(init::Arguments),
    Fix(Box<fix::Arguments>),
    Lsp(lsp::Arguments),
    Explain(explain::Arguments),
    Cache(cache::Arguments),
    /// Print the script that completes skillpulse's commands in a shell
    #[command(after_help = "Examples:
  skillpulse completions bash > ~/.local/share/bash-completion/completions/skillpulse
  skillpulse completions fish > ~/.config/fish/completions/skillpulse.fish")]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Check the sandbox, interpreters, installers and cache, with a remedy for each gap
    Doctor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Finished = 0,
    GateFailed = 1,
    Usage = 2,
    Incomplete = 3,
    Interrupted = 130,
}

/// A foreseen failure, with its wording and its exit code.
#[derive(Debug)]
struct Failure(Exit, String);

type Outcome = Result<Exit, Failure>;

fn usage(message: impl Into<String>) -> Failure {
    Failure(Exit::Usage, message.into())
}

impl From<ScanError> for Failure {
    fn from(error: ScanError) -> Self {
        Self(if matches!(error, ScanError::Interrupted) { Exit::Interrupted } else { Exit::Usage }, error.to_string())
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self(
            if matches!(error, StoreError::Unwritable { .. }) { Exit::Incomplete } else { Exit::Usage },
            error.to_string(),
        )
    }
}

/// Accepts the words of an enum that `words!` defined.
macro_rules! one_word_of {
    ($kind:ty) => {
        clap::builder::TypedValueParser::try_map(
            clap::builder::PossibleValuesParser::new(<$kind>::ALL.iter().map(|word| word.as_str())),
            |given| <$kind>::ALL.iter().copied().find(|word| word.as_str() == given).ok_or("an unknown value"),
        )
    };
}
use one_word_of;

/// For output that a program may go on to read. A reader that has gone away is no error.
fn try_print(text: &str) -> Result<(), Failure> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Failure(Exit::Incomplete, format!("cannot write to stdout: {error}.")))
        }
        _ => Ok(()),
    }
}

/// The first write to stdout that failed. The command goes on, and then ends with it.
static LOST_OUTPUT: std::sync::Mutex<Option<Failure>> = std::sync::Mutex::new(None);

fn print(text: &str) {
    if let (Err(failure), Ok(mut lost)) = (try_print(text), LOST_OUTPUT.lock()) {
        lost.get_or_insert(failure);
    }
}

/// Prints our own words, in the reader's language.
fn tell(text: &str) {
    print(&laid_out(text));
}

fn notice(text: &str) {
    _ = writeln!(std::io::stderr(), "{}", inert(&laid_out(text)));
}

/// Runs the program with this process's arguments.
pub fn main() -> ExitCode {
    crate::serve_if_helper();
    // A panic on one skill is contained and goes into the self-check. One line on stderr says where, once.
    std::panic::set_hook(Box::new(|panic| {
        static FIRST: std::sync::Once = std::sync::Once::new();
        FIRST.call_once(|| notice(&format!("skillpulse {panic}")));
    }));
    language::choose();
    let matches = language::translate(Arguments::command()).get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    verbose::start(arguments.verbose);
    let outcome = match arguments.command {
        Command::Scan(arguments) => scan::run(*arguments),
        Command::Show(arguments) => show::run(&arguments),
        Command::Repro(arguments) => repro::run(*arguments),
        Command::Triggers(arguments) => triggers::run(*arguments),
        Command::Env(arguments) => env::run(arguments),
        Command::Profile(arguments) => profile::run(*arguments),
        Command::Review(arguments) => review::run(&arguments),
        Command::Baseline(arguments) => baseline::run(arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::History(arguments) => history::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Lock(arguments) => lock::run(arguments),
        Command::Render(arguments) => render::run(&arguments),
        Command::Cache(arguments) => cache::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "skillpulse", &mut script);
            print(&String::from_utf8_lossy(&script));
            Ok(Exit::Finished)
        }
        Command::Doctor => doctor::run(),
        Command::Init(arguments) => init::run(arguments),
        Command::Fix(arguments) => fix::run(*arguments),
        Command::Lsp(arguments) => lsp::run(arguments),
        Command::Explain(arguments) => explain::run(&arguments),
    };
    let outcome = LOST_OUTPUT.lock().ok().and_then(|mut lost| lost.take()).map_or(outcome, Err);
    let exit = outcome.unwrap_or_else(|Failure(exit, message)| {
        notice(&format!("error: {message}"));
        exit
    });
    ExitCode::from(exit as u8)
}
