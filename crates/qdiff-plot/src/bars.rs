use crate::{
    Figure, Result,
    error::check_range,
    palette,
    shape::{MARGIN, Shape},
};

const COLUMNS: usize = 4;
const TITLE_SIZE: f32 = 13.0;
const TEXT_SIZE: f32 = 11.0;
const ROW_HEIGHT: f32 = 15.0;
const LABEL_WIDTH: f32 = 100.0;
const BAR_LENGTH: f32 = 130.0;
const GAP: f32 = 5.0;

/// Small panels of labelled bars on one scale from zero, such as each program's heaviest genes.
///
/// ```
/// let bars = qdiff_plot::Bars::default().panel("program_0", [("ISG15", 0.3), ("IFI6", 0.2)]);
/// assert!(bars.draw()?.svg()?.contains(">ISG15</text>"));
/// # Ok::<(), qdiff_plot::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Bars {
    panels: Vec<(String, Vec<(String, f32)>)>,
}

impl Bars {
    /// The most panels, and the most bars in one.
    pub const MOST: usize = 64;

    /// Adds a panel, with its bars from the top. A length that is not positive gets no bar.
    pub fn panel(
        mut self,
        title: impl Into<String>,
        bars: impl IntoIterator<Item = (impl Into<String>, f32)>,
    ) -> Self {
        self.panels.push((title.into(), bars.into_iter().map(|it| (it.0.into(), it.1)).collect()));
        self
    }

    /// Draws the panels, four to a row.
    ///
    /// # Errors
    /// If there is no panel, or there are too many panels or bars.
    pub fn draw(&self) -> Result<Figure> {
        let n_bars = self.panels.iter().map(|panel| panel.1.len()).max().unwrap_or(0);
        check_range("the number of panels", self.panels.len() as f64, 1.0..=Self::MOST as f64)?;
        check_range("the number of bars", n_bars as f64, 0.0..=Self::MOST as f64)?;
        let is_drawn = |length: &f32| length.is_finite() && *length > 0.0;
        let lengths = self.panels.iter().flat_map(|panel| &panel.1).map(|bar| bar.1);
        let longest = lengths.filter(is_drawn).fold(0.0, f32::max);
        let width = LABEL_WIDTH + GAP + BAR_LENGTH;
        let corner = |column: usize, row: usize| {
            let height = (n_bars as f32 + 1.5) * ROW_HEIGHT;
            [MARGIN + column as f32 * (width + MARGIN), MARGIN + row as f32 * (height + MARGIN)]
        };

        let mut shapes = Vec::new();
        for (at, (title, bars)) in self.panels.iter().enumerate() {
            let [left, top] = corner(at % COLUMNS, at / COLUMNS);
            let center = [left + width / 2.0, top + TITLE_SIZE / 2.0];
            shapes.push(Shape::centered(center, TITLE_SIZE, title, width));
            for (row, (label, length)) in bars.iter().enumerate() {
                let (x, y) = (left + LABEL_WIDTH, top + (row as f32 + 2.0) * ROW_HEIGHT);
                shapes.push(Shape::flush_right([x, y], TEXT_SIZE, label, LABEL_WIDTH));
                if is_drawn(length) {
                    let size = [BAR_LENGTH * (length / longest), TEXT_SIZE];
                    let origin = [x + GAP, y - TEXT_SIZE / 2.0];
                    shapes.push(Shape::rectangle(origin, size, palette::category(0)));
                }
            }
        }
        let n_panels = self.panels.len();
        Ok(Figure { size: corner(n_panels.min(COLUMNS), n_panels.div_ceil(COLUMNS)), shapes })
    }
}
