//! One list of genes for several inputs.

use std::path::Path;

use qdiff_core::Genes;

use crate::{Error, Metadata, Result};

/// The genes of all inputs so far, in the order in which they first came.
#[derive(Default)]
pub(super) struct Union {
    pub(super) genes: Genes,
    /// The number of inputs that have each gene.
    pub(super) inputs: Vec<usize>,
    n_inputs: usize,
}

impl Union {
    /// Adds an input, and gives the place of each of its genes.
    pub(super) fn add(&mut self, path: &Path, input: &Metadata) -> Result<Vec<u32>> {
        let (own, before) = (input.genes(), self.n_shared());
        let mut places = Vec::with_capacity(own.names.len());
        for (gene, partner) in own.pair_with(&self.genes).into_iter().enumerate() {
            let place = partner.unwrap_or(self.inputs.len());
            let ids = self.genes.ids.get_or_insert_default();
            if partner.is_none() {
                self.genes.names.push(own.names[gene].clone());
                ids.push(String::new());
                self.inputs.push(0);
            }
            if let Some(own) = own.ids.as_ref().filter(|_| ids[place].is_empty()) {
                ids[place].clone_from(&own[gene]);
            }
            self.inputs[place] += 1;
            places.push(place as u32);
        }
        self.n_inputs += 1;

        let (shared, needed) = (self.n_shared(), before.min(own.names.len()).div_ceil(10));
        if shared < needed {
            let problem = format!(
                "only {shared} of its genes, named like {:?}, are in the inputs before it, named \
                 like {:?}; expected {needed} or more, by symbol or by Ensembl id",
                own.names[0], self.genes.names[0]
            );
            return Err(Error::unsupported(path, problem));
        }
        Ok(places)
    }

    pub(super) fn n_shared(&self) -> usize {
        self.inputs.iter().filter(|&&inputs| inputs == self.n_inputs).count()
    }

    pub(super) fn ids(&self) -> Option<Vec<String>> {
        self.genes.ids.clone().filter(|ids| ids.iter().any(|id| !id.is_empty()))
    }
}
