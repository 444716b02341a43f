//! Where a value stands in a JSON text.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::{path, text};

/// One step of a JSON pointer.
pub fn step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Values that lie deeper have the line of the one around them.
const MAX_DEPTH: usize = 9;

/// The line of each value, by its pointer.
#[derive(Debug, Default)]
pub struct Places(HashMap<String, u32>);

impl Places {
    pub fn of(source: &str) -> Self {
        let (lines, mut places) = (text::Lines::of(source), HashMap::new());
        let mut pending = vec![(String::new(), source.trim_start(), 0)];
        while let Some((pointer, value, depth)) = pending.pop() {
            let inner: Vec<(String, &RawValue)> = match value.as_bytes().first().filter(|_| depth < MAX_DEPTH) {
                Some(b'[') => {
                    let items = serde_json::from_str::<Vec<_>>(value).unwrap_or_default().into_iter().enumerate();
                    items.map(|(index, item)| (index.to_string(), item)).collect()
                }
                Some(b'{') => serde_json::from_str::<HashMap<_, _>>(value).unwrap_or_default().into_iter().collect(),
                _ => Vec::new(),
            };
            // A pointer holds all the keys above it, so one long key could fill the memory.
            let inner = inner.into_iter().filter(|(key, _)| key.len() < 256);
            pending.extend(inner.map(|(key, item)| (pointer.clone() + &step(&key), item.get(), depth + 1)));
            // Each value is a slice of the source.
            places.insert(pointer, lines.at(value.as_ptr() as usize - source.as_ptr() as usize));
        }
        Self(places)
    }

    /// The line of the value at `pointer`, or else of the nearest value around it.
    pub fn line(&self, pointer: &str) -> u32 {
        std::iter::once(pointer).chain(path::ancestors(pointer)).find_map(|at| self.0.get(at).copied()).unwrap_or(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_leads_to_its_line() {
        let source = "\n{\"a\": [\n 1,\n {\"b/c\":\n 2}],\n \"d\": 3}";
        let lines = ["", "/a/0", "/a/1/b~1c", "/d", "/a/1/absent"].map(|pointer| Places::of(source).line(pointer));
        assert_eq!(lines, [2, 3, 5, 6, 4]);
    }
}
