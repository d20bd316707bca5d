//! The settings whose values are words.

use super::setting::words;

words! {
    enum Learner {
        /// Sparse target matrix generation
        Stmg = "stmg",
        /// Sparse filtering, by full-batch L-BFGS
        SparseFiltering = "sparse-filtering",
        /// Random directions: the control that learns nothing
        Random = "random",
        /// Training patches, picked at random
        Patches = "patches",
        /// Spherical k-means
        Omp1 = "omp1",
        /// STMG's forerunner: one winner, chosen by its output
        Epls = "epls",
    }
}

words! {
    /// The non-linearity that STMG learns with.
    enum Activation {
        /// max(0, z)
        Relu = "relu",
        /// 1 / (1 + e⁻ᶻ)
        Sigmoid = "sigmoid",
        /// tanh z
        Tanh = "tanh",
    }
}

words! {
    /// What sparse filtering passes each response through.
    enum Nonlinearity {
        /// √(z² + 10⁻⁸)
        SoftAbs = "soft-abs",
        /// max(0, z)
        Relu = "relu",
        /// max(0, z)²
        SquaredRelu = "squared-relu",
        /// 1 / (1 + e⁻ᶻ)
        Sigmoid = "sigmoid",
    }
}

words! {
    /// How learned filters turn a patch into outputs.
    enum Encoding {
        /// The learner's own, as it was published
        Native = "native",
        /// max(0, x·w − α) with unit-length filters
        Threshold = "threshold",
        /// The square of that
        SquaredThreshold = "squared-threshold",
        /// About 1 over a threshold and 0 under it, so that a sum is the share of positions over it
        Share = "share",
    }
}

words! {
    enum Pool {
        /// The sum of a cell's positions
        Sum = "sum",
        /// Their largest
        Max = "max",
    }
}
