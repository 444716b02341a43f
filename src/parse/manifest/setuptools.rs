//! `setup.py` and `setup.cfg`. The first is a program, so only what it spells out can be known.

use std::collections::BTreeMap;

use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{Expr, ExprCall, Stmt};

use super::{Manifest, normalise};
use crate::parse::script::MAX_SOURCE_BYTES;
use crate::parse::{pattern, text};

#[derive(Default)]
struct SetupCall<'a>(Option<&'a ExprCall>);

impl<'a> Visitor<'a> for SetupCall<'a> {
    fn visit_expr(&mut self, expression: &'a Expr) {
        let is_setup = |callee: &Expr| match callee {
            Expr::Name(name) => name.id.as_str() == "setup",
            Expr::Attribute(member) => member.attr.as_str() == "setup",
            _ => false,
        };
        match expression {
            Expr::Call(call) if is_setup(&call.func) => self.0 = Some(call),
            _ => walk_expr(self, expression),
        }
    }
}

fn literal(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}

fn literals(expression: &Expr) -> Option<Vec<&str>> {
    match expression {
        Expr::List(list) => list.elts.iter().map(literal).collect(),
        Expr::Tuple(tuple) => tuple.elts.iter().map(literal).collect(),
        _ => Some(literal(expression)?.lines().collect()),
    }
}

/// The entries of a dictionary, as far as they are spelt out.
fn lists(expression: &Expr) -> impl Iterator<Item = (&str, Vec<&str>)> {
    let entries = expression.as_dict_expr().into_iter().flat_map(|dictionary| &dictionary.items);
    entries.filter_map(|entry| Some((literal(entry.key.as_ref()?)?, literals(&entry.value)?)))
}

impl Manifest {
    /// `None` for an ordinary script of that name.
    pub(super) fn setup_py(source: &str) -> Option<Self> {
        let is_readable = source.len() <= MAX_SOURCE_BYTES && text::too_deep_at(source).is_none();
        if !is_readable || !pattern!(r"(?m)^\s*(from|import) +(setuptools|distutils)").is_match(source) {
            return None;
        }
        let (module, mut found) = (ruff_python_parser::parse_module(source).ok()?, SetupCall::default());
        found.visit_body(module.suite());
        let mut manifest = Self::default();
        manifest.package.installs_itself = true;
        for keyword in &found.0?.arguments.keywords {
            let assigned = |statement: &'_ Stmt| {
                let target = statement.as_assign_stmt()?.targets.first()?.as_name_expr()?;
                Some(target.id == keyword.value.as_name_expr()?.id)
            };
            let constant = module.suite().iter().find(|statement| assigned(statement) == Some(true));
            let value = constant.and_then(Stmt::as_assign_stmt).map_or(&keyword.value, |assignment| &assignment.value);
            match keyword.arg.as_ref().map_or("**", |name| name.as_str()) {
                "extras_require" => lists(value).for_each(|(extra, lines)| manifest.add_extra(extra, &lines)),
                "entry_points" => lists(value).for_each(|(group, lines)| manifest.add_setting(group, &lines)),
                "package_dir" => lists(value).for_each(|(name, folder)| {
                    manifest.add_setting("package_dir", &[&format!("{name}={}", folder.concat())])
                }),
                "ext_modules" | "cmdclass" | "rust_extensions" => manifest.package.is_compiled = true,
                key => match literals(value) {
                    Some(lines) => manifest.add_setting(key, &lines),
                    None if matches!(key, "install_requires" | "**") => manifest.unread.push(key.into()),
                    None => {}
                },
            }
        }
        Some(manifest)
    }

    /// `None` for one that holds only other tools' settings.
    pub(super) fn setup_cfg(source: &str) -> Option<Self> {
        let (mut settings, mut section, mut key) = (BTreeMap::<_, Vec<&str>>::new(), "", "");
        for line in source.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            let value = if line.starts_with('[') {
                section = line.trim().trim_matches(['[', ']']);
                continue;
            } else if let Some((name, value)) = line.split_once(['=', ':']).filter(|_| !line.starts_with([' ', '\t'])) {
                key = name.trim();
                value
            } else {
                line
            };
            let value = value.split(" #").next().unwrap_or_default().trim();
            settings.entry((section, key)).or_default().extend(Some(value).filter(|value| !value.is_empty()));
        }
        settings.retain(|(section, _), _| *section == "metadata" || section.starts_with("options"));
        let mut manifest = Self::default();
        for ((section, key), lines) in &settings {
            match *section {
                "options.extras_require" => manifest.add_extra(key, lines),
                _ => manifest.add_setting(key, lines),
            }
        }
        (!settings.is_empty()).then_some(manifest)
    }

    fn add_extra(&mut self, extra: &str, lines: &[&str]) {
        let added = self.add_optional(lines.iter().copied());
        self.package.extras.insert(normalise(extra), added);
    }

    fn add_setting(&mut self, key: &str, lines: &[&str]) {
        let first = lines.first().map(|line| line.to_string());
        let pairs =
            lines.iter().filter_map(|line| line.split_once('=')).map(|(name, value)| (name.trim(), value.trim()));
        match key {
            "name" => self.package.name = first.as_deref().map(normalise),
            "version" => self.package.version = first,
            "python_requires" => self.python = first,
            "console_scripts" => self.package.programs.extend(pairs.map(|(name, target)| (name.into(), target.into()))),
            "package_dir" => {
                for (name, folder) in pairs {
                    match name {
                        "" => self.package.roots.push(folder.into()),
                        _ => self.unread.push(key.into()),
                    }
                }
            }
            "install_requires" => {
                for line in lines.iter().filter(|line| !line.trim().is_empty()) {
                    match line.strip_prefix("file:") {
                        Some(files) => self.includes.extend(files.split(',').map(|file| file.trim().into())),
                        None => self.add_python(line, 0),
                    }
                }
                self.unread.extend(self.error.take().map(|_| key.into()));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::specs;
    use super::*;

    #[test]
    fn both_files_give_the_same_package() {
        let program = "from setuptools import setup\nNEEDS = ['a<2', 'b']\nsetup(name='kit', install_requires=NEEDS,\n\
            package_dir={'': 'code'}, entry_points={'console_scripts': ['kit = kit:main']})";
        let settings = "[metadata]\nname = kit\n[options]\npackage_dir =\n  = code\ninstall_requires =\n  a<2  # why\n  b\n\
            [options.entry_points]\nconsole_scripts =\n  kit = kit:main\n";
        for manifest in [Manifest::setup_py(program).unwrap(), Manifest::setup_cfg(settings).unwrap()] {
            assert_eq!(
                (specs(&manifest.requirements), &manifest.package.roots),
                (vec!["a<2", "b"], &vec!["code".into()])
            );
            assert_eq!((manifest.package.programs["kit"].as_str(), manifest.unread.len()), ("kit:main", 0));
        }
    }

    #[test]
    fn what_is_computed_is_not_understood() {
        let manifest = Manifest::setup_py("import setuptools\nsetuptools.setup(install_requires=read('needs'))");
        assert_eq!(manifest.unwrap().unread, ["install_requires"]);
        assert!(
            Manifest::setup_py("def setup(): pass\nsetup()").is_none()
                && Manifest::setup_cfg("[flake8]\na = 1").is_none()
        );
    }
}
