//! What a shell script's tests say of its arguments, and its `jq` filters of the JSON that it reads.

use super::value::Places;
use super::{Access, Flow, Shape, Source, Use, argument_mark};
use crate::parse::pattern;

pub fn read(source: &str) -> Flow {
    let mut flow = Flow::default();
    let positional = pattern!(r#"(?m)^[ \t]{0,2}(?:readonly )?(\w+)="?\$\{?([1-9])\b"#).captures_iter(source);
    let flagged = pattern!(r#"(--[\w-]+)\)\s*(\w+)="?\$\{?2"#).captures_iter(source);
    flow.names.extend(positional.map(|found| (argument_mark(&found[2]), found[1].to_owned())));
    flow.names.extend(flagged.map(|found| (argument_mark(&found[1]), found[2].to_owned())));
    let tests = pattern!(r#"(-[dfers]|\bcd|\bfind|\bmkdir -p|\bcat|>) +"?\$\{?(\w+)\}?"?(/[\w./*-]+)?"#);
    for found in tests.captures_iter(source) {
        let named = flow.names.iter().find(|(_, name)| *name == found[2]).map(|(mark, _)| mark.clone());
        let base = match &found[2] {
            "HOME" => Some("~".into()),
            number @ ("1" | "2" | "3") => Some(argument_mark(number)),
            _ => named,
        };
        let access = match &found[1] {
            "-d" | "cd" | "find" => Access::Folder,
            "-e" => Access::Test,
            ">" | "mkdir -p" => Access::Write,
            _ => Access::Read(None),
        };
        let path = base.map(|base| base + found.get(3).map_or("", |rest| rest.as_str()));
        flow.uses.extend(path.map(|path| Use { source: Source::File(path), access, shape: Shape::default() }));
    }
    let shape = filtered(source);
    let format = (shape.size() > 0).then_some("json");
    if pattern!(r"\$\(cat( -| /dev/stdin)?\)").is_match(source) {
        flow.uses.push(Use { source: Source::Stdin, access: Access::Read(format), shape });
    } else if format.is_some() {
        flow.uses.push(Use { source: Source::Unknown, access: Access::Read(format), shape });
    }
    flow
}

/// One shape with the paths of all filters.
fn filtered(source: &str) -> Shape {
    let mut places = Places::default();
    let root = places.add(None);
    for filter in pattern!(r#"\bjq +(?:-\w+ +)*(?:'([^']*)'|"([^"]*)"|(\.\S+))"#).captures_iter(source) {
        let (mut input, filter) = (root, filter.iter().skip(1).flatten().next().map_or("", |text| text.as_str()));
        for stage in filter.split('|') {
            let mut output = input;
            for path in pattern!(r"(?:^|[\s(,\[])((?:\.[A-Za-z_]\w*|\.?\[\d*\]|\?)+)").captures_iter(stage) {
                let steps = pattern!(r"[A-Za-z_]\w*|\[").find_iter(&path[1]).map(|step| step.as_str());
                output = steps.fold(input, |at, step| if step == "[" { places.item(at) } else { places.key(at, step) });
            }
            input = if stage.trim_start().starts_with('.') { output } else { input };
        }
    }
    places.shape(root)
}
