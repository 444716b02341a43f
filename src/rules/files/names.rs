//! File names that git cannot check out on Windows or on macOS.

use std::collections::HashMap;

use crate::model::Platform;
use crate::parse::{path, pattern};
use crate::rules::{Context, Findings};

fn why_windows_refuses(name: &str) -> Option<String> {
    if let Some(sign) = name.chars().find(|c| c.is_control() || r#"<>:"|?*"#.contains(*c)) {
        Some(format!("has `{}`", sign.escape_debug()))
    } else if name.ends_with(['.', ' ']) && name != "." {
        Some("ends with a dot or a space".into())
    } else {
        let is_device = name.len() > 2 && pattern!(r"(?i-u)^(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)").is_match(name);
        is_device.then(|| "is that of a device".into())
    }
}

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let mut report = |platform, subject: &str, file: &str, message| {
        if let Some(severity) = skill.concern_for(platform) {
            out.add("file-name", subject, (file, 1), message).finding.severity = severity;
        }
    };
    let folder = skill.found.folder_name();
    if let Some(why) = why_windows_refuses(folder).filter(|_| skill.found.path != "." && !skill.is_plugin) {
        let message = format!("the name of the folder `{folder}` {why}, so Windows cannot check it out");
        report(Platform::Windows, folder, &skill.found.entry, message);
    }
    let mut seen = HashMap::new();
    // A skill at a plugin's root has the same files, and reports them.
    let is_told = skill.is_plugin && skill.files.get(crate::skill::ENTRY).is_some();
    for file in skill.files.iter().filter(|file| !file.nested && !is_told) {
        if let Some(why) = why_windows_refuses(path::file_name(&file.path)) {
            let message = format!("the name of `{}` {why}, so Windows cannot check it out", file.path);
            report(Platform::Windows, &file.path, &file.path, message);
        }
        // Two such folders merge, and lose nothing.
        if let Some(twin) =
            seen.insert(file.path.to_lowercase(), &file.path).filter(|_| !skill.files.has_folder(&file.path))
        {
            for platform in [Platform::Macos, Platform::Windows] {
                let message =
                    format!("`{}` and `{twin}` differ only in letter case, so macOS and Windows keep one", file.path);
                report(platform, &file.path, &file.path, message);
            }
        }
    }
}
