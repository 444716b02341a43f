//! A PDF of two pages, with text, a ruled table and a form field.

const FIRST: &str = "BT /F1 20 Tf 72 720 Td (Parcel Shop) Tj /F1 12 Tf 0 -32 Td \
    (Checkout is slow, and customers say so. We want to fix it this quarter.) Tj 0 -40 Td (Name:) Tj ET";
const SECOND: &str = "72 660 100 24 re 172 660 100 24 re 72 684 100 24 re 172 684 100 24 re S \
    BT /F1 12 Tf 78 692 Td (Month) Tj 100 0 Td (Orders) Tj -100 -24 Td (March) Tj 100 0 Td (127) Tj ET";

pub fn file() -> Vec<u8> {
    let fonts = "<< /Font << /F1 7 0 R >> >>";
    let page = |more| format!("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources {fonts} {more} >>");
    let stream = |drawing: &str| format!("<< /Length {} >>\nstream\n{drawing}\nendstream", drawing.len());
    let objects = [
        &format!("<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [8 0 R] /DR {fonts} >> >>"),
        "<< /Type /Pages /Kids [3 0 R 4 0 R] /Count 2 >>",
        &page("/Contents 5 0 R /Annots [8 0 R]"),
        &page("/Contents 6 0 R"),
        &stream(FIRST),
        &stream(SECOND),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        "<< /Type /Annot /Subtype /Widget /FT /Tx /T (name) /Rect [120 642 320 662] /P 3 0 R /DA (/F1 12 Tf 0 g) >>",
        "<< /Title (Parcel Shop) /Author (Ada Park) >>",
    ];
    let size = objects.len() + 1;
    let (mut body, mut index) = ("%PDF-1.4\n".to_owned(), format!("xref\n0 {size}\n0000000000 65535 f \n"));
    for (object, number) in objects.iter().zip(1..) {
        index += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R /Info 9 0 R >>\nstartxref\n{}\n%%EOF\n", body.len());
    [body, index, trailer].concat().into()
}
