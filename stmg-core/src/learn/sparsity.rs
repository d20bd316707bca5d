//! The paper's two measures of sparsity, gathered one patch at a time.

/// Running sums over the activations of many patches.
#[derive(Debug)]
pub struct Sparsity<'a> {
    filter_sums: &'a mut [f64],
    kurtosis_sum: f64,
    varied_patches: u64,
}

impl<'a> Sparsity<'a> {
    /// Takes one value of storage for each filter.
    pub fn new(filter_sums: &'a mut [f64]) -> Self {
        filter_sums.fill(0.0);
        Self { filter_sums, kurtosis_sum: 0.0, varied_patches: 0 }
    }

    /// Adds one patch's activations, one for each filter.
    pub fn add(&mut self, activations: &[f32]) {
        let values = || activations.iter().map(|&value| f64::from(value));
        self.filter_sums.iter_mut().zip(values()).for_each(|(sum, value)| *sum += value);
        if activations.iter().all(|&value| value == activations[0]) {
            return;
        }
        let count = activations.len() as f64;
        let mean = values().sum::<f64>() / count;
        let squares = || values().map(|value| (value - mean) * (value - mean));
        let variance = squares().sum::<f64>() / count;
        let fourth_moment = squares().map(|square| square * square).sum::<f64>() / count;
        self.kurtosis_sum += fourth_moment / (variance * variance) - 3.0;
        self.varied_patches += 1;
    }

    /// How far the filters' mean activations are from equal. 0 is an even share.
    pub fn lifetime_kl(&self) -> f64 {
        let (total, count) = (self.filter_sums.iter().sum::<f64>(), self.filter_sums.len() as f64);
        let shares = self.filter_sums.iter().filter(|&&sum| sum > 0.0).map(|sum| sum / total);
        shares.map(|share| share * libm::log(share * count)).sum()
    }

    /// The mean excess kurtosis of a patch's activations. Higher is sparser.
    pub fn population_kurtosis(&self) -> f64 {
        self.kurtosis_sum / self.varied_patches.max(1) as f64
    }
}
