//! Install lines in prose, comments and docstrings.

use super::manifest::{Ecosystem, Manifest, Requirement, split_node};
use super::{one_of, path, pattern};

const FLAGS_WITH_VALUE: &str = "-r -e -i -f -c -t -n -p --requirement --requirements --constraint --constraints \
    --editable --index-url --extra-index-url --index --default-index --find-links --trusted-host --target --prefix \
    --python --registry --exclude-newer --prerelease --resolution --group --only-binary --no-binary --channel";

/// The packages that `text` tells its reader to install.
pub fn requirements(text: &str) -> Vec<Requirement> {
    lines(text).iter().flat_map(Manifest::released).cloned().collect()
}

/// Each install line of `text`, as the manifest that it amounts to.
pub fn lines(text: &str) -> Vec<Manifest> {
    let line = pattern!(
        r"(?-u:\b|-)(pip[3x]? install|uv add|uv run|poetry add|(?:conda|mamba) install|npm (?:install|i)|(?:pnpm|yarn|bun) add) ((?:[^\n`|;&#\\]|\\\n)+)"
    );
    let read = |(_, [installer, rest]): (&str, [&str; 2])| read_line(installer, rest);
    let mut all: Vec<_> = line.captures_iter(text).map(|found| found.extract()).map(read).collect();
    let with = pattern!(r#"--with[ =]["']?([^\s`|;&#\\"']+)"#).captures_iter(text);
    // A comma parts two packages, or two bounds of one.
    let listed =
        with.map(|found| pattern!(r",([A-Za-z][\w.-]*(?:[^\]\w.-]|$))").replace_all(&found[1], " $1").into_owned());
    all.extend(listed.map(|packages| read_line("uv add", &packages)));
    all
}

fn read_line(installer: &str, rest: &str) -> Manifest {
    let is_node = installer.starts_with(['n', 'y', 'b']) || installer.starts_with("pnpm");
    let takes_options = !installer.starts_with(['c', 'm']);
    let words = rest.split_whitespace().filter(|word| *word != "\\").take(60);
    let mut words = words.map(|word| word.trim_matches(['"', '\'', ',', ')', '*'])).map(without_full_stop);
    let mut manifest = Manifest::default();
    while let Some(word) = words.next() {
        if word.starts_with('-') {
            let has_value = one_of(word, FLAGS_WITH_VALUE) || word.starts_with("--with");
            let (name, value) = word
                .split_once('=')
                .unwrap_or_else(|| (word, has_value.then(|| words.next()).flatten().unwrap_or_default()));
            if takes_options && (!is_node || name == "--registry") {
                manifest.add_option(name, value.trim_matches(['"', '\'']));
            }
        } else if installer == "uv run" {
            // The rest is the script's own.
            break;
        } else if is_node {
            let (name, range) = split_node(word);
            manifest.requirements.extend(Requirement::node_or_alias(name, range));
        } else if word.contains("://") || word.ends_with(".whl") || word.starts_with('.') {
            manifest.add_unindexed(word);
        } else if !one_of(path::extension(word), "txt py") {
            manifest.requirements.extend(Requirement::named(Ecosystem::Python, word));
        }
    }
    // Prose has many words that are no option and no package.
    manifest.unread.clear();
    manifest
}

/// A sentence may end on the word, but `.` and `..` are folders.
fn without_full_stop(word: &str) -> &str {
    word.strip_suffix('.').filter(|rest| !rest.is_empty() && !rest.ends_with(['.', '/'])).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::super::manifest::specs;
    use super::*;

    #[test]
    fn names_and_bounds_are_read_from_any_installer() {
        let text =
            "Run `pip install -U \"rich>=13\" -r req.txt`.\nuv run --with 'httpx>1,<2,six' a.py\nnpm i -g @scope/kit@2";
        assert_eq!(specs(&requirements(text)), ["rich>=13", "@scope/kit@2", "httpx>1,<2", "six"]);
    }

    #[test]
    fn options_count_only_where_they_are_the_installers() {
        let text = "pip install -e . -c pins.txt\nconda install -c forge six\nuv run --exclude-newer=2022-06-01 a.py -c own.txt";
        let lines = lines(text);
        assert_eq!(lines.iter().flat_map(|line| &line.constraint_files).collect::<Vec<_>>(), ["pins.txt"]);
        assert_eq!((lines[0].folders[0].path.as_str(), lines[2].terms.exclude_newer.len()), ("", 1));
    }
}
