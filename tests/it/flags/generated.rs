//! Seeded parsers and command lines for each parsing library.

const PARSERS: usize = 60;
const LINES: usize = 10;

pub struct Framework {
    pub name: &'static str,
    pub is_python: bool,
    /// A script and its command line. `ROOT` and `SUB` stand for some of the features in both.
    shapes: &'static [(&'static str, &'static str)],
    /// A declaration, and ways to use it, right and wrong, with `|` between.
    features: &'static [(&'static str, &'static str)],
}

/// A linear congruential generator, so that the samples are the same everywhere.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Uses of most of the `declared` features in any order, and now and then of another.
    fn uses(&mut self, declared: &[(&str, &str)], all: &[(&str, &str)]) -> String {
        let mut chosen: Vec<_> = declared.iter().filter(|_| self.below(3) > 0).collect();
        if self.below(8) == 0 {
            chosen.push(&all[self.below(all.len())]);
        }
        let mut words = Vec::new();
        for (_, uses) in chosen {
            let at = self.below(words.len() + 1);
            words.insert(at, self.pick(&uses.split('|').collect::<Vec<_>>()));
        }
        words.join(" ")
    }
}

/// Each is a script and its arguments.
pub fn samples(framework: &Framework) -> Vec<(String, Vec<String>)> {
    let (mut dice, mut samples, all) = (Dice(1), Vec::new(), framework.features);
    for _ in 0..PARSERS {
        let (script, line) = dice.pick(framework.shapes);
        let [root, sub] =
            [(); 2].map(|()| all.iter().copied().filter(|_| dice.below(all.len()) < 3).collect::<Vec<_>>());
        // Some releases of commander and argparse refuse a parser that has one flag at two levels.
        let sub: Vec<_> = sub.into_iter().filter(|feature| !root.contains(feature)).collect();
        let declare = |features: &[(&str, &str)]| features.iter().map(|(code, _)| *code).collect::<String>();
        let source = script.replace("ROOT", &declare(&root)).replace("SUB", &declare(&sub));
        for _ in 0..LINES {
            let line = dice.pick(&line.split('|').collect::<Vec<_>>());
            let line = line.replace("ROOT", &dice.uses(&root, all)).replace("SUB", &dice.uses(&sub, all));
            samples.push((source.clone(), line.split_whitespace().map(Into::into).collect()));
        }
    }
    samples
}

pub const ARGPARSE: Framework = Framework {
    name: "argparse",
    is_python: true,
    shapes: &[
        ("import argparse\np = argparse.ArgumentParser()\nROOTp.parse_args()", "ROOT"),
        ("import argparse\np = argparse.ArgumentParser(allow_abbrev=False)\nROOTp.parse_args()", "ROOT"),
        (
            "import argparse\np = argparse.ArgumentParser(add_help=False)\nROOTargparse.ArgumentParser(parents=[p]).parse_args()",
            "ROOT|ROOT --he",
        ),
        (
            "import argparse\ntop = p = argparse.ArgumentParser()\nROOTp = p.add_subparsers().add_parser('go', aliases=['g'])\nSUBtop.parse_args()",
            "ROOT go SUB|ROOT g SUB|go ROOT SUB|ROOT stop",
        ),
    ],
    features: &[
        ("p.add_argument('-v', '--verbose', action='count')\n", "-v|-vv|--verb|-vn 3|-vz"),
        ("p.add_argument('-n', '--month', type=int, choices=[1, 2, 3])\n", "--month 03|-n2|-n=1|--month=+3|-n 4"),
        ("p.add_argument('--rate', type=float, choices=[0.5, 1.0])\n", "--rate .5|--rate 1|--rate 1e0|--rate 2"),
        ("p.add_argument('--as', type=str.lower, choices=['svg'])\n", "--as Svg|--as svg|--as png"),
        ("p.add_argument('--cache', action=argparse.BooleanOptionalAction)\n", "--cache|--no-cache|--no-c"),
        ("p.add_argument('-o', '--out', required=True)\n", "--out a|-o/tmp/a|--out=a|--out -5|--out"),
        ("p.add_argument('--pair', nargs=2, type=int)\n", "--pair 1 -2|--pair 10 20|--pair 1 two"),
        ("p.add_argument('--tags', nargs='+')\n", "--tags a|--tags a b|--tags=a"),
        ("p.add_argument('--level', nargs='?')\n", "--level|--level high"),
        ("p.add_argument('-1', '-single', action='store_true')\n", "-1|-single|-sin"),
        ("p.add_argument('-V', '--version', action='version', version='1')\n", "--version|-V|--vers"),
        ("p.add_argument('file')\n", "a.txt|-|-- -a|a.txt b.txt"),
        ("p.add_argument('mode', nargs='?', choices=['fast'])\n", "fast|slow"),
    ],
};

