//! A diff, a compared value or source code that some tool printed. Its white space is content, and the agent may edit
//! from it, so no shape touches it.

use crate::compress::blocks::{diff, tests};
use crate::compress::marks::{Sheet, outcome};
use crate::text::shape;

/// It takes this many lines of code, none further than [`REACH`] from the next, to make a listing.
const FEWEST_CODE_LINES: usize = 3;
const REACH: usize = 12;
const KEYWORDS: &[&str] = &[
    "def ", "class ", "import ", "from ", "func ", "fn ", "pub ", "const ", "let ", "var ",
    "type ", "return ", "if ", "for ", "export ", "package ", "use ", "#include", "#define", "#!/",
    "//",
];

pub fn protect(sheet: &mut Sheet) {
    let mut at = 0;
    while let Some(start) = sheet.find(at..sheet.len(), |line| line.starts_with("@@ -")) {
        at = diff::hunk_end(sheet, start).unwrap_or(start + 1);
        sheet.quote(start..at);
    }
    let mut at = 0;
    while let Some(start) = sheet.find(at..sheet.len(), |line| line.starts_with("```")) {
        let end = sheet.find(start + 1..sheet.len(), |line| line.starts_with("```"));
        at = end.unwrap_or(start) + 1;
        sheet.quote(start..at);
    }
    protect_compared_values(sheet);
    protect_listings(sheet);
}

/// What a test expected and what it got may differ in nothing but their white space.
fn protect_compared_values(sheet: &mut Sheet) {
    let mut at = 0;
    while let Some(label) = sheet.find(at..sheet.len(), tests::heads_a_compared_value) {
        let is_value = |line: &str| !shape::is_blank(line) && outcome::of(line).is_none();
        at = sheet.end_of(label + 1, is_value);
        sheet.quote(label..at);
    }
}

/// A listing has code at the margin. The source in a trace or a code frame is all indented.
fn protect_listings(sheet: &mut Sheet) {
    let code = Vec::from_iter((0..sheet.len()).filter(|&at| is_code(sheet.line(at))));
    for run in code.chunk_by(|a, b| b - a <= REACH) {
        let is_at_margin = |&at: &usize| shape::indent(sheet.line(at)) == 0;
        if let [first, .., last] = *run
            && run.len() >= FEWEST_CODE_LINES
            && run.iter().any(is_at_margin)
        {
            let is_body = |line: &str| shape::indent(line) > 0;
            let end = sheet.end_of(last + 1, is_body).min(last + REACH);
            sheet.quote(first..end);
        }
    }
}

fn is_code(line: &str) -> bool {
    let text = line.trim_ascii();
    text.starts_with(|c: char| c.is_ascii_lowercase() || matches!(c, '#' | '/'))
        && KEYWORDS.iter().any(|keyword| text.starts_with(keyword))
        && !text.contains(":in ")
}
