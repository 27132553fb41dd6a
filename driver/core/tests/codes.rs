//! The manual's list of diagnostic codes.

use kpipe_core::code::Code;

#[test]
fn the_manual_lists_each_code_once_and_no_other() {
    let page = include_str!("../../../docs/diagnostics.md");
    let listed: Vec<Code> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
        .map(|name| name.parse().unwrap())
        .collect();
    assert_eq!(listed, Code::ALL);
}
