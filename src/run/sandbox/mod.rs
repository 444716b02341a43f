//! A sandbox that is set up for one case: its folders, variables, tools and mocks.

pub mod hosting;
pub mod notes;
mod programs;
mod stand_ins;
pub mod variables;
mod withheld;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;

use tokio::task::JoinSet;

use self::notes::Observers;
use crate::agent::RELAY_ADDRESS;
use crate::cases::Case;
use crate::config::health;
use crate::model::HostFolder;
use crate::process::supervise::Streams;
use crate::redact::Redactor;
use crate::run::environment::Conditions;
use crate::run::sandbox::variables::TRUSTED_CERTIFICATES;
use crate::run::{Runner, logs};
use crate::sandbox::gateway::Gateway;
use crate::sandbox::view::View;
use crate::sandbox::{Backend, Sandbox, Scratch, SetupError, Spec};
use crate::skill::Skill;

/// The file that a stand-in for a program leaves when it is started.
pub const STAND_IN_MARK: &str = "a-stand-in-was-started";
const SYSTEM_CERTIFICATES: &[&str] = &["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

/// How a case's sandbox was set up. It outlives the sandbox, as evidence.
pub struct SandboxSetup {
    pub view: View,
    /// Names the case's own folders.
    pub label: String,
    pub variables: BTreeMap<String, String>,
    /// The names of our own files on its search path.
    pub own_programs: Vec<String>,
    pub host_folders: Vec<HostFolder>,
    pub redactor: Redactor,
    /// Whether the sandbox could not tell what it denied.
    pub is_blind: bool,
}

pub struct CaseSandbox {
    pub helper: Sandbox,
    pub setup: SandboxSetup,
    pub gateway: Arc<Gateway>,
    /// Where an agent's program finds its model.
    pub relay: Option<std::net::TcpListener>,
    pub streams: Streams,
    /// Whether it has the machine to itself, as far as this scan goes.
    pub is_alone: bool,
    /// The files that its runs have made or changed.
    pub written: BTreeSet<String>,
    /// Those that the case's declared steps made or changed.
    pub written_earlier: BTreeSet<String>,
    pub observers: Observers,
    /// How many commands of the case have run in it.
    pub runs: usize,
    _serving: JoinSet<()>,
    _scratch: Option<Scratch>,
}

impl CaseSandbox {
    pub async fn close(self) -> SandboxSetup {
        self.helper.close().await;
        self.setup
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Runner {
    pub async fn open_sandbox(
        &self,
        skill: &Skill,
        case: &Case,
        conditions: &Conditions,
    ) -> Result<CaseSandbox, SetupError> {
        let failed = |error: &dyn std::fmt::Display| SetupError::Isolation(error.to_string());
        // A model sees the paths, and an id such as `negative` would tell it what is expected.
        let id = if case.prompt.is_some() { "case" } else { &case.id };
        let label = format!("{}-{:08x}", logs::file_safe(id), RandomState::new().hash_one(()) as u32);
        let scratch = (self.isolation.backend != Backend::Namespaces).then(|| Scratch::new(&label));
        let scratch = scratch.transpose().map_err(|error| failed(&error))?;
        let mut view = self.view(skill, case, &label, scratch.as_ref().map(|scratch| scratch.0.as_path()));
        let mut programs = self.show_environment(&conditions.environment, &mut view).await;
        let agent = self.agency.as_ref().and_then(|agency| agency.program.as_ref()).filter(|_| case.prompt.is_some());
        programs.extend(agent.iter().flat_map(|program| program.show(&mut view)));
        let mut variables = self.inherited(skill, case, &view);
        let host_folders = self.open_host_folders(skill, case, &variables, &mut view);

        let gateway =
            Gateway::new(&case.mocks, if view.backend.has_own_network() { self.allowed_hosts(case) } else { &[] })
                .map_err(|error| failed(&error))?;
        let (mut tools, observers) = (programs::wrappers(), Observers::for_case(skill, case));
        tools.extend(observers.files().chain(hosting::tools(case)));
        tools.extend(
            conditions
                .stand_ins
                .iter()
                .map(|name| (name.clone(), format!("#!/bin/sh\n: > \"$TMPDIR/{STAND_IN_MARK}\"\n"))),
        );
        tools.extend(stand_ins::scripts(&case.stand_ins));
        if let Some(authority) = gateway.authority() {
            let usual = variables
                .get("SSL_CERT_FILE")
                .map(String::as_str)
                .into_iter()
                .chain(SYSTEM_CERTIFICATES.iter().copied());
            let usual = usual
                .filter(|_| !self.allowed_hosts(case).is_empty())
                .find_map(|file| std::fs::read_to_string(file).ok());
            tools.push(("authorities.pem".into(), format!("{authority}{}", usual.unwrap_or_default())));
            variables.extend(
                TRUSTED_CERTIFICATES.iter().map(|name| (name.to_string(), text(&view.tools.join("authorities.pem")))),
            );
        }

        variables.insert("SKILLPULSE_SKILL".into(), text(&view.skill));
        variables.entry("LANG".into()).or_insert("C.UTF-8".into());
        let own =
            [("PATH", self.search_path(programs, &view)), ("HOME", text(&view.home)), ("PYTHONUNBUFFERED", "1".into())];
        let temporary = ["TMPDIR", "TMP", "TEMP"].map(|name| (name, text(&view.temp)));
        let modules = view.node_modules.as_deref().map(|folder| ("NODE_PATH", text(folder)));
        variables.extend(own.into_iter().chain(temporary).chain(modules).map(|(name, value)| (name.to_owned(), value)));
        variables.extend(
            case.env_overrides.iter().map(|(name, value)| (name.clone(), value.replace("{skill}", &text(&view.skill)))),
        );
        variables.extend(hosting::root_in_text(skill, case, &view));
        case.hosting.iter().for_each(|hosting| hosting::add_variables(&mut variables, &view, hosting));
        let of_host =
            case.hosting.iter().flat_map(|hosting| &hosting.variables).filter(|(_, value)| !value.contains("${"));
        let redactor = self
            .redactor
            .with(case.env_overrides.iter().chain(of_host).map(|(name, value)| (name.as_str(), value.as_str())));
        variables.extend(case.dummies.clone().into_iter().chain(conditions.variables.iter().cloned()));

        let spec = Spec {
            limits: self.permissions.limits.unwrap_or_default(),
            view,
            tools,
            hosts: gateway.hosts_file(),
            listen: gateway.addresses().into_iter().chain(agent.map(|_| RELAY_ADDRESS)).collect(),
        };
        let (mut sandbox, mut listeners) = Sandbox::start(&self.nursery, &spec).await?;
        let relay = agent.and_then(|_| listeners.pop());
        let serving = gateway.serve(listeners).map_err(|error| failed(&error))?;
        if !case.files.is_empty() {
            sandbox.write(&case.files).await.map_err(|error| failed(&error))?;
        }
        let own_programs = spec.tools.into_iter().map(|(name, _)| name).collect();
        let setup =
            SandboxSetup { view: spec.view, own_programs, label, variables, host_folders, redactor, is_blind: false };
        Ok(CaseSandbox {
            helper: sandbox,
            setup,
            gateway,
            relay,
            streams: Streams::Captured,
            is_alone: false,
            written: BTreeSet::new(),
            written_earlier: BTreeSet::new(),
            observers,
            runs: 0,
            _serving: serving,
            _scratch: scratch,
        })
    }

    fn view(&self, skill: &Skill, case: &Case, label: &str, scratch: Option<&Path>) -> View {
        let (source, is_bare) = (&skill.found.dir, case.prompt.as_ref().is_some_and(|prompt| prompt.is_bare));
        let view = View::new(self.isolation.backend, source, label, scratch);
        let mut view = View { left_out: self.own_folders.clone(), home_is_agents: case.prompt.is_some(), ..view };
        let has_library = !is_bare && case.hosting.as_ref().is_none_or(|it| hosting::place_copy(&mut view, skill, it));
        if let Some(library) = skill.found.place.library.as_deref().filter(|library| library != source && has_library) {
            view.show_library(library, &self.private_paths(library));
            // A link for each of thousands of skills would take longer than the case.
            if scratch.is_some() && case.prompt.is_none() && !skill.may_look_around() {
                let above = source.ancestors().skip(1).take_while(|folder| folder.starts_with(library));
                view.neighbours = Some(above.flat_map(|folder| self.beside_skills(folder).to_vec()).collect());
            }
        }
        if is_bare {
            view.empty_skill();
        } else if case.prompt.is_some() {
            // An agent that can read what is expected of it proves nothing.
            let answers = skill.evals.iter().map(|evals| source.join(&evals.path)).chain([source.join(health::FILE)]);
            let settings = skill.found.place.library.iter().map(|library| library.join(crate::config::FILE));
            answers.chain(settings).filter_map(|file| file.canonicalize().ok()).for_each(|file| view.conceal(file));
        }
        view
    }
}
