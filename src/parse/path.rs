//! Paths as documents write them: text with `/` between the parts.

/// A name or a path as text. Bytes that are not UTF-8 are spelt out, so that different names stay different.
pub fn text_of(name: &std::ffi::OsStr) -> String {
    let spell = |chunk: std::str::Utf8Chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    name.to_str().map_or_else(|| name.as_encoded_bytes().utf8_chunks().map(spell).collect(), Into::into)
}

/// The text on both sides of the last `mark`. Paths are short, so a plain loop beats the library's search.
fn split_last(text: &str, mark: u8) -> Option<(&str, &str)> {
    text.bytes().rposition(|byte| byte == mark).map(|at| (&text[..at], &text[at + 1..]))
}

pub fn file_name(path: &str) -> &str {
    split_last(path, b'/').map_or(path, |(_, name)| name)
}

/// "" for a path with no folder.
pub fn parent(path: &str) -> &str {
    split_last(path, b'/').map_or("", |(folder, _)| folder)
}

/// "" for a name with none.
pub fn extension(path: &str) -> &str {
    split_last(file_name(path), b'.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, extension)| extension)
}

pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    split_last(name, b'.').filter(|(stem, _)| !stem.is_empty()).map_or(name, |(stem, _)| stem)
}

/// Joins and folds `.` and `..`. A result outside the base's root starts with `..`.
pub fn join(base: &str, path: &str) -> String {
    let mut joined = String::with_capacity(base.len() + path.len() + 1);
    for part in base.split(['/']).chain(path.split(['/'])) {
        match part {
            "" | "." => {}
            ".." if !matches!(file_name(&joined), "" | "..") => joined.truncate(parent(&joined).len()),
            _ => joined.extend([if joined.is_empty() { "" } else { "/" }, part]),
        }
    }
    joined
}

pub fn leaves_root(path: &str) -> bool {
    path == ".." || path.starts_with("../")
}

/// Whether `path` is `tail`, or ends with it at a folder boundary.
pub fn ends_with(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
}

/// Whether `path` lies below `folder`; everything lies below "".
pub fn is_below(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Each folder above `path`, nearest first, ending with "".
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// The way from the folder `from` to `to`, both below one root.
pub fn relative(from: &str, to: &str) -> String {
    let from: Vec<_> = from.split('/').filter(|part| !part.is_empty()).collect();
    let to: Vec<_> = to.split('/').collect();
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_keeps_a_way_out_visible() {
        assert_eq!(join("references", "../scripts/./a.py"), "scripts/a.py");
        assert_eq!(join("references", "../../../x.md"), "../../x.md");
        assert_eq!(relative("references/api", "references/guide.md"), "../guide.md");
    }
}