pub const CLICK: Framework = Framework {
    name: "click",
    is_python: true,
    shapes: &[
        ("import click\n@click.command()\nROOTdef main(**given): pass\nmain()", "ROOT"),
        (
            "import click\nS = dict(help_option_names=['--usage'])\n@click.command(context_settings=S)\nROOTdef main(**given): pass\nmain()",
            "ROOT|ROOT|--usage",
        ),
        (
            "import click\n@click.group()\nROOTdef cli(**given): pass\n@cli.group()\ndef db(): pass\n\
             @db.command()\nSUBdef load_all(**given): pass\ncli()",
            "ROOT db load-all SUB|ROOT db load-all SUB|db load-all ROOT|ROOT load-all",
        ),
        (
            "import click\n@click.group(chain=True)\ndef cli(): pass\n@cli.command()\nROOTdef load(**given): pass\n\
             @cli.command('save')\nSUBdef store(**given): pass\ncli()",
            "load ROOT save SUB|save SUB load ROOT|load ROOT store",
        ),
    ],
    features: &[
        ("@click.option('-v', '--verbose', count=True)\n", "-v|-vv|--verbose|--verb"),
        ("@click.option('--shout/--no-shout', ' /-S')\n", "--shout|--no-shout|-S"),
        ("@click.option('--item', type=(str, int))\n", "--item a 1|--item=a 1|--item"),
        ("@click.option('--at', nargs=2, type=float)\n", "--at 1 -2.5|--at 1 two"),
        ("@click.option('--as', 'kind', type=click.Choice(['svg'], case_sensitive=False))\n", "--as Svg|--as png"),
        ("@click.option('-o', '--out', required=True)\n", "--out a|-oa|--out --odd|-o=a"),
        ("@click.option('--key', required=True, envvar='HOME')\n", "--key a"),
        ("@click.option('--name', is_flag=False, flag_value='x')\n", "--name|--name a"),
        ("@click.option('--tag', multiple=True)\n", "--tag a --tag b|--tag a b"),
        ("@click.version_option('1', '-V', '--release')\n", "-V|--release|--version"),
        ("@click.argument('file')\n", "a.txt|-|a.txt b.txt"),
        ("@click.argument('more', nargs=-1)\n", "a|a b"),
    ],
};

pub const TYPER: Framework = Framework {
    name: "typer",
    is_python: true,
    shapes: &[
        (
            "import enum, typer\nfrom typing import *\nclass Kind(str, enum.Enum):\n    a = 'svg'\n\
             Quiet = Annotated[bool, typer.Option('-q')]\ndef main(*, ROOT last: int = 0): pass\ntyper.run(main)",
            "ROOT",
        ),
        (
            "import enum, typer\nfrom typing import *\nclass Kind(str, enum.Enum):\n    a = 'svg'\n\
             Quiet = Annotated[bool, typer.Option('-q')]\napp = typer.Typer()\n\
             @app.command()\ndef main(*, ROOT last: int = 0): pass\napp()",
            "ROOT|ROOT|ROOT|main ROOT",
        ),
        (
            "import enum, typer\nfrom typing import *\nclass Kind(str, enum.Enum):\n    a = 'svg'\n\
             Quiet = Annotated[bool, typer.Option('-q')]\napp = typer.Typer()\n\
             @app.callback()\ndef top(ctx: typer.Context, *, ROOT last: int = 0): pass\n\
             @app.command()\ndef load_all(*, SUB last: int = 0): pass\napp()",
            "ROOT load-all SUB|ROOT load-all SUB|load-all ROOT|ROOT load_all",
        ),
    ],
    features: &[
        ("dry_run: bool = False, ", "--dry-run|--no-dry-run|--dry_run"),
        ("force: bool = typer.Option(False, '--force', '-f'), ", "--force|-f|--no-force"),
        ("quiet: Quiet = False, ", "-q|-qf|--quiet"),
        ("size: Optional[int] = None, ", "--size 3|--size=-3|--size big"),
        ("kind: Kind = Kind.a, ", "--kind svg|--kind png"),
        ("form: Kind = typer.Option('svg', case_sensitive=False), ", "--form Svg|--form png"),
        ("out: Annotated[str, typer.Option('--to', '-o')], ", "--to a|-oa|--to --odd|--out a"),
        ("pair: Tuple[str, int] = ('a', 1), ", "--pair a 1|--pair=a 2"),
        ("tag: List[str] = typer.Option([]), ", "--tag a --tag b|--tag a b"),
        ("verbose: int = typer.Option(0, '-v', count=True), ", "-v|-vv"),
        ("file: str, ", "a.txt|a.txt|a.txt b.txt"),
        ("home: str = typer.Argument(..., envvar='HOME'), ", "a"),
    ],
};

