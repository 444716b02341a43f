//! `yarn.lock`. Yarn 1 has a format of its own, and later ones write YAML of the same outline.

use super::{Entry, node_release};
use crate::parse::manifest::{Requirement, split_node};
use crate::parse::pattern;

#[derive(Default)]
struct Block<'a> {
    descriptors: Vec<String>,
    version: &'a str,
    integrity: Option<&'a str>,
    dependencies: Vec<String>,
}

/// Later formats write `npm:` before every range, and not only before an alias.
fn descriptor(name: &str, range: &str) -> String {
    let bare = range.strip_prefix("npm:").filter(|rest| !rest.contains('@'));
    format!("{name}@{}", bare.unwrap_or(range))
}

pub fn read(source: &str) -> Option<Vec<Entry>> {
    let (mut blocks, mut section) = (Vec::<Block>::new(), "");
    let field = pattern!(r#"^( +)"?([^\s":]+)"?:? *"?([^"]*)"?$"#);
    for line in source.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if !line.starts_with(' ') {
            let parts = line.strip_suffix(':')?.split(", ").map(|part| split_node(part.trim_matches('"')));
            blocks.push(Block {
                descriptors: parts.map(|(name, range)| descriptor(name, range)).collect(),
                ..Block::default()
            });
        } else if let Some((_, [indent, key, value])) = field.captures(line).map(|found| found.extract()) {
            let block = blocks.last_mut()?;
            match (indent.len(), key) {
                (2, "version") => block.version = value,
                (2, "integrity") => block.integrity = Some(value),
                (2, _) => section = key,
                _ if matches!(section, "dependencies" | "optionalDependencies") => {
                    block.dependencies.push(descriptor(key, value))
                }
                _ => {}
            }
        }
    }
    Some(blocks.into_iter().filter_map(entry).collect())
}

fn entry(block: Block) -> Option<Entry> {
    let (name, range) = split_node(block.descriptors.first()?);
    Requirement::node_or_alias(name, range)?;
    let real = range.strip_prefix("npm:").map_or(name, |target| split_node(target).0);
    let mut release = node_release(name, &format!("npm:{real}@{}", block.version), block.integrity)?;
    release.chosen_for = block.descriptors.iter().map(|descriptor| split_node(descriptor).1.into()).collect();
    Some(Entry { keys: block.descriptors, release, dependencies: block.dependencies })
}
