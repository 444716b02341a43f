//! Runs a tree on symbols: each branch once, each loop once, and the script's own functions where they are called.

use std::collections::HashMap;

use super::tree::{Binding, Class, Function, Node};
use super::value::{Object, Places, Value};
use super::{Access, Flow, Kind, OWN_FOLDER, Source, Use, argument_mark};
use crate::parse::{one_of, pattern};

/// The most nodes that are visited for one script.
const MAX_STEPS: usize = 150_000;
const MAX_CALL_DEPTH: usize = 10;
const MAX_CALLS_OF_ONE: usize = 40;
/// A loop over a literal list is run for each item, since its items are often keys.
const MAX_TURNS: usize = 24;

#[derive(Default)]
pub struct Frame<'t> {
    names: HashMap<&'t str, Value<'t>>,
    function: Option<&'t Function>,
    results: Vec<Value<'t>>,
    /// How many branches deep the walk is. There, an assignment adds to what a name may be.
    branches: usize,
}

/// The values that a function was called with, and what it gave.
type Outcome<'t> = (Vec<Value<'t>>, Value<'t>);

#[derive(Default)]
pub struct Walker<'t> {
    pub places: Places,
    pub objects: Vec<Object<'t>>,
    pub flow: Flow,
    /// The mark of each argument whose attribute is named otherwise.
    pub destinations: HashMap<String, String>,
    /// Inside a test, whether the script gives up when it holds.
    pub gives_up_if: Option<bool>,
    pub is_javascript: bool,
    pub modules: Vec<&'t str>,
    uses: Vec<(Source, Access, usize)>,
    frames: Vec<Frame<'t>>,
    functions: Vec<(&'t Function, Option<&'t Class>)>,
    outcomes: HashMap<*const Function, Vec<Outcome<'t>>>,
    steps: usize,
    library_depth: usize,
}

/// The first module is the script, and the rest are those that it imports. They share one set of names.
pub fn run(modules: &[(&str, Node)], is_javascript: bool) -> Flow {
    let mut walker = Walker { is_javascript, frames: vec![Frame::default()], ..Walker::default() };
    for (name, module) in modules.iter().skip(1).rev() {
        walker.modules.push(name);
        let Node::Block(nodes) = module else { continue };
        nodes.iter().filter(|node| !matches!(node, Node::If(..))).for_each(|node| _ = walker.eval(node));
    }
    walker.functions.clear();
    modules.iter().take(1).for_each(|(_, script)| _ = walker.eval(script));
    // A table or a library calls the rest. Those that take the arguments know most, and callers follow their helpers.
    let mut rest = std::mem::take(&mut walker.functions);
    rest.reverse();
    rest.sort_by_key(|(function, _)| !function.parameters.iter().any(takes_arguments) && !function.is_command);
    for (function, class) in rest {
        if !walker.outcomes.contains_key(&std::ptr::from_ref(function)) {
            let this = class.map(|class| walker.make(Object { class: Some(class), ..Object::default() }));
            walker.invoke(function, this, &[], &[]);
        }
    }
    let uses = walker.uses.iter().map(|(source, access, place)| Use {
        source: source.clone(),
        access: *access,
        shape: walker.places.shape(*place),
    });
    Flow { uses: uses.collect(), ..walker.flow }
}

fn takes_arguments(parameter: &Binding) -> bool {
    one_of(parameter.target.last_name(), "args opts options ns") || parameter.annotation.last_name() == "Namespace"
}

