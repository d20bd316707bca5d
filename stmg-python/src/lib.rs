//! `stmg._native`: the host library's jobs, for the Python code in `python/stmg`.

mod algorithms;
mod job;
mod model;
mod options;
mod rows;
mod source;
mod train;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs a command line of `stmg`, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| stmg_host::cli::run(words))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::Model>()?;
    module.add_class::<rows::Rows>()?;
    module.add_function(wrap_pyfunction!(algorithms::targets, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(model::compare, module)?)?;
    module.add_function(wrap_pyfunction!(train::train, module)?)
}
