//! Small line charts, as SVG.

const WIDTH: f64 = 420.0;
const HEIGHT: f64 = 280.0;
/// The drawing area's edges.
const X_RANGE: [f64; 2] = [64.0, WIDTH - 20.0];
const Y_RANGE: [f64; 2] = [HEIGHT - 44.0, 52.0];
/// These stay apart for colour-blind readers.
const COLOURS: [&str; 5] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#555555"];
/// Longer lines are drawn without their points.
const MOST_DOTS: usize = 30;

#[derive(Clone, Debug)]
pub(crate) struct Chart {
    pub title: String,
    /// Of the x axis and the y axis.
    labels: [String; 2],
    /// Each line's name, which may be empty, and its points.
    lines: Vec<(String, Vec<[f64; 2]>)>,
    /// A labelled vertical line.
    pub mark: Option<(String, f64)>,
}

/// Round numbers that span some values, and their places on the page.
struct Axis {
    first: f64,
    step: f64,
    steps: usize,
    range: [f64; 2],
}

impl Axis {
    fn new(values: impl Iterator<Item = f64> + Clone, range: [f64; 2]) -> Self {
        let is_whole = values.clone().all(|value| value.fract() == 0.0);
        let low = values.clone().reduce(f64::min).unwrap_or(0.0);
        let high = values.reduce(f64::max).unwrap_or(1.0);
        let rough = if high > low { (high - low) / 5.0 } else { 1.0 };
        // Epochs and counts have no halves.
        let rough = if is_whole { rough.max(1.0) } else { rough };
        let power = 10f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|m| m * power >= rough).unwrap_or(10.0);
        let first = (low / step).floor() * step;
        Self { first, step, steps: (((high - first) / step).ceil() as usize).clamp(1, 10), range }
    }

    fn place(&self, value: f64) -> f64 {
        let share = (value - self.first) / (self.step * self.steps as f64);
        self.range[0] + share * (self.range[1] - self.range[0])
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let digits = (-self.step.log10().floor()).max(0.0) as usize;
        let values = (0..=self.steps).map(|index| self.first + index as f64 * self.step + 0.0);
        values.map(move |value| (self.place(value), format!("{value:.digits$}")))
    }
}

impl Chart {
    /// One with no line yet.
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        let labels = [x_label, y_label].map(String::from);
        Self { title: title.into(), labels, lines: Vec::new(), mark: None }
    }

    pub fn with_line(mut self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.lines.push((name.into(), points.into_iter().collect()));
        self
    }

    /// An `<svg>` element, which is also a whole SVG file.
    pub fn svg(&self) -> String {
        side_by_side(std::slice::from_ref(self))
    }

    fn draw(&self) -> String {
        let is_finite = |point: &&[f64; 2]| point.iter().all(|value| value.is_finite());
        let points = self.lines.iter().flat_map(|(_, points)| points).filter(is_finite);
        let x = Axis::new(points.clone().map(|point| point[0]), X_RANGE);
        let y = Axis::new(points.map(|point| point[1]), Y_RANGE);
        let ([left, right], [bottom, top]) = (X_RANGE, Y_RANGE);
        let mut svg = text([left, 20.0], r#"font-size="14" font-weight="bold""#, &self.title);
        for (at, label) in y.ticks() {
            svg += &format!(r##"<path d="M{left} {at:.1}H{right}" stroke="#ddd"/>"##);
            svg += &text([left - 6.0, at + 4.0], r#"text-anchor="end""#, &label);
        }
        let centred = r#"text-anchor="middle""#;
        svg.extend(x.ticks().map(|(at, label)| text([at, bottom + 16.0], centred, &label)));
        svg += &text([left.midpoint(right), HEIGHT - 8.0], centred, &self.labels[0]);
        let turned = format!(r#"{centred} transform="rotate(-90)""#);
        svg += &text([-top.midpoint(bottom), 14.0], &turned, &self.labels[1]);

        let mut legend = left;
        for ((name, points), colour) in self.lines.iter().zip(COLOURS.iter().cycle()) {
            let places = points.iter().filter(is_finite).map(|&[a, b]| (x.place(a), y.place(b)));
            let path: String = places.clone().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
            svg += &format!(
                r#"<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>"#
            );
            for (x, y) in places.filter(|_| points.len() <= MOST_DOTS) {
                svg += &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3" fill="{colour}"/>"#);
            }
            svg += &text([legend, 39.0], &format!(r#"fill="{colour}" font-weight="bold""#), name);
            legend += 7.5 * name.chars().count() as f64 + 14.0;
        }
        if let Some((label, value)) = &self.mark {
            let at = x.place(*value);
            svg += &format!(
                r##"<path d="M{at:.1} {top}V{bottom}" stroke="#555" stroke-dasharray="4"/>"##
            );
            svg += &text([at + 4.0, bottom - 6.0], "", label);
        }
        svg
    }
}

/// One `<svg>` element with the charts in a row.
pub(crate) fn side_by_side(charts: &[Chart]) -> String {
    let width = WIDTH * charts.len() as f64;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{HEIGHT}" viewBox="0 0 {width} {HEIGHT}" font-family="sans-serif" font-size="12" fill="#222"><rect width="100%" height="100%" fill="#fff"/>"##
    );
    for (index, chart) in charts.iter().enumerate() {
        svg +=
            &format!(r#"<g transform="translate({})">{}</g>"#, index as f64 * WIDTH, chart.draw());
    }
    svg + "</svg>\n"
}

fn text([x, y]: [f64; 2], attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{content}</text>"#)
}
