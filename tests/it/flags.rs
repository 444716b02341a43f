//! Documented commands against each kind of parser, and faults that reading code shows.

mod frameworks;
mod generated;

use crate::harness::Library;

const ARGPARSE: &str = "import argparse\np = argparse.ArgumentParser()\n";

/// The subjects of the `flag-drift` findings.
fn drift(file: &str, source: &str, arguments: &str) -> Vec<String> {
    let launcher = [("py", "python"), ("sh", "bash"), ("js", "node"), ("ts", "npx tsx")]
        .into_iter()
        .find(|(end, _)| file.ends_with(end))
        .unwrap()
        .1;
    let findings =
        Library::demo(&format!("```bash\n{launcher} {file} {arguments}\n```"), &[(file, source)]).lint().findings();
    findings.iter().filter_map(|finding| Some(finding.split_once(" flag-drift ")?.1.to_owned())).collect()
}

#[test]
fn every_kind_of_parser_tells_its_flags_from_others() {
    for (file, source) in [
        ("a.py", &*format!("{ARGPARSE}p.add_argument('--size')\np.parse_args()")),
        ("a.py", "import click\n@click.command()\n@click.option('--size')\ndef main(size): pass\nmain()"),
        ("a.py", "import typer\ndef main(size: int = 1): pass\ntyper.run(main)"),
        (
            "a.py",
            &format!(
                "def f():\n    p = Sql()\n    p.parse()\nclass Sql: pass\n{ARGPARSE}p.add_argument('--size')\np.parse_args()"
            ),
        ),
        ("a.py", "import fire\ndef main(size=1): pass\nfire.Fire(main)"),
        ("a.py", "import sys\nif '--size' in sys.argv:\n    print(1)"),
        ("a.js", "const { program } = require('commander');\nprogram.option('--size <n>').parse();"),
        (
            "a.js",
            "const yargs = require('yargs');\nyargs(process.argv).option('size', { type: 'number' }).strict().parse();",
        ),
        (
            "a.ts",
            "import { parseArgs } from 'node:util';\nconst a: object = parseArgs({ options: { size: { type: 'string' } } });",
        ),
        ("a.sh", "while [ $# -gt 0 ]; do case $1 in --size) shift;; esac; shift; done"),
    ] {
        assert_eq!(drift(file, source, "--size 3"), [""; 0], "{source}");
        assert_eq!(drift(file, source, "--size 3 --colour red"), ["--colour"], "{source}");
    }
    assert_eq!(drift("a.sh", "while getopts 'vs:' o; do :; done", "-s 3 -x"), ["-x"]);
}

#[test]
fn subcommands_choices_types_and_required_arguments_are_checked() {
    let source = "import argparse\ndef add(sub):\n    s = sub.add_parser('draw')\n    s.add_argument('--n', type=int, required=True)\n    \
                  s.add_argument('--as', choices=['svg'])\np = argparse.ArgumentParser()\nadd(p.add_subparsers())\np.parse_args()";
    for (arguments, subjects) in [
        ("draw --n 3 --as svg", &[][..]),
        ("paint --n 3", &["paint"]),
        ("draw --n three", &["--n three"]),
        ("draw --n 3 --as png", &["--as png"]),
        ("draw --as svg", &["--n"]),
    ] {
        assert_eq!(drift("a.py", source, arguments), subjects, "{arguments}");
    }
}

#[test]
fn typer_takes_its_completion_flags_unless_they_are_turned_off() {
    let app = |settings: &str| {
        format!("import typer\napp = typer.Typer({settings})\n@app.command()\ndef a(b: str): pass\napp()")
    };
    assert_eq!(drift("a.py", &app(""), "--show-completion"), [""; 0]);
    assert_eq!(drift("a.py", &app("add_completion=False"), "--show-completion"), ["--show-completion"]);
}

#[test]
fn a_flag_in_a_docstring_is_not_accepted_by_the_script() {
    assert_eq!(drift("a.py", "'''Usage: a.py --size N'''\nprint(1)", "--size 3"), ["--size"]);
}

#[test]
fn a_parser_that_is_not_wholly_known_proves_nothing() {
    for (file, source) in [
        ("a.py", &*format!("{ARGPARSE}for name in names():\n    p.add_argument('--' + name)\np.parse_args()")),
        ("a.py", &format!("{ARGPARSE}p.parse_known_args()")),
        ("a.py", &format!("{ARGPARSE}p.add_argument('--colour-name')\np.parse_args()")),
        ("a.py", "import subprocess, sys\nsubprocess.run(['tool'] + sys.argv[1:])"),
        ("a.py", &format!("{ARGPARSE}p.add_argument('rest', nargs=argparse.REMAINDER)\np.parse_args()")),
        ("a.py", &format!("{ARGPARSE}p.add_argument('--a', action=Mine)\np.parse_args()")),
        ("a.py", &format!("{ARGPARSE}p.parse_args(renamed(sys.argv))")),
        ("a.py", &format!("{ARGPARSE}add = p.add_argument\nadd('--colour')\np.parse_args()")),
        ("a.py", "import argparse\nargparse.ArgumentParser(fromfile_prefix_chars='@').parse_args()"),
        ("a.py", "import click\n@click.command(context_settings={'ignore_unknown_options': True})\ndef a(): pass\na()"),
        ("a.py", "import click, shared\n@click.command()\n@shared.options\ndef a(): pass\na()"),
        ("a.py", "import typer\nfrom shared import Tint\ndef a(tint: Tint = 'x'): pass\ntyper.run(a)"),
        ("a.js", "require('yargs')(process.argv).option('size').parse();"),
        ("a.js", "require('yargs')(process.argv).option('size').config().strict().parse();"),
        ("a.js", "const { program } = require('commander');\naddColour(program);\nprogram.parse();"),
        ("a.js", "require('commander').program.allowUnknownOption().parse();"),
        ("a.js", "console.log(require('minimist')(process.argv.slice(2)));"),
        ("a.js", "console.log(require('some-parser')(process.argv.slice(2)));"),
        ("a.sh", "exec tool \"$@\""),
    ] {
        assert_eq!(drift(file, source, "--colour red"), [""; 0], "{source}");
    }
}

#[test]
fn code_is_read_for_what_must_crash() {
    for (source, expected) in [
        ("def f(:\n    pass", &["error syntax-error a.py"][..]),
        ("print(re.escape('a'))", &["error undefined-name re"]),
        ("from os import *\nprint(getcwd())", &[]),
        ("try:\n    import yaml\nexcept ImportError:\n    yaml = None\nprint(1)", &[]),
        ("'''Needs: pip install Pillow'''\nimport PIL\nprint(1)", &[]),
        ("import os\nprint(os.environ['SHOP_URL'])", &["warning undeclared-variable SHOP_URL"]),
        ("print(open('/home/mkowalski/data.csv'))", &["error host-path /home/mkowalski"]),
    ] {
        assert_eq!(Library::demo("Run `python a.py`.", &[("a.py", source)]).lint().findings(), expected, "{source}");
    }
}

#[test]
fn a_manifest_of_the_authors_own_design_declares_too() {
    let files = [("a.py", "import typer\nprint(1)"), ("manifest.yaml", "pip_packages: ['typer>=0.9']")];
    assert_eq!(Library::demo("Run `python a.py`.", &files).lint().findings(), [""; 0]);
}
