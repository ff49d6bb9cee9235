//! One HTML page of text, tables and figures that needs no other file.

use htmlize::escape_text;
use qdiff_plot::Figure;
use rayon::prelude::*;

use crate::{Frame, Result};

/// The bytes that all figures may take together, and that one may: more makes a browser slow.
const ALL_FIGURES: usize = 8_000_000;
const ONE_FIGURE: usize = 4_000_000;

/// The rows of a table that are shown.
const ROWS: usize = 60;

/// A page of sections. It has no script and loads nothing, and all text stays text.
///
/// Its figures take at most 8 MB, however many cells they show.
///
/// ```
/// use qdiff_pipeline::{Report, Section};
///
/// let section = Section::new("Cells").summary(&["Found <b> & others".into()]);
/// let html = Report::new("Study").section(section).html()?;
/// assert!(html.contains("Found &lt;b&gt; &amp; others"));
/// # Ok::<(), qdiff_pipeline::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Report {
    title: String,
    sections: Vec<Section>,
}

/// A part of a [`Report`], under a heading.
#[derive(Debug, Clone)]
#[must_use]
pub struct Section {
    heading: String,
    blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
enum Block {
    Summary(Vec<String>),
    Figures(Vec<Figure>, String),
    Table(Frame, String),
}

impl Section {
    /// An empty section.
    pub fn new(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), blocks: Vec::new() }
    }

    /// Adds a headline and its details, as [`Outcome::summary`](crate::Outcome::summary) gives them.
    pub fn summary(self, lines: &[String]) -> Self {
        self.with(Block::Summary(lines.into()))
    }

    /// Adds figures side by side, under one number and caption. Without any, it adds nothing.
    pub fn figures(
        self,
        figures: impl IntoIterator<Item = Figure>,
        caption: impl Into<String>,
    ) -> Self {
        let figures: Vec<_> = figures.into_iter().collect();
        if figures.is_empty() { self } else { self.with(Block::Figures(figures, caption.into())) }
    }

    /// Adds the first 60 rows of a table. Without any, it adds nothing.
    pub fn table(self, table: Frame, caption: impl Into<String>) -> Self {
        if table.rows().next().is_none() {
            self
        } else {
            self.with(Block::Table(table, caption.into()))
        }
    }

    fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

impl Report {
    /// An empty report.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), sections: Vec::new() }
    }

    /// Adds a section at the end.
    pub fn section(mut self, section: Section) -> Self {
        self.sections.push(section);
        self
    }

    /// The page.
    ///
    /// # Errors
    /// If a figure cannot be encoded.
    pub fn html(&self) -> Result<String> {
        let (mut svgs, mut n_figures) = (self.svgs()?.into_iter(), 0);
        let (mut links, mut body) = (Vec::new(), Vec::new());
        for (at, Section { heading, blocks }) in self.sections.iter().enumerate() {
            let heading = escape_text(heading);
            links.push(format!(r##"<a href="#section-{at}">{heading}</a>"##));
            body.push(format!(r#"<h2 id="section-{at}">{heading}</h2>"#));
            body.extend(blocks.iter().map(|block| match block {
                Block::Summary(lines) => list(lines),
                Block::Table(frame, caption) => table(frame, caption),
                Block::Figures(figures, caption) => {
                    n_figures += 1;
                    let panels: String = svgs.by_ref().take(figures.len()).collect();
                    let caption = format!("<b>Figure {n_figures}.</b> {}", escape_text(caption));
                    format!(
                        "<figure><div>{panels}</div><figcaption>{caption}</figcaption></figure>"
                    )
                }
            }));
        }
        Ok(format!(
            include_str!("report/page.html"),
            title = escape_text(&self.title),
            style = include_str!("report/style.css"),
            links = links.join("\n"),
            body = body.join("\n"),
            version = env!("CARGO_PKG_VERSION"),
        ))
    }

    fn svgs(&self) -> Result<Vec<String>> {
        let blocks = self.sections.iter().flat_map(|section| &section.blocks);
        let figures: Vec<&Figure> = blocks
            .flat_map(|it| if let Block::Figures(all, _) = it { &all[..] } else { &[] })
            .collect();
        let draw = |figure: &&Figure| figure.svg_within(ONE_FIGURE);
        let mut svgs: Vec<_> = figures.par_iter().map(draw).collect::<Result<_, _>>()?;
        let bytes = fair_share(svgs.iter().map(String::len).collect());
        let too_large = svgs.par_iter_mut().zip(figures).filter(|it| it.0.len() > bytes);
        too_large.try_for_each(|(svg, figure)| figure.svg_within(bytes).map(|it| *svg = it))?;
        Ok(svgs)
    }
}

/// The size to which the largest figures must shrink for all to fit.
fn fair_share(mut sizes: Vec<usize>) -> usize {
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    let mut left = ALL_FIGURES;
    while let Some(smallest) = sizes.last().copied().filter(|it| it * sizes.len() <= left) {
        left -= smallest;
        sizes.pop();
    }
    left.checked_div(sizes.len()).unwrap_or(ONE_FIGURE)
}

fn list(lines: &[String]) -> String {
    let Some((headline, details)) = lines.split_first() else { return String::new() };
    let items: Vec<_> =
        details.iter().map(|line| format!("<li>{}</li>", escape_text(line))).collect();
    format!("<p>{}</p>\n<ul>{}</ul>", escape_text(headline), items.concat())
}

fn table(frame: &Frame, caption: &str) -> String {
    use qdiff_io::Field;
    let number =
        |value: f64| format!(r#"<td class="number">{}</td>"#, crate::words::rounded(value));
    let cell = |field: Field<'_>| match field {
        Field::Text(text) => format!("<td>{}</td>", escape_text(text)),
        Field::Integer(value) => number(value as f64),
        Field::Float(value) => number(value.into()),
        Field::Double(value) => number(value),
        Field::Missing => "<td></td>".into(),
    };
    let head: Vec<_> = frame.headings().map(|it| format!("<th>{}</th>", escape_text(it))).collect();
    let row = |fields: Vec<Field<'_>>| {
        format!("<tr>{}</tr>", fields.into_iter().map(cell).collect::<String>())
    };
    let rows: Vec<_> = frame.rows().take(ROWS).map(row).collect();
    let more = if frame.rows().nth(ROWS).is_some() {
        format!(" The first {ROWS} rows.")
    } else {
        String::new()
    };
    format!(
        r#"<div class="table"><table><caption>{}{more}</caption><tr>{}</tr>{}</table></div>"#,
        escape_text(caption),
        head.concat(),
        rows.join("\n")
    )
}
