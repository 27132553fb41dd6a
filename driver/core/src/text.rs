//! Text as users save and mistype it.

/// Follows a byte-order mark, and else reads UTF-8, with U+FFFD for what isn't.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The candidate that `written` most likely stands for, if any is close.
pub fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let written = written.to_lowercase();
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let (shorter, longer) = if written.len() < candidate.len() {
            (&written, &candidate)
        } else {
            (&candidate, &written)
        };
        let allowed = (longer.len() / 3).clamp(1, 4);
        let abbreviates = shorter.len() >= 3 && longer.starts_with(shorter.as_str());
        if longer.len() - shorter.len() <= allowed {
            let edits = strsim::osa_distance(shorter, longer);
            if edits <= allowed && edits < longer.len() {
                return Some(edits);
            }
        }
        abbreviates.then_some(longer.len() - shorter.len())
    };
    let scored = candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate)?, candidate)));
    scored
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The remedy for a name that is not among `known`: the nearest one, else a list of the `plural`.
pub fn suggest(written: &str, plural: &str, known: &[&str]) -> String {
    const LISTED: usize = 16;
    match nearest(written, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => format!("there are no {plural}"),
        None => {
            let names: Vec<_> = known
                .iter()
                .take(LISTED)
                .map(|name| format!("`{name}`"))
                .collect();
            format!(
                "the {plural} are {}{}",
                names.join(", "),
                if known.len() > LISTED { ", ..." } else { "" }
            )
        }
    }
}

/// `1 kernel`, `2 kernels`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}
