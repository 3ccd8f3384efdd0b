use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Font, FontData, FontKey};

use crate::{Error, Figure};

/// A drawn figure.
#[derive(Clone, Debug)]
pub struct Image {
    /// As plotters drew it.
    pub svg: String,
    /// The same drawing in pixels. Plotters' own bitmaps have no smoothing.
    pub png: Vec<u8>,
}

/// The one font, whatever the machine has installed.
struct DejaVu;

impl usvg::FontResolver for DejaVu {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans::regular(), 0))
    }
}

impl Figure {
    /// Draws the figure.
    pub fn render(&self) -> Result<Image, Error> {
        // Mitred joins would throw spikes from the sharp turns of a noisy line.
        let svg = self.svg()?.replacen("<svg ", "<svg stroke-linejoin=\"round\" ", 1);
        let resolvers = usvg::Resolvers { font: &DejaVu, ..Default::default() };
        let tree =
            usvg::Tree::from_str(&svg, &Default::default(), &resolvers).map_err(Error::of)?;
        let size = tree.size().to_int_size();
        let mut pixels =
            Pixmap::new(size.width(), size.height()).ok_or(Error::of("it is too large"))?;
        resvg::render(&tree, Transform::identity(), &mut pixels.as_mut());
        Ok(Image { png: pixels.encode_png().map_err(Error::of)?, svg })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Axis, Colour, Figure, Mark, Panel, Stroke};

    fn draw(y: Axis, values: &[f64]) -> String {
        let points: Vec<_> = (0..).map(f64::from).zip(values.iter().copied()).collect();
        let triples: Vec<_> = points.iter().map(|&(x, y)| (x, y, y)).collect();
        let panel = |mark| {
            Panel::new("<script>\u{1}", Axis::linear("x"), y.clone()).with(
                "a & b",
                Colour::BLUE,
                mark,
            )
        };
        let marks = [
            Mark::Line(points, Stroke::Dashed),
            Mark::Box(0.0, values.to_vec()),
            Mark::Band(triples.clone()),
            Mark::Map(triples, y.clone()),
        ];
        let image = Figure::new(2, marks.map(panel).into()).render().unwrap();
        assert!(image.png.starts_with(b"\x89PNG") && !image.svg.contains("NaN"));
        image.svg
    }

    #[test]
    fn awkward_values_are_drawn_or_counted() {
        assert!(
            draw(Axis::log("y"), &[0.0, 1.0, f64::NAN, 10.0]).contains("2 left out: not positive")
        );
        assert!(
            draw(Axis::linear("y"), &[f64::INFINITY, 1e299, -1e299])
                .contains("1 left out: not finite")
        );
        for values in [&[][..], &[3.0], &[3.0; 5], &[1e-299, 1e299]] {
            assert!(!draw(Axis::log("y"), values).contains("left out"));
            assert!(!draw(Axis::linear("y"), values).contains("left out"));
        }
    }

    #[test]
    fn text_stays_text() {
        let svg = draw(Axis::linear("y"), &[1.0]);
        assert!(svg.contains("&lt;script&gt;") && svg.contains("a &amp; b"));
    }
}
