//! Supplies what a command leaves to the user: files, folders and values.

use super::{Case, quote, samples};
use crate::blame::Inputs;
use crate::parse::interface::{Parameter, ValueType};
use crate::parse::{one_of, path, pattern};
use crate::skill::{Script, Skill};

const SAMPLE_FOLDERS: &str = "assets examples example samples sample fixtures data testdata sample_data files";
const FILE_TYPES: &str = "json csv pdf yaml yml md markdown txt html xml sql png svg bib css tsv jsonl docx xlsx pptx";

pub struct Supplier<'s> {
    skill: &'s Skill,
    script: &'s Script,
    pub files: Vec<(String, Vec<u8>)>,
    made_up: Vec<String>,
    pub inputs: Inputs,
    /// Files that earlier steps write.
    pub produced: Vec<String>,
}

fn words(text: &str) -> Vec<String> {
    text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn mentions(text: &str, list: &str) -> bool {
    words(text).iter().any(|word| one_of(word, list))
}

/// Whether a flag or a name says that the script writes there.
pub fn is_output(name: &str) -> bool {
    (mentions(name, "o out output outfile outdir save export dest destination write") || name.starts_with("--report"))
        && !mentions(name, "in input")
}

pub fn takes_file(parameter: &Parameter) -> bool {
    let by_help = pattern!(r"(?i)\b(file|path to)\b").is_match(&parameter.help);
    parameter.choices.is_empty()
        && parameter.value_type == ValueType::Text
        && parameter.max_values > 0
        && (by_help || mentions(parameter.name(), "file input infile files"))
}

/// A shell line that makes a supplied file again; `None` for one that is not text.
pub fn supply_line(skill: &Skill, file: &str, content: &[u8]) -> Option<String> {
    let folder = Some(path::parent(file))
        .filter(|folder| !folder.is_empty())
        .map(|folder| format!("mkdir -p {}", quote(folder)));
    let same_type = skill.files.own().filter(|own| path::extension(own) == path::extension(file));
    let line = match same_type.into_iter().find(|own| skill.read_bytes(own).as_deref() == Some(content)) {
        _ if file.ends_with('/') => None,
        Some(sample) => Some(format!("cp {} {}", quote(sample), quote(file))),
        None => Some(format!("printf %s {} > {}", quote(std::str::from_utf8(content).ok()?), quote(file))),
    };
    Some(folder.into_iter().chain(line).collect::<Vec<_>>().join(" && "))
}

impl<'s> Supplier<'s> {
    pub fn new(skill: &'s Skill, script: &'s Script) -> Self {
        Self { skill, script, files: Vec::new(), made_up: Vec::new(), inputs: Inputs::AsWritten, produced: Vec::new() }
    }

    pub fn finish(self, case: Case) -> Case {
        Case { files: self.files, made_up: self.made_up, inputs: self.inputs, ..case }
    }

    pub fn note(&mut self, inputs: Inputs, what: String) {
        self.inputs = self.inputs.max(inputs);
        if !self.made_up.contains(&what) {
            self.made_up.push(what);
        }
    }

    /// The bundled samples of a type, those whose names fit `hint` and the script first.
    pub fn bundled(&self, extension: &str, hint: &str) -> Vec<&'s str> {
        let is_sample = |file: &&str| {
            let in_place = path::parent(file).split('/').any(|folder| one_of(folder, SAMPLE_FOLDERS))
                || mentions(path::stem(file), "sample example");
            in_place
                && path::extension(file) == extension
                && !mentions(file, "expected schema template evals output outputs")
        };
        let (wanted, of_script) = (words(hint), words(path::stem(&self.script.path)));
        let alike = |own: &[String], others: &[String]| {
            own.iter()
                .filter(|a| {
                    others.iter().any(|b| a.len() > 2 && b.len() > 2 && (a.starts_with(b) || b.starts_with(*a)))
                })
                .count()
        };
        let mut found: Vec<_> = self.skill.files.own().filter(is_sample).collect();
        found.sort_by_cached_key(|file| {
            let own = words(path::stem(file));
            std::cmp::Reverse(
                2 * alike(&own, &wanted)
                    + alike(&own, &of_script)
                    + 3 * usize::from(self.script.source.contains(path::file_name(file))),
            )
        });
        found
    }

    /// Makes sure that an input file exists, as far as we can.
    pub fn file(&mut self, name: &str, hint: &str) {
        let extension = path::extension(name);
        if self.files.iter().any(|(known, _)| known == name) {
            return;
        } else if self.produced.iter().any(|made| made == name) {
            return self.note(Inputs::Sampled, format!("{name}: left by an earlier step"));
        }
        let sample = self.bundled(extension, &format!("{} {hint}", path::stem(name))).first().copied();
        let content = sample.and_then(|sample| self.skill.read_bytes(sample));
        match (sample, content, samples::file(if name.ends_with("Dockerfile") { "Dockerfile" } else { extension })) {
            (Some(sample), Some(content), _) => {
                self.note(Inputs::Sampled, format!("{name}: a copy of {sample}"));
                self.files.push((name.into(), content));
            }
            (_, _, Some(content)) => {
                self.note(Inputs::MadeUp, format!("{name}: a small made-up file"));
                self.files.push((name.into(), content));
            }
            _ => self.note(Inputs::MadeUp, format!("{name}: not supplied, as no such file can be made up")),
        }
    }

    pub fn folder(&mut self, name: &str) {
        self.note(Inputs::MadeUp, format!("{name}: a small made-up project"));
        self.files.extend(samples::project(name));
    }

    /// The type of file that a parameter or a placeholder asks for.
    pub fn file_type(&self, text: &str) -> String {
        let named = words(text).into_iter().find(|word| one_of(word, FILE_TYPES));
        let read_by_script = if self.script.source.contains("json.load") { "json" } else { "txt" };
        named.as_deref().unwrap_or(read_by_script).replace("markdown", "md")
    }

    /// A value for a parameter, or for a placeholder whose words are `hint`.
    pub fn value(&mut self, parameter: Option<&Parameter>, hint: &str) -> String {
        if let Some(choice) = parameter.and_then(|parameter| parameter.choices.first()) {
            return choice.clone();
        }
        let name = format!("{hint} {}", parameter.map_or("", Parameter::name));
        let about = format!("{name} {}", parameter.map_or("", |parameter| &parameter.help));
        let is_folder = mentions(&name, "dir directory folder repo project root outdir workspace")
            && !mentions(&name, "name id key");
        let is_folder = is_folder || parameter.is_some_and(|parameter| mentions(&parameter.help, "directory folder"));
        let is_file =
            mentions(&name, "file path input") || mentions(hint, FILE_TYPES) || parameter.is_some_and(takes_file);
        let value = match parameter.map(|parameter| parameter.value_type) {
            Some(ValueType::Integer | ValueType::Number) => {
                parameter.and_then(|parameter| parameter.default.as_deref()).unwrap_or("3")
            }
            _ if is_output(&name) && !mentions(&name, "format type") => {
                return if is_folder {
                    "sample-output".into()
                } else {
                    format!("sample-output.{}", self.file_type(&about))
                };
            }
            _ if is_folder => {
                self.folder("sample-project");
                return "sample-project".into();
            }
            _ if is_file => {
                let file = format!("sample-input.{}", self.file_type(&about));
                self.file(&file, &name);
                return file;
            }
            _ if mentions(&name, "url uri endpoint link") => "https://example.com/",
            _ if mentions(&name, "date") => "2024-01-15",
            _ if mentions(&name, "color colour hex") => "#0066CC",
            _ if mentions(&name, "n count number num days port size limit") => "3",
            _ => parameter
                .and_then(|parameter| parameter.default.as_deref())
                .filter(|text| !text.is_empty())
                .unwrap_or("sample"),
        };
        self.note(Inputs::MadeUp, format!("`{value}` for {}", name.trim()));
        value.into()
    }
}
