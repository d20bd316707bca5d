//! Results that NumPy takes over without a copy.

use pyo3::prelude::*;

/// Rows of floats. `numpy.asarray` views them, and keeps this alive.
#[pyclass(module = "stmg._native")]
pub struct Rows {
    pub values: Vec<f32>,
    pub width: usize,
}

#[pymethods]
impl Rows {
    /// Version 3 of NumPy's array interface. Rust never touches the values again.
    #[getter]
    fn __array_interface__<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let address = self.values.as_mut_ptr().expose_provenance();
        Ok(record!(py, {
            "version": 3,
            "shape": (self.values.len() / self.width, self.width),
            "typestr": if cfg!(target_endian = "big") { ">f4" } else { "<f4" },
            "data": (address, false),
        }))
    }
}

/// A dictionary, within a function that returns a `PyResult`.
macro_rules! record {
    ($py:expr, {$($key:literal: $value:expr,)*}) => {{
        let record = pyo3::types::PyDict::new($py);
        $(record.set_item($key, $value)?;)*
        record.into_any()
    }};
}
pub(crate) use record;
