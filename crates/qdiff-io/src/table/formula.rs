//! Keeping names from being run as formulas when a table is opened in a spreadsheet.

use std::borrow::Cow;

/// Whether the text needs an apostrophe. Looking past those it has makes escaping reversible.
fn is_risky(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

pub(super) fn escape(text: &str) -> Cow<'_, str> {
    if is_risky(text) { format!("'{text}").into() } else { text.into() }
}

pub(super) fn unescape(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_risky(rest)).unwrap_or(text)
}
