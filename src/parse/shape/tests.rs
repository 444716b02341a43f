use super::*;

fn outline(shape: &Shape) -> String {
    let keys: Vec<_> = shape.keys.iter().map(|(key, shape)| format!("{key}:{}", outline(shape))).collect();
    match (&shape.item, shape.examples.first()) {
        _ if !keys.is_empty() => format!("{{{}}}", keys.join(" ")),
        (Some(item), _) => format!("[{}]", outline(item)),
        (_, Some(example)) => example.to_string(),
        _ => shape.kind.map_or("?".into(), |kind| format!("{kind:?}")),
    }
}

/// Each parsed source, with its format and its shape.
fn parsed(language: Language, source: &str) -> Vec<String> {
    let describe = |own: &Use| match own.access {
        Access::Read(Some(format)) => Some(format!("{:?} {format} {}", own.source, outline(&own.shape))),
        _ => None,
    };
    analyse(language, &[("a", source)]).uses.iter().filter_map(describe).collect()
}

#[test]
fn keys_are_followed_through_functions_attributes_and_dataclasses() {
    let source = "
@dataclass
class Line:
    item: str
    price: float
class Bill:
    def __init__(self, data):
        self.lines = [Line(**line) for line in data['lines']]
        self.data = data
    def check(self):
        if self.data.get('kind') != 'bill':
            sys.exit(1)
        return self.data.get('buyer', {}).get('name').upper()
def load(path):
    with open(path) as file:
        return json.load(file)
Bill(load(parser.parse_args().input_file)).check()";
    let expected = r#"File("‹inputfile›") json {lines:[{item:Text price:Number}] kind:"bill" buyer:{name:Text}}"#;
    assert_eq!(parsed(Language::Python, source), [expected]);
}

#[test]
fn tables_lines_replies_and_programs_are_told_apart() {
    let source = "
for row in csv.DictReader(open(sys.argv[1])):
    for column in ('a', 'b'):
        float(row[column])
for line in sys.stdin:
    json.loads(line)['c']
requests.get(f'https://x.test/{name}').json()['d'][0]
json.loads(subprocess.run(['tool', 'x']).stdout)['e']";
    let expected = [
        r#"File("‹1›") csv {a:Number b:Number}"#,
        "Stdin jsonl {c:?}",
        r#"Reply("https://x.test/*") json {d:[?]}"#,
        r#"Program("tool") json {e:?}"#,
    ];
    assert_eq!(parsed(Language::Python, source), expected);
}

#[test]
fn javascript_and_jq_give_shapes_too() {
    let source = "const [file] = process.argv.slice(2);
        const { rows } = JSON.parse(fs.readFileSync(file, 'utf8'));
        rows.filter(row => row.state === 'open').forEach(show);
        function show(row) { console.log(row.cost.toFixed(2)); }";
    assert_eq!(parsed(Language::JavaScript, source), [r#"File("‹1›") json {rows:[{state:"open" cost:Number}]}"#]);
    assert_eq!(parsed(Language::Shell, "curl x | jq -r '.data[] | .url'"), ["Unknown json {data:[{url:?}]}"]);
}

#[test]
fn recursion_ends() {
    let source = "def f(node):\n    for child in node['kids']:\n        f(child)\nf(json.load(sys.stdin))";
    assert_eq!(parsed(Language::Python, source), ["Stdin json {kids:[?]}"]);
}

#[test]
fn a_library_function_that_is_given_a_library_ends() {
    let source = "Object.keys(process.versions);\nconsole.log(JSON.parse(fs.readFileSync('a.json')).name);";
    assert_eq!(parsed(Language::JavaScript, source).len(), 1);
}
