//! Reads a `printf` format, with OpenCL's vector specifiers.

#[derive(Debug, PartialEq)]
pub enum Piece<'f> {
    /// With `%%` as it is.
    Text(&'f [u8]),
    Conversion(Conversion<'f>),
}

#[derive(Debug, PartialEq)]
pub struct Conversion<'f> {
    pub written: &'f [u8],
    /// Flags, width and precision.
    pub layout: &'f [u8],
    /// The N of `vN`.
    pub lanes: Option<u32>,
    /// The width of integer that the length modifier names.
    pub bits: u32,
    pub letter: u8,
}

/// The error is the conversion that is not one.
pub fn parse(mut format: &[u8]) -> Result<Vec<Piece<'_>>, &[u8]> {
    let span = |text: &[u8], allowed: &[u8]| {
        text.iter()
            .take_while(|byte| allowed.contains(byte))
            .count()
    };
    let mut pieces = Vec::new();
    while !format.is_empty() {
        let text = if format.starts_with(b"%%") {
            2
        } else {
            format.iter().take_while(|&&byte| byte != b'%').count()
        };
        if text > 0 {
            pieces.push(Piece::Text(&format[..text]));
            format = &format[text..];
            continue;
        }
        let (layout, rest) = format[1..].split_at(span(&format[1..], b"-+ #0123456789.*"));
        let (vector, rest) = rest.split_at(if rest.starts_with(b"v") {
            1 + span(&rest[1..], b"0123456789")
        } else {
            0
        });
        let (length, rest) = rest.split_at(span(rest, b"hlzjt"));
        let (written, after) = format.split_at(format.len() - rest.len().saturating_sub(1));
        let letter = rest
            .first()
            .copied()
            .filter(|letter| b"diouxXfFeEgGaAcsp".contains(letter))
            .ok_or(written)?;
        let lanes = vector
            .get(1..)
            .map(|digits| String::from_utf8_lossy(digits).parse().map_err(|_| written))
            .transpose()?;
        let bits = match length {
            b"hh" => 8,
            b"h" => 16,
            b"" | b"hl" => 32,
            _ => 64,
        };
        pieces.push(Piece::Conversion(Conversion {
            written,
            layout,
            lanes,
            bits,
            letter,
        }));
        format = after;
    }
    Ok(pieces)
}
