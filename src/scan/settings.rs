//! What a report says of how its scan was made.

use std::collections::BTreeSet;
use std::path::Path;

use super::Options;
use crate::config::{Config, EnvPolicy, hosts};
use crate::model::{HostVersion, Settings, Source, digest};
use crate::run::host_variables;
use crate::source::without_credentials;

/// `given` are the options as the user gave them; `options` have a folder for each source.
pub fn describe(
    given: &Options,
    options: &Options,
    config: &Config,
    root: &Path,
    mut sources: Vec<Source>,
) -> Settings {
    let below = |path: &Path, top: &Path| path.strip_prefix(top).ok().map(|rest| rest.to_string_lossy().into_owned());
    for (source, folder) in sources.iter_mut().zip(&options.paths) {
        source.folder = below(folder, root).unwrap_or_default();
    }
    let repository = root.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
    let top = repository.or_else(|| std::env::current_dir().and_then(|folder| folder.canonicalize()).ok());
    let mode = format!(
        "{:?} {} {} {} {:?}",
        options.hosts, options.static_only, options.boundary, options.installed, options.cases
    );
    let agent = options.agent.as_ref().filter(|_| !options.static_only);
    let agent =
        agent.map(|own| format!("{} {:?} {:?} {} {}", own.agent, own.model, own.judge_model, own.runs, own.threshold));
    Settings {
        paths: given.paths.iter().map(|path| without_credentials(&path.to_string_lossy())).collect(),
        sources,
        root: root.to_string_lossy().into(),
        root_in_repository: top.and_then(|top| below(root, &top)).unwrap_or_default(),
        installed: options.installed,
        skills_found: 0,
        partial: !options.skills.is_empty() || options.changed_since.is_some() || options.changed_files.is_some(),
        shard: None,
        inherited_variables: Vec::new(),
        sandbox: None,
        flags: flags_for_repro(given),
        static_only: options.static_only,
        hosts: options
            .hosts
            .iter()
            .map(|host| HostVersion {
                host: *host,
                version: hosts::get(*host).version.clone(),
                source: Some(hosts::get(*host).source.clone()),
            })
            .collect(),
        platforms: config.platforms.clone(),
        weights: config.weights(),
        digest: digest([config.digest(), mode].into_iter().chain(agent), 16),
    }
}

fn flags_for_repro(options: &Options) -> Vec<String> {
    let granted = &options.permissions;
    let config = options.config.as_ref().map(|file| file.canonicalize().unwrap_or(file.clone()));
    let single = [
        ("--sandbox", granted.sandbox.map(|choice| choice.to_string())),
        ("--env", granted.env.map(|policy| policy.to_string())),
        ("--config", config.map(|file| file.to_string_lossy().into_owned())),
    ];
    let pairs = single.into_iter().filter_map(|(flag, value)| Some((flag, value?)));
    let pairs = pairs.chain(granted.pass_env.iter().map(|name| ("--pass-env", name.clone())));
    let pairs = pairs.chain(granted.allow_network.iter().map(|host| ("--allow-network", host.clone())));
    let words = pairs.flat_map(|(flag, value)| [flag.into(), value]);
    words.chain((!options.may_install).then(|| "--no-install".into())).collect()
}

pub fn inherited_names(config: &Config) -> Vec<String> {
    let permissions = config.permissions();
    let inherits = permissions.env.is_none_or(|policy| policy == EnvPolicy::Inherit);
    let names = host_variables()
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| inherits || permissions.pass_env.contains(name));
    names.collect::<BTreeSet<_>>().into_iter().collect()
}