pub const COMMANDER: Framework = Framework {
    name: "commander",
    is_python: false,
    shapes: &[
        ("const { Command, Option } = require('commander');\nnew Command()ROOT.parse();", "ROOT"),
        (
            "const { Command, Option } = require('commander');\nconst p = new Command().allowExcessArguments(false);\n\
             pROOT.action(() => p.opts());\np.parse(process.argv);",
            "ROOT",
        ),
        (
            "const { Command, Option } = require('commander');\nconst p = new Command()ROOT;\n\
             p.command('go').alias('g')SUB.action(() => {});\np.parse();",
            "ROOT go SUB|g SUB ROOT|go ROOT SUB|SUB go ROOT|help go|ROOT stop",
        ),
        (
            "const { Command, Option } = require('commander');\nconst p = new Command()ROOT.action(() => {});\n\
             p.addCommand(new Command('go')SUB.action(() => {}));\np.parse();",
            "ROOT go SUB|go SUB ROOT|ROOT",
        ),
    ],
    features: &[
        (".option('-v, --verbose')", "-v|--verbose|-vq|--verb"),
        (".option('-q')", "-q|-qv"),
        (".option('--no-colour')", "--no-colour|--colour"),
        (".requiredOption('-o, --out <file>')", "--out a|-oa|--out=a|--out --odd"),
        (".requiredOption('--key <key>', 'help', 'a')", "--key b|--key"),
        (".option('--tags <tags...>')", "--tags a|--tags a b"),
        (".option('--level [level]')", "--level|--level high"),
        (".addOption(new Option('--as <kind>').choices(['svg']))", "--as svg|--as png"),
        (".version('1', '-r, --release')", "-r|--release|--version"),
        (".helpOption('-u, --usage')", "-u|--usage"),
        (".argument('<file>')", "a.txt|a.txt|a.txt b.txt"),
        (".argument('[more...]')", "a|a b"),
    ],
};

pub const YARGS: Framework = Framework {
    name: "yargs",
    is_python: false,
    shapes: &[
        ("require('yargs/yargs')(process.argv.slice(2))ROOT.parse();", "ROOT"),
        ("const yargs = require('yargs/yargs');\nyargs(process.argv.slice(2))ROOT.strict().argv;", "ROOT"),
        ("const y = require('yargs/yargs')(process.argv.slice(2));\nyROOT;\ny.strictOptions().parse();", "ROOT|a ROOT"),
        (
            "require('yargs/yargs')(process.argv.slice(2))ROOT.command('go [file]', 'Go', (y) => ySUB).strict().parse();",
            "ROOT go SUB|go a SUB ROOT|go --file a SUB",
        ),
    ],
    features: &[
        (".option('dry-run', { type: 'boolean' })", "--dry-run|--dryRun|--no-dry-run|--no-dryRun|--dry-run true|--dry"),
        (".option('outDir', { alias: 'o', type: 'string' })", "--outDir a|--out-dir=a|-o a|--o a|--out a"),
        (".options({ db: { describe: 'Database' } })", "--db.host a|--db.port=1|--no-db"),
        (".option('as', { choices: ['svg'] })", "--as svg|--as png"),
        (".option('n', { choices: [1, 'all'] })", "-n 1|-n1|-n all"),
        (".option('tags', { type: 'array' })", "--tags a b|--tags|--tag a"),
        (".count('v').alias('v', 'verbose')", "-v|-vv|--verbose|-vq"),
        (".boolean(['q', 'quick'])", "-q|--quick|--quiet"),
        (".version('release', 'Show it', '1')", "--release"),
        (".alias({ u: 'help' })", "-u"),
    ],
};

pub const PARSE_ARGS: Framework = Framework {
    name: "parseArgs",
    is_python: false,
    shapes: &[
        ("const { parseArgs } = require('node:util');\nparseArgs({ options: { ROOT } });", "ROOT|ROOT|a ROOT"),
        (
            "const options = { ROOT };\nrequire('util').parseArgs({ options, allowPositionals: true, allowNegative: true });",
            "ROOT|a ROOT|ROOT -- --odd",
        ),
        ("require('util').parseArgs({ args: process.argv.slice(2), options: { ROOT }, strict: false });", "ROOT"),
    ],
    features: &[
        ("verbose: { type: 'boolean', short: 'v' }, ", "-v|--verbose|--no-verbose|-vq"),
        ("q: { type: 'boolean' }, ", "-q|--q"),
        ("outDir: { type: 'string', short: 'o' }, ", "--outDir a|-oa|-o a|--out-dir a|--outDir"),
        ("tag: { type: 'string', multiple: true }, ", "--tag a --tag=b|--tag a b|--tag=--odd"),
        ("'dry-run': { type: 'boolean', default: false }, ", "--dry-run|--dryRun"),
    ],
};