impl<'t> Walker<'t> {
    /// A library's function may be handed itself, as in `Object.keys(Object)`, and would then be followed for ever.
    pub fn within_budget(&mut self, follow: impl FnOnce(&mut Self) -> Value<'t>) -> Value<'t> {
        if self.library_depth >= MAX_CALL_DEPTH || self.steps > MAX_STEPS {
            return Value::Unknown;
        }
        (self.library_depth, self.steps) = (self.library_depth + 1, self.steps + 1);
        let value = follow(self);
        self.library_depth -= 1;
        value
    }

    /// Notes a use, and returns the place of what it reads.
    pub fn note(&mut self, source: Source, access: Access) -> usize {
        let known = self.uses.iter().find(|known| known.0 == source && known.1 == access && source != Source::Unknown);
        known.map(|known| known.2).unwrap_or_else(|| {
            let place = self.places.add(None);
            self.uses.push((source, access, place));
            place
        })
    }

    pub fn make(&mut self, object: Object<'t>) -> usize {
        self.objects.push(object);
        self.objects.len() - 1
    }

    pub fn list(&mut self, items: Vec<Value<'t>>) -> Value<'t> {
        Value::Own(self.make(Object { items, is_list: true, ..Object::default() }))
    }

    /// Applies `step` to each thing that `value` may be.
    pub fn map(&mut self, value: &Value<'t>, mut step: impl FnMut(&mut Self, &Value<'t>) -> Value<'t>) -> Value<'t> {
        match value {
            Value::Any(all) => Value::any(all.iter().map(|one| step(self, one)).collect::<Vec<_>>()),
            one => step(self, one),
        }
    }

    fn frame(&mut self) -> &mut Frame<'t> {
        self.frames.last_mut().expect("the module's frame stays")
    }

    pub fn lookup(&self, name: &str) -> Value<'t> {
        let known = self.frames.iter().rev().find_map(|frame| frame.names.get(name));
        known.cloned().unwrap_or_else(|| match name {
            "__file__" | "__filename" => Value::text(&format!("{OWN_FOLDER}/script")),
            "__dirname" => Value::text(OWN_FOLDER),
            _ => Value::Library(name.into()),
        })
    }

