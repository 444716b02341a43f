//! Starts a hook or an MCP server as the host does: from an installed copy, in the user's project, with its variables.

use std::collections::BTreeMap;

use crate::cases::Case;
use crate::cases::hooks::{Hosting, PROJECT};
use crate::config::plugins;
use crate::model::Origin;
use crate::parse::pattern;
use crate::process::supervise::Job;
use crate::run::logs::file_safe;
use crate::sandbox::view::View;
use crate::skill::plugin::paths::ROOT;
use crate::skill::{Kind, Skill};

const ASK_SERVER: (&str, &str) = ("ask_server.sh", include_str!("ask_server.sh"));

/// Moves the copy to where the host keeps it, and says whether the library around it is to be shown.
pub fn place_copy(view: &mut View, skill: &Skill, hosting: &Hosting) -> bool {
    let user = if hosting.has_space { "Jo Doe" } else { "jo" };
    view.libraries = view.libraries.join(user).join("plugins/cache/marketplace");
    view.skill = view.libraries.join(view.skill.file_name().unwrap_or_default());
    // The host puts a copy in place of a link into the marketplace. Here the link stays, and so does its target.
    let dir = &skill.found.dir;
    let leads_out = |file: &&crate::skill::File| {
        file.is_link
            && file.kind != Kind::Dangling
            && file.on_disk(dir).canonicalize().is_ok_and(|real| !real.starts_with(dir))
    };
    let needs_library = !skill.is_plugin || skill.files.iter().any(|file| leads_out(&file));
    if !needs_library {
        // The folder is named for the version, so an import through the plugin's name fails.
        view.skill = view.libraries.join(file_safe(&skill.name)).join("1.0.0");
    }
    needs_library
}

pub fn tools(case: &Case) -> Option<(String, String)> {
    (case.origin == Origin::Server).then(|| (ASK_SERVER.0.into(), ASK_SERVER.1.into()))
}

/// The host fills the root in where a skill's text names it, so a case that is copied from there needs it too.
pub fn root_in_text(skill: &Skill, case: &Case, view: &View) -> Option<(String, String)> {
    let mut lines = case.steps.iter().map(|step| &step.command).chain(&case.setup).chain([&case.command]);
    let root = skill.plugin_root().filter(|_| lines.any(|line| line.contains(&format!("${{{ROOT}}}"))))?;
    Some((ROOT.into(), folder_in(view, root)?.to_string_lossy().into()))
}

fn folder_in(view: &View, folder: &std::path::Path) -> Option<std::path::PathBuf> {
    if folder == view.source { Some(view.skill.clone()) } else { view.inside(folder) }
}

pub fn add_variables(variables: &mut BTreeMap<String, String>, view: &View, hosting: &Hosting) {
    // The scan itself may have been started by the host.
    variables.retain(|name, _| !plugins::hooks().never_sets(name) && name != "CLAUDE_ENV_FILE");
    let own = [
        (ROOT, folder_in(view, &hosting.root).unwrap_or(view.skill.clone())),
        ("CLAUDE_PLUGIN_DATA", view.temp.clone()),
        ("CLAUDE_PROJECT_DIR", view.home.join(PROJECT)),
    ];
    let env_file = hosting.has_env_file.then(|| ("CLAUDE_ENV_FILE", view.temp.join("session.env")));
    variables.extend(own.into_iter().chain(env_file).map(|(name, path)| (name.into(), path.to_string_lossy().into())));
    for (name, written) in &hosting.variables {
        let mut is_whole = true;
        let value = pattern!(r"\$\{([\w.]+)(?::-([^}]*))?\}").replace_all(written, |found: &regex::Captures| {
            let value = variables.get(&found[1]).map(String::as_str).or(found.get(2).map(|usual| usual.as_str()));
            is_whole &= value.is_some();
            value.unwrap_or_default().to_owned()
        });
        // What the user has not set stays unset, so that its lack is seen.
        if is_whole {
            variables.insert(name.clone(), value.into_owned());
        }
    }
}

/// The job and the stdin of a case, as the host would have them. Any other case's stay as they are.
pub fn start(job: Job, case: &Case, view: &View) -> (Job, Vec<u8>) {
    if case.hosting.is_none() {
        return (job, case.stdin.clone());
    }
    let (project, quote) = (view.home.join(PROJECT), |text: &str| format!("'{}'", text.replace('\'', r"'\''")));
    let starter = tools(case).map_or("-c".into(), |(name, _)| quote(&view.tools.join(name).to_string_lossy()));
    let in_json =
        |path: &std::path::Path| serde_json::json!(path.to_string_lossy()).to_string().trim_matches('"').to_owned();
    let stdin = String::from_utf8_lossy(&case.stdin)
        .replace("{project}", &in_json(&project))
        .replace("{home}", &in_json(&view.home));
    (
        Job { line: format!("/bin/sh {starter} {}", quote(&case.command)), folder: project.into(), ..job },
        stdin.into_bytes(),
    )
}

/// How many tools a server listed. `None` where it did not answer.
pub fn tools_listed(stdout: &[u8]) -> Option<usize> {
    /// A server that offers only prompts or resources answers with this.
    const NO_SUCH_METHOD: i64 = -32601;
    let mut replies =
        stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<serde_json::Value>(line).ok());
    let reply = replies.find(|reply| reply["id"] == 2)?;
    reply["result"]["tools"].as_array().map(Vec::len).or((reply["error"]["code"] == NO_SUCH_METHOD).then_some(0))
}
