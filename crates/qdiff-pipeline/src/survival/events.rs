//! Telling events from censored times.

use qdiff_io::SheetColumn;

use crate::{Error, Result, condition::among, words::quoted};

/// The codings that need no explanation, in lower case: censored, then event.
const CODINGS: [[&str; 2]; 4] = [["0", "1"], ["1", "2"], ["false", "true"], ["f", "t"]];

/// Whether each row had the event, and a line that says how that was read.
pub(super) fn read(
    column: SheetColumn<'_>,
    named: Option<&str>,
) -> Result<(Vec<Option<bool>>, String)> {
    let (heading, labels) = (column.heading(), column.labels());
    let (codes, levels) = &labels;
    let events = if let Some(values) = named {
        among(heading, &labels, values)?
    } else {
        let lower: Vec<_> = levels.iter().map(|level| level.to_lowercase()).collect();
        let fits = |coding: &&[&str; 2]| lower.iter().all(|level| coding.contains(&level.as_str()));
        let [[_, event]] = CODINGS.iter().filter(fits).collect::<Vec<_>>()[..] else {
            return Err(Error::Data(format!(
                "cannot tell which value of {heading:?} is the event: it holds {}; name that value \
                 with --event-value, or write 0/1, 1/2 or FALSE/TRUE",
                quoted(levels)
            )));
        };
        codes.iter().map(|&code| Some(lower[code? as usize] == *event)).collect()
    };
    let mut meanings = vec![false; levels.len()];
    for (code, event) in codes.iter().zip(&events).filter_map(|(code, event)| code.zip(*event)) {
        meanings[code as usize] = event;
    }
    let meaning =
        |wanted| levels.iter().zip(&meanings).filter(move |it| *it.1 == wanted).map(|it| it.0);
    for event in meaning(true) {
        if let Some(twin) = meaning(false).find(|it| it.eq_ignore_ascii_case(event)) {
            return Err(Error::Data(format!(
                "{heading:?} holds both {event:?} and {twin:?}; name both with --event-value, with a \
                 comma between them"
            )));
        }
    }
    let [event, censored] = [true, false].map(|wanted| quoted(meaning(wanted)));
    Ok((events, format!("in {heading:?}, event: {event}; censored: {censored}")))
}
