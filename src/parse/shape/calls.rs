//! Calls of the script's own code, and of the library functions that open, parse, list and fetch.

use super::operators::parent;
use super::tree::{Class, Node};
use super::value::{Object, Value};
use super::walk::{Walker, is_mark, kind_named};
use super::{ANY, Access, Kind, Source, argument_mark};
use crate::parse::{one_of, path};

/// Functions that open a path in one format, by their last name or their last two.
const READERS: &[(&str, &str)] = &[
    ("csv", "read_csv"),
    ("xlsx", "load_workbook read_excel ExcelFile"),
    ("docx", "Document"),
    ("pptx", "Presentation"),
    ("pdf", "PdfReader fitz.open pymupdf.open pdfplumber.open convert_from_path"),
    ("png", "Image.open imread sharp"),
    ("wav", "wave.open sf.read soundfile.read librosa.load"),
    ("mp4", "VideoCapture VideoFileClip"),
    ("zip", "ZipFile is_zipfile"),
    ("tgz", "tarfile.open"),
    ("sqlite", "sqlite3.connect"),
    ("xml", "ET.parse ElementTree.parse etree.parse minidom.parse"),
];

/// The arguments of a call.
pub struct Given<'a, 't> {
    pub values: &'a [Value<'t>],
    pub keywords: &'a [(&'a str, Value<'t>)],
}

impl<'t> Given<'_, 't> {
    pub fn at(&self, position: usize) -> Value<'t> {
        self.values.get(position).cloned().unwrap_or_default()
    }

    pub fn named(&self, name: &str) -> Option<&Value<'t>> {
        self.keywords.iter().find(|(keyword, _)| *keyword == name).map(|(_, value)| value)
    }
}

impl<'t> Walker<'t> {
    pub fn call(&mut self, callee: &'t Node, arguments: &'t [Node], keywords: &'t [(String, Node)]) -> Value<'t> {
        let outer = self.gives_up_if.take();
        let (owner, name) = match callee {
            Node::Attribute(owner, name) => (self.eval(owner), Some(name)),
            _ => (self.eval(callee), None),
        };
        let values: Vec<_> = arguments.iter().map(|argument| self.eval(argument)).collect();
        let keywords: Vec<_> = keywords.iter().map(|(name, value)| (name.as_str(), self.eval(value))).collect();
        self.gives_up_if = outer;
        let given = Given { values: &values, keywords: &keywords };
        self.map(&owner, |this, owner| match name {
            Some(name) => this.method(owner, name, &given),
            None => this.apply(owner, &given),
        })
    }

    pub fn apply(&mut self, callee: &Value<'t>, given: &Given<'_, 't>) -> Value<'t> {
        match callee {
            Value::Function(function, this) => self.invoke(function, *this, given.values, given.keywords),
            Value::Class(class) => self.construct(class, given.values, given.keywords),
            Value::Library(name) => self.within_budget(|this| this.library(name, given)),
            _ => Value::Unknown,
        }
    }

    pub fn apply_to(&mut self, callee: &Value<'t>, values: &[Value<'t>]) -> Value<'t> {
        self.map(callee, |this, callee| this.apply(callee, &Given { values, keywords: &[] }))
    }

    pub fn construct(&mut self, class: &'t Class, values: &[Value<'t>], keywords: &[(&str, Value<'t>)]) -> Value<'t> {
        if class.is_enum {
            for place in values.first().map(|value| self.places_of(value)).unwrap_or_default() {
                let members = class.fields.iter().rev().filter_map(|field| field.default.literal());
                members.for_each(|member| self.places.example(place, member, true));
            }
            return Value::Unknown;
        }
        let this = self.make(Object { class: Some(class), ..Object::default() });
        match class.methods.iter().find(|method| one_of(&method.name, "__init__ constructor")) {
            Some(method) => _ = self.invoke(method, Some(this), values, keywords),
            None => {
                for (at, field) in class.fields.iter().enumerate() {
                    let value = self.given(field, values.get(at), keywords).unwrap_or_default();
                    self.objects[this].fields.push((field.target.last_name().into(), value));
                }
            }
        }
        Value::Own(this)
    }

    /// Notes that each path which `path` may be is used so, and returns its content.
    pub fn touch(&mut self, path: &Value<'t>, access: Access) -> Value<'t> {
        let source = match path {
            Value::Any(_) => return self.map(path, |this, one| this.touch(one, access)),
            Value::Text(text) if &**text == "/dev/stdin" => Source::Stdin,
            Value::Text(text) => Source::File(text.to_string()),
            Value::Constant(descriptor) if *descriptor == 0 => Source::Stdin,
            Value::Stream(source) => (**source).clone(),
            _ => return Value::Stream(Source::Unknown.into()),
        };
        self.note(source.clone(), access);
        Value::Stream(source.into())
    }

    pub fn open(&mut self, path: &Value<'t>, mode: &Value<'t>) -> Value<'t> {
        let writes = mode.texts().any(|mode| mode.starts_with(['w', 'a', 'x']));
        self.touch(path, if writes { Access::Write } else { Access::Read(None) })
    }

    /// The data in a source's content.
    pub fn parse(&mut self, content: &Value<'t>, format: &'static str) -> Value<'t> {
        self.map(content, |this, content| {
            let (source, format) = match content {
                Value::Stream(source) => ((**source).clone(), format),
                Value::Line(source) => ((**source).clone(), if format == "json" { "jsonl" } else { format }),
                Value::Text(text) if is_mark(text) => (Source::Argument(text.to_string()), format),
                Value::Unknown => (Source::Unknown, format),
                _ => return Value::Unknown,
            };
            Value::Data(this.note(source, Access::Read(Some(format))))
        })
    }

    /// The entries of a folder that fit a pattern.
    pub fn entries(&mut self, folder: &Value<'t>, pattern: &Value<'t>) -> Value<'t> {
        self.touch(folder, Access::Folder);
        let patterns: Vec<_> = pattern.texts().chain(pattern.texts().next().is_none().then_some(ANY)).collect();
        let paths = patterns.iter().map(|pattern| self.join(&[folder.clone(), Value::text(pattern)]));
        let paths = Value::any(paths.collect::<Vec<_>>());
        self.touch(&paths, Access::Test);
        self.list(vec![paths])
    }

