//! Where each cell lies in its tissue.

use ndarray::Array2;

use crate::{Metadata, Result};

impl Metadata {
    /// The position of each cell: a row of x, y and perhaps z, in the source's own units.
    ///
    /// | Source | x | y |
    /// |---|---|---|
    /// | `obsm/spatial` of an h5ad | its first column | its second |
    /// | a Space Ranger folder | the pixel column | the pixel row, which grows downwards |
    /// | a Xenium or MERSCOPE folder | the x of the cell's centre, in µm | its y |
    /// | spot names, if every cell has one such as `16.92x9.015` | 16.92 | 9.015 |
    ///
    /// The first source there is counts, and without one the result is `None`. A cell with no
    /// position has NaN. See also [`read_coordinates`](crate::read_coordinates).
    ///
    /// # Errors
    /// If `obsm/spatial` is not an array of 2 or 3 numbers a cell, or can no longer be read.
    ///
    /// ```
    /// use qdiff_io::Metadata;
    ///
    /// let spots = Metadata::new(vec!["16.92x9.015".into()], vec!["Pcp4".into()]);
    /// assert_eq!(spots.coordinates()?, Some(ndarray::array![[16.92, 9.015]]));
    /// # Ok::<(), qdiff_io::Error>(())
    /// ```
    pub fn coordinates(&self) -> Result<Option<Array2<f64>>> {
        let stored = match (&self.positions, self.h5ad()?) {
            (None, Some(h5ad)) => h5ad.coordinates()?,
            (positions, _) => positions.clone(),
        };
        let stored =
            stored.map(|all| self.cells.as_ref().map(|it| it.narrow_array(&all)).unwrap_or(all));
        Ok(stored.or_else(|| from_spot_names(&self.cell_names)))
    }
}

fn from_spot_names(names: &[String]) -> Option<Array2<f64>> {
    let spots: Vec<_> = names.iter().map(|name| parse_spot(name)).collect::<Option<_>>()?;
    (!spots.is_empty()).then(|| spots.into())
}

/// The position in a name such as `16.92x9.015`.
pub(crate) fn parse_spot(name: &str) -> Option<[f64; 2]> {
    let number = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
    let (x, y) = name.split_once('x')?;
    Some([number(x)?, number(y)?])
}
