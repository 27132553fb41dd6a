//! C's `printf` formats, over arguments packed as `vprintf` takes them.

/// What one launch may print.
pub const MAX_OUTPUT_BYTES: usize = 32 << 20;
/// Of a width or precision.
const MAX_FIELD: usize = 1 << 15;
/// A GPU ignores any more.
const MAX_ARGUMENTS: u64 = 32;

pub trait Arguments {
    type Error;

    /// The next argument, which has 4 or 8 bytes.
    fn next(&mut self, bytes: u32) -> Result<u64, Self::Error>;
    /// At most `limit` bytes of the string at `address`.
    fn string(&self, address: u64, limit: usize) -> Result<Vec<u8>, Self::Error>;
    fn error(&self, message: String) -> Self::Error;
}

/// Appends the formatted text to `output`, and gives the number of arguments that it converted.
pub fn format<A: Arguments>(
    mut format: &[u8],
    arguments: &mut A,
    output: &mut Vec<u8>,
) -> Result<u64, A::Error> {
    let mut converted = 0;
    while let [first, rest @ ..] = format {
        format = rest;
        if *first != b'%' || eat(&mut format, b"%") {
            output.push(*first);
            continue;
        }
        if converted == MAX_ARGUMENTS {
            return Err(arguments.error(format!(
                "`printf` takes at most {MAX_ARGUMENTS} arguments on a GPU"
            )));
        }
        let spec = Spec::parse(&mut format, arguments)?;
        let Some((prefix, body, pads_with_zeros)) = spec.convert(arguments)? else {
            let text = String::from_utf8_lossy(&rest[..rest.len() - format.len()]);
            return Err(arguments.error(format!("`printf` has no conversion `%{text}`")));
        };
        let padding = spec.width.saturating_sub(prefix.len() + body.len());
        let [before, between, after] = match (spec.left, pads_with_zeros && spec.has(b'0')) {
            (true, _) => [0, 0, padding],
            (false, true) => [0, padding, 0],
            (false, false) => [padding, 0, 0],
        };
        output.extend(
            [
                vec![b' '; before],
                prefix.into(),
                vec![b'0'; between],
                body,
                vec![b' '; after],
            ]
            .concat(),
        );
        converted += 1;
    }
    Ok(converted)
}

fn eat(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn take_while<'t>(text: &mut &'t [u8], test: impl Fn(&u8) -> bool) -> &'t [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| test(byte)).count());
    taken
}

struct Spec<'t> {
    flags: &'t [u8],
    left: bool,
    width: usize,
    precision: Option<usize>,
    /// Of an integer argument.
    bits: u32,
    conversion: u8,
}

/// A sign or base prefix, the rest, and whether the `0` flag may pad between them.
type Converted = (String, Vec<u8>, bool);

impl<'t> Spec<'t> {
    fn parse<A: Arguments>(text: &mut &'t [u8], arguments: &mut A) -> Result<Self, A::Error> {
        let mut number = |text: &mut &[u8]| {
            let value = if eat(text, b"*") {
                arguments.next(4)? as i32
            } else {
                let digits = take_while(text, u8::is_ascii_digit).iter();
                digits.fold(0i32, |value, digit| {
                    value
                        .saturating_mul(10)
                        .saturating_add((digit - b'0').into())
                })
            };
            if value.unsigned_abs() as usize > MAX_FIELD {
                return Err(arguments.error(format!(
                    "`printf` field of {value} is wider than {MAX_FIELD}"
                )));
            }
            Ok(value)
        };
        let flags = take_while(text, |byte| b"-+ #0".contains(byte));
        let width = number(text)?;
        if text.starts_with(b".*") {
            return Err(
                arguments.error("`printf` on a GPU takes no `*` for a precision".to_owned())
            );
        }
        let precision = if eat(text, b".") {
            usize::try_from(number(text)?).ok()
        } else {
            None
        };
        let bits = match take_while(text, |byte| b"hlzjt".contains(byte)) {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let conversion = text.split_off_first().copied().unwrap_or(0);
        let left = width < 0 || flags.contains(&b'-');
        Ok(Self {
            flags,
            left,
            width: width.unsigned_abs() as usize,
            precision,
            bits,
            conversion,
        })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> String {
        let signs = [
            (negative, "-"),
            (self.has(b'+'), "+"),
            (self.has(b' '), " "),
        ];
        signs
            .into_iter()
            .find(|(wanted, _)| *wanted)
            .map_or("", |(_, sign)| sign)
            .to_owned()
    }

    fn convert<A: Arguments>(&self, arguments: &mut A) -> Result<Option<Converted>, A::Error> {
        let plain = |body: Vec<u8>| (String::new(), body, false);
        let (mut prefix, mut body, pads_with_zeros) = match self.conversion {
            b'c' => plain(vec![arguments.next(4)? as u8]),
            b's' => plain(match arguments.next(8)? {
                0 => b"(null)".to_vec(),
                address => arguments.string(address, self.precision.unwrap_or(usize::MAX))?,
            }),
            b'p' => plain(match arguments.next(8)? {
                0 => b"(nil)".to_vec(),
                address => format!("{address:#x}").into(),
            }),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                self.integer(arguments.next(self.bits.max(32) / 8)?)
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                self.float(f64::from_bits(arguments.next(8)?))
            }
            _ => return Ok(None),
        };
        if self.conversion.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        Ok(Some((prefix, body, pads_with_zeros)))
    }

    fn integer(&self, bits: u64) -> Converted {
        let unused = 64 - self.bits;
        let (signed, unsigned) = ((bits << unused) as i64 >> unused, bits << unused >> unused);
        let (prefix, digits) = match self.conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => (String::new(), unsigned.to_string()),
            b'o' => (String::new(), format!("{unsigned:o}")),
            _ => (
                if self.has(b'#') && unsigned != 0 {
                    "0x"
                } else {
                    ""
                }
                .to_owned(),
                format!("{unsigned:x}"),
            ),
        };
        let digits = digits.trim_start_matches('0');
        let octal_zero = self.conversion == b'o' && self.has(b'#');
        let least = self
            .precision
            .unwrap_or(1)
            .max(digits.len() + usize::from(octal_zero));
        (
            prefix,
            format!("{digits:0>least$}").into(),
            self.precision.is_none(),
        )
    }

