//! Source lines in PTX.

use kpipe_formats::diagnostic::Location;

/// Where an instruction of `plain` comes from. `lined` is the same unit, built with lines.
pub fn find(plain: &str, lined: &str, function: &str, instruction: usize) -> Option<Location> {
    let (plain, lined) = (kpipe_ptx::parse(plain).ok()?, kpipe_ptx::parse(lined).ok()?);
    let is_it = |found: &&kpipe_ptx::Function| found.name == function;
    let before = plain.functions.iter().find(is_it)?.instructions();
    let after = lined.functions.iter().find(is_it)?.instructions();
    // Lines may change the order of neighbours, but hardly that of instructions of one kind.
    let kind = before.get(instruction)?.mnemonic();
    let earlier = before[..instruction].iter();
    let rank = earlier.filter(|other| other.mnemonic() == kind).count();
    let mut of_its_kind = after.iter().filter(|other| other.mnemonic() == kind);
    let place = lined.source_stack(of_its_kind.nth(rank)?).next()?;
    let file = place.file.trim_start_matches("./");
    (place.line > 0).then(|| Location::new(file, place.line, place.column))
}

/// Makes the names of files fit for ptxas, which takes `\"` for the end of a string.
pub fn escape_file_names(ptx: &str) -> String {
    let mut escaped = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n') {
        if line.trim_start().starts_with(".file") {
            escaped += &line.replace(r"\\", r"\134").replace(r#"\""#, r"\042");
        } else {
            escaped += line;
        }
    }
    escaped
}

/// A file's name in PTX that went through [`escape_file_names`]. LLVM writes most bytes that are not
/// printable ASCII in octal.
pub fn unescape(name: &str) -> String {
    let mut parts = name.split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let octal = part.get(..3).map(|digits| u8::from_str_radix(digits, 8));
        let (byte, length) = match (octal, part.bytes().next()) {
            (Some(Ok(byte)), _) => (byte, 3),
            (_, Some(b'b')) => (0x08, 1),
            (_, Some(b'f')) => (0x0c, 1),
            (_, Some(b'n')) => (b'\n', 1),
            (_, Some(b'r')) => (b'\r', 1),
            (_, Some(b't')) => (b'\t', 1),
            _ => (b'\\', 0),
        };
        bytes.push(byte);
        bytes.extend(part[length..].bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
