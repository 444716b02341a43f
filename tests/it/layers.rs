//! The layers of `docs/architecture.md` are those of the code.

use std::collections::HashMap;
use std::path::Path;

use crate::harness::{PROJECT, all_text};

#[test]
fn no_module_imports_from_a_later_layer() {
    let (page, word) =
        (include_str!("../../docs/architecture.md"), regex::Regex::new(r"`(\w+)`|crate::(\w+)").unwrap());
    let rows = page
        .lines()
        .filter_map(|line| Some((line.split('|').nth(1)?.trim().parse::<u8>().ok()?, line.split('|').nth(2)?)));
    let layers: HashMap<_, _> =
        rows.flat_map(|(layer, cell)| word.captures_iter(cell).map(move |name| (name[1].to_owned(), layer))).collect();
    for path in Path::new(PROJECT).join("src").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" || module == "main" {
            continue;
        }
        let source = if path.is_dir() { all_text(&path) } else { std::fs::read_to_string(&path).unwrap() };
        let mut imported = word.captures_iter(&source).filter_map(|found| found.get(2)).map(|name| name.as_str());
        assert_eq!(imported.find(|name| layers.get(*name) > Some(&layers[module])), None, "in {module}");
        assert!(layers.contains_key(module), "{module} is in no layer");
    }
}
