//! What one argument of a command is for, as the parser, the code and the words around it say.

use crate::cases::data::values::{mentions, words};
use crate::cases::samples;
use crate::cases::study::Study;
use crate::parse::interface::{Parameter, ValueType};
use crate::parse::shape::{Access, Kind, Shape, Source, argument_mark};
use crate::parse::{one_of, path, pattern};

/// Words for a kind of file, after its extension.
const KINDS_OF_FILE: &[&str] = &[
    "png image images photo picture screenshot img logo",
    "wav audio recording",
    "mp4 video",
    "xlsx excel spreadsheet workbook",
    "pptx powerpoint presentation deck",
    "py python",
    "ipynb notebook",
    "sqlite database",
    "zip archive",
];
/// Extensions that are also everyday words.
const EVERYDAY: &str = "text c h cc go rs sh conf cfg env log db diff patch fa tex ts";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Number,
    OutputFile,
    OutputFolder,
    Folder,
    File,
    Json,
    Text,
}

#[derive(Default, Clone)]
pub struct Slot<'a> {
    pub parameter: Option<&'a Parameter>,
    /// Its flag, and the names that the parser, the usage line and the code give it.
    pub name: String,
    /// What the document writes for it, where that is a placeholder.
    pub placeholder: String,
    /// The sentence that introduces the command.
    pub sentence: &'a str,
    /// How the script's flow spells it.
    pub marks: Vec<String>,
}

/// Whether a flag or a name says that the script writes there.
pub fn is_output(name: &str) -> bool {
    (mentions(name, "o out output outfile outdir save export dest destination write") || name.starts_with("--report"))
        && !mentions(name, "in input")
}

/// The type of file that some words name.
pub fn type_in(text: &str) -> Option<String> {
    let mut dotted = pattern!(r"\.([a-z][a-z0-9]{0,5})\b").captures_iter(text).map(|found| found[1].to_owned());
    let by_word = |word: &String| match KINDS_OF_FILE.iter().find(|all| one_of(word, all)) {
        Some(all) => all.split(' ').next().map(Into::into),
        None => (samples::is_known(word) && !one_of(word, EVERYDAY)).then(|| samples::usual(word).to_owned()),
    };
    dotted.find(|extension| samples::is_known(extension)).or_else(|| words(text).iter().find_map(by_word))
}

impl<'a> Slot<'a> {
    pub fn of(parameter: &'a Parameter) -> Self {
        let marks = parameter.names.iter().map(|name| argument_mark(name)).collect();
        Self { parameter: Some(parameter), name: parameter.name().into(), marks, ..Self::default() }
    }

    /// The value of a flag that no parser declares.
    pub fn after(flag: &str) -> Self {
        Self { name: flag.into(), marks: vec![argument_mark(flag)], ..Self::default() }
    }

    /// A positional argument that is read by hand. The first is 1.
    pub fn at(study: &Study, position: usize) -> Self {
        let mark = argument_mark(&position.to_string());
        let in_code = study.flow().names.iter().find(|(own, _)| *own == mark).map(|(_, name)| name.as_str());
        let in_usage = study.examples().iter().find_map(|example| {
            let word = example.arguments().iter().take_while(|word| !word.text.starts_with('-')).nth(position - 1)?;
            (word.is_placeholder() || !word.text.contains(char::is_lowercase)).then_some(word.text.as_str())
        });
        let name = in_usage.into_iter().chain(in_code).collect::<Vec<_>>().join(" ");
        Self { name, marks: vec![mark], ..Self::default() }
    }

    pub fn help(&self) -> &str {
        self.parameter.map_or("", |parameter| &parameter.help)
    }

    /// Its names, with the most telling last.
    pub fn names(&self) -> String {
        format!("{} {}", self.name, self.placeholder).trim().into()
    }

    pub fn is_source(&self, source: &Source) -> bool {
        matches!(source, Source::File(own) | Source::Argument(own) if self.marks.contains(own))
    }

