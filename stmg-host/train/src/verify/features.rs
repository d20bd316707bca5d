//! `features.json`: from an image to its pooled features, through a folded model.

use serde::Deserialize;
use stmg_core::{Architecture, Pool, Shape, Stage};

use super::check::{Case, Check};
use super::table::{Table, expect_length};
use crate::base::matrix::dot;
use crate::model::StageWeights;
use crate::train::fold::fold;
use crate::train::whitening::Whitening;
use stmg_base::error::{Error, Result};
use stmg_core::internal::{Part, narrow_error_bound};

#[derive(Deserialize)]
pub(super) struct Features {
    /// Each row is a table of columns × channels.
    image: Vec<Table>,
    patch: usize,
    stride: usize,
    grid: usize,
    pool: String,
    sign_split: bool,
    contrast_epsilon: f32,
    #[serde(rename = "W")]
    weights: Table,
    #[serde(rename = "b")]
    bias: Vec<f32>,
    mean: Option<Vec<f32>>,
    zca: Option<Table>,
    features: Vec<f64>,
}

impl Case for Features {
    fn run(&self, check: &mut Check) -> Result<()> {
        let (image, stage) = (self.pixels()?, self.stage()?);
        let geometry = Architecture::new(image.0, &[stage], 0)?.geometry(0);
        let depth = geometry.depth;
        self.weights.sized("W", [depth, stage.filters])?;
        expect_length("b", self.bias.len(), stage.filters)?;
        expect_length("features", self.features.len(), stage.features())?;
        let whitened = self.weights.to_matrix().transposed();
        let [filters, bias] = fold(&self.whitening(depth)?, &whitened, &self.bias, self.sign_split);

        // A sum can gather the narrow path's error from each of its positions.
        let positions = geometry.span(0, 0).len() * geometry.span(1, 0).len();
        let pooled = if stage.pool == Pool::Sum { positions } else { 1 };
        let share = narrow_error_bound(depth) * (depth as f32).sqrt() * pooled as f32;
        let bound = |filter: &[f32]| f64::from(share * dot(filter, filter).sqrt());
        let bounds: Vec<_> = filters.transposed().each_row().map(bound).collect();

        let parts = [(Part::Filters, filters), (Part::Bias, bias)].into();
        let weights = StageWeights { stage, parts };
        let exact = check.features(weights.clone(), image.clone(), true)?;
        check.close("features", exact, &self.features)?;
        let narrow = check.features(weights, image, false)?;
        check.within("narrow features", narrow, &self.features, |at| bounds[at % stage.filters])
    }
}

impl Features {
    fn pixels(&self) -> Result<(Shape, Vec<f32>)> {
        let first = self.image.first().ok_or(Error::setting("image", "is empty"))?;
        let mut pixels = Vec::new();
        for row in &self.image {
            let values = row.sized("a row of the image", [first.rows, first.columns])?;
            pixels.extend(values.iter().map(|&value| value as f32));
        }
        Ok((Shape::new(self.image.len(), first.rows, first.columns), pixels))
    }

    fn stage(&self) -> Result<Stage> {
        let mut stage = Stage::new(self.patch, self.weights.columns);
        stage.set_stride(self.stride);
        stage.grid = [self.grid; 2];
        (stage.sign_split, stage.contrast_epsilon) = (self.sign_split, Some(self.contrast_epsilon));
        stage.pool = match self.pool.as_str() {
            "sum" => Pool::Sum,
            "max" => Pool::Max,
            _ => return Err(Error::setting("pool", "must be sum or max")),
        };
        Ok(stage)
    }

    fn whitening(&self, depth: usize) -> Result<Whitening> {
        let mean = self.mean.clone().unwrap_or_else(|| vec![0.0; depth]);
        expect_length("mean", mean.len(), depth)?;
        if let Some(zca) = &self.zca {
            zca.sized("zca", [depth, depth])?;
        }
        let zca = self.zca.as_ref().map(Table::to_matrix);
        Ok(Whitening { mean, gains: vec![1.0; depth], zca, scale: 1.0 })
    }
}
