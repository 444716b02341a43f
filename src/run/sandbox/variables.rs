//! The variables that a case gets, and the host folders that they open.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::cases::Case;
use crate::config::{EnvPolicy, packages};
use crate::model::{HostFolder, Origin};
use crate::parse::one_of;
use crate::parse::script::VariableUse;
use crate::redact::is_credential;
use crate::rules::is_ambient;
use crate::run::Runner;
use crate::sandbox::view::{self, View};
use crate::skill::Skill;
use crate::skill::place::is_too_wide;

/// These would bring the host's packages in, or name what the sandbox hides.
const OF_THE_HOST: &str = "VIRTUAL_ENV DISPLAY WAYLAND_DISPLAY SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS BASH_ENV ENV PWD \
    OLDPWD LD_PRELOAD MPLCONFIGDIR";
const PROXIES: &str = "http_proxy https_proxy all_proxy no_proxy";
pub const TRUSTED_CERTIFICATES: &[&str] =
    &["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];

/// The variables that a case's script reads, with those of the scripts that it imports.
pub fn read_by<'s>(skill: &'s Skill, case: &Case) -> Vec<&'s VariableUse> {
    case.code(skill)
        .into_iter()
        .flat_map(|script| &script.facts.variables)
        .filter(|used| !is_ambient(&used.name))
        .collect()
}

/// Whether the skill declares or reads a variable.
pub fn concerns(skill: &Skill, case: &Case, name: &str) -> bool {
    let is_read = || skill.scripts.iter().flat_map(|script| &script.facts.variables).any(|used| used.name == name);
    let in_command = || case.prompt.is_none() && crate::parse::text::has_word(&case.command, name);
    name.len() > 1 && (is_read() || in_command() || skill.declarations().declares_variable(name)) && !is_ambient(name)
}

impl Runner {
    /// The hosts that the user opened to this case.
    pub fn allowed_hosts(&self, case: &Case) -> &[String] {
        if case.origin == Origin::Declared { &self.permissions.allow_network } else { &[] }
    }

    /// Those of the host's variables that reach a case.
    pub fn inherited(&self, skill: &Skill, case: &Case, view: &View) -> BTreeMap<String, String> {
        let may_have_credentials = case.is_declared_script() && self.allowed_hosts(case).is_empty();
        let agents_settings =
            self.agency.iter().filter(|_| case.prompt.is_some()).flat_map(|agency| &agency.driving.settings);
        let reaches = |(name, value): &&(String, String)| {
            let by_policy = match self.permissions.env.unwrap_or(EnvPolicy::Inherit) {
                EnvPolicy::Inherit => true,
                EnvPolicy::Declared => concerns(skill, case, name),
                EnvPolicy::Nothing => false,
            };
            let is_useless = one_of(name, OF_THE_HOST)
                || name.starts_with("XDG_")
                || packages::is_steering_variable(name) && !concerns(skill, case, name)
                || self.agency.as_ref().is_some_and(|agency| agency.has_key_in(name))
                    && !(may_have_credentials && concerns(skill, case, name))
                || agents_settings.clone().any(|start| name.starts_with(start))
                || view.is_confined() && one_of(&name.to_lowercase(), PROXIES);
            let is_lost = TRUSTED_CERTIFICATES.contains(&name.as_str()) && view.hides(Path::new(value));
            self.permissions.pass_env.contains(name)
                || by_policy && !is_useless && !is_lost && (may_have_credentials || !is_credential(name, value))
        };
        self.host_variables.iter().filter(reaches).cloned().collect()
    }

    /// Shows a declared case the folders that its variables name, and those that the user granted.
    pub fn open_host_folders(
        &self,
        skill: &Skill,
        case: &Case,
        inherited: &BTreeMap<String, String>,
        view: &mut View,
    ) -> Vec<HostFolder> {
        if case.origin != Origin::Declared {
            return Vec::new();
        }
        let named = inherited.iter().filter(|(name, value)| {
            value.starts_with('/') && !case.env_overrides.contains_key(*name) && concerns(skill, case, name)
        });
        let named = named.map(|(name, value)| (name.as_str(), PathBuf::from(value)));
        let granted = self.permissions.host_folders.iter().map(|folder| ("permissions.host_folders", folder.clone()));
        let mut opened = Vec::new();
        for (variable, path) in named.chain(granted) {
            let Ok(real) = path.canonicalize() else { continue };
            let is_special = ["/proc", "/dev", "/run"].iter().any(|system| real.starts_with(system))
                || !real.is_dir() && !real.is_file();
            if is_too_wide(&real)
                || is_special
                || real.ancestors().any(view::is_private)
                || !view.hides(&path)
                || view.hidden.iter().any(|hidden| real.starts_with(hidden))
            {
                continue;
            }
            let target: PathBuf = if path.components().any(|part| part == std::path::Component::ParentDir) {
                real.clone()
            } else {
                path.components().collect()
            };
            let target = view.show(&real, &target);
            let is_dotted =
                |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let private = view::paths_to_hide(&real, is_dotted);
            view.hidden.extend(private.iter().filter_map(|path| Some(target.join(path.strip_prefix(&real).ok()?))));
            opened.push(HostFolder { variable: variable.into(), path: path.to_string_lossy().into() });
        }
        opened
    }

    /// `first`, then what the case can see of the host's search path.
    pub fn search_path(&self, first: Vec<PathBuf>, view: &View) -> String {
        let of_host =
            self.host_variables.iter().filter(|(name, _)| name == "PATH").flat_map(|(_, value)| value.split(':'));
        let visible = of_host
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute() && view.inside(folder).as_ref() == Some(folder));
        let folders = first.into_iter().chain(visible).chain(["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from));
        folders.map(|folder| folder.to_string_lossy().into_owned()).collect::<Vec<_>>().join(":")
    }
}
