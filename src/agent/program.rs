//! A host's own program, run inside the sandbox with a private home.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::line::Line;
use super::script::quoted;
use super::transcript::Transcript;
use super::{Brief, Desk, events, relay};
use crate::config::agents::{self, AgentOptions, Driving};
use crate::process::Tool;
use crate::process::supervise::Job;
use crate::sandbox::view::View;

pub struct Program {
    executable: PathBuf,
    /// The other programs that it starts.
    helpers: Vec<PathBuf>,
    pub version: Option<String>,
}

impl Program {
    pub(super) async fn find(options: &AgentOptions, driving: &Driving) -> Result<Self, String> {
        let find = |name: &Path| which::which(name).ok()?.canonicalize().ok();
        let name = options.command.clone().unwrap_or(options.agent.as_str().into());
        let executable = find(&name).ok_or(format!(
            "the program `{}` was not found on this machine. Install it, or give its path with --agent-command",
            name.display()
        ))?;
        let helpers = driving.needs.iter().map(|name| {
            find(name.as_ref()).ok_or(format!("{} needs `{name}`, which is not on PATH. Install it", options.agent))
        });
        let helpers = helpers.collect::<Result<_, _>>()?;
        let home = tempfile::tempdir()
            .map_err(|error| format!("no temporary folder can be made: {error}. Set TMPDIR to a writable folder"))?;
        let said = Tool::new(&executable, home.path()).envs([("HOME", home.path())]).args(["--version"]).ask().await;
        Ok(Self {
            version: said.and_then(|text| Some(crate::parse::pattern!(r"\d+\.\d+\S*").find(&text)?.as_str().into())),
            executable,
            helpers,
        })
    }

    /// The packages around it, or else its one file.
    fn top(&self) -> &Path {
        let packages = self.executable.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
        let bundle = self
            .executable
            .parent()
            .filter(|folder| folder.join("package.json").exists() && !crate::skill::place::is_too_wide(folder));
        packages.or(bundle).unwrap_or(&self.executable)
    }

    /// Shows it to a case, and returns the folders to put on `PATH`.
    pub fn show(&self, view: &mut View) -> Vec<PathBuf> {
        view.show(self.top(), self.top());
        self.helpers
            .iter()
            .filter_map(|helper| {
                Some(view.show(helper, &Path::new("/env/agent").join(helper.file_name()?)).parent()?.into())
            })
            .collect()
    }

    pub(super) async fn converse(
        &self,
        desk: Desk<'_>,
        brief: &Brief<'_>,
        line: &Rc<Line>,
        options: &AgentOptions,
    ) -> io::Result<Transcript> {
        let (driving, subject, mut job) = (agents::get(options.agent), &brief.cast.subject, desk.job);
        let (model, url) = (options.model.as_deref().unwrap_or("scripted"), format!("http://{}", relay::ADDRESS));
        let fill =
            |text: &String| text.replace("{url}", &url).replace("{model}", &serde_json::Value::from(model).to_string());
        let mut files: Vec<_> =
            driving.files.iter().map(|(name, text)| (format!("~/{name}"), fill(text).into_bytes())).collect();
        // Some start login shells, for which the system resets the search path and so loses the skill's packages.
        let path = job
            .variables
            .iter()
            .find(|(name, _)| name == "PATH")
            .map(|(_, path)| format!("export PATH={}\n", quoted(path)));
        files.extend(["~/.profile", "~/.zprofile"].map(|name| (name.into(), path.clone().unwrap_or_default().into())));
        desk.sandbox.write(&files).await?;

        let is_called = brief.cast.called.is_some();
        let own = [
            ("AGENT", &*self.executable.to_string_lossy()),
            ("AGENT_MODEL", model),
            ("AGENT_URL", &url),
            ("AGENT_SKILL", if is_called { &subject.name } else { "" }),
        ];
        job.variables.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let prompt = match driving.call.as_ref().filter(|_| is_called).and_then(|call| call.strip_suffix("{prompt}")) {
            Some(start) => start.replace("{name}", &subject.name).replace("{folder}", subject.folder()) + brief.prompt,
            None => brief.prompt.into(),
        };
        let listener = desk
            .listener
            .ok_or_else(|| io::Error::other("the sandbox has no connection through which to reach the model"))?;
        let job = Job { line: driving.line.clone(), timeout: brief.timeout, ..job };
        let (mut observed, [stdout, stderr]) = tokio::select! {
            ran = desk.sandbox.run_until(job, prompt.as_bytes(), line.alarm()) => ran?,
            Err(error) = relay::serve(listener, line.clone()) => return Err(error),
        };
        let (steps, failure) = events::read(options.agent, &String::from_utf8_lossy(&stdout));
        observed.exit.survivors.retain(|command| {
            !command.contains(&*self.top().to_string_lossy()) && command.trim() != options.agent.as_str()
        });
        let (ending, exit_code) = (observed.exit.ending, observed.exit.code);
        let mut transcript =
            Transcript { steps, failure, ending, exit_code, stderr, events: stdout, ..Transcript::default() };
        transcript.observe(observed);
        Ok(transcript)
    }
}
