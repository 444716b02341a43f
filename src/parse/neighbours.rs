//! The scripts that a script finds from its own folder, in Python, JavaScript or shell.

use super::text::{self, Lines};
use super::{path, pattern};

/// Each path from the script's folder, with its line. One whose presence is tested, or that is written, is left out.
pub fn of(source: &str) -> Vec<(String, u32)> {
    if !["__file__", "__dirname", "dirname"].iter().any(|word| source.contains(word)) {
        return Vec::new();
    }
    let own_folder = pattern!(
        r#"^(?:__dirname|Path\(__file__\)(?:\.resolve\(\)|\.absolute\(\))?\.parent(?:\.resolve\(\))?|os\.path\.dirname\((?:__file__|os\.path\.\w+path\(__file__\))\)|"?\$\((?:cd (?:-- )?"?\$\()?dirname (?:-- )?"?\$(?:0|\{0\}|\{BASH_SOURCE\[0\]\})"?(?:\)"? && pwd(?: -P)?)?\)"?)$"#
    );
    let assignment = pattern!(r"^[ \t]*(?:const |readonly )?(\w+) ?= ?(.+?);?[ \t\r]*$");
    let is_own = |base: &str| {
        let name = base.trim_matches(['$', '{', '}']);
        let assignments =
            source.lines().filter(|line| line.contains(name)).filter_map(|line| assignment.captures(line));
        let mut values = assignments.filter(|found| &found[1] == name).peekable();
        own_folder.is_match(base) || values.peek().is_some() && values.all(|found| own_folder.is_match(&found[2]))
    };
    let joined = pattern!(
        r#"(?:(?:join|resolve)\(([\w.]+(?:\(__file__\))?), *['"]|(Path\(__file__\)[\w.()]+|(?-u:\b)\w+) / ['"]|(\$\{?\w+\}?|\$\(dirname "?\$[^)\n]+\))"?/)([\w./-]+\.(?:py|sh|bash|[cm]?js|ts))(?:['"\s;)]|$)"#
    );
    let (lines, mut found) = (Lines::of(source), Vec::new());
    for captures in joined.captures_iter(source).take(200) {
        let (Some(base), Some(file)) = (captures.iter().skip(1).flatten().next(), captures.get(4)) else { continue };
        let line = source[text::line_around(source, file.start())].trim_start();
        let holder = pattern!(r"^(?:const |local )?(\w+) ?=").captures(line).map(|found| found[1].to_owned());
        let concerns_it = |line: &&str| {
            line.contains(path::file_name(file.as_str()))
                || holder.as_ref().is_some_and(|name| text::has_word(line, name))
        };
        let doubts = pattern!(r"(?i)exists|is_?file|\[ +(! +)?-[efrx] |write|copy|\bcp |> ?\S*\$|\|\| ");
        let is_doubted = || source.lines().filter(concerns_it).any(|line| doubts.is_match(line));
        if is_own(base.as_str()) && !line.starts_with(['#', '/', '*']) && !is_doubted() {
            found.push((file.as_str().to_owned(), lines.at(file.start())));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_neighbour_counts_from_the_scripts_own_folder_alone() {
        for (source, named) in [
            ("DIR=\"$(cd \"$(dirname \"${BASH_SOURCE[0]}\")\" && pwd)\"\nsource \"$DIR/lib.sh\"", Some("lib.sh")),
            ("bash \"$(dirname \"$0\")/next.sh\" now", Some("next.sh")),
            ("HERE = Path(__file__).resolve().parent\nrun([HERE / 'next.py'])", Some("next.py")),
            ("run(os.path.join(os.path.dirname(__file__), 'next.py'))", Some("next.py")),
            ("fork(path.join(__dirname, \"next.js\"));", Some("next.js")),
            ("ROOT = Path(__file__).parent.parent\nrun([ROOT / 'next.py'])", None),
            ("more = Path(__file__).parent / 'next.py'\nif more.exists(): run(more)", None),
        ] {
            assert_eq!(super::of(source).first().map(|(file, _)| file.as_str()), named, "{source}");
        }
    }
}
