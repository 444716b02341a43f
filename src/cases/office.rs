//! The smallest Word, Excel and PowerPoint files that their libraries open.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const TYPES: &str = "application/vnd.openxmlformats-officedocument";

fn relationship(kind: &str, target: &str) -> String {
    let link = format!(
        r#"<Relationship Id="rId1" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
    );
    format!(r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{link}</Relationships>"#)
}

/// Each part's path, content type and XML. The main part comes first.
fn parts(extension: &str) -> Option<Vec<(&'static str, &'static str, String)>> {
    let links = format!(r#"xmlns:r="{SCHEMAS}/officeDocument/2006/relationships""#);
    Some(match extension {
        "docx" => {
            let body = "<w:body><w:p><w:r><w:t>Sample</w:t></w:r></w:p></w:body>";
            let document = format!(r#"<w:document xmlns:w="{SCHEMAS}/wordprocessingml/2006/main">{body}</w:document>"#);
            vec![("word/document.xml", "wordprocessingml.document.main", document)]
        }
        "xlsx" => {
            let names = format!(r#"xmlns="{SCHEMAS}/spreadsheetml/2006/main" {links}"#);
            let book = format!(
                r#"<workbook {names}><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>"#
            );
            let rows = r#"<row r="1"><c r="A1" t="inlineStr"><is><t>value</t></is></c></row><row r="2"><c r="A2"><v>1</v></c></row>"#;
            vec![
                ("xl/workbook.xml", "spreadsheetml.sheet.main", book),
                (
                    "xl/worksheets/sheet1.xml",
                    "spreadsheetml.worksheet",
                    format!("<worksheet {names}><sheetData>{rows}</sheetData></worksheet>"),
                ),
                ("xl/_rels/workbook.xml.rels", "", relationship("worksheet", "worksheets/sheet1.xml")),
            ]
        }
        "pptx" => {
            let names = format!(r#"xmlns:p="{SCHEMAS}/presentationml/2006/main" {links}"#);
            let slides = r#"<p:sldIdLst><p:sldId id="256" r:id="rId1"/></p:sldIdLst><p:sldSz cx="9144000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/>"#;
            let shapes = r#"<p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>"#;
            vec![
                (
                    "ppt/presentation.xml",
                    "presentationml.presentation.main",
                    format!("<p:presentation {names}>{slides}</p:presentation>"),
                ),
                (
                    "ppt/slides/slide1.xml",
                    "presentationml.slide",
                    format!("<p:sld {names}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:sld>"),
                ),
                ("ppt/_rels/presentation.xml.rels", "", relationship("slide", "slides/slide1.xml")),
            ]
        }
        _ => return None,
    })
}

pub fn file(extension: &str) -> Option<Vec<u8>> {
    let mut parts = parts(extension)?;
    let typed = parts.iter().filter(|(_, kind, _)| !kind.is_empty());
    let overrides: String = typed
        .map(|(path, kind, _)| format!(r#"<Override PartName="/{path}" ContentType="{TYPES}.{kind}+xml"/>"#))
        .collect();
    let usual = r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>"#;
    parts.push(("_rels/.rels", "", relationship("officeDocument", parts[0].0)));
    parts.push((
        "[Content_Types].xml",
        "",
        format!(r#"<Types xmlns="{SCHEMAS}/package/2006/content-types">{usual}{overrides}</Types>"#),
    ));
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, _, xml) in parts {
        archive.start_file(path, SimpleFileOptions::default()).ok()?;
        write!(archive, r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>{xml}"#).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}