    pub fn eval(&mut self, node: &'t Node) -> Value<'t> {
        self.steps += 1;
        match node {
            _ if self.steps > MAX_STEPS => Value::Unknown,
            Node::Unknown | Node::Stop => Value::Unknown,
            Node::Name(name) => self.lookup(name),
            Node::Constant(value) => value.as_str().map_or_else(|| Value::Constant(value.clone()), Value::text),
            Node::Attribute(owner, name) => {
                let owner = self.eval(owner);
                self.map(&owner, |this, owner| this.attribute(owner, name))
            }
            Node::Index(owner, index) => {
                let (owner, index) = (self.eval(owner), self.eval(index));
                self.map(&owner, |this, owner| this.index(owner, &index, !this.is_javascript))
            }
            Node::Slice(owner, start) => {
                let owner = self.eval(owner);
                self.map(&owner, |this, owner| this.slice(owner, *start))
            }
            Node::Call(callee, arguments, keywords) => self.call(callee, arguments, keywords),
            Node::List(items) => {
                let items = items.iter().map(|item| self.eval(item)).collect();
                self.list(items)
            }
            Node::Record(pairs) => self.record(pairs),
            Node::Template(parts) => {
                Value::text(&parts.iter().map(|part| self.eval(part).spelling().to_owned()).collect::<String>())
            }
            Node::Binary(operator, left, right) => {
                let (left, right) = (self.eval(left), self.eval(right));
                self.binary(*operator, &left, &right)
            }
            Node::Not(test) => {
                self.test(test, self.gives_up_if.map(|holds| !holds));
                Value::Unknown
            }
            Node::Or(parts) => {
                let values: Vec<_> = parts.iter().map(|part| self.eval(part)).collect();
                values.windows(2).for_each(|pair| self.falls_back(&pair[0], &pair[1]));
                Value::any(values)
            }
            Node::And(parts) | Node::Block(parts) => parts.iter().fold(Value::Unknown, |_, part| self.eval(part)),
            Node::Assign(target, value) => {
                self.keep_sample(target.last_name(), value);
                let value = self.eval(value);
                self.bind(target, value.clone());
                value
            }
            Node::Each(target, over, body) => self.each(target, over, body),
            Node::If(test, then, otherwise) => {
                self.test(test, then.stops().then_some(true));
                self.frame().branches += 1;
                let values = [self.eval(then), self.eval(otherwise)];
                self.frame().branches -= 1;
                Value::any(values)
            }
            Node::Function(function) => {
                self.functions.push((function, None));
                self.frame().names.insert(&function.name, Value::Function(function, None));
                Value::Function(function, None)
            }
            Node::Class(class) => {
                self.functions.extend(class.methods.iter().map(|method| (method, Some(class))));
                self.frame().names.insert(&class.name, Value::Class(class));
                Value::Unknown
            }
            Node::Return(value) | Node::Yield(value) => {
                self.keep_sample("", value);
                let value = self.eval(value);
                let value = if matches!(node, Node::Yield(_)) { self.list(vec![value]) } else { value };
                self.frame().results.push(value);
                Value::Unknown
            }
        }
    }

    fn test(&mut self, test: &'t Node, gives_up_if: Option<bool>) {
        let outer = std::mem::replace(&mut self.gives_up_if, gives_up_if);
        if let (Value::Data(place), Some(true)) = (self.eval(test), gives_up_if) {
            self.places.0[place].own.is_unwanted = true;
        }
        self.gives_up_if = outer;
    }

    fn keep_sample(&mut self, name: &str, value: &Node) {
        let function = self.frame().function.map_or("", |function| &function.name);
        let is_sample = |name: &str| pattern!("(?i-u)sample|example|demo|template").is_match(name);
        if matches!(value, Node::List(_) | Node::Record(_)) && (is_sample(name) || is_sample(function)) {
            self.flow.samples.extend(value.literal().filter(|sample| !self.flow.samples.contains(sample)));
        }
    }

    fn record(&mut self, pairs: &'t [(Node, Node)]) -> Value<'t> {
        let (mut object, mut spread) = (Object::default(), Vec::new());
        for (key, value) in pairs {
            match (self.eval(key).constant(), self.eval(value)) {
                (_, value) if matches!(key, Node::Unknown) => spread.push(value),
                (Some(serde_json::Value::String(key)), value) => object.fields.push((key, value)),
                (_, value) => object.items.push(value),
            }
        }
        Value::any([Value::Own(self.make(object))].into_iter().chain(spread))
    }

    fn each(&mut self, target: &'t Node, over: &'t Node, body: &'t Node) -> Value<'t> {
        let over = self.eval(over);
        let items = self.items(&over);
        let is_small = self.steps < MAX_STEPS / 2 && (1..=MAX_TURNS).contains(&items.len());
        let turns = if is_small { items } else { vec![Value::any(items)] };
        let (branches, mut values) = (self.frame().branches, Vec::new());
        for item in turns {
            self.frame().branches = 0;
            self.bind(target, item);
            self.frame().branches = branches;
            values.push(self.eval(body));
        }
        self.list(values)
    }

    fn bind(&mut self, target: &'t Node, value: Value<'t>) {
        match target {
            Node::Name(name) => {
                let mark = value.texts().find(|text| is_mark(text));
                if let Some(mark) = mark.filter(|mark| self.flow.names.iter().all(|(known, _)| known != mark)) {
                    self.flow.names.push((mark.into(), name.clone()));
                }
                // The arguments stay known through a parser that is not understood.
                let is_lost = matches!(value, Value::Unknown) && one_of(name, "args opts options");
                let (value, frame) = (if is_lost { Value::Arguments } else { value }, self.frame());
                let earlier = frame.names.remove(name.as_str()).filter(|_| frame.branches > 0);
                frame.names.insert(name, Value::any([value].into_iter().chain(earlier)));
            }
            Node::List(targets) => {
                for (at, target) in targets.iter().enumerate() {
                    let part = self.map(&value, |this, value| this.index(value, &Value::Constant(at.into()), false));
                    self.bind(target, part);
                }
            }
            Node::Record(pairs) => {
                for (key, target) in pairs {
                    let key = self.eval(key);
                    let part = self.map(&value, |this, value| this.attribute(value, key.spelling()));
                    self.bind(target, part);
                }
            }
            Node::Attribute(owner, name) => {
                let owner = self.eval(owner);
                self.store(&owner, &Value::text(name), &value);
            }
            Node::Index(owner, key) => {
                let (owner, key) = (self.eval(owner), self.eval(key));
                self.store(&owner, &key, &value);
            }
            _ => {}
        }
    }

    pub fn invoke(
        &mut self,
        function: &'t Function,
        this: Option<usize>,
        arguments: &[Value<'t>],
        keywords: &[(&str, Value<'t>)],
    ) -> Value<'t> {
        let given = arguments.iter().chain(keywords.iter().map(|(_, value)| value));
        let given: Vec<_> = given.cloned().chain(this.map(Value::Own)).collect();
        let earlier = self.outcomes.entry(function).or_default();
        let is_same =
            |known: &[Value<'t>]| known.len() == given.len() && known.iter().zip(&given).all(|(a, b)| a.is(b));
        // A function without a name sees the variables around it, which may have changed.
        if let Some((_, result)) = earlier.iter().find(|(known, _)| is_same(known) && !function.name.is_empty()) {
            return result.clone();
        }
        let is_running = self.frames.iter().any(|frame| frame.function.is_some_and(|own| std::ptr::eq(own, function)));
        if is_running || self.frames.len() > MAX_CALL_DEPTH || earlier.len() >= MAX_CALLS_OF_ONE {
            return Value::Unknown;
        }
        let outer = self.gives_up_if.take();
        self.frames.push(Frame { function: Some(function), ..Frame::default() });
        if let Some(this) = this {
            let class = self.objects[this].class.map_or(Value::Unknown, Value::Class);
            self.frame().names.extend([("self", Value::Own(this)), ("cls", class)]);
        }
        let parameters = function.parameters.iter().filter(|own| !one_of(own.target.last_name(), "self cls"));
        for (at, parameter) in parameters.enumerate() {
            let value = self.given(parameter, arguments.get(at), keywords).unwrap_or_else(|| match () {
                () if function.is_command => Value::text(&argument_mark(parameter.target.last_name())),
                () if takes_arguments(parameter) => Value::Arguments,
                () => self.eval(&parameter.default),
            });
            self.bind(&parameter.target, value);
        }
        self.eval(&function.body);
        let result = Value::any(self.frames.pop().map(|frame| frame.results).unwrap_or_default());
        self.gives_up_if = outer;
        self.outcomes.entry(function).or_default().push((given, result.clone()));
        result
    }

    /// What a call gives for a parameter or a field: by position, by keyword, or as a key of a spread input.
    pub fn given(
        &mut self,
        binding: &'t Binding,
        by_position: Option<&Value<'t>>,
        keywords: &[(&str, Value<'t>)],
    ) -> Option<Value<'t>> {
        let name = binding.target.last_name();
        let keyword = |name: &str| keywords.iter().find(|(keyword, _)| *keyword == name).map(|(_, value)| value);
        let value = by_position.or(keyword(name)).cloned().or_else(|| {
            let is_required = matches!(binding.default, Node::Unknown);
            Some(self.map(keyword("")?, |this, spread| this.index(spread, &Value::text(name), is_required)))
        })?;
        self.annotate(&value, &binding.annotation);
        Some(value)
    }

    fn annotate(&mut self, value: &Value<'t>, annotation: &'t Node) {
        let Value::Data(place) = *value else { return };
        match annotation {
            Node::Index(outer, inner) if one_of(outer.last_name(), "list List Sequence set Set") => {
                let item = Value::Data(self.places.item(place));
                self.annotate(&item, inner);
            }
            Node::Index(outer, inner) if outer.last_name() == "Optional" => self.annotate(value, inner),
            Node::Index(outer, _) => self.annotate(value, outer),
            Node::Or(kinds) => kinds.iter().take(1).for_each(|kind| self.annotate(value, kind)),
            _ => match (kind_named(annotation.last_name()), self.lookup(annotation.last_name())) {
                (Some(kind), _) => self.places.hint(place, kind),
                (_, Value::Class(class)) if class.is_enum => {
                    _ = self.construct(class, std::slice::from_ref(value), &[])
                }
                _ => {}
            },
        }
    }
}

pub fn kind_named(name: &str) -> Option<Kind> {
    Some(match name {
        "int" | "float" | "Decimal" | "Number" | "parseInt" | "parseFloat" => Kind::Number,
        "str" => Kind::Text,
        "bool" | "Boolean" => Kind::Flag,
        "list" | "List" => Kind::List,
        "dict" | "Dict" => Kind::Object,
        _ => return None,
    })
}

/// Whether a text is one argument and no more.
pub fn is_mark(text: &str) -> bool {
    text.starts_with('‹') && text.find('›').is_some_and(|at| at + '›'.len_utf8() == text.len()) && text != OWN_FOLDER
}
