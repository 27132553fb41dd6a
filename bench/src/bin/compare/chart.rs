//! The comparison as a bar chart in SVG.

pub struct Pair {
    pub job: String,
    pub peer: &'static str,
    /// In milliseconds.
    pub ours: f64,
    pub theirs: f64,
}

const PAIR_HEIGHT: usize = 76;
const BAR_START: f64 = 110.0;
const LONGEST_BAR: f64 = 440.0;

/// Each pair has a scale of its own, since only its ratio matters.
pub fn draw(pairs: &[Pair]) -> String {
    let pair = |(
        index,
        Pair {
            job,
            peer,
            ours,
            theirs,
        },
    ): (usize, &Pair)| {
        let top = 24 + index * PAIR_HEIGHT;
        let bar = |offset: usize, name: &str, ms: f64, colour: &str| {
            let (y, width) = (top + offset, LONGEST_BAR * ms / ours.max(*theirs));
            let (baseline, end) = (y + 13, BAR_START + width + 6.0);
            format!(
                r#"<text x="16" y="{baseline}">{name}</text><rect x="{BAR_START}" y="{y}" width="{width:.0}" height="17" fill="{colour}"/><text x="{end:.0}" y="{baseline}">{ms:.0} ms</text>"#
            )
        };
        format!(
            "<text x=\"16\" y=\"{top}\" font-weight=\"bold\">{job}</text>\n{}\n{}\n",
            bar(8, "kpipe", *ours, "#1a7f5a"),
            bar(29, peer, *theirs, "#a8aeb5")
        )
    };
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"640\" height=\"{}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
        8 + pairs.len() * PAIR_HEIGHT,
        pairs.iter().enumerate().map(pair).collect::<String>()
    )
}