    fn float(&self, value: f64) -> Converted {
        let (mut prefix, magnitude) = (self.sign(value.is_sign_negative()), value.abs());
        if !value.is_finite() {
            return (
                prefix,
                if value.is_nan() { "nan" } else { "inf" }.into(),
                false,
            );
        }
        let precision = self.precision.unwrap_or(6);
        let (mut digits, exponent) = match self.conversion.to_ascii_lowercase() {
            b'f' => (format!("{magnitude:.precision$}"), String::new()),
            b'e' => scientific(magnitude, precision),
            b'g' => general(magnitude, precision.max(1), self.has(b'#')),
            _ => {
                prefix += "0x";
                hexadecimal(magnitude, self.precision)
            }
        };
        if self.has(b'#') && !digits.contains('.') {
            digits.push('.');
        }
        (prefix, (digits + &exponent).into(), true)
    }
}

fn decimal_parts(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

fn scientific(value: f64, precision: usize) -> (String, String) {
    let (digits, exponent) = decimal_parts(value, precision);
    (digits, format!("e{exponent:+03}"))
}

fn general(value: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (_, exponent) = decimal_parts(value, significant - 1);
    let (digits, exponent) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (format!("{value:.decimals$}"), String::new()),
        _ => scientific(value, significant - 1),
    };
    (
        if keeps_zeros {
            digits
        } else {
            without_trailing_zeros(digits)
        },
        exponent,
    )
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let biased = (value.to_bits() >> 52) as i32;
    let exponent = if value == 0.0 {
        0
    } else {
        biased.max(1) - 1023
    };
    let significand = value.to_bits() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
    let places = precision.unwrap_or(13);
    let kept = places.min(13);
    let rounded = (significand as f64 / (1u64 << (52 - 4 * kept)) as f64).round_ties_even() as u64;
    let all = format!("{rounded:0width$x}", width = kept + 1);
    let digits = format!(
        "{}{}{:0<places$}",
        &all[..1],
        if places > 0 { "." } else { "" },
        &all[1..]
    );
    (
        if precision.is_some() {
            digits
        } else {
            without_trailing_zeros(digits)
        },
        format!("p{exponent:+}"),
    )
}

fn without_trailing_zeros(digits: String) -> String {
    if digits.contains('.') {
        digits
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned()
    } else {
        digits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Given(Vec<u64>);

    impl Arguments for Given {
        type Error = String;

        fn next(&mut self, _: u32) -> Result<u64, String> {
            Ok(self.0.remove(0))
        }

        fn string(&self, _: u64, limit: usize) -> Result<Vec<u8>, String> {
            Ok(b"kernel".iter().copied().take(limit).collect())
        }

        fn error(&self, message: String) -> String {
            message
        }
    }

    fn printed(text: &str, arguments: &[u64]) -> Result<String, String> {
        let mut output = Vec::new();
        format(text.as_bytes(), &mut Given(arguments.to_vec()), &mut output)?;
        Ok(String::from_utf8(output).unwrap())
    }

    #[test]
    fn integers_and_strings_print_as_in_c() {
        let minus = |value: i64| -value as u64;
        let text = printed(
            "%05d|%-4u|%+.3d|%hhd|%#x|%#o|%.0d|%lX|%%",
            &[minus(42), 7, 5, 255, 255, 8, 0, 10 << 32],
        );
        assert_eq!(text.unwrap(), "-0042|7   |+005|-1|0xff|010||A00000000|%");
        assert_eq!(
            printed("%*s|%.3s|%c", &[minus(7), 1, 1, 65]).unwrap(),
            "kernel |ker|A"
        );
        assert_eq!(
            printed("%2v4d", &[]).unwrap_err(),
            "`printf` has no conversion `%2v`"
        );
        assert!(printed("%.*s", &[3, 1]).unwrap_err().contains("`*`"));
        assert_eq!(printed(&"%d".repeat(32), &[7; 32]).unwrap(), "7".repeat(32));
        assert!(
            printed(&"%d".repeat(33), &[7; 33])
                .unwrap_err()
                .contains("at most 32")
        );
    }

    #[test]
    fn floats_print_as_in_c() {
        for (spec, value, expected) in [
            ("%f", 1.5, "1.500000"),
            ("%.0f", 2.5, "2"),
            ("%08.2f", -1.005, "-0001.00"),
            ("%E", 12345.678, "1.234568E+04"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 0.0001, "0.0001"),
            ("%#.3g", 1.0, "1.00"),
            ("%g", 0.0, "0"),
            ("%a", 0.75, "0x1.8p-1"),
            ("%.1a", 1.97, "0x2.0p+0"),
            ("%05f", f64::INFINITY, "  inf"),
        ] {
            assert_eq!(
                printed(spec, &[value.to_bits()]).unwrap(),
                expected,
                "{spec}"
            );
        }
    }
}
