//! Install lines in prose, comments and docstrings.

use super::manifest::{Ecosystem, Requirement};
use super::{one_of, path, pattern};

const FLAGS_WITH_VALUE: &str =
    "-r -e -i -f -c -t -n --index-url --extra-index-url --find-links --target --python --registry";

/// The packages that `text` tells its reader to install.
pub fn requirements(text: &str) -> Vec<Requirement> {
    let line = pattern!(
        r"(?-u:\b|-)(pip[3x]? install|uv add|poetry add|(?:conda|mamba) install|-with|npm (?:install|i)|(?:pnpm|yarn|bun) add) ((?:[^\n`|;&#\\]|\\\n)+)"
    );
    let mut found = Vec::new();
    for (_, [installer, rest]) in line.captures_iter(text).map(|found| found.extract()) {
        let is_node = installer.starts_with(['n', 'y', 'b']) || installer.starts_with("pnpm");
        let mut words =
            rest.split_whitespace().filter(|word| *word != "\\").take(if installer == "-with" { 1 } else { 60 });
        while let Some(word) = words.next() {
            let word = word.trim_matches(['"', '\'', ',', '.', ')', '*']);
            if one_of(word, FLAGS_WITH_VALUE) {
                words.next();
            } else if !word.starts_with('-') && !one_of(path::extension(word), "txt whl py") {
                found.extend(if is_node { node(word) } else { Requirement::python(word).ok() });
            }
        }
    }
    found
}

fn node(word: &str) -> Option<Requirement> {
    match word.rfind('@').filter(|at| *at > 0) {
        Some(at) => Requirement::node(&word[..at], &word[at + 1..]),
        None => Requirement::named(Ecosystem::Node, word),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_bounds_are_read_from_any_installer() {
        let text = "Run `pip install -U \"rich>=13\" -r req.txt`.\nuv run --with httpx a.py\nnpm i -g @scope/kit@2";
        let specs: Vec<_> = requirements(text).into_iter().map(|requirement| requirement.spec).collect();
        assert_eq!(specs, ["rich>=13", "httpx", "@scope/kit@2"]);
    }
}