    pub fn reply(&mut self, given: &Given<'_, 't>) -> Value<'t> {
        let all = || given.values.iter().chain(given.named("url"));
        let request =
            all().find(|value| matches!(value, Value::Stream(source) if matches!(**source, Source::Reply(_))));
        let address = all().map(Value::spelling).find(|text| text.contains('/')).unwrap_or(ANY);
        request.cloned().unwrap_or_else(|| Value::Stream(Source::Reply(address.into()).into()))
    }

    fn program(&mut self, command: &Value<'t>) -> Value<'t> {
        let first = self.map(command, |this, one| match one {
            Value::Own(_) => this.index(one, &Value::Constant(0.into()), false),
            _ => one.clone(),
        });
        let name = path::file_name(first.spelling().split(' ').next().unwrap_or(ANY));
        Value::Stream(Source::Program(name.into()).into())
    }

    fn library(&mut self, dotted: &str, given: &Given<'_, 't>) -> Value<'t> {
        let (owner, name) = dotted.rsplit_once('.').unwrap_or(("", dotted));
        let (owner, first) = (owner.rsplit('.').next().unwrap_or_default(), given.at(0));
        let is_reader = |names: &str| one_of(name, names) || one_of(&format!("{owner}.{name}"), names);
        if let Some((format, _)) = READERS.iter().find(|(_, names)| is_reader(names)) {
            if given.at(1).spelling().starts_with('w') {
                return self.touch(&first, Access::Write);
            }
            let content = self.touch(&first, Access::Read(None));
            let rows = self.parse(&content, format);
            return self.map(&rows, |_, rows| match rows {
                Value::Data(place) if name.starts_with("read_") => Value::Table(*place),
                _ => Value::Unknown,
            });
        }
        let format = match owner.to_lowercase().as_str() {
            "json" | "json5" | "orjson" => "json",
            "yaml" => "yaml",
            "toml" | "tomllib" | "tomli" => "toml",
            _ => "",
        };
        match name {
            "load" | "loads" | "safe_load" | "parse" if !format.is_empty() => {
                // An argument of `FileType` is an open file.
                let is_path = name == "load" && first.texts().next().is_some();
                let content = if is_path { self.touch(&first, Access::Read(None)) } else { first };
                self.parse(&content, format)
            }
            "DictReader" | "reader" => {
                let is_tabbed = given.named("delimiter").is_some_and(|mark| mark.spelling() == "\t");
                let row = self.parse(&first, if is_tabbed { "tsv" } else { "csv" });
                let reader = self.list(vec![row.clone()]);
                self.store(&reader, &Value::text("fieldnames"), &row);
                reader
            }
            "BeautifulSoup" => self.parse(&first, "html"),
            "open" => self.open(&first, given.named("mode").unwrap_or(&given.at(1))),
            "readFileSync" | "readFile" | "createReadStream" | "copy" | "copy2" | "copyfile" => {
                let is_file = owner != "copy";
                if is_file { self.touch(&first, Access::Read(None)) } else { first }
            }
            "require" => Value::Library(path::stem(first.spelling().trim_start_matches("node:")).into()),
            "createInterface" => self.attribute(&first, "input"),
            "writeFileSync" | "writeFile" | "makedirs" | "mkdir" | "mkdirSync" => self.touch(&first, Access::Write),
            "exists" | "existsSync" | "statSync" => self.touch(&first, Access::Test),
            "isfile" | "getsize" => self.touch(&first, Access::Read(None)),
            "isdir" | "chdir" | "copytree" => self.touch(&first, Access::Folder),
            "listdir" | "readdirSync" | "readdir" | "scandir" => {
                self.touch(&first, Access::Folder);
                Value::Unknown
            }
            "walk" if owner == "os" => {
                self.touch(&first, Access::Folder);
                let level = self.list(vec![first]);
                self.list(vec![level])
            }
            "glob" | "iglob" => {
                self.touch(&first, Access::Test);
                self.list(vec![first])
            }
            "home" | "homedir" => Value::text("~"),
            "cwd" | "getcwd" => Value::text("."),
            "dirname" => Value::text(&parent(first.spelling())),
            "Path" | "join" | "resolve" if given.values.len() > 1 => self.join(given.values),
            "Path" | "join" | "resolve" | "abspath" | "realpath" | "expanduser" | "expandvars" | "normpath" | "str"
            | "String" | "deepcopy" | "tqdm" | "StringIO" | "TextIOWrapper" | "set" | "frozenset" | "Set" | "tuple"
            | "reversed" | "iter" | "from" | "which" => first,
            "getenv" => given.at(1),
            "get" if owner == "environ" => given.at(1),

            "urlopen" | "Request" | "fetch" | "get" | "post" | "put" | "patch" | "request" => self.reply(given),
            "run" | "check_output" | "Popen" | "getoutput" | "execSync" | "execFileSync" | "spawnSync" => {
                self.program(&first)
            }
            _ => self.builtin(name, given),
        }
    }

    fn builtin(&mut self, name: &str, given: &Given<'_, 't>) -> Value<'t> {
        let first = given.at(0);
        match name {
            "vars" => return first,
            "parseArgs" | "minimist" => return Value::Arguments,
            "next" => return self.item(&first),
            "len" => _ = self.slice(&first, 0),
            "keys" | "values" | "entries" => return self.map(&first, |this, one| this.method(one, name, given)),
            "getattr" => return self.map(&first, |this, one| this.attribute(one, given.at(1).spelling())),
            "list" | "sorted" | "min" | "max" if given.values.len() == 1 => {
                let item = self.item(&first);
                given.named("key").inspect(|key| _ = self.apply_to(key, std::slice::from_ref(&item)));
                return if name.starts_with('m') { item } else { first };
            }
            "dict" => {
                let (pairs, object) = (self.items(&first), Value::Own(self.make(Object::default())));
                for pair in pairs.iter().filter(|pair| matches!(pair, Value::Own(_))) {
                    let [key, value] = [0, 1].map(|at| self.index(pair, &Value::Constant(at.into()), false));
                    self.store(&object, &key, &value);
                }
                given.keywords.iter().for_each(|(key, value)| self.store(&object, &Value::text(key), value));
                return if matches!(first, Value::Data(_)) { first } else { object };
            }
            "defaultdict" | "Map" => {
                let inner = self.list(Vec::new());
                return Value::Own(self.make(Object { items: vec![inner], ..Object::default() }));
            }
            "enumerate" | "zip" => {
                let count = (name == "enumerate").then_some(Value::Unknown);
                let row = count.into_iter().chain(given.values.iter().map(|list| self.item(list))).collect();
                let row = self.list(row);
                return self.list(vec![row]);
            }
            "map" | "filter" => {
                let item = self.item(&given.at(1));
                let mapped = self.apply_to(&first, std::slice::from_ref(&item));
                return self.list(vec![if name == "map" { mapped } else { item }]);
            }
            "sum" | "mean" | "median" | "stdev" => {
                let item = self.item(&first);
                self.hint(&item, Kind::Number);
            }
            "min" | "max" | "round" | "abs" | "range" | "floor" | "ceil" => {
                given.values.iter().for_each(|value| self.hint(value, Kind::Number));
            }
            "fromisoformat" | "strptime" | "to_datetime" | "Date" => {
                self.hint(&first, Kind::Date);
                let written = given.at(1).constant().and_then(|format| {
                    let day = jiff::civil::date(2025, 3, 14).at(9, 30, 0, 0);
                    jiff::fmt::strtime::format(format.as_str()?, day).ok()
                });
                for (place, text) in self.places_of(&first).into_iter().zip(written) {
                    self.places.example(place, text.into(), true);
                }
            }
            "isArray" => self.hint(&first, Kind::List),
            "isinstance" if self.gives_up_if == Some(false) => {
                let kinds = Value::any([given.at(1), self.item(&given.at(1))]);
                let named = |kind: &Value| if let Value::Library(name) = kind { kind_named(name) } else { None };
                kinds.each().iter().find_map(named).inspect(|kind| self.hint(&first, *kind));
            }
            _ => {
                if let Some(kind) = kind_named(name) {
                    self.hint(&first, kind);
                    // What is compared with the number bounds the input.
                    return if kind == Kind::Number { first } else { Value::Unknown };
                }
            }
        }
        Value::Unknown
    }

    /// `add_argument` may name the attribute that holds a flag's value.
    pub fn declare_argument(&mut self, given: &Given<'_, 't>) {
        let longest = given.values.iter().map(Value::spelling).max_by_key(|name| name.len());
        if let Some((destination, name)) = given.named("dest").zip(longest) {
            self.destinations.insert(destination.spelling().into(), argument_mark(name));
        }
    }
}
