//! The parts of a Word document, an Excel workbook and a PowerPoint presentation.

use super::File;
use crate::parse::path;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const TYPES: &str = "application/vnd.openxmlformats-officedocument";
const SLIDES: usize = 3;
const LAYOUTS: usize = 2;

struct Part {
    path: String,
    content_type: &'static str,
    xml: String,
    /// The kind and the target of each relationship. Their ids count from `rId1`.
    links: Vec<(&'static str, String)>,
}

fn part(path: &str, content_type: &'static str, xml: String, links: &[(&'static str, &str)]) -> Part {
    let links = links.iter().map(|(kind, target)| (*kind, target.to_string())).collect();
    Part { path: path.into(), content_type, xml, links }
}

/// The files of an unpacked `docx`, `xlsx` or `pptx`.
pub fn parts(extension: &str) -> Vec<File> {
    match extension {
        "docx" => package(document()),
        "pptx" => package(presentation()),
        _ => orders("Sheet1"),
    }
}

pub fn orders(sheet: &str) -> Vec<File> {
    let rows = ["name,date,value", "Box,2025-01-14,127", "Tape,2025-02-18,239", "Label,2025-03-22,58"];
    let rows = rows.into_iter().chain(["Film,2025-04-26,341", "Crate,2025-05-11,463", "Total,,=SUM(C2:C6)"]);
    workbook(sheet, &rows.map(|row| row.split(',').map(Into::into).collect()).collect::<Vec<_>>())
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

fn relationships(links: &[(&str, String)]) -> String {
    let link = |((kind, target), id): (&(&str, String), usize)| {
        let kind = format!("{SCHEMAS}/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationship Id="rId{id}" Type="{kind}" Target="{target}"/>"#)
    };
    let links: String = links.iter().zip(1..).map(link).collect();
    format!(r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>"#)
}

/// The main part comes first.
fn package(parts: Vec<Part>) -> Vec<File> {
    let mut types = r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>"#.to_owned();
    let mut files = vec![("_rels/.rels".into(), relationships(&[("officeDocument", parts[0].path.clone())]))];
    for Part { path, content_type, xml, links } in parts {
        types += &format!(r#"<Override PartName="/{path}" ContentType="{TYPES}.{content_type}+xml"/>"#);
        let beside = format!("{}/_rels/{}.rels", path::parent(&path), path::file_name(&path));
        files.extend((!links.is_empty()).then(|| (beside, relationships(&links))));
        files.push((path, xml));
    }
    let types = format!(r#"<Types xmlns="{SCHEMAS}/package/2006/content-types">{types}</Types>"#);
    files.insert(0, ("[Content_Types].xml".into(), types));
    let declaration = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
    files.into_iter().map(|(path, xml)| (path, format!("{declaration}\n{xml}").into())).collect()
}

fn document() -> Vec<Part> {
    let names = format!(r#"xmlns:w="{SCHEMAS}/wordprocessingml/2006/main""#);
    let paragraph = |style: &str, text: &str| {
        format!(r#"<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"#)
    };
    let row = |cells: [&str; 2]| {
        format!("<w:tr>{}</w:tr>", cells.map(|cell| format!("<w:tc>{}</w:tc>", paragraph("Normal", cell))).concat())
    };
    let body = [
        &paragraph("Heading1", "Parcel Shop"),
        &paragraph("Normal", "Checkout is slow, and customers say so. We want to fix it this quarter."),
        &paragraph("Heading2", "Results"),
        r#"<w:tbl><w:tblPr/><w:tblGrid><w:gridCol w:w="4000"/><w:gridCol w:w="4000"/></w:tblGrid>"#,
        &row(["Month", "Orders"]),
        &row(["March", "127"]),
        "</w:tbl>",
        &paragraph("Normal", "Ada Park will measure each page."),
        r#"<w:sectPr><w:pgSz w:w="12240" w:h="15840"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>"#,
    ];
    let style = |(id, name): (&str, &str)| {
        let default = u8::from(id == "Normal");
        format!(
            r#"<w:style w:type="paragraph" w:default="{default}" w:styleId="{id}"><w:name w:val="{name}"/></w:style>"#
        )
    };
    let styles = [("Normal", "Normal"), ("Heading1", "heading 1"), ("Heading2", "heading 2")].map(style).concat();
    vec![
        part(
            "word/document.xml",
            "wordprocessingml.document.main",
            format!("<w:document {names}><w:body>{}</w:body></w:document>", body.concat()),
            &[("styles", "styles.xml"), ("settings", "settings.xml")],
        ),
        part("word/styles.xml", "wordprocessingml.styles", format!("<w:styles {names}>{styles}</w:styles>"), &[]),
        part("word/settings.xml", "wordprocessingml.settings", format!("<w:settings {names}></w:settings>"), &[]),
    ]
}

/// One sheet of up to 26 columns. A cell that starts with `=` is a formula.
pub fn workbook(sheet: &str, rows: &[Vec<String>]) -> Vec<File> {
    let sheet = escaped(sheet);
    let names = format!(r#"xmlns="{SCHEMAS}/spreadsheetml/2006/main""#);
    let (mut cells, mut strings, mut last) = (String::new(), Vec::new(), String::from("A1"));
    for (row, number) in rows.iter().zip(1..) {
        cells += &format!(r#"<row r="{number}">"#);
        for (text, column) in row.iter().zip('A'..='Z').filter(|(text, _)| !text.is_empty()) {
            last = format!("{column}{number}");
            let text = escaped(text);
            cells += &match text.strip_prefix('=') {
                Some(formula) => format!(r#"<c r="{last}"><f>{formula}</f></c>"#),
                None if text.parse::<f64>().is_ok_and(f64::is_finite) => format!(r#"<c r="{last}"><v>{text}</v></c>"#),
                None => {
                    strings.push(format!("<si><t>{text}</t></si>"));
                    format!(r#"<c r="{last}" t="s"><v>{}</v></c>"#, strings.len() - 1)
                }
            };
        }
        cells += "</row>";
    }
    let sheets = format!(
        r#"<workbook {names} xmlns:r="{SCHEMAS}/officeDocument/2006/relationships"><sheets><sheet name="{sheet}" sheetId="1" r:id="rId1"/></sheets></workbook>"#
    );
    let format = r#"<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>"#;
    let styles = format!(
        r#"<styleSheet {names}><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border/></borders><cellStyleXfs count="1">{format}</cellStyleXfs><cellXfs count="1">{format}</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"#
    );
    let sheet = format!(r#"<worksheet {names}><dimension ref="A1:{last}"/><sheetData>{cells}</sheetData></worksheet>"#);
    let strings = format!(r#"<sst {names} count="{0}" uniqueCount="{0}">{1}</sst>"#, strings.len(), strings.concat());
    let links =
        [("worksheet", "worksheets/sheet1.xml"), ("styles", "styles.xml"), ("sharedStrings", "sharedStrings.xml")];
    package(vec![
        part("xl/workbook.xml", "spreadsheetml.sheet.main", sheets, &links),
        part("xl/worksheets/sheet1.xml", "spreadsheetml.worksheet", sheet, &[]),
        part("xl/styles.xml", "spreadsheetml.styles", styles, &[]),
        part("xl/sharedStrings.xml", "spreadsheetml.sharedStrings", strings, &[]),
    ])
}

/// A title and a text, as a slide, a layout or a master holds them.
fn shapes(name: &str, title: &str) -> String {
    let shape = |id: u8, placeholder: &str, top: u32, text: &str| {
        format!(
            r#"<p:sp><p:nvSpPr><p:cNvPr id="{id}" name="Text {id}"/><p:cNvSpPr/><p:nvPr><p:ph {placeholder}/></p:nvPr></p:nvSpPr><p:spPr><a:xfrm><a:off x="457200" y="{top}"/><a:ext cx="8229600" cy="1143000"/></a:xfrm></p:spPr><p:txBody><a:bodyPr/><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"#
        )
    };
    let group = r#"<p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>"#;
    let title = shape(2, r#"type="title""#, 274_638, title);
    let text = shape(3, r#"type="body" idx="1""#, 1_600_200, "Checkout is slow, and we want to fix it.");
    format!(r#"<p:cSld name="{name}"><p:spTree>{group}{title}{text}</p:spTree></p:cSld>"#)
}

fn theme() -> String {
    let colours = "dk1 lt1 dk2 lt2 accent1 accent2 accent3 accent4 accent5 accent6 hlink folHlink".split(' ');
    let colour = |name: &str| {
        let value = if name.starts_with("lt") { "FFFFFF" } else { "1F3864" };
        format!(r#"<a:{name}><a:srgbClr val="{value}"/></a:{name}>"#)
    };
    let colours: String = colours.map(colour).collect();
    let font = r#"<a:latin typeface="Calibri"/><a:ea typeface=""/><a:cs typeface=""/>"#;
    let [fills, lines, effects] =
        ["<a:noFill/>", "<a:ln/>", "<a:effectStyle><a:effectLst/></a:effectStyle>"].map(|style| style.repeat(3));
    format!(
        r#"<a:theme xmlns:a="{SCHEMAS}/drawingml/2006/main" name="Plain"><a:themeElements><a:clrScheme name="Plain">{colours}</a:clrScheme><a:fontScheme name="Plain"><a:majorFont>{font}</a:majorFont><a:minorFont>{font}</a:minorFont></a:fontScheme><a:fmtScheme name="Plain"><a:fillStyleLst>{fills}</a:fillStyleLst><a:lnStyleLst>{lines}</a:lnStyleLst><a:effectStyleLst>{effects}</a:effectStyleLst><a:bgFillStyleLst>{fills}</a:bgFillStyleLst></a:fmtScheme></a:themeElements></a:theme>"#
    )
}

fn presentation() -> Vec<Part> {
    let names = format!(
        r#"xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships""#
    );
    let slide_ids: String =
        (1..=SLIDES).map(|n| format!(r#"<p:sldId id="{}" r:id="rId{}"/>"#, 255 + n, n + 2)).collect();
    let xml = format!(
        r#"<p:presentation {names}><p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="rId1"/></p:sldMasterIdLst><p:sldIdLst>{slide_ids}</p:sldIdLst><p:sldSz cx="9144000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/></p:presentation>"#
    );
    let links = [("slideMaster", "slideMasters/slideMaster1.xml"), ("theme", "theme/theme1.xml")];
    let mut main = part("ppt/presentation.xml", "presentationml.presentation.main", xml, &links);
    let layout_ids: String =
        (1..=LAYOUTS).map(|n| format!(r#"<p:sldLayoutId id="{}" r:id="rId{}"/>"#, 2_147_483_648 + n, n + 1)).collect();
    let accents: String = (1..=6).map(|n| format!(r#" accent{n}="accent{n}""#)).collect();
    let xml = format!(
        r#"<p:sldMaster {names}>{}<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2"{accents} hlink="hlink" folHlink="folHlink"/><p:sldLayoutIdLst>{layout_ids}</p:sldLayoutIdLst></p:sldMaster>"#,
        shapes("Master", "Title")
    );
    let links = [("theme", "../theme/theme1.xml")];
    let mut master = part("ppt/slideMasters/slideMaster1.xml", "presentationml.slideMaster", xml, &links);
    let mut rest = vec![part("ppt/theme/theme1.xml", "theme", theme(), &[])];
    for n in 1..=LAYOUTS {
        let xml = format!("<p:sldLayout {names}>{}</p:sldLayout>", shapes(&format!("Layout {n}"), "Title"));
        let links = [("slideMaster", "../slideMasters/slideMaster1.xml")];
        rest.push(part(&format!("ppt/slideLayouts/slideLayout{n}.xml"), "presentationml.slideLayout", xml, &links));
        master.links.push(("slideLayout", format!("../slideLayouts/slideLayout{n}.xml")));
    }
    for n in 1..=SLIDES {
        let xml = format!("<p:sld {names}>{}</p:sld>", shapes("", &format!("Parcel Shop, part {n}")));
        let links = [("slideLayout", "../slideLayouts/slideLayout1.xml")];
        rest.push(part(&format!("ppt/slides/slide{n}.xml"), "presentationml.slide", xml, &links));
        main.links.push(("slide", format!("slides/slide{n}.xml")));
    }
    [main, master].into_iter().chain(rest).collect()
}
