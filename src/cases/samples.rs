//! Small valid files, for commands that name an input which the user would bring.

const PROSE: &str =
    "Our team ships a small web shop. Checkout is slow, and customers say so.\nWe want to fix it this quarter.\n";
const PYTHON: &str = "\"\"\"Adds numbers.\"\"\"\n\n\ndef add(a, b):\n    return a + b\n";
const JAVASCRIPT: &str = "export function add(a, b) {\n  return a + b;\n}\n";
const MARKDOWN: &str =
    "# Sample\n\n## Summary\n\nOur team ships a small web shop.\n\n- Checkout is slow.\n- We want to fix it.\n";
const TABLE: &str = "id,name,date,value\n1,alpha,2024-01-01,10\n2,beta,2024-02-01,20\n3,gamma,2024-03-01,35\n";
/// One red pixel.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90wS\xde\0\0\0\x0cIDATx\x9cc\xf8\xcf\xc0\0\0\x03\x01\x01\0\xc9\xfe\x92\xef\0\0\0\0IEND\xaeB`\x82";

/// `None` for a type of file that we cannot make.
pub fn file(extension: &str) -> Option<Vec<u8>> {
    let text = match extension {
        "png" => return Some(PNG.into()),
        "pdf" => return Some(pdf()),
        "tsv" => return Some(TABLE.replace(',', "\t").into()),
        "txt" | "log" | "rst" | "" => PROSE,
        "md" => MARKDOWN,
        "csv" => TABLE,
        "json" | "jsonl" => "{\"name\": \"sample\"}\n",
        "yaml" | "yml" => "name: sample\n",
        "toml" => "name = \"sample\"\n",
        "xml" => "<?xml version=\"1.0\"?>\n<items><item>sample</item></items>\n",
        "html" => {
            "<!doctype html>\n<html lang=\"en\"><title>Sample</title><body><h1>Sample</h1><p>A small shop.</p></body></html>\n"
        }
        "svg" => {
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 9 9\"><rect width=\"9\" height=\"9\"/></svg>\n"
        }
        "css" => "body { color: #222222; background: #ffffff; }\n",
        "sql" => "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT);\nSELECT name FROM items WHERE id = 1;\n",
        "py" => PYTHON,
        "js" | "jsx" | "ts" | "tsx" | "mjs" => JAVASCRIPT,
        "Dockerfile" => "FROM python:3.12-slim\nCOPY . /app\nCMD [\"python\", \"/app/app.py\"]\n",
        "sh" => "#!/bin/sh\necho sample\n",
        "tex" => "\\documentclass{article}\n\\begin{document}\nSample.\n\\end{document}\n",
        "bib" => {
            "@article{sample2024,\n  author = {Anonymous},\n  title = {A Sample},\n  journal = {Samples},\n  year = {2024}\n}\n"
        }
        "fasta" | "fa" => ">sample\nACGTACGTAGCTAGCTAGGCTA\n",
        _ => return super::office::file(extension),
    };
    Some(text.into())
}

/// A tiny project in `folder`.
pub fn project(folder: &str) -> Vec<(String, Vec<u8>)> {
    let files = [("README.md", MARKDOWN), ("app.py", PYTHON), ("index.js", JAVASCRIPT)];
    files.map(|(name, content)| (crate::parse::path::join(folder, name), content.into())).into()
}

fn pdf() -> Vec<u8> {
    let drawing = "BT /F1 12 Tf 72 720 Td (Sample) Tj ET";
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
        &format!("<< /Length {} >>\nstream\n{drawing}\nendstream", drawing.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ];
    let (mut body, mut index) = ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        index += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{body}{index}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", body.len()).into()
}
