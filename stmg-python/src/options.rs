//! A call's keyword arguments, taken one by one.

use std::fmt::Display;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use stmg_host::Monitor;
use stmg_host::data::OpenOptions;

pub fn invalid(name: &str, cause: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name}: {cause}"))
}

/// The dictionary is emptied, so the Python side passes one of its own.
#[derive(FromPyObject)]
pub struct Options<'py>(Bound<'py, PyDict>);

impl<'py> Options<'py> {
    /// `None` counts as not given.
    pub fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let Some(value) = self.0.get_item(name)? else { return Ok(None) };
        self.0.del_item(name)?;
        let refused = |cause: PyErr| invalid(name, cause.value(self.0.py()));
        value.extract::<Option<T>>().map_err(|cause| refused(Into::into(cause)))
    }

    /// A value that is written as the command's flag is, such as `"64K"` or `65536`.
    pub fn parse<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> PyResult<Option<T>> {
        let Some(value) = self.take::<Bound<PyAny>>(name)? else { return Ok(None) };
        parse(&value.to_string()).map(Some).map_err(|cause| invalid(name, cause))
    }

    pub fn choose<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> PyResult<Option<T>> {
        self.parse(name, |word| {
            let found = choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1);
            let words = Vec::from_iter(choices.iter().map(|choice| choice.0));
            found.ok_or_else(|| format!("must be one of {}", words.join(", ")))
        })
    }

    /// Those that say how to read data.
    pub fn reading(&self, monitor: &Monitor) -> PyResult<OpenOptions> {
        let mut options = OpenOptions::default();
        let text = |name| self.parse(name, |text| Ok(text.to_owned()));
        options.labels = self.take("labels")?;
        (options.label_column, options.group_by) = (text("label_column")?, text("group_by")?);
        options.values = self.take("values")?.unwrap_or_default();
        options.label_pattern = text("label_pattern")?;
        options.exclude = self.take("exclude")?.unwrap_or_default();
        options.include = self.take("include")?.unwrap_or_default();
        options.channels = self.take("channels")?.unwrap_or_default();
        (options.time_column, options.time_unit) = (text("time_column")?, text("time_unit")?);
        options.kind = self.parse("kind", str::parse)?;
        options.labels_from = self.parse("labels_from", str::parse)?;
        options.exact_labels = self.take("exact_labels")?.unwrap_or(false);
        options.layout = self.take("layout")?;
        options.grey = self.take("grey")?.unwrap_or(false);
        (options.span, options.hop) =
            (self.parse("span", str::parse)?, self.parse("hop", str::parse)?);
        options.rate_hz = self.take("rate_hz")?;
        options.monitor = monitor.clone();
        Ok(options)
    }

    /// Refuses any that nobody has taken.
    pub fn finish(&self) -> PyResult<()> {
        let unknown = |name| PyTypeError::new_err(format!("unexpected keyword argument '{name}'"));
        self.0.keys().iter().next().map_or(Ok(()), |name| Err(unknown(name)))
    }
}