    /// What the script converts the argument to, or compares it with.
    pub fn value_shape<'s>(&self, study: &'s Study) -> Option<&'s Shape> {
        let mut uses = study.flow().uses.iter();
        uses.find(|own| own.access == Access::Value && self.is_source(&own.source)).map(|own| &own.shape)
    }

    /// The paths that the script uses inside the argument's folder.
    pub fn inside<'s>(&self, study: &'s Study) -> Vec<(&'s str, Access)> {
        let inner = |path: &'s str| self.marks.iter().find_map(|mark| path.strip_prefix(mark)?.strip_prefix('/'));
        study.paths().filter_map(|(path, own)| Some((inner(path)?, own.access))).collect()
    }

    /// `written` is what stands in the command, if that is no placeholder.
    pub fn role(&self, study: &Study, written: &str) -> Role {
        if self.parameter.is_some_and(|parameter| parameter.value_type != ValueType::Text) {
            return Role::Number;
        } else if self.parameter.is_some_and(|parameter| !parameter.choices.is_empty()) {
            return Role::Text;
        }
        let own = study.paths().filter(|(_, own)| self.is_source(&own.source)).map(|(_, own)| own.access);
        let (own, inside): (Vec<_>, Vec<_>) =
            (own.collect(), self.inside(study).into_iter().map(|use_| use_.1).collect());
        let is_read = |access: &Access| matches!(access, Access::Read(_));
        let (reads, lists) = (own.iter().any(is_read), own.contains(&Access::Folder));
        let writes = own.contains(&Access::Write) || inside.contains(&Access::Write);
        let (names, help) = (self.names(), self.help());
        let says_file =
            !path::extension(written).is_empty() || pattern!(r"\w\.[a-z]{2,5}\b").is_match(&self.placeholder);
        let says_folder = written.ends_with('/')
            || mentions(&names, "dir dirs directory folder outdir workspace root")
            || mentions(&names, "repo project skill codebase") && !mentions(&names, "name id key file url type")
            || pattern!(r"(?i)^(\w+ ){0,4}(directory|folder)|目录").is_match(&format!("{help} {}", self.placeholder));
        let is_folder = !says_file && (says_folder || lists || !inside.is_empty());
        let starts_project = pattern!("^(init|create|new|scaffold|setup)").is_match(path::stem(&study.script.path));
        let is_only_written = own.contains(&Access::Write) && !inside.iter().any(is_read);
        let makes_it = !reads && !lists && (is_only_written || starts_project && writes);
        let is_named_output =
            is_output(&names) && !mentions(&names, "format type mode") && (writes || !reads && !lists);
        match () {
            () if makes_it || is_named_output => {
                if is_folder {
                    Role::OutputFolder
                } else {
                    Role::OutputFile
                }
            }
            () if reads && (says_file || !lists) => Role::File,
            () if (lists || !inside.is_empty()) && !says_file => Role::Folder,
            () if study.parsed(|source| matches!(source, Source::Argument(_)) && self.is_source(source)).is_some() => {
                Role::Json
            }
            () if self.value_shape(study).is_some_and(|shape| shape.kind == Some(Kind::Number)) => Role::Number,
            () if is_folder => Role::Folder,
            () if !says_file && written.contains('/') && !reads => Role::Folder,
            () if says_file || self.is_named_as_file() && (own.is_empty() || mentions(help, "file")) => Role::File,
            () if !own.is_empty() || mentions(&names, "path") => match type_in(&format!("{names} {help}")) {
                Some(_) => Role::File,
                None if own.is_empty() || mentions(help, "file") => Role::File,
                None => Role::Folder,
            },
            () => Role::Text,
        }
    }

    fn is_named_as_file(&self) -> bool {
        let names = self.names();
        !mentions(&names, "name id url format type size")
            && (mentions(&names, "file files input infile")
                || self.placeholder.contains("文件")
                || type_in(&names).is_some()
                || pattern!(r"(?i)\b(file|path to)\b").is_match(self.help()))
    }

    /// The extension of the file that it asks for.
    pub fn file_type(&self, study: &Study) -> String {
        let is_suffix =
            |source: &Source| matches!(source, Source::Argument(own) if self.marks.contains(&own.replace(".›", "›")));
        let suffixes =
            study.flow().uses.iter().filter(|own| is_suffix(&own.source)).flat_map(|own| &own.shape.examples);
        let by_suffix =
            || suffixes.filter_map(|suffix| type_in(suffix.as_str().filter(|own| own.starts_with('.'))?)).next();
        let by_default = || type_in(self.parameter?.default.as_ref()?);
        let by_code = study.parsed(|source| self.is_source(source)).map(|(format, _)| format.to_owned());
        let is_plainly_read =
            study.paths().any(|(_, own)| self.is_source(&own.source) && own.access == Access::Read(None));
        let by_other_code = || {
            study.parsed(|source| matches!(source, Source::Unknown | Source::Stdin)).map(|(format, _)| format.into())
        };
        let by_sentence = || type_in(&pattern!("`[^`]*`").replace_all(self.sentence, ""));
        (type_in(&self.placeholder).or(by_code).or_else(|| type_in(&self.name)))
            .or_else(|| type_in(self.help()))
            .or_else(by_suffix)
            .or_else(by_default)
            .or_else(|| mentions(self.help(), "text").then(|| "txt".into()))
            .or_else(by_other_code)
            .or_else(|| type_in(&words(path::stem(&study.script.path)).join(" ")))
            .or_else(|| by_sentence().filter(|format| !is_plainly_read || format != "json"))
            .unwrap_or("txt".into())
    }
}
